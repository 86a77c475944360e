"""Batches that a receiver refused for a fault of its own, such as an expired token. They wait, and block no others."""

import time

from msgspec import Struct

from tachograph.evidence.chain import Sealed, pseudonym
from tachograph.pipeline.progress import Bookkeeper
from tachograph.store.pseudonyms import head_of

_FIRST_PAUSE, _LONGEST_PAUSE = 60.0, 3600.0


class _Ends(Struct):
    first: int = 0
    next: int = 0


class Refusals:
    """A queue of the events' places, not of their content, so that what is erased meanwhile is not sent."""

    def __init__(self, bookkeeper: Bookkeeper, key: str) -> None:
        self._bookkeeper, self._name = bookkeeper, f"{key}/refused"
        self._ends = bookkeeper.get(self._name, _Ends) or _Ends()
        self._due, self._pause = 0.0, _FIRST_PAUSE

    def __len__(self) -> int:
        return self._ends.next - self._ends.first

    @property
    def are_due(self) -> bool:
        """At the start of a run, when the config may have been mended, and then ever more seldom."""
        return bool(self) and time.time() >= self._due

    def add(self, events: list[Sealed]) -> None:
        places: dict[str, list[int]] = {}
        for event in events:
            places.setdefault(pseudonym(event.session), []).append(event.sequence)
        self._due = max(self._due, time.time() + _FIRST_PAUSE)
        self._change(self._ends.next, places, _Ends(self._ends.first, self._ends.next + 1))

    def first(self) -> list[Sealed]:
        store, events = self._bookkeeper.store, []
        places = self._bookkeeper.get(f"{self._name}/{self._ends.first}", dict[str, set[int]]) or {}
        for session, sequences in places.items():
            if head := head_of(store, session):
                events += [event for event in store.sealed(head.session) if event.sequence in sequences]
        return events

    def drop_first(self) -> None:
        self._change(self._ends.first, None, _Ends(self._ends.first + 1, self._ends.next))

    def put_off(self) -> None:
        self._pause = min(2 * self._pause, _LONGEST_PAUSE)
        self._due = time.time() + self._pause

    def _change(self, number: int, places: dict[str, list[int]] | None, ends: _Ends) -> None:
        with self._bookkeeper.store.transaction():
            self._bookkeeper.set(f"{self._name}/{number}", places)
            self._bookkeeper.set(self._name, ends)
        self._ends = ends
