"""Some of a session's steps, under their own numbers, for a reader that cannot hold them all."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Protocol

from tachograph.model.event import Event
from tachograph.model.payloads import Payload
from tachograph.model.session import Session

_AT_ONCE = 1000
_FURTHEST = 50_000
"""No agent remembers so many steps, and with no limit each part would cost more than the one before."""


class Steps(Protocol):
    """A whole session, in memory or not."""

    id: str
    name: str

    @property
    def length(self) -> int: ...

    def at(self, steps: Iterable[int]) -> list[Event[Payload]]: ...


class Excerpt(Session):
    def __init__(self, whole: Steps, steps: Sequence[int]) -> None:
        """The steps are in order."""
        self.id, self.name, self._whole = whole.id, whole.name, whole
        events = whole.at(steps)
        self._hold(events, steps, {event.id: event for event in events})
        self.last_skipped = max((step - 1 for before, step in pairwise([0, *steps]) if step > before + 1), default=0)
        self.goes_on = steps[-1] < whole.length

    def skipped(self) -> Iterator[Event[Payload]]:
        for last in range(self.last_skipped, max(self.last_skipped - _FURTHEST, 0), -_AT_ONCE):
            yield from reversed(self._whole.at(range(max(last - _AT_ONCE, 0) + 1, last + 1)))
