"""What one thread has read of the record. Each session is read whole as of one commit."""

from collections.abc import Collection

from tachograph.evidence.chain import Head, Sealed
from tachograph.evidence.keys import Keyring
from tachograph.store.clickhouse.chains import Chains
from tachograph.store.clickhouse.client import Client
from tachograph.store.clickhouse.registers import Key, Register, Registers, Value
from tachograph.store.clickhouse.roster import PagedRoster
from tachograph.store.clickhouse.sql import bind
from tachograph.store.clickhouse.values import head_in, head_key
from tachograph.store.contention import Contended


class Record:
    """The tables that hold evidence."""

    def __init__(self, client: Client, keys: Keyring) -> None:
        self.client, self.keys = client, keys
        self.registers, self.chains = Registers(client), Chains(client)
        self.roster = PagedRoster(client, self.registers, keys)


class Snapshot:
    """Sessions go by their heads' keys."""

    def __init__(self, record: Record) -> None:
        self.log_end: int | None = None
        self.expected: set[Key] = set()
        """Those that come along with the next one that has to be read."""
        self._record = record
        self._read: dict[Key, Register] = {}
        self._has_all_heads = False
        self._latest: tuple[tuple[Value, int], list[Sealed]] | None = None
        """The events read last, by their head and start. Loading a session and verifying it both want them."""

    def get(self, key: Key) -> Value:
        if key not in self._read:
            self._fetch({key, *self.expected})
            self.expected.clear()
        return self._read[key].value

    def head(self, key: Key) -> Head | None:
        return head_in(key, self.get(key))

    def heads(self, prefix: str) -> list[Head]:
        if not self._has_all_heads:
            starts = bind("position(session, ?) = 1 OR position(title, ?) = 1", prefix, prefix)
            some = f" AND name IN (SELECT name FROM $registers_shard WHERE kind = 'head' AND ({starts}))"
            self._read = self._record.registers.where("kind = 'head'" + (some if prefix else "")) | self._read
            self._has_all_heads = not prefix
        heads = (head_in(key, value) for key, value in self._values().items() if key[0] == "head")
        found = (head for head in heads if head and (head.session.startswith(prefix) or head.name.startswith(prefix)))
        return sorted(found, key=lambda head: head.number)

    def sealed(self, session: str, start: int = 0) -> list[Sealed]:
        record, key = self._record, head_key(session)
        self.get(key)
        value = self._read[key].value
        if (head := head_in(key, value)) is None:  # Rows of a session that was never listed were never acknowledged.
            editions = record.chains.editions([key[1]]) if record.roster.numbers([key[1]]) else {}
            return record.chains.read(session, editions[key[1]], None, start) if editions else []
        if self._latest and self._latest[0] == (value, start):
            return self._latest[1]
        events = record.chains.read(head.session, value.edition, head if head.holds(record.keys) else None, start)
        is_short = len(events) < head.length - start
        if is_short and (now := record.registers.read([key])[key]).value.edition != value.edition:
            self._overtaken(key, now)
            raise Contended
        self._latest = (value, start), events
        return events

    def versions(self, session: str, keys: Collection[str]) -> list[Sealed]:
        return [event for event in self.sealed(session) if event.key in keys] if keys else []

    def _fetch(self, keys: set[Key]) -> None:
        self._read |= self._record.registers.read(key for key in keys if key not in self._read)

    def _values(self) -> dict[Key, Value]:
        return {key: register.value for key, register in self._read.items()}

    def _overtaken(self, key: Key, now: Register) -> None:
        """An erasure has deleted the edition that was read. The reader begins again from this one."""
        self._read[key] = now
