"""Small values that change, such as a session's head, kept by plain inserts and with no lock.

Each register is two rows, its value and its latest claim, and of each the table keeps the highest ballot. A writer
inserts a claim, checks that the value is still the one it read, inserts the new value, and checks that its claim is
still the highest. Of two that overlap, one sees the other's row, so at most one succeeds. Nobody ever waits, and
nothing depends on a clock. This is Paxos, with the register's shard as the one acceptor.

The few that every request reads are `SHARED`: written to all shards, and read from any.
"""

import random
import secrets
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from tachograph.store.clickhouse.client import Away, Client
from tachograph.store.clickhouse.sql import bind
from tachograph.store.contention import Contended, retried
from tachograph.store.tombstones import EVERYWHERE

Key = tuple[str, str]
"""A kind and a name. The name decides the shard."""

ABOUT, TOKENS = ("store", ""), ("tokens", "")
SHARED = {ABOUT, TOKENS, ("bookmark", EVERYWHERE)}
PAGES = "pages"
"""The kind of which each shard has one, under its number."""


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


_BALLOTS = "kind, name, is_claim, ballot"
_COLUMNS = ", ".join((_BALLOTS, *Value._fields))
_ABSENT = Register()


class Registers:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._table = client.whole("registers")

    def where(self, condition: str, host: int | None = None) -> dict[Key, Register]:
        """On one shard, or else on all."""
        table = self._table if host is None else "registers_shard"
        return _latest(self._client.rows(f"SELECT {_COLUMNS} FROM ${table} WHERE {condition}", host=host))

    def read(self, keys: Iterable[Key]) -> dict[Key, Register]:
        wanted = set(keys)
        shared = wanted & SHARED
        if wanted != shared or not wanted:
            return self._ask(_COLUMNS, wanted - shared, shared)
        *hosts, last = random.sample(self._client.shards, len(self._client.shards))
        for host in hosts:
            with suppress(Away):
                return self._ask(_COLUMNS, (), shared, [host])
        return self._ask(_COLUMNS, (), shared, [last])

    def claim(self, seen: Mapping[Key, Register], watched: Mapping[Key, Register] = {}) -> dict[Key, int]:
        """A ballot for each, if none has changed since it was seen, nor any of those that are only watched.

        A ballot's low half tells it from any other writer's.
        """
        ballots = {
            key: (max(one.ballot, one.claim) >> 32) + 1 << 32 | secrets.randbits(32) for key, one in seen.items()
        }
        self._insert({key: {"is_claim": 1, "ballot": ballot} for key, ballot in ballots.items()})
        now = self._ask(_BALLOTS, {*seen, *(watched.keys() - SHARED)}, watched.keys() & SHARED)
        lost = {key for key, one in seen.items() if (now[key].ballot, now[key].claim) != (one.ballot, ballots[key])}
        lost |= {key for key, one in watched.items() if now[key].ballot > one.ballot}
        if lost:
            self.level(lost & SHARED)
            raise Contended
        return ballots

    def write(self, values: Mapping[Key, Value], ballots: Mapping[Key, int]) -> None:
        """Once this returns, every later writer starts from these values."""
        self.insert(values, ballots)
        if any(not now.ballot == now.claim == ballots[key] for key, now in self._ask(_BALLOTS, values).items()):
            raise Contended

    def insert(self, values: Mapping[Key, Value], ballots: Mapping[Key, int]) -> None:
        now = time.time_ns()
        self._insert({key: {"ballot": ballots[key], "written": now, **one._asdict()} for key, one in values.items()})

    def begin(self, values: Mapping[Key, Value]) -> None:
        """Under the lowest ballot, so that a process which is late with this overwrites nothing."""
        self.insert(values, dict.fromkeys(values, 1))

    def replace(self, seen: Mapping[Key, Register], values: Mapping[Key, Value]) -> None:
        self.write(values, self.claim(seen))

    @retried
    def settled(self, key: Key) -> Value:
        register = self.read([key])[key]
        if not register.is_settled:
            self.replace({key: register}, {key: register.value})
        return register.value

    def settle_heads(self, prefix: str) -> None:
        """Every commit to these sessions that is under way has then landed, or never will."""
        heads = f"FROM ${self._table} WHERE kind = 'head' AND name >= ? AND name < ? GROUP BY name"
        claimed = f"SELECT name {heads} HAVING max(ballot * is_claim) > max(ballot * (is_claim = 0))"
        for (name,) in self._client.rows(claimed, prefix, f"{prefix}~"):
            self.settled(("head", name))

    def level(self, shared: Collection[Key]) -> None:
        """Copy the latest to all shards. One may be restored, or a writer may have died before it reached all."""
        found = {key: one for key, one in self._ask(_COLUMNS, shared).items() if one != _ABSENT}
        self.insert({key: one.value for key, one in found.items()}, {key: one.ballot for key, one in found.items()})
        self._insert({key: {"is_claim": 1, "ballot": one.claim} for key, one in found.items()})

    def events(self) -> int:
        """The sum of the heads' lengths."""
        query = f"SELECT sum(length) FROM ${self._table} FINAL WHERE kind = 'head' AND is_claim = 0"
        return sum(count for (count,) in self._client.rows(query))

    def heads_since(self, nanoseconds: int) -> set[tuple[str, int]]:
        """Each session with a ballot, by its writer's clock."""
        query = f"SELECT session, ballot FROM ${self._table} WHERE kind = 'head' AND written > ? AND session != ''"
        return {(session, ballot) for session, ballot in self._client.rows(query, nanoseconds)}

    def _homes(self, key: Key) -> Sequence[int]:
        if key in SHARED:
            return self._client.shards
        return [int(key[1]) if key[0] == PAGES else self._client.shard_of(key[1])]

    def _insert(self, fields: Mapping[Key, Mapping[str, object]]) -> None:
        rows: defaultdict[int, list[dict[str, object]]] = defaultdict(list)
        for key, own in fields.items():
            for host in self._homes(key):
                rows[host].append({"kind": key[0], "name": key[1], **own})
        self._client.insert("registers_shard", rows)

    def _ask(
        self, columns: str, keys: Collection[Key], along: Collection[Key] = (), hosts: Iterable[int] = ()
    ) -> dict[Key, Register]:
        """For the keys wherever they are kept, and for those that come along only on those same hosts, and on these."""
        asked: defaultdict[int, list[Key]] = defaultdict(list, {host: [] for host in hosts})
        for key in keys:
            for host in self._homes(key):
                asked[host].append(key)
        select = f"SELECT {columns} FROM $registers_shard WHERE "
        queries = {host: select + _among([*own, *along]) for host, own in asked.items()}
        return dict.fromkeys([*keys, *along], _ABSENT) | _latest(self._client.gather(queries, is_lookup=True))


def _latest(rows: Iterable[list[Any]]) -> dict[Key, Register]:
    """Earlier rows linger until the table's parts are merged."""
    found: dict[Key, Register] = {}
    for kind, name, is_claim, ballot, *value in rows:
        known = found.get((kind, name), _ABSENT)
        if is_claim:
            found[kind, name] = Register(known.value, known.ballot, max(ballot, known.claim))
        elif ballot > known.ballot:
            found[kind, name] = Register(Value(*value), ballot, known.claim)
    return found


def _among(keys: Iterable[Key]) -> str:
    names: defaultdict[str, list[str]] = defaultdict(list)
    for kind, name in keys:
        names[kind].append(name)
    return " OR ".join(bind("(kind = ? AND name IN (?))", kind, some) for kind, some in names.items())
