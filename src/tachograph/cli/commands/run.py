"""Record a Python program without changing it.

It is as if the program began with `import tachograph.auto`. Its output and its exit status are its own.

Examples:
  tachograph run -- python agent.py
  tachograph run --session order-123 -- python -m shop.agent
"""

from argparse import REMAINDER, ArgumentParser, Namespace

from tachograph.capture.launch import launch
from tachograph.cli.options import add_db
from tachograph.cli.output import warn
from tachograph.config.paths import store_path
from tachograph.model.errors import TachographError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--session", metavar="NAME", help="the session to start or continue (default: a new one)")
    add_db(parser, local=True)
    parser.add_argument("command", nargs=REMAINDER, metavar="-- COMMAND", help="what to run")


def run(options: Namespace) -> int:
    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    if not command:
        raise TachographError("name the command to run, as in `tachograph run -- python agent.py`")
    settings = {"TACHOGRAPH_DB": str(store_path(options.db))} if options.db else {}
    if options.session:
        settings["TACHOGRAPH_SESSION"] = options.session
    status, recorded = launch(command, settings)
    if not recorded:
        warn(
            "nothing was recorded: the command started no Python that has Tachograph installed "
            "(Python's options -E, -I and -S also keep it out); for another language, use `tachograph proxy`"
        )
    return status
