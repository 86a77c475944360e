"""Keeps a store's index in step with its record."""

import time
from collections.abc import Container, Iterator, Sequence
from itertools import islice

import msgspec

from tachograph.analysis.case import Case
from tachograph.analysis.diagnose import ERASED
from tachograph.analysis.index.measures import labels, measures
from tachograph.analysis.index.search import passages
from tachograph.analysis.index.summaries import Summary, analyzers_version
from tachograph.evidence.chain import Head
from tachograph.model.diagnosis import Diagnosis
from tachograph.store import reading
from tachograph.store.index import EVERY, Entry, Filter, Listing
from tachograph.store.protocol import Store

RUNNING = "running "
"""Starts the stamp of a session that has not ended. Its status can change without a new event."""

BATCH_SECONDS = 0.25
FLEET_BATCH_SECONDS = 3.0
"""On ClickHouse a batch costs much the same whatever its size."""


def summaries(store: Store, where: Filter = EVERY) -> Iterator[Summary]:
    refresh(store)
    return map(msgspec.json.Decoder(Summary).decode, store.index.summaries(where))


def refresh(store: Store) -> None:
    for _ in update(store, outdated(store)):
        pass


def outdated(store: Store) -> list[Head]:
    """The sessions that are new, changed, running or tampered with in the index. Those that are gone are dropped."""
    stamps = store.index.stamps(EVERY)  # Before the heads, or a session that is new in between would seem gone.
    heads = store.heads()
    if gone := stamps.keys() - {head.session for head in heads}:
        store.index.forget(gone)
    version = analyzers_version()
    return [head for head in heads if stamps.get(head.session) != stamp(head, version)]


def update(store: Store, heads: Sequence[Head], seconds: float = BATCH_SECONDS) -> Iterator[int]:
    """Index these sessions in batches, which readers see as they come. After each it yields how many are left."""
    done = 0
    while done < len(heads):
        epoch, deadline = store.index.epoch(), time.monotonic() + seconds
        batch: list[Entry] = []
        billed: set[str] = set()
        for head in islice(heads, done, None):
            batch.append(entry(store, head, billed))
            billed.update(batch[-1].responses)
            if time.monotonic() > deadline:
                break
        if store.index.put(batch, epoch):  # Or else they may hold what has just been erased, and are read again.
            done += len(batch)
        yield len(heads) - done


def stamp(head: Head, version: str | None = None) -> str:
    return f"{version or analyzers_version()} {head.version}"


def entry(store: Store, head: Head, billed: Container[str] = ()) -> Entry:
    """`billed` are the responses of sessions that are not in the index yet."""
    current = stamp(head)  # First, so that rules which change meanwhile leave the entry outdated.
    case = Case(reading.load(store, head.session))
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
        passages=passages(case.session),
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
