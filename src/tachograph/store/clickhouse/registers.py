"""Small values that change, such as a session's head, kept by plain inserts and with no lock.

Each register is two rows, its value and its latest claim, and of each the table keeps the highest ballot. A writer
inserts a claim, checks that the value is still the one it read, inserts the new value, and checks that its claim is
still the highest. Of two that overlap, one sees the other's row, so at most one succeeds. Nobody ever waits, and
nothing depends on a clock. This is Paxos, with the register's shard as the one acceptor.
"""

import secrets
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from tachograph.store.clickhouse import schema
from tachograph.store.clickhouse.client import Client, bind
from tachograph.store.contention import Contended, retried

Key = tuple[str, str]
"""A kind and a name. The name decides the shard."""


class Value(NamedTuple):
    text: str = ""
    """Empty where there is none."""
    # What queries need to know of a head.
    session: str = ""
    title: str = ""
    length: int = 0
    edition: int = 0


class Register(NamedTuple):
    value: Value = Value()
    ballot: int = 0
    claim: int = 0

    @property
    def is_settled(self) -> bool:
        """Otherwise a writer that has not seen this value may yet replace it. Writing it again settles it."""
        return self.claim <= self.ballot


class Registers:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._table = schema.table(client, "registers")

    def where(self, condition: str) -> dict[Key, Register]:
        columns = ", ".join(("kind", "name", "is_claim", "ballot", *Value._fields))
        found: dict[Key, Register] = {}
        for kind, name, is_claim, ballot, *value in self._select(f"{columns} FROM ${self._table}", condition):
            known = found.get((kind, name), Register())
            if is_claim:
                found[kind, name] = known._replace(claim=max(ballot, known.claim))
            elif ballot > known.ballot:  # Earlier values linger until the table's parts are merged.
                found[kind, name] = Register(Value(*value), ballot, known.claim)
        return found

    def read(self, keys: Iterable[Key]) -> dict[Key, Register]:
        absent = dict.fromkeys(keys, Register())
        return absent | self.where(_among(absent)) if absent else {}

    def claim(self, seen: Mapping[Key, Register]) -> dict[Key, int]:
        """A ballot for each, if none has changed since it was seen. Its low half tells it from any other writer's."""
        ballots = {
            key: (max(one.ballot, one.claim) >> 32) + 1 << 32 | secrets.randbits(32) for key, one in seen.items()
        }
        rows = ({"kind": kind, "name": name, "is_claim": 1, "ballot": ballots[kind, name]} for kind, name in seen)
        self._client.insert(self._table, rows)
        self._expect({key: (seen[key].ballot, ballots[key]) for key in seen})
        return ballots

    def write(self, values: Mapping[Key, Value], ballots: Mapping[Key, int]) -> None:
        """Once this returns, every later writer starts from these values."""
        if values:
            self.insert(values, ballots)
            self._expect({key: (ballots[key], ballots[key]) for key in values})

    def insert(self, values: Mapping[Key, Value], ballots: Mapping[Key, int]) -> None:
        rows = (
            {"kind": kind, "name": name, "ballot": ballots[kind, name], "written": time.time_ns(), **value._asdict()}
            for (kind, name), value in values.items()
        )
        self._client.insert(self._table, rows)

    def replace(self, key: Key, seen: Register, value: Value) -> None:
        self.write({key: value}, self.claim({key: seen}))

    @retried
    def settled(self, key: Key) -> Value:
        register = self.read([key])[key]
        if not register.is_settled:
            self.replace(key, register, register.value)
        return register.value

    def events(self) -> int:
        """The sum of the heads' lengths."""
        rows = self._select(f"sum(length) FROM ${self._table} FINAL", "kind = 'head' AND is_claim = 0")
        return sum(count for (count,) in rows)

    def heads_since(self, nanoseconds: int) -> set[tuple[str, int]]:
        """Each session with a ballot, by its writer's clock."""
        recent = bind("kind = 'head' AND written > ? AND session != ''", nanoseconds)
        return {(session, ballot) for session, ballot in self._select(f"session, ballot FROM ${self._table}", recent)}

    def _expect(self, ballots: Mapping[Key, tuple[int, int]]) -> None:
        """Those of the value and of the claim."""
        highest = f"kind, name, max(ballot * (is_claim = 0)), max(ballot * is_claim) FROM ${self._table}"
        rows = self._select(highest, f"{_among(ballots)} GROUP BY kind, name")
        if {(kind, name): (value, claim) for kind, name, value, claim in rows} != ballots:
            raise Contended

    def _select(self, what: str, condition: str) -> list[list[Any]]:
        return self._client.rows(f"SELECT {what} WHERE {condition}")


def _among(keys: Iterable[Key]) -> str:
    names: defaultdict[str, list[str]] = defaultdict(list)
    for kind, name in keys:
        names[kind].append(name)
    return " OR ".join(bind("(kind = ? AND name IN (?))", kind, some) for kind, some in names.items())
