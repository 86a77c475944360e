"""Keeps a store's index in step with its record."""

import time
from collections import deque
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

import msgspec

from tachograph.analysis.index import outlines
from tachograph.analysis.index.billing import billed_elsewhere
from tachograph.analysis.index.editions import analyzers_version
from tachograph.analysis.index.summaries import RUNNING as RUNNING
from tachograph.analysis.index.summaries import Summary, stamp_of, summaries_in
from tachograph.evidence.chain import Head
from tachograph.model.diagnosis import Diagnosis
from tachograph.store.index import EVERY, Entry, Extensible, Filter
from tachograph.store.protocol import Store

Fields = TypeVar("Fields", bound=msgspec.Struct)
"""Some of a stored summary's fields."""

BATCH_SECONDS = 0.25
FLEET_BATCH_SECONDS = 3.0
"""On ClickHouse a batch costs much the same whatever its size."""


def summaries(store: Store, where: Filter = EVERY) -> Iterator[Summary]:
    refresh(store)
    return summaries_in(store.index, where)


def stored(store: Store, head: Head, fields: type[Fields]) -> Fields | None:
    """If the index holds a summary for this very version of the session and the rules, and the key vouches for it."""
    where = Filter(session=head.session)
    if not isinstance(store.index, Extensible):  # A fleet's has no MAC.
        return None
    kept = list(store.index.summaries(where))
    is_current = kept and store.index.stamps(where).get(head.session) == stamp(head)
    if is_current and kept == list(store.index.summaries(where)):  # It was not replaced while its stamp was read.
        return msgspec.json.decode(kept[0], type=fields)
    return None


def stored_diagnosis(store: Store, head: Head) -> Diagnosis | None:
    return summary.diagnosis if (summary := stored(store, head, Summary)) else None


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
    # An erasure takes the words of other sessions too, but not their diagnoses.
    deque(outlines.catch_up(store, current.values()), 0)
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
            is_current = made and then == epoch and billed.isdisjoint(made.responses)
            if not (made and is_current) or billed_elsewhere(store.index, made.responses, head.session):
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


def renew(store: Store, head: Head) -> None:
    """Index a session from its first event, as one of those that were settled may have been altered."""
    epoch = store.index.epoch()
    deque(outlines.catch_up(store, [head]), 0)
    store.index.put([entry(store, head, afresh=True)], epoch)


def dated_entry(store: Store, head: Head) -> tuple[int, Entry]:
    """For a process that works ahead of `update`."""
    return store.index.epoch(), entry(store, head)


def stamp(head: Head, version: str | None = None) -> str:
    return stamp_of(head, version or analyzers_version())


def entry(store: Store, head: Head, billed: Container[str] = (), *, afresh: bool = False) -> Entry:
    """`billed` are the responses of sessions that are not in the index yet."""
    from tachograph.analysis.index.entries import entry_of  # It loads every rule, which a current index does not need.

    edition = analyzers_version()  # First, so that rules which change meanwhile outdate the entry.
    return entry_of(store, head, billed, edition, afresh=afresh)
