"""Run a program again on a session's recorded answers, or fork it.

Model calls and tracked tools are answered from the record, with no network or key. A request that the record does not
hold stops the program, with exit status 1. A fork follows the record up to a step, changes one thing, and goes on with
the live model while tools stay stubbed. Either is recorded as a new session.

Examples:
  tachograph rerun order-123 -- python agent.py
  tachograph rerun order-123 --ignore times --ignore ids -- python agent.py
  tachograph rerun order-123 --fork 7 --result "Invoice 17: $250 to acc_2." -- python agent.py
  tachograph rerun order-123 --model gpt-5 -- python agent.py
"""

import shlex
import sys
from argparse import ArgumentParser, Namespace

from msgspec import UNSET

from tachograph.analysis.diagnose import diagnose
from tachograph.cli import comparisons
from tachograph.cli.output import warn
from tachograph.cli.reruns import add_rerun, given_text, rules_of, whole_run
from tachograph.ingest.containers import json_or_text
from tachograph.model.errors import TachographError
from tachograph.model.values import counted, excerpt
from tachograph.report.blocks import visible
from tachograph.report.terminal import show, text
from tachograph.rerun.diff import compare
from tachograph.rerun.fork import Fork
from tachograph.rerun.runner import Diverged, Rerun

_MOST_FINDINGS = 3


def configure(parser: ArgumentParser) -> None:
    help = "an id, a name or a fixture file; name each session of agents that ran side by side"
    parser.add_argument("sessions", nargs="+", metavar="SESSION", help=help)
    add_rerun(parser)
    parser.add_argument("--live", action="store_true", help="send what the record does not hold to the model")
    help = "the result of this tool's calls that the record does not hold; may be repeated"
    parser.add_argument("--stub", nargs=2, action="append", default=[], metavar=("TOOL", "VALUE"), help=help)
    parser.add_argument("--name", help="of the new session")
    fork = parser.add_argument_group("fork", "A VALUE is JSON or text. For a VALUE or TEXT, @FILE reads that file.")
    fork.add_argument("--fork", type=int, metavar="STEP", help="go live from this step, as `show` numbers them")
    fork.add_argument("--result", metavar="VALUE", help="what the tool call at that step returns")
    help = "exchange a text in that tool's result or, at any other step, in each live request"
    fork.add_argument("--replace", nargs=2, action="append", default=[], metavar=("OLD", "NEW"), help=help)
    fork.add_argument("--system", metavar="TEXT", help="the system prompt of the live requests")
    fork.add_argument("--model", metavar="NAME", help="the model of the live requests")


def run(options: Namespace) -> int:
    rerun = Rerun(
        *whole_run(options.sessions, options.db),
        **rules_of(options),
        fork=_fork(options),
        live=options.live,
        stubs={tool: json_or_text(given_text(value)) for tool, value in options.stub},
        name=options.name,
        db_path=options.db,
    )
    try:
        status = rerun.run(options.command)
    except Diverged as divergence:
        print(f"tachograph: {visible(str(divergence))}", file=sys.stderr)
        return 1
    _conclude(rerun, options.db)
    return status


def _fork(options: Namespace) -> Fork | None:
    if options.result is not None and options.fork is None:
        raise TachographError("--result needs --fork, with the step of the tool call")
    fork = Fork(
        1 if options.fork is None else options.fork,
        UNSET if options.result is None else json_or_text(given_text(options.result)),
        {given_text(old): given_text(new) for old, new in options.replace},
        None if options.system is None else given_text(options.system),
        options.model,
    )
    return None if options.fork is None and fork == Fork() else fork


def _conclude(rerun: Rerun, db: str | None) -> None:
    origin, session = rerun.origin, rerun.session
    diagnosis = diagnose(session)
    changes = [*comparisons.findings(compare(origin, session, (diagnose(origin), diagnosis)))]
    warn(rerun.summary())
    kept = [
        text(f"  {one.severity.value} {one.type}: {excerpt(one.description, 240)}")
        for one in diagnosis.findings[:_MOST_FINDINGS]
    ]
    same = text(f"  {counted(len(diagnosis.findings), 'finding')}, as before")
    command = f"  tachograph show {session.id}" + (f" --db {shlex.quote(db)}" if db else "")
    show(*(changes or [same, *kept]), text(f"{command}  # {session.name}", "quiet"), stderr=True)
