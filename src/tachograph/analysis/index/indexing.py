"""Keeps a store's index in step with its record."""

import time
from collections import deque
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import islice

import msgspec
from msgspec.structs import replace

from tachograph.analysis.case import Case
from tachograph.analysis.diagnose import ERASED
from tachograph.analysis.index import outlines
from tachograph.analysis.index.measures import labels, measures
from tachograph.analysis.index.search import passages
from tachograph.analysis.index.summaries import Summary, analyzers_version
from tachograph.evidence.chain import Head
from tachograph.model.diagnosis import Diagnosis
from tachograph.model.session import Session
from tachograph.store import reading
from tachograph.store.index import EVERY, Entry, Extensible, Filter, Listing
from tachograph.store.protocol import Damaged, Store

RUNNING = "running "
"""Starts the stamp of a session that has not ended. Its status can change without a new event."""

BATCH_SECONDS = 0.25
FLEET_BATCH_SECONDS = 3.0
"""On ClickHouse a batch costs much the same whatever its size."""

_DAMAGED = "It cannot be read, as the store's file is damaged there."
_MOST_EVENTS = 10_000_000


def summaries(store: Store, where: Filter = EVERY) -> Iterator[Summary]:
    refresh(store)
    return map(msgspec.json.Decoder(Summary).decode, store.index.summaries(where))


def refresh(store: Store) -> None:
    deque(update(store, outdated(store)), 0)


def outdated(store: Store) -> list[Head]:
    """The sessions that are new, changed, running or tampered with in the index. Those that are gone are dropped."""
    stamps = store.index.stamps(EVERY)  # Before the heads, or a session that is new in between would seem gone.
    heads = store.heads()
    if gone := stamps.keys() - {head.session for head in heads}:
        store.index.forget(gone)
    version = analyzers_version()
    current = {head.session: head for head in heads if stamps.get(head.session) == stamp(head, version)}
    deque(
        outlines.catch_up(store, current.values()), 0
    )  # An erasure empties the words of all, but not their diagnoses.
    return [head for head in heads if head.session not in current]


def update(
    store: Store, heads: Sequence[Head], seconds: float = BATCH_SECONDS, ahead: Iterable[tuple[int, Entry]] = ()
) -> Iterator[int]:
    """Index these sessions in batches, which readers see as they come. After each it yields how many are left.

    All are listed and searchable before the first is diagnosed. Other processes may work `ahead`, in the same order.
    """
    for _ in outlines.catch_up(store, heads):
        yield len(heads)
    done, coming = 0, iter(ahead)
    while done < len(heads):
        epoch, deadline = store.index.epoch(), time.monotonic() + seconds
        batch: list[Entry] = []
        billed: set[str] = set()
        for head in islice(heads, done, None):
            then, made = next(coming, (None, None))
            # A fork and its parent may have been diagnosed side by side, and each billed for what they share.
            if (
                not made
                or then != epoch
                or billed & {*made.responses}
                or store.index.billed(made.responses, head.session)
            ):
                made = entry(store, head, billed)
            batch.append(made)
            billed.update(made.responses)
            if time.monotonic() > deadline:
                break
        if store.index.put(batch, epoch):
            done += len(batch)
        else:  # They may hold what has just been erased, and are read again.
            coming = iter(())
            deque(outlines.catch_up(store), 0)
        yield len(heads) - done


def dated_entry(store: Store, head: Head) -> tuple[int, Entry]:
    """For a process that works ahead of `update`."""
    return store.index.epoch(), entry(store, head)


def stored_summary(store: Store, session: str) -> Summary | None:
    """If it still holds."""
    head, only = store.head(session), Filter(session=session)
    is_current = head and store.index.stamps(only).get(session) == stamp(head)
    return next(map(msgspec.json.Decoder(Summary).decode, store.index.summaries(only)), None) if is_current else None


def stamp(head: Head, version: str | None = None) -> str:
    return f"{version or analyzers_version()} {head.version}"


def entry(store: Store, head: Head, billed: Container[str] = ()) -> Entry:
    """`billed` are the responses of sessions that are not in the index yet."""
    current = stamp(head)  # First, so that rules which change meanwhile leave the entry outdated.
    try:
        return _entry(store, head, billed, current)
    except (Damaged, MemoryError) as error:  # The other sessions must not go unlisted for it.
        cause = "It is too large for this machine's memory." if isinstance(error, MemoryError) else _DAMAGED
    summary = Summary.of(case := Case(Session(head.session, [], head.name)))
    diagnosis = replace(summary.diagnosis, verdict=cause, unchecked=(cause,))
    listing = _listing(
        diagnosis, labels(case, diagnosis), head.version, "altered" if cause == _DAMAGED else "unverified"
    )
    return Entry(current, listing, msgspec.json.encode(replace(summary, diagnosis=diagnosis)).decode(), [], [], [])


def _entry(store: Store, head: Head, billed: Container[str], current: str) -> Entry:
    case = Case(reading.load(store, head.session))
    is_extensible = isinstance(store.index, Extensible)
    shown = {event.sequence for event in case.session.events}
    length = min(head.length, max(shown, default=-1) + 1)
    summary = Summary.of(case)
    diagnosis, named = summary.diagnosis, labels(case, summary.diagnosis)
    elsewhere = store.index.billed([line.id for line in summary.bill], head.session)
    own = [line for line in summary.bill if not line.charge or (line.id not in elsewhere and line.id not in billed)]
    return Entry(
        stamp=(RUNNING if diagnosis.status == "running" else "") + current,
        listing=_listing(diagnosis, named, head.version, reading.verify(store, head.session).state),
        summary=msgspec.json.encode(summary).decode(),
        measures=measures(case, diagnosis, named, own),
        responses=[line.id for line in own if line.charge],
        passages=[] if is_extensible else passages(case.session),
        hidden=[sequence for sequence in range(min(length, _MOST_EVENTS)) if sequence not in shown],
        length=length,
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
