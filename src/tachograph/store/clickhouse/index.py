"""The `Index` protocol on ClickHouse. A session's rows share a shard, so each shard filters and sums its own."""

import os
import secrets
import time
from collections.abc import Collection, Iterator, Sequence

import msgspec
from msgspec.structs import asdict

from tachograph.store.clickhouse.client import Client
from tachograph.store.clickhouse.mutations import await_mutations, mutate
from tachograph.store.clickhouse.sql import bind, digest, digest_among
from tachograph.store.index import Entry, Filter, Listing, Measure, Passage, Term, label, words
from tachograph.store.protocol import Store

_PARTS = ("measures", "passages", "bills")
_VOUCHED = ("session", "edition", "stamp", "suspicion", "started", "ended")
_SUMS = ", ".join(f"sum({name})" for name in Measure.__struct_fields__[3:])
_EPOCH = "index/epoch"
_PAGE = 5000


class ClickHouseIndex:
    def __init__(self, client: Client, store: Store) -> None:
        self._client = client
        self._store = store
        self._tables = {name: client.whole(name) for name in ("entries", *_PARTS)}

    def stamps(self, where: Filter) -> dict[str, str]:
        texts = "lower(hex(SHA256(concat(labels, listing, summary))))"
        rows = self._client.rows(f"SELECT {', '.join(_VOUCHED)}, {texts}, mac {self._entries(where)}")
        return {row[0]: row[2] if row[-1] == self._mac(row[:-1]) else "" for row in rows}

    def epoch(self) -> int:
        return int(self._store.bookmark(_EPOCH) or 0)

    def put(self, entries: Sequence[Entry], epoch: int) -> bool:
        """An entry's own row goes last, and makes its other rows count.

        Another worker may be billing the same responses for a fork. So an entry is first put with no stamp, which
        leaves it to be diagnosed again, and gets its stamp only if no other entry bills them.
        """
        if epoch != self.epoch():
            return False
        editions = [(entry, int.from_bytes(os.urandom(7))) for entry in entries]
        self._put_parts(editions)
        billers = {id: entry.listing.session for entry in entries for id in entry.responses}
        if billers:
            self._insert("entries", [self._row(entry, edition, "") for entry, edition in editions if entry.responses])
        if all(session == billers[id] for id, session in self.billers(billers)):
            self._insert("entries", [self._row(entry, edition, entry.stamp) for entry, edition in editions])
            if epoch == self.epoch():  # Or else an erasure may have swept the tables just before these rows came.
                return True
        self._delete([entry.listing.session for entry in entries])
        return False

    def forget(self, sessions: Collection[str]) -> None:
        self._store.set_bookmark(_EPOCH, str(secrets.randbits(52)))  # It only has to differ from all before.
        self._delete(sessions)

    def billers(self, responses: Collection[str]) -> list[tuple[str, str]]:
        query = f"SELECT id, session, edition FROM ${self._tables['bills']} WHERE id IN (?)"
        if not (bills := self._client.rows(query, responses) if responses else []):
            return []
        holders = Filter(among=frozenset(session for _, session, _ in bills))
        current = dict(self._client.rows(f"SELECT session, edition {self._entries(holders)}"))
        return [(id, session) for id, session, edition in bills if current.get(session) == edition]

    def sessions(self, where: Filter, offset: int, limit: int, newest: bool = False) -> tuple[list[Listing], int]:
        entries, order = self._entries(where), f"ORDER BY {'' if newest else 'suspicion DESC, '}ended DESC, session"
        if where.session is not None:
            own = self._client.rows(f"SELECT listing {entries}")
            page, total = own[offset : offset + limit], len(own)
        else:  # The listings are fetched afterwards, or every one of them would be read.
            ids = [id for (id,) in self._client.rows(f"SELECT session {entries} {order} LIMIT {offset:d}, {limit:d}")]
            page = self._client.rows(f"SELECT listing {entries} AND session IN (?) {order}", ids) if ids else []
            total = sum(count for (count,) in self._client.rows(f"SELECT count() {entries}"))
        return [msgspec.json.decode(text, type=Listing) for (text,) in page], total

    def summaries(self, where: Filter) -> Iterator[str]:
        sessions = [
            session for (session,) in self._client.rows(f"SELECT session {self._entries(where)} ORDER BY written")
        ]
        for start in range(0, len(sessions), _PAGE):
            page = self._entries(where) + bind(" AND session IN (?)", sessions[start : start + _PAGE])
            yield from (summary for (summary,) in self._client.rows(f"SELECT summary {page} ORDER BY written"))

    def search(self, terms: Sequence[Term], where: Filter, offset: int, limit: int, kind: str | None) -> list[Passage]:
        passages, tests = self._passages(where), _tests(terms, kind)
        # The texts are fetched afterwards, or a common word would have every one of them read.
        order = "ORDER BY written DESC, session, number DESC"
        query = f"SELECT session, number {passages} AND {tests} {order} LIMIT {offset:d}, {limit:d}"
        if found := ", ".join(bind("(?, ?)", session, number) for session, number in self._client.rows(query)):
            query = f"SELECT session, event, kind, text {passages} AND (session, number) IN ({found}, ('', 0)) {order}"
            return [Passage(*row) for row in self._client.rows(query)]
        return []

    def count(self, terms: Sequence[Term], where: Filter, kind: str | None) -> int:
        rows = self._client.rows(f"SELECT count() {self._passages(where)} AND {_tests(terms, kind)}")
        return sum(count for (count,) in rows)

    def measures(self, dimensions: Sequence[str], where: Filter, period: int | None = None) -> list[Measure]:
        start = f"time - time % {period:d}" if period else "time * 0"
        query = (
            f"SELECT dimension, key, {start} AS start, {_SUMS} FROM ${self._tables['measures']} "
            f"WHERE dimension IN (?) AND {_current('edition', where)} "
            "GROUP BY dimension, key, start ORDER BY dimension, key, start"
        )
        return msgspec.convert(self._client.rows(query, dimensions), list[Measure])

    def _entries(self, where: Filter) -> str:
        return f"FROM ${self._tables['entries']} FINAL WHERE {_condition(where)}"

    def _passages(self, where: Filter) -> str:
        return f"FROM ${self._tables['passages']} WHERE {_current('(session, edition)', where)}"

    def _put_parts(self, editions: Sequence[tuple[Entry, int]]) -> None:
        rows: dict[str, list[dict[str, object]]] = {name: [] for name in _PARTS}
        for entry, edition in editions:
            own = _own(entry, edition)
            rows["measures"] += [asdict(measure) | own for measure in entry.measures]
            rows["passages"] += [
                {**asdict(passage), **own, "number": number, "words": _phrase(passage.text)}
                for number, passage in enumerate(entry.passages)
            ]
            rows["bills"] += [own | {"id": id} for id in entry.responses]
        for table, some in rows.items():
            self._insert(table, some)

    def _insert(self, table: str, rows: list[dict[str, object]]) -> None:
        self._client.insert(self._tables[table], {self._client.any_host(): rows})

    def _row(self, entry: Entry, edition: int, stamp: str) -> dict[str, object]:
        listing = entry.listing
        texts = {
            "labels": "".join(label(facet, value) for facet, values in listing.labels.items() for value in values),
            "listing": msgspec.json.encode(listing).decode(),
            "summary": entry.summary,
        }
        numbers = {name: _millionths(getattr(listing, name)) for name in ("suspicion", "started", "ended")}
        row = {**_own(entry, edition), **texts, **numbers, "stamp": stamp}
        return row | {"mac": self._mac([*(row[name] for name in _VOUCHED), digest("".join(texts.values()))])}

    def _mac(self, row: Sequence[object]) -> str:
        return self._store.keys.first.mac("index", msgspec.json.encode(row))

    def _delete(self, sessions: Collection[str]) -> None:
        if sessions:
            for table in self._tables:
                mutate(self._client, table, f"DELETE WHERE {digest_among('session', sessions)}")
            await_mutations(self._client)


