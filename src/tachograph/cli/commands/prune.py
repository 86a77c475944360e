"""Erase the content of sessions that are past their retention.

Nothing is ever pruned unless you run this. It leaves sessions that are on hold, and those that do not verify.

Examples:
  tachograph prune --dry-run
  tachograph prune --days 365
"""

import time
from argparse import ArgumentParser, Namespace

from tachograph.cli.erasing import confirm, erase_everywhere, extent, open_with_key, report_changes
from tachograph.cli.options import add_db, add_json
from tachograph.cli.output import warn
from tachograph.config.privacy import retention_days
from tachograph.model.errors import TachographError
from tachograph.store import reading
from tachograph.store.erasure import SIX_MONTHS, ended_before, erase


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--days", type=int, metavar="N", help="keep this many days, whatever `retention.days` says")
    parser.add_argument("--dry-run", action="store_true", help="only say what would be erased")
    parser.add_argument("-y", "--yes", action="store_true", help="go under six months without asking")
    add_db(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    days = retention_days() if options.days is None else options.days
    if days is None or days < 0:
        raise TachographError("say how many days to keep, with --days or `retention.days` in the config")
    store, cutoff, expired = open_with_key(options.db), time.time() - days * 86400, []
    for head in store.heads():
        if ended_before(store.sealed(head.session), cutoff):
            if reading.verify(store, head.session).state == "altered":
                warn(f"session {head.session} was altered, and is kept as evidence of that")
            else:
                expired.append(head.session)
    planned = erase(store, expired, dry_run=True)
    if options.dry_run or all(change.held for change in planned):
        report_changes(planned, dry_run=options.dry_run, as_json=options.json)
        return 0
    if days < SIX_MONTHS and not options.yes:
        confirm(f"{days} days is under the six months for which some logs must be kept. Erase {extent(planned)}?")
    changes, is_whole = erase_everywhere(store, expired, None, f"kept for {days} days", before=cutoff)
    report_changes(changes, dry_run=False, as_json=options.json)
    return int(not is_whole)
