"""Keep a session from being erased or pruned.

Placing a hold and lifting it are both sealed into the session.

Examples:
  tachograph hold order-123 --reason "dispute 41"
  tachograph hold order-123 --release
"""

from argparse import ArgumentParser, Namespace

from tachograph.cli.erasing import open_with_key
from tachograph.cli.options import add_db
from tachograph.report.blocks import visible
from tachograph.store import reading
from tachograph.store.erasure import hold


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("session", metavar="SESSION")
    parser.add_argument("--release", action="store_true", help="lift the hold")
    parser.add_argument("--reason", help="for the sealed note")
    add_db(parser)


def run(options: Namespace) -> int:
    store = open_with_key(options.db)
    head = reading.find(store, options.session)
    hold(store, head.session, active=not options.release, reason=options.reason)
    print(visible(f"{head.name} is {'no longer ' if options.release else ''}on hold."))
    return 0
