"""All that the index keeps of one session."""

from collections.abc import Container

import msgspec
from msgspec.structs import asdict, replace

from tachograph.analysis.index.billing import billed_elsewhere
from tachograph.analysis.index.gathering import Gathered, gathered, in_memory
from tachograph.analysis.index.measures import labels, measures
from tachograph.analysis.index.search import passages
from tachograph.analysis.index.summaries import RUNNING, Summary, stamp_of
from tachograph.evidence.chain import Head
from tachograph.model.diagnosis import ERASED, Diagnosis
from tachograph.model.session import Session
from tachograph.store.index import Entry, Extensible, Listing
from tachograph.store.protocol import Damaged, Store

_DAMAGED = "It cannot be read, as the store's file is damaged there."
_MOST_EVENTS = 10_000_000


def entry_of(store: Store, head: Head, billed: Container[str], edition: str, *, afresh: bool) -> Entry:
    try:
        kept = store.index.progress(head.session) if isinstance(store.index, Extensible) and not afresh else ""
        return _entry(store, head, billed, edition, gathered(store, head, edition, kept))
    except (Damaged, MemoryError) as error:  # The other sessions must not go unlisted for it.
        cause = "It is too large for this machine's memory." if isinstance(error, MemoryError) else _DAMAGED
    empty = in_memory(Session(head.session, [], head.name), "altered" if cause == _DAMAGED else "unverified")
    unread = empty._replace(diagnosis=replace(empty.diagnosis, verdict=cause, unchecked=(cause,)))
    return replace(_entry(store, head, billed, edition, unread), measures=[])


def _entry(store: Store, head: Head, billed: Container[str], edition: str, found: Gathered) -> Entry:
    sums, diagnosis, session = found.sums, found.diagnosis, found.session
    summary, named = Summary.about(session, diagnosis, sums.bill), labels(session, diagnosis, sums.labels)
    elsewhere = billed_elsewhere(store.index, [line.id for line in summary.bill], head.session)
    own = [line for line in summary.bill if not line.charge or (line.id not in elsewhere and line.id not in billed)]
    shown = set(found.shown)
    length = min(head.length, max(shown, default=-1) + 1)
    # Each reader decodes the summary as a struct with only the fields that it needs.
    more = {"logbook": sums.logbook, "experience": sums.experience.given(diagnosis)}
    return Entry(
        stamp=(RUNNING if diagnosis.status == "running" else "") + stamp_of(head, edition),
        listing=_listing(diagnosis, named, head.version, found.seal),
        summary=msgspec.json.encode(asdict(summary) | more).decode(),
        measures=measures(summary, sums.results, named, own, sums.measures),
        responses=[line.id for line in own if line.charge],
        passages=[] if isinstance(store.index, Extensible) else passages(session),
        hidden=[sequence for sequence in range(min(length, _MOST_EVENTS)) if sequence not in shown],
        length=length,
        progress=found.progress,
    )


def _listing(diagnosis: Diagnosis, named: dict[str, list[str]], version: str, seal: str) -> Listing:
    return Listing(
        session=diagnosis.session,
        version=version,
        name=diagnosis.name,
        title=diagnosis.title,
        verdict=diagnosis.verdict,
        status=diagnosis.status,
        severity=diagnosis.severity,
        seal=seal,
        erased=diagnosis.verdict == ERASED,
        suspicion=1.0 if seal == "altered" else diagnosis.suspicion,
        started=diagnosis.started,
        ended=diagnosis.ended,
        events=diagnosis.counts.events,
        tool_calls=diagnosis.counts.tool_calls,
        failed_tool_calls=diagnosis.counts.failed_tool_calls,
        unchecked=len(diagnosis.unchecked),
        usage=diagnosis.usage,
        labels=named,
    )
