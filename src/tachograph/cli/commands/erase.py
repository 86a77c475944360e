"""Erase a session's content, or one value wherever it occurs.

It is gone from the store, its write-ahead log, the search index and cached conclusions. A sealed note says that it was
erased, and the store still verifies. Exits 1 if a hold keeps any of it.

Examples:
  tachograph erase order-123 --reason "request 88"
  tachograph erase --value ana@example.com
  tachograph erase --value - < leaked-key.txt
"""

import sys
from argparse import ArgumentParser, Namespace

from tachograph.cli.erasing import confirm, extent, open_with_key, report_changes
from tachograph.cli.options import add_db, add_json
from tachograph.model.errors import TachographError
from tachograph.store import reading
from tachograph.store.erasure import Unwanted, erase


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("sessions", nargs="*", metavar="SESSION", help="with --value, look only in these")
    parser.add_argument("--value", metavar="TEXT", help="erase only this; - reads it from stdin, out of shell history")
    parser.add_argument("--reason", help="for the sealed note")
    parser.add_argument("--dry-run", action="store_true", help="only say what would be erased")
    parser.add_argument("-y", "--yes", action="store_true", help="in a terminal, do not ask first")
    add_db(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    if options.value is None and not options.sessions:
        raise TachographError("name a session to erase, or a value with --value")
    text = sys.stdin.read().lstrip("\ufeff") if options.value == "-" else options.value
    value = None if text is None else Unwanted(text)
    store = open_with_key(options.db)
    sessions = [reading.find(store, name).session for name in options.sessions]
    sessions = sessions or [head.session for head in store.heads()] + store.headless()
    asks = sys.stdin.isatty() and not options.yes and not options.dry_run
    if asks and (planned := erase(store, sessions, value, dry_run=True)):
        confirm(f"Erase content from {extent(planned)}, for good?")
    changes = erase(store, sessions, value, options.reason, dry_run=options.dry_run)
    report_changes(changes, dry_run=options.dry_run, as_json=options.json)
    return int(any(change.held for change in changes))
