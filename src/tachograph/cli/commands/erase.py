"""Erase a session's content, a user's sessions, or one value wherever it occurs.

It is gone from the store, the search index and the files of sinks, and no later import brings it back. A sealed note
says that it was erased, and the store still verifies. Exits 1 if a hold, or a file that cannot be written, keeps any.

Examples:
  tachograph erase order-123 --reason "request 88"
  tachograph erase --user customer-17
  tachograph erase --value ana@example.com
  tachograph erase --value - < leaked-key.txt
"""

import sys
from argparse import ArgumentParser, Namespace

from tachograph.cli.erasing import confirm, erase_everywhere, extent, open_with_key, report_changes
from tachograph.cli.options import add_db, add_json
from tachograph.model.errors import TachographError
from tachograph.store import reading
from tachograph.store.erasure import Unwanted, erase
from tachograph.store.protocol import Store
from tachograph.store.tombstones import allow_value
from tachograph.store.users import sessions_of


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("sessions", nargs="*", metavar="SESSION", help="with --value, look only in these")
    parser.add_argument("--value", metavar="TEXT", help="erase only this; - reads it from stdin, out of shell history")
    parser.add_argument("--user", metavar="ID", help="every session that served this user")
    parser.add_argument("--reason", help="for the sealed note")
    parser.add_argument("--allow-again", action="store_true", help="let an erased value be recorded from now on")
    parser.add_argument("--dry-run", action="store_true", help="only say what would be erased")
    parser.add_argument("-y", "--yes", action="store_true", help="in a terminal, do not ask first")
    add_db(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    if options.value is None and options.user is None and not options.sessions:
        raise TachographError("name a session to erase, a user with --user, or a value with --value")
    text = sys.stdin.read().lstrip("\ufeff") if options.value == "-" else options.value
    value = None if text is None else Unwanted(text)
    store = open_with_key(options.db)
    sessions = [reading.find(store, name).session for name in options.sessions] or None
    if options.user is not None:
        if not (theirs := sessions_of(store, options.user)):
            raise TachographError("no stored session served that user; `tachograph stats --by user` lists the users")
        sessions = [*dict.fromkeys([*(sessions or ()), *theirs])]
    if options.allow_again:
        return _allow_again(store, sessions, value)
    asks = sys.stdin.isatty() and not options.yes and not options.dry_run
    if asks and (planned := erase(store, sessions, value, dry_run=True)):
        confirm(f"Erase content from {extent(planned)}, for good?")
    changes, is_whole = erase_everywhere(store, sessions, value, options.reason, dry_run=options.dry_run)
    report_changes(changes, dry_run=options.dry_run, as_json=options.json)
    return int(not is_whole or any(change.held for change in changes))


def _allow_again(store: Store, sessions: list[str] | None, value: Unwanted | None) -> int:
    if value is None:
        raise TachographError("--allow-again needs a --value")
    value = Unwanted(value.text, store.keys.first)
    with store.transaction():
        found = [allow_value(store, session, value) for session in sessions or [""]]
    print("It can be recorded again." if any(found) else "Nothing kept that value out.")
    return 0
