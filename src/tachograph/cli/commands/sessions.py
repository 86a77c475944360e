"""List the stored sessions, the most suspect first.

Examples:
  tachograph sessions
  tachograph sessions --since 7d --project . --newest
  tachograph sessions --severity high --json
"""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Callable, Sequence

import msgspec

from tachograph.analysis.index import indexing
from tachograph.cli.indexed import add_filters, chosen_filter, diagnose, needs_verdicts, nothing_fits, outline
from tachograph.cli.options import add_db, add_json
from tachograph.cli.output import emit, warn
from tachograph.cli.targets import NOTHING_STORED, existing_store
from tachograph.evidence.chain import Head
from tachograph.model.diagnosis import Diagnosis
from tachograph.model.values import counted
from tachograph.report import lines, phrases
from tachograph.report.headlines import listed_headline
from tachograph.report.lines import span
from tachograph.store.index import EVERY, Listing
from tachograph.store.protocol import Store

_EVENTS_AT_ONCE = 4000
_SHORT_ID = 8
_ROOMY = 110
"""On a narrower screen, the title needs the room of the project and the cost."""


def configure(parser: ArgumentParser) -> None:
    add_filters(parser)
    parser.add_argument("--newest", action="store_true", help="put the latest first")
    add_db(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    store = existing_store(options.db)
    if not store or not (heads := store.heads()):
        chosen_filter(options, store)
        if not options.json:
            print(NOTHING_STORED)
        return 0
    outline(store)
    due = indexing.outdated(store)
    done = due if options.json or needs_verdicts(options, store) else _quickly_done(store, due)
    if done:
        diagnose(store, heads=done)
    waiting = {head.session for head in due} - {head.session for head in done}
    where = chosen_filter(options, store)
    listings = store.index.sessions(where, 0, len(heads), options.newest)[0]
    if options.json:
        verdicts = map(msgspec.json.Decoder(_Verdict).decode, store.index.summaries(where))
        diagnoses = {one.diagnosis.session: one.diagnosis for one in verdicts}
        for diagnosis in filter(None, (diagnoses.get(listing.session) for listing in listings)):
            emit(diagnosis)
    elif listings:
        _show(listings, waiting, _handles(heads))
    else:
        print(nothing_fits(store, where))
    if waiting:
        warn(f"{counted(len(waiting), 'session')} not diagnosed yet; `tachograph work --once` does the rest now")
    return 0


class _Verdict(msgspec.Struct):
    """The part of a summary that is printed."""

    diagnosis: Diagnosis


def _quickly_done(store: Store, due: Sequence[Head]) -> list[Head]:
    """The list does not wait. Each time, it diagnoses the latest sessions, as far as a moment allows."""
    if sum(head.length for head in due) <= _EVENTS_AT_ONCE:
        return list(due)
    latest = store.index.sessions(EVERY, 0, len(store.heads()), newest=True)[0]
    places, room, chosen = {one.session: place for place, one in enumerate(latest)}, _EVENTS_AT_ONCE, []
    for head in sorted(due, key=lambda head: places.get(head.session, 0)):
        if head.length <= room:
            chosen.append(head)
            room -= head.length
    return chosen


def _show(listings: Sequence[Listing], waiting: set[str], handle: Callable[[Listing], str]) -> None:
    roomy = lines.width() >= _ROOMY
    rows, titles = [], Counter(listing.title for listing in listings)
    for listing in listings:
        is_waiting = listing.session in waiting or not listing.seal
        verdict = span("WAITING", "quiet") if is_waiting else span(*listed_headline(listing))
        verdict = span("ALTERED", "bad") if listing.seal == "altered" else verdict
        project = "".join(listing.labels["project"][-1:])[:20]
        extras = [project, phrases.cost(listing.usage)] if roomy else []
        # Sessions that a template opened share a title. Where they worked tells them apart.
        where = [*listing.labels.get("branch", ()), *listing.labels.get("file", ())] * (titles[listing.title] > 1)
        title = span(f"[{where[0]}] {listing.title}" if where else listing.title)
        facts = map(span, (phrases.local(listing.started), *extras))
        rows.append([span(handle(listing)), verdict, *facts, title])
    lines.show_list(["Session", "Verdict", "Started", *(["Project", "Cost"] * roomy), "Title"], rows)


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
