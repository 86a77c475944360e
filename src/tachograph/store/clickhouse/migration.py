"""From format 1, which had a `ledger` on one server and numbered its `events` by turn and position.

Every step can be repeated, and the old tables stay until the copy is whole.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from operator import itemgetter

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tachograph.evidence.chain import Head, Roster, Sealed, pseudonym
from tachograph.evidence.verify import Problem, check_roster
from tachograph.model.errors import TachographError
from tachograph.store import grants
from tachograph.store.clickhouse import chains, log, schema
from tachograph.store.clickhouse.chains import Stretch
from tachograph.store.clickhouse.registers import TOKENS, Key, Value
from tachograph.store.clickhouse.snapshot import Record
from tachograph.store.clickhouse.values import conclusion_key, decoded, head_key, head_value, value_of

_ROWS = 10_000


class _State(Struct, frozen=True):
    format: int = 1
    version: int = 0
    committed: int = 0
    void: tuple[tuple[int, int], ...] = ()
    position: int = 0
    keys: tuple[str, ...] = ()

    def counts(self, turn: int) -> bool:
        return turn <= self.committed and not any(low < turn < high for low, high in self.void)


class Migration:
    def __init__(self, record: Record, host: int) -> None:
        """`host` has the ledger."""
        self._record, self._client, self._host = record, record.client, host

    def keys(self) -> tuple[str, ...]:
        """The ids of those that have sealed anything."""
        return self._state().keys

    def copy(self) -> None:
        record, state = self._record, self._shut_out_writers()
        latest = "SELECT kind, name, argMax(text, version) FROM $ledger GROUP BY kind, name"
        rows = {(kind, name): text for kind, name, text in self._client.rows(latest, host=self._host) if text}
        found = ((name, decoded(text, Head)) for (kind, name), text in rows.items() if kind == "head")
        heads = {name: head for name, head in found if head and head.session == name}
        counts = self._copy_events(state)
        values = {head_key(session): head_value(head) for session, head in heads.items()}
        values[TOKENS] = Value(grants.migrated(rows.get(TOKENS, ""), record.keys))
        record.registers.begin(values | dict(_plain_values(rows.items())))

        # Rows beside a chain no longer count, and the old list is not kept, so what they show is put on record.
        problems = list(check_roster(decoded(rows.get(("roster", "")), Roster), list(heads.values()), record.keys))
        grown = (pseudonym(id) for id, head in heads.items() if counts[id] > head.length)
        problems += [Problem("events had been inserted before the store was migrated", name) for name in grown]
        members = [(id, heads[id].number if id in heads else 0) for id in sorted(heads.keys() | counts.keys())]
        pages = {shard: (f"format-1/{shard}", 0) for shard in self._client.shards}
        for start in range(0, len(members) or 1, _ROWS):
            pages = record.roster.write(pages, members[start : start + _ROWS])
        record.roster.begin(pages, problems)

    def drop(self) -> None:
        """They hold content that an erasure would no longer reach. The ledger goes last, as it marks work to do."""
        for host in self._client.shards:
            for table in ("events", "events_shard", "responses", "responses_shard"):
                self._client.run(f"DROP TABLE IF EXISTS ${table}", host=host)
        self._client.run("DROP TABLE IF EXISTS $ledger", host=self._host)

    def _state(self) -> _State:
        query = "SELECT text FROM $ledger WHERE kind = 'state' ORDER BY version DESC LIMIT 1"
        ((text,),) = self._client.rows(query, host=self._host) or [["{}"]]
        if state := decoded(text, _State):
            return state
        raise TachographError("the store's ledger was altered: its state cannot be read")

    def _shut_out_writers(self) -> _State:
        """By format 1's own compare-and-swap. Its writers stop at a format that is newer than theirs."""
        swap = "INSERT INTO $ledger SELECT 'state', '', '', ?, ? WHERE (SELECT max(version) FROM $ledger) <= ?"
        alone = {"query_id": f"tachograph-{self._client.database}", "replace_running_query": 0}
        while (state := self._state()).format == 1:
            closed = replace(state, format=schema.FORMAT, version=state.version + 1)
            text = msgspec.json.encode(closed).decode()
            self._client.run(swap, text, closed.version, state.version, host=self._host, **alone)
        return state

    def _copy_events(self, state: _State) -> Counter[str]:
        """In their order, which checkpoints cover. Returns how many each session has."""
        counts: Counter[str] = Counter()
        for start in range(0, state.position, _ROWS):
            events = list(self._events(state, start))
            by_session: defaultdict[tuple[str, int], list[Sealed]] = defaultdict(list)
            for event in events:
                by_session[pseudonym(event.session), 0].append(event)
            self._record.chains.insert(by_session)
            self._record.registers.begin({log.key_at(counts.total()): value_of(_stretches(events))} if events else {})
            counts.update(event.session for event in events)
        return counts

    def _events(self, state: _State, start: int) -> Iterator[Sealed]:
        """Of a rewritten event, the latest copy."""
        table, page = self._client.whole("events"), "position > ? AND position <= ?"
        query = f"SELECT position, turn, session, {chains.COLUMNS} FROM ${table} WHERE {page} ORDER BY position, turn"
        counted = (row for row in self._client.rows(query, start, start + _ROWS) if state.counts(row[1]))
        for _, group in groupby(counted, itemgetter(0)):
            copies = list(group)
            yield from (chains.sealed(row[2], row[3:]) for row in copies if row[1] == copies[-1][1])


def _plain_values(rows: Iterable[tuple[Key, str]]) -> Iterator[tuple[Key, Value]]:
    for (kind, name), text in rows:
        if kind == "bookmark":
            yield (kind, name), Value(text)
        elif kind == "conclusion":
            with suppress(msgspec.DecodeError):
                yield conclusion_key(*msgspec.json.decode(name, type=tuple[str, str])), Value(text)


def _stretches(events: Iterable[Sealed]) -> list[Stretch]:
    found: list[Stretch] = []
    for event in events:
        name, start = pseudonym(event.session), event.sequence
        if found and (found[-1].name, found[-1].stop) == (name, start):
            start = found.pop().start
        found.append(Stretch(name, start, event.sequence + 1))
    return found
