"""Check that nobody has altered the record.

It names the session and the event of each edit, insertion, move or deletion, and exits 1 if there is any.

Examples:
  tachograph verify
  tachograph verify --session order-123
"""

from argparse import ArgumentParser, Namespace

import msgspec

from tachograph.cli.options import add_db, add_json
from tachograph.cli.output import emit
from tachograph.report.blocks import visible
from tachograph.store import reading
from tachograph.store.home import open_store


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--session", help="check only this session, and not the list of sessions")
    add_db(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    store = open_store(options.db)
    result = reading.verify(store, reading.find(store, options.session).session if options.session else None)
    if options.json:
        emit({"integrity": result.state, **msgspec.to_builtins(result)})
    else:
        print(result, *(f"  {visible(str(problem))}" for problem in result.problems), sep="\n")
    return int(not result.intact)
