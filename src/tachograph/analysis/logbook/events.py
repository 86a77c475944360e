"""The events that a logbook cites. Only those are read, so the work does not grow with the session."""

from collections.abc import Collection, Mapping
from typing import TypeAlias

from tachograph.analysis.logbook.rows import Logbook
from tachograph.model.event import Event
from tachograph.model.payloads import Payload
from tachograph.model.session import Session
from tachograph.store import reading
from tachograph.store.contention import retried
from tachograph.store.protocol import Store
from tachograph.store.sqlite import SQLiteStore

Events: TypeAlias = Mapping[str, Event[Payload]]
"""By their ids."""


def events_in(session: Session, ids: Collection[str]) -> Events:
    return {id: session.event(id) for id in ids if id in session}


@retried
def read_events(store: Store, session: str, logbook: Logbook, ids: Collection[str]) -> Events:
    if not ids:
        return {}
    if logbook.has_spans:
        return events_in(reading.load(store, session), ids)
    if isinstance(store, SQLiteStore):
        rows = store.sealed_at((session, sequence) for sequence in sorted(logbook.sequences[id] for id in ids))
        if {sealed.id for sealed in rows} == set(ids):  # If not, reading it through tells whether it is damaged.
            return {sealed.id: sealed.event() for sealed in rows}
    return {sealed.id: sealed.event() for sealed in store.sealed(session) if sealed.id in ids}
