"""Events, as plain inserts that can be repeated. A row counts only if it is on the chain that ends at a head.

Rows are filed under their session's pseudonym, so erasing an id moves none. An erasure writes the whole session again
as a new edition, which takes effect with the head that names it.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import asdict

from tachograph.evidence.chain import Head, Sealed, pseudonym
from tachograph.store.clickhouse.client import Client
from tachograph.store.clickhouse.mutations import mutate
from tachograph.store.clickhouse.sql import bind

COLUMNS = ", ".join(Sealed.__struct_fields__[1:])


class Stretch(NamedTuple):
    """Consecutive events of the session with this pseudonym."""

    name: str
    start: int
    stop: int


class Chains:
    def __init__(self, client: Client) -> None:
        self._client = client

    def insert(self, events: Mapping[tuple[str, int], Sequence[Sealed]]) -> None:
        """By name and edition."""
        rows: defaultdict[int, list[Iterator[dict[str, object]]]] = defaultdict(list)
        for (name, edition), own in events.items():
            rows[self._client.shard_of(name)].append(map(partial(_row, name, edition), own))
        self._client.insert("chains_shard", {host: itertools.chain(*own) for host, own in rows.items()})

    def read(self, session: str, edition: int, head: Head | None, start: int = 0) -> list[Sealed]:
        """With no head to go by, one event for each place that has any."""
        where = bind("edition = ? AND sequence >= ?", edition, start)
        where += bind(" AND sequence < ?", head.length) if head else ""
        rivals: defaultdict[int, list[Sealed]] = defaultdict(list)
        for row in self._select(COLUMNS, [pseudonym(session)], f"AND {where}"):
            event = sealed(session, row)
            rivals[event.sequence].append(event)
        chain: list[Sealed] = []
        for sequence in sorted(rivals, reverse=True):
            chain.append(_linked(rivals[sequence], chain[-1] if chain else None, head))
        return chain[::-1]

    def hashes(self, stretches: Sequence[Stretch]) -> dict[tuple[str, int, int], set[str]]:
        """By name, edition and sequence, for these stretches at least."""
        names, starts, stops = zip(*stretches, strict=True)
        where = bind("AND sequence >= ? AND sequence < ?", min(starts), max(stops))
        found: defaultdict[tuple[str, int, int], set[str]] = defaultdict(set)
        for name, edition, sequence, hash in self._select("name, edition, sequence, hash", set(names), where):
            found[name, edition, sequence].add(hash)
        return found

    def keys(self, names: Iterable[str]) -> list[list[str]]:
        """Pairs of a name and a key, also of rows that do not count."""
        return self._select("DISTINCT name, key", names)

    def editions(self, names: Iterable[str]) -> dict[str, int]:
        """The latest of each that has any rows."""
        return dict(self._select("name, max(edition)", names, "GROUP BY name"))

    def strays(self) -> list[Any]:
        """The editions that hold more than a head accounts for. A session's head is on the shard of its events."""
        heads = "SELECT name, edition, length FROM $registers_shard FINAL WHERE kind = 'head' AND is_claim = 0"
        sizes = "SELECT name, edition, count() AS size FROM $chains_shard GROUP BY name, edition"
        query = f"SELECT name, edition FROM ({sizes}) WHERE (name, edition, size) NOT IN ({heads})"
        return self._client.gather(dict.fromkeys(self._client.shards, query))

    def delete_before(self, editions: Mapping[str, int]) -> None:
        """It only starts the deletion; `await_mutations` waits for it."""
        if editions:
            earlier = "name IN (?) AND edition < transform(name, [?], [?], toUInt64(0))"
            mutate(self._client, "chains", bind(f"DELETE WHERE {earlier}", editions, editions, editions.values()))

    def _select(self, columns: str, names: Iterable[str], rest: str = "") -> list[Any]:
        return self._client.rows_named(f"SELECT {columns} FROM $chains_shard WHERE name IN (?) {rest}", names)


def sealed(session: str, row: Sequence[Any]) -> Sealed:
    sequence, id, key, supersedes, kind, time, recorded, *seal = row
    times = _number(time) if time else None, _number(recorded)
    return Sealed(session, sequence, id, key or None, supersedes or None, kind, *times, *seal)


def _linked(rivals: list[Sealed], following: Sealed | None, head: Head | None) -> Sealed:
    """A writer that lost a race, or died, may have left other events for the same place."""
    if len(rivals) == 1:
        return rivals[0]
    if following:
        fitting = (event for event in rivals if following.link(event.hash) == following.hash)
    else:
        fitting = (event for event in rivals if head and event.hash == head.hash)
    return next(fitting, rivals[0])


def _row(name: str, edition: int, event: Sealed) -> dict[str, object]:
    row = asdict(event)
    del row["session"]
    row["name"], row["edition"] = name, edition
    row["key"], row["supersedes"] = event.key or "", event.supersedes or ""
    row["time"], row["recorded"] = "" if event.time is None else repr(event.time), repr(event.recorded)
    return row


def _number(text: str) -> float:
    """A row that was tampered with must be reported, and crash nothing."""
    try:
        return float(text)
    except ValueError:
        return -1.0
