"""List the calls that the gate has lately stopped, and why.

Examples:
  tachograph stops
  tachograph stops --limit 100 --json
"""

from argparse import ArgumentParser, Namespace

from tachograph.cli.options import add_db, add_json
from tachograph.cli.stopped import show_stops
from tachograph.govern.hook.approvals import stops


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--limit", type=int, default=20, metavar="N", help="at most this many (default: 20)")
    add_db(parser, local=True)
    add_json(parser)


def run(options: Namespace) -> int:
    show_stops(options, lambda store: stops(store)[::-1][: max(0, options.limit)], "The gate has stopped nothing.")
    return 0
