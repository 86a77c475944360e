"""Answer an agent's hook. `tachograph init` sets the agent up to call this.

It reads the hook's JSON, applies the policy, records the decision and answers in the agent's own dialect.

Examples:
  echo '{"tool_name": "Bash", "tool_input": {"command": "git reset --hard"}}' | tachograph gate --stdin
"""

import gc
import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tachograph.cli.options import add_db
from tachograph.govern.dialects import DIALECTS, agent_name
from tachograph.govern.hook import MAX_INPUT, answer


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--stdin", action="store_true", required=True, help="read the request from standard input")
    parser.add_argument(
        "--agent",
        type=agent_name,
        choices=DIALECTS,
        default="claude-code",
        metavar="NAME",
        help=f"{', '.join(DIALECTS)} (default: claude-code)",
    )
    parser.add_argument("--event", choices=("before", "after", "stop", "reply"), help="if the request does not say")
    parser.add_argument("--config", type=Path, metavar="FILE", help="take the policy from this config")
    parser.add_argument("--home", metavar="FOLDER", help="as TACHOGRAPH_HOME, which an agent may not pass on")
    add_db(parser, local=True)


def run(options: Namespace) -> int:
    gc.disable()  # The process is over before any garbage matters, and collecting it costs a tenth of its time.
    named = {"TACHOGRAPH_HOME": options.home, "TACHOGRAPH_DB": options.db}
    os.environ.update({name: value for name, value in named.items() if value})
    out, err, status = answer(options.agent, sys.stdin.buffer.read(MAX_INPUT + 1), options.event, options.config)
    for text, stream in ((out, sys.stdout), (err, sys.stderr)):
        if text:
            print(text, file=stream)
    return status
