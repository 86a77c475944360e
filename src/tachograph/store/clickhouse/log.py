"""One order for all events, which checkpoints, sinks and `push` need. Writers know nothing of it.

Whoever needs the order extends it, by an entry that lists how far each session has grown since the last.
"""

import threading
from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice

import msgspec

from tachograph.evidence.chain import Sealed
from tachograph.model.errors import TachographError
from tachograph.store.clickhouse.chains import Stretch
from tachograph.store.clickhouse.registers import Key, Value
from tachograph.store.clickhouse.snapshot import Record, Snapshot
from tachograph.store.clickhouse.sql import bind
from tachograph.store.clickhouse.values import head_key, value_of
from tachograph.store.contention import Contended, retried

ENTRY_STRETCHES = 10_000

_QUERY_STRETCHES = 1000


class Log:
    """Settled entries never change, so each is read once."""

    def __init__(self, record: Record) -> None:
        self._record, self._registers = record, record.registers
        self._lock = threading.RLock()
        self._stretches: list[Stretch] = []
        self._positions = [0]
        """How many events come before each stretch, and then how many there are."""
        self._lengths: dict[str, int] = {}

    def end(self) -> int:
        """Of what has been put in order so far. This writes nothing."""
        with self._lock:
            entries = self._registers.where(bind("kind = 'log' AND name >= ?", key_at(self._positions[-1])[1]))
            while (entry := entries.pop(key_at(self._positions[-1]), None)) and entry.is_settled:
                self._take(entry.value)
            return self._positions[-1]

    @retried
    def extend(self) -> int:
        """Put all that is stored in order, and return the end."""
        with self._lock:
            self.end()
            while (value := self._registers.settled(key_at(self._positions[-1]))).text:
                self._take(value)
            grown = [] if self._registers.events() == self._positions[-1] else list(self._growth())
            for start in range(0, len(grown), ENTRY_STRETCHES):
                key, value = key_at(self._positions[-1]), value_of(grown[start : start + ENTRY_STRETCHES])
                vacant = self._registers.read([key])[key]
                if vacant.value.text:
                    raise Contended
                self._registers.replace({key: vacant}, {key: value})
                self._take(value)
            return self._positions[-1]

    def events(self, start: int, stop: int) -> Iterator[tuple[int, Sealed]]:
        """Each with its position."""
        for before, stretch in self._between(start, stop):
            yield from ((before + 1 + event.sequence - stretch.start, event) for event in self._read(stretch))

    def sessions(self, start: int, stop: int) -> dict[str, int]:
        """Each with the sequence of its first event there."""
        starts: dict[Key, int] = {}
        for _, stretch in self._between(start, stop):
            starts.setdefault(head_key(stretch.name), stretch.start)
        heads = self._registers.read(starts)
        return {heads[key].value.session or key[1]: start for key, start in starts.items()}

    def hashes(self, stop: int) -> Iterator[str]:
        stretches = (stretch for _, stretch in self._between(0, stop))
        while page := list(islice(stretches, _QUERY_STRETCHES)):
            heads = self._registers.read(head_key(stretch.name) for stretch in page)
            stored = self._record.chains.hashes(page)
            for stretch in page:
                name, edition = stretch.name, heads[head_key(stretch.name)].value.edition
                found = [stored.get((name, edition, place), set()) for place in range(stretch.start, stretch.stop)]
                if all(len(rivals) == 1 for rivals in found):
                    yield from (hash for (hash,) in found)
                else:
                    yield from (event.hash for event in self._read(stretch))

    @retried
    def _read(self, stretch: Stretch) -> list[Sealed]:
        """Afresh, as the log may be ahead of the thread's snapshot."""
        events = Snapshot(self._record).sealed(stretch.name, stretch.start)
        return [event for event in events if event.sequence < stretch.stop]

    def _between(self, start: int, stop: int) -> Iterator[tuple[int, Stretch]]:
        """The events after one position and up to another. Each stretch comes with the position before it."""
        for number in range(max(bisect_right(self._positions, start) - 1, 0), len(self._stretches)):
            position, (name, first, end) = self._positions[number], self._stretches[number]
            if position >= stop:
                return
            skipped = max(start - position, 0)
            yield position + skipped, Stretch(name, first + skipped, min(end, first + stop - position))

    def _growth(self) -> Iterator[Stretch]:
        for key, head in self._registers.where("kind = 'head'").items():
            logged = self._lengths.get(key[1], 0)
            if head.value.length > logged:
                length = (head.value if head.is_settled else self._registers.settled(key)).length
                if length > logged:
                    yield Stretch(key[1], logged, length)

    def _take(self, entry: Value) -> None:
        try:
            stretches = msgspec.json.decode(entry.text or "[]", type=list[Stretch])
        except msgspec.DecodeError:
            raise TachographError("the store's order of events was altered, and cannot be read") from None
        for stretch in stretches:
            self._stretches.append(stretch)
            self._positions.append(self._positions[-1] + stretch.stop - stretch.start)
            self._lengths[stretch.name] = stretch.stop


def key_at(position: int) -> Key:
    return "log", f"{position:020}"
