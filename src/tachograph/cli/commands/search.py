"""Find text in the stored sessions.

An event matches when it holds every word. Quote a phrase, and end a word with * to match its beginning.

Examples:
  tachograph search declined
  tachograph search '"permission denied"' --agent claude-code --since 7d
  tachograph search 'HF-773*' --kind tool_call --severity high --json
"""

from argparse import ArgumentParser, Namespace
from itertools import groupby

from rich.text import Text

from tachograph.analysis.index.search import Hit, search, terms
from tachograph.cli.indexed import add_filters, chosen_filter, indexed_store
from tachograph.cli.options import add_db, add_json
from tachograph.cli.output import emit, warn
from tachograph.cli.targets import NOTHING_STORED
from tachograph.model.errors import TachographError
from tachograph.model.payloads import KINDS
from tachograph.report import terminal
from tachograph.report.blocks import visible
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
    store = indexed_store(options.db)
    if store is None:
        warn(NOTHING_STORED)
        return 0
    session = options.session and reading.find(store, options.session).session
    where = chosen_filter(options, store, session)
    hits = search(store.index, query, where, 0, options.limit + 1, options.kind)
    for (session, title), group in groupby(hits[: options.limit], lambda hit: (hit.session, hit.title)):
        found = list(group)[::-1]
        if options.json:
            for hit in found:
                emit(hit)
            continue
        terminal.show(Text.assemble((visible(title), "bold"), "  ", (visible(session), "dim")))
        table = terminal.table(["", ""], map(_row, found))
        table.show_header = False
        terminal.show(table, "")
    if len(hits) > options.limit:
        warn(f"there are more than {options.limit:,} matches; raise --limit, or add a word or a filter")
    elif not hits and not options.json:
        print("Nothing matches.")
    return 0


def _row(hit: Hit) -> list[Text]:
    pieces = ((visible(piece), "reverse" if odd % 2 else "") for odd, piece in enumerate(hit.snippet))
    return [terminal.text(f"  {hit.kind.replace('_', ' ')}", "quiet"), Text.assemble(*pieces)]
