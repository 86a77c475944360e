"""Let an agent search past sessions, as a read-only MCP server on stdio.

It offers search, sessions, steps, changes, blame and findings. It keeps to the project that it is started in.

Examples:
  claude mcp add tachograph -- tachograph mcp
  tachograph mcp --all-projects
"""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

from tachograph.cli.options import add_db
from tachograph.cli.targets import existing_store
from tachograph.daily.mcp.server import serve
from tachograph.daily.mcp.tools import Scope
from tachograph.model.errors import TachographError


def configure(parser: ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--project", type=Path, default=Path(), metavar="FOLDER", help="keep to this project instead")
    where.add_argument("--all-projects", action="store_true", help="let the agent read every stored session")
    add_db(parser)


def run(options: Namespace) -> int:
    if not (folder := options.project.expanduser()).is_dir():
        raise TachographError(f"{folder} is not a folder")
    answers = sys.stdout.buffer
    with redirect_stdout(sys.stderr):  # What a plugin prints would break the protocol.
        serve(Scope(partial(existing_store, options.db), folder, options.all_projects), sys.stdin.buffer, answers)
    return 0
