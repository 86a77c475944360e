"""List the stored sessions, the most suspect first.

Examples:
  tachograph sessions
  tachograph sessions --severity high --since 7d --json
"""

from argparse import ArgumentParser, Namespace
from collections import Counter

from tachograph.analysis.indexing import summaries
from tachograph.analysis.search import read_filter
from tachograph.cli.indexed import add_filters, indexed_store
from tachograph.cli.options import add_db, add_json
from tachograph.cli.output import emit
from tachograph.cli.targets import NOTHING_STORED
from tachograph.model.values import excerpt
from tachograph.report import phrases, terminal
from tachograph.report.findings import headline

_SHORT_ID = 8


def configure(parser: ArgumentParser) -> None:
    add_filters(parser)
    add_db(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    where, store = read_filter(vars(options)), indexed_store(options.db)
    diagnoses = [summary.diagnosis for summary in summaries(store, where)] if store else []
    heads = store.heads() if store else []
    diagnoses.sort(key=lambda diagnosis: (-diagnosis.suspicion, -(diagnosis.ended or 0)))
    if options.json:
        for diagnosis in diagnoses:
            emit(diagnosis)
        return 0
    if not diagnoses:
        print("No session fits these filters." if heads else NOTHING_STORED)
        return 0
    names = Counter(head.name for head in heads)
    prefixes = Counter(head.session[:_SHORT_ID] for head in heads)
    rows = []
    for each in diagnoses:
        # Show the shortest thing that `tachograph show` accepts for it.
        short = (
            each.session[:_SHORT_ID]
            if prefixes[each.session[:_SHORT_ID]] == 1 and len(each.session) > 15
            else each.session
        )
        handle = each.name if names[each.name] == 1 and len(each.name) <= 24 else short
        started = phrases.moment(each.started, "%Y-%m-%d %H:%M")
        rows.append(
            [handle, terminal.text(*headline(each)), started, f"{each.counts.events:,}", excerpt(each.title, 60)]
        )
    terminal.show(terminal.table(["Session", "Verdict", "Started (UTC)", "Events", "Title"], rows))
    return 0