def _own(entry: Entry, edition: int) -> dict[str, object]:
    return {"session": entry.listing.session, "written": time.time_ns(), "edition": edition}


def _condition(where: Filter) -> str:
    tests = [bind("position(labels, ?) > 0", label(*each)) for each in where.labels.items()]
    for test, moment in (("ended >=", where.since), ("started <", where.until)):
        tests += [] if moment is None else [f"{test} {_millionths(moment)}"]
    tests += [] if where.session is None else [bind("session = ?", where.session)]
    tests += [] if where.among is None else [bind("session IN (?)", where.among) if where.among else "0"]
    return " AND ".join(tests) or "1"


def _tests(terms: Sequence[Term], kind: str | None) -> str:
    phrases = (_phrase(term.text)[: -1 if term.prefix else None] for term in terms)
    tests = [bind("position(words, ?) > 0", phrase) for phrase in phrases]
    return " AND ".join(tests + ([bind("kind = ?", kind)] if kind else []))


def _current(columns: str, where: Filter) -> str:
    return f"{columns} IN (SELECT {columns.strip('()')} FROM $entries_shard FINAL WHERE {_condition(where)})"


def _millionths(number: float | None) -> int | None:
    """A whole number comes back exactly as it was sent."""
    return None if number is None else round(max(-9e12, min(9e12, number)) * 1e6)


def _phrase(text: str) -> str:
    return f" {' '.join(words(text))} "
