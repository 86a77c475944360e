"""All that the index keeps of one session."""

from collections.abc import Container

import msgspec
from msgspec.structs import asdict, replace

from tachograph.analysis.case import Case
from tachograph.analysis.index.billing import billed_elsewhere
from tachograph.analysis.index.measures import labels, measures
from tachograph.analysis.index.search import passages
from tachograph.analysis.index.summaries import RUNNING, Summary
from tachograph.analysis.logbook.writing import logbook_of
from tachograph.analysis.mishaps.finding import experience_of
from tachograph.analysis.parts.walk import claims_of
from tachograph.evidence.chain import Head
from tachograph.model.diagnosis import ERASED, Diagnosis
from tachograph.model.session import Session
from tachograph.store import reading
from tachograph.store.index import Entry, Extensible, Listing
from tachograph.store.protocol import Damaged, Store

_DAMAGED = "It cannot be read, as the store's file is damaged there."
_MOST_EVENTS = 10_000_000


def entry_of(store: Store, head: Head, billed: Container[str], current: str) -> Entry:
    """`current` is the stamp that it gets."""
    try:
        return _entry(store, head, billed, current)
    except (Damaged, MemoryError) as error:  # The other sessions must not go unlisted for it.
        cause = "It is too large for this machine's memory." if isinstance(error, MemoryError) else _DAMAGED
    summary = Summary.of(case := Case(Session(head.session, [], head.name)))
    diagnosis = replace(summary.diagnosis, verdict=cause, unchecked=(cause,))
    listing = _listing(
        diagnosis, labels(case, diagnosis), head.version, "altered" if cause == _DAMAGED else "unverified"
    )
    return Entry(current, listing, _encoded(case, replace(summary, diagnosis=diagnosis)), [], [], [])


def _entry(store: Store, head: Head, billed: Container[str], current: str) -> Entry:
    session, seal = reading.load_verified(store, head.session)
    case = Case(session)
    is_extensible = isinstance(store.index, Extensible)
    shown = {event.sequence for event in case.session.events}
    length = min(head.length, max(shown, default=-1) + 1)
    summary = Summary.of(case)
    diagnosis, named = summary.diagnosis, labels(case, summary.diagnosis)
    elsewhere = billed_elsewhere(store.index, [line.id for line in summary.bill], head.session)
    own = [line for line in summary.bill if not line.charge or (line.id not in elsewhere and line.id not in billed)]
    return Entry(
        stamp=(RUNNING if diagnosis.status == "running" else "") + current,
        listing=_listing(diagnosis, named, head.version, seal.state),
        summary=_encoded(case, summary),
        measures=measures(case, summary, named, own),
        responses=[line.id for line in own if line.charge],
        passages=[] if is_extensible else passages(case.session),
        hidden=[sequence for sequence in range(min(length, _MOST_EVENTS)) if sequence not in shown],
        length=length,
    )


def _encoded(case: Case, summary: Summary) -> str:
    """Each reader decodes this as a struct with only the fields that it needs."""
    more = {"logbook": logbook_of(case, claims_of(case)), "experience": experience_of(case, summary.diagnosis)}
    return msgspec.json.encode(asdict(summary) | more).decode()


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
