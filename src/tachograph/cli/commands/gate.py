"""Answer an agent's hook. `tachograph init` sets the agent up to call this.

It reads the hook's JSON, applies the policy, records the decision and answers in the agent's own dialect.

Examples:
  echo '{"tool_name": "Bash", "tool_input": {"command": "git reset --hard"}}' | tachograph gate --stdin
"""

import gc
import os
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from pathlib import Path

from tachograph.cli.options import add_db
from tachograph.config.variables import Variable
from tachograph.govern.agents.dialects import DIALECTS, agent_name
from tachograph.govern.hook.answer import Asked, answer, steps
from tachograph.govern.hook.client import MAX_INPUT, job
from tachograph.model.errors import TachographError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--stdin", action="store_true", help="read the request from standard input")
    parser.add_argument("--serve", action="store_true", help=SUPPRESS)
    parser.add_argument("--job", type=int, default=job(), help=SUPPRESS)
    parser.add_argument(
        "--agent",
        type=agent_name,
        choices=DIALECTS,
        default="claude-code",
        metavar="NAME",
        help=f"{', '.join(DIALECTS)} (default: claude-code)",
    )
    moments = ("before", "after", "stop", "reply", "prompt")
    parser.add_argument("--event", choices=moments, help="if the request does not say")
    parser.add_argument("--config", type=Path, metavar="FILE", help="take the policy from this config")
    parser.add_argument("--home", metavar="FOLDER", help="as TACHOGRAPH_HOME, which an agent may not pass on")
    add_db(parser, local=True)


def run(options: Namespace) -> int:
    if options.serve and options.home:
        return _serve(options.home)
    if not options.stdin:
        raise TachographError("give --stdin, and the hook's request there (see `tachograph gate --help`)")
    gc.disable()  # The process is over before any garbage matters, and collecting it costs a tenth of its time.
    out, err, status = answer(_asked(options, sys.stdin.buffer.read(MAX_INPUT + 1)))
    for text, stream in ((out, sys.stdout), (err, sys.stderr)):
        if text:
            print(text, file=stream)
    if options.home and hasattr(os, "fork") and not Variable.NO_HELPER.is_on:
        from tachograph.govern.hook.helper import start

        start(Path(options.home).absolute())
    return status


def _asked(options: Namespace, data: bytes) -> Asked:
    named = {Variable.HOME: options.home, Variable.DB: options.db}
    os.environ.update({name: value for name, value in named.items() if value})
    return Asked(options.agent, data, options.event, options.config, options.job)


def _serve(home: str) -> int:
    from tachograph.govern.hook.helper import serve

    os.environ[Variable.HOME] = home
    configure(parser := ArgumentParser())
    serve(Path(home), lambda arguments, data: steps(_asked(parser.parse_args(arguments), data)))
    return 0
