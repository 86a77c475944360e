"""Find text in the stored sessions.

An event matches when it holds every word, and those that hold them as a phrase come first.
Quote a phrase, and end a word with * to match its beginning.

Examples:
  tachograph search declined
  tachograph search '"permission denied"' --agent claude-code --since 7d
  tachograph search 'HF-773*' --kind tool_call --severity high --json
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from datetime import datetime
from itertools import groupby

from tachograph.analysis.index.search import Hit, search, terms
from tachograph.cli.indexed import add_filters, chosen_filter, diagnose, needs_verdicts, outline
from tachograph.cli.options import add_db, add_json
from tachograph.cli.output import emit, warn
from tachograph.cli.targets import NOTHING_STORED, existing_store
from tachograph.model.errors import TachographError
from tachograph.model.payloads import KINDS
from tachograph.model.values import counted
from tachograph.report import lines
from tachograph.report.lines import span
from tachograph.store import reading

_MOST = 1_000_000


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("words", nargs="+", metavar="WORD")
    parser.add_argument("--session", help="only in this session")
    parser.add_argument("--kind", type=str.lower, choices=KINDS, metavar="KIND", help="such as tool_call or reply")
    add_filters(parser)
    parser.add_argument("--limit", type=int, default=50, metavar="N", help="show at most this many events (50)")
    add_db(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    query = " ".join(options.words)
    terms(query)
    if not 0 < options.limit <= _MOST:
        raise TachographError(f"--limit must be from 1 to {_MOST:,}")
    store = existing_store(options.db)
    if store is None:
        warn(NOTHING_STORED)
        return 0
    (diagnose if needs_verdicts(options, store) else outline)(store)
    session = options.session and reading.find(store, options.session).session
    where = chosen_filter(options, store, session)
    hits = search(store.index, query, where, 0, options.limit, options.kind)
    total = store.index.count(terms(query), where, options.kind) if len(hits) == options.limit else len(hits)
    for _, group in groupby(hits, lambda hit: hit.session):
        found = list(group)
        if options.json:
            for hit in found:
                emit(hit)
        else:
            _show(found)
    if total > len(hits):
        warn(f"there are more than {len(hits):,} matches ({total:,} in all); raise --limit, or add a word or a filter")
    elif not options.json:
        print(f"{counted(total, 'match', 'matches')}." if total else "Nothing matches.")
    return 0


def _show(hits: Sequence[Hit]) -> None:
    first, width = hits[0], max(len(hit.kind) for hit in hits)
    about = "  ".join(filter(None, (first.agent, _day(first.time), first.session)))
    shown = [[span(_unbroken(first.title), bold=True), span("  "), span(_unbroken(about), "quiet")]]
    for hit in hits:
        pieces = (span(_unbroken(piece), marked=odd % 2 == 1) for odd, piece in enumerate(hit.snippet))
        shown.append([span(f"  {hit.kind.replace('_', ' '):{width}}  ", "quiet"), *pieces])
    lines.show([*shown, []])


def _day(time: float | None) -> str:
    try:
        return datetime.fromtimestamp(time).date().isoformat() if time else ""
    except (ValueError, OverflowError, OSError):
        return ""


def _unbroken(text: str) -> str:
    return text.replace("\r\n", " ").replace("\n", " ")
