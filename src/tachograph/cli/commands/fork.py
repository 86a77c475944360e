"""Try a new prompt or model on many sessions, and compare how often each finding occurs.

Each session that fits the filters is forked from its start: the command runs once for it, with the live model and
stubbed tools. In the command, the word {input} is the session's first message, and {session} is its name.

Examples:
  tachograph fork --finding FALSE_SUCCESS --system @prompt.txt -- python agent.py {input}
  tachograph fork --version 1.4 --to-model gpt-5 --control -- python agent.py {input}
"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from os import close, dup, dup2

from tachograph.cli.indexed import add_filters, chosen_filter, indexed_store, nothing_fits
from tachograph.cli.options import add_json
from tachograph.cli.output import emit, warn
from tachograph.cli.reruns import add_rerun, given_text, rules_of
from tachograph.model.errors import TachographError
from tachograph.model.payloads import Note
from tachograph.model.session import Session
from tachograph.model.values import counted, excerpt
from tachograph.report import terminal
from tachograph.rerun.fork import Fork
from tachograph.rerun.offline import UNHELD
from tachograph.rerun.runner import ORIGIN
from tachograph.rerun.trial import Outcome, tally, try_on
from tachograph.store import reading
from tachograph.store.index import Filter
from tachograph.store.protocol import Store

_PAGE = 100


def configure(parser: ArgumentParser) -> None:
    change = parser.add_argument_group("the change", "For a TEXT, @FILE reads that file.")
    change.add_argument("--system", metavar="TEXT", help="the new system prompt")
    change.add_argument("--to-model", metavar="NAME", help="the new model")
    help = "exchange a text in each request; may be repeated"
    change.add_argument("--replace", nargs=2, action="append", default=[], metavar=("OLD", "NEW"), help=help)
    parser.add_argument("--control", action="store_true", help="also fork each with no change, to see what is chance")
    help = "fork this many at most, the newest first, as each calls the live model (default: %(default)s)"
    parser.add_argument("--limit", type=int, default=20, metavar="N", help=help)
    add_filters(parser)
    add_json(parser)
    add_rerun(parser)
    parser.usage = "%(prog)s [filters] [change] -- COMMAND"


def run(options: Namespace) -> int:
    if options.limit < 1:
        raise TachographError("--limit must be at least 1")
    exchanged = {given_text(old): given_text(new) for old, new in options.replace}
    system = None if options.system is None else given_text(options.system)
    fork = Fork(replace=exchanged, system=system, model=options.to_model)
    store = indexed_store(options.db)
    where = chosen_filter(options, store)
    if not store or not (sessions := list(islice(_originals(store, where), options.limit))):
        raise TachographError(nothing_fits(store, where) if store else "nothing is stored yet")
    warn(f"forking {counted(len(sessions), 'session')} on the live model; {UNHELD}")
    outcomes = []
    with suppress(KeyboardInterrupt):  # What has been paid for is still shown.
        for session in sessions:
            with _output_on_stderr():
                rules = rules_of(options) | {"db_path": options.db}
                outcomes.append(outcome := try_on(session, fork, options.command, control=options.control, **rules))
            if options.json:
                emit(outcome)
            if outcome.stopped:
                warn(f"{session.name} is left out: {excerpt(outcome.stopped, 300)}")
    if not options.json:
        _show(outcomes, control=options.control)
    return 0 if len(outcomes) == len(sessions) and not any(each.stopped for each in outcomes) else 1


def _originals(store: Store, where: Filter) -> Iterator[Session]:
    """An earlier fork is no incident."""
    offset = 0
    while listings := store.index.sessions(where, offset, _PAGE, True)[0]:
        offset += len(listings)
        sessions = (reading.load(store, listing.session) for listing in listings)
        yield from (each for each in sessions if not any(note.payload.label == ORIGIN for note in each.of(Note)))


@contextmanager
def _output_on_stderr() -> Iterator[None]:
    """What the program prints must not mix with the comparison."""
    sys.stdout.flush()
    kept = dup(1)
    dup2(2, 1)
    try:
        yield
    finally:
        dup2(kept, 1)
        close(kept)


def _show(outcomes: list[Outcome], *, control: bool) -> None:
    compared = [each for each in outcomes if not each.stopped]
    columns = ["recorded", *["unchanged"] * control, "changed"]
    rows = [
        [type, *(f"{counts[each]} of {len(compared)}" for each in columns)] for type, counts in tally(outcomes).items()
    ]
    if rows:
        terminal.show(terminal.table(["Sessions with", *map(str.title, columns)], rows))
    else:
        print(
            f"No finding before or after, in {counted(len(compared), 'session')}."
            if compared
            else "Nothing to compare."
        )
    if stubbed := sum(each.changed.stubbed for each in compared):
        print(f"In {counted(stubbed, 'fork')}, a call that the record does not hold was given a made-up result.")
