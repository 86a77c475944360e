"""List the stored sessions, the most suspect first.

Examples:
  tachograph sessions
  tachograph sessions --since 7d --project . --newest
  tachograph sessions --severity high --json
"""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Callable, Sequence

from tachograph.analysis.index.indexing import summaries
from tachograph.cli.indexed import add_filters, chosen_filter, indexed_store, nothing_fits
from tachograph.cli.options import add_db, add_json
from tachograph.cli.output import emit
from tachograph.cli.targets import NOTHING_STORED
from tachograph.evidence.chain import Head
from tachograph.model.diagnosis import Diagnosis
from tachograph.report import phrases, terminal
from tachograph.report.findings import headline
from tachograph.store.index import Listing

_SHORT_ID = 8
_ROOMY = 110
"""On a narrower screen, the title needs the room of the project and the cost."""


def configure(parser: ArgumentParser) -> None:
    add_filters(parser)
    parser.add_argument("--newest", action="store_true", help="put the latest first")
    add_db(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    store = indexed_store(options.db)
    where = chosen_filter(options, store)
    if not store or not (heads := store.heads()):
        if not options.json:
            print(NOTHING_STORED)
        return 0
    diagnoses = {summary.diagnosis.session: summary.diagnosis for summary in summaries(store, where)}
    listings = store.index.sessions(where, 0, len(diagnoses), options.newest)[0]
    found = [(listing, diagnoses[listing.session]) for listing in listings if listing.session in diagnoses]
    if options.json:
        for _, diagnosis in found:
            emit(diagnosis)
    elif found:
        _show(found, _handles(heads))
    else:
        print(nothing_fits(store, where))
    return 0


def _show(found: Sequence[tuple[Listing, Diagnosis]], handle: Callable[[Listing], str]) -> None:
    roomy = terminal.console().width >= _ROOMY
    rows = []
    for listing, diagnosis in found:
        verdict = terminal.text("ALTERED", "bad") if listing.seal == "altered" else terminal.text(*headline(diagnosis))
        project = "".join(listing.labels["project"][-1:])[:20]
        extras = [project, phrases.cost(listing.usage)] if roomy else []
        title = terminal.text(listing.title)
        title.no_wrap, title.overflow = True, "ellipsis"
        rows.append([handle(listing), verdict, phrases.local(listing.started), *extras, title])
    table = terminal.table(["Session", "Verdict", "Started", *(["Project", "Cost"] * roomy), "Title"], rows)
    for column in table.columns[:-1]:
        column.no_wrap = True
    terminal.show(table)


def _handles(heads: Sequence[Head]) -> Callable[[Listing], str]:
    """For each session, the shortest thing that `tachograph show` accepts."""
    names = Counter(head.name for head in heads)
    prefixes = Counter(head.session[:_SHORT_ID] for head in heads)

    def handle(listing: Listing) -> str:
        if names[listing.name] == 1 and len(listing.name) <= 24:
            return listing.name
        prefix = listing.session[:_SHORT_ID]
        return prefix if prefixes[prefix] == 1 and len(listing.session) > 15 else listing.session

    return handle
