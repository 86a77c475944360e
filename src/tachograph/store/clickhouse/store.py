"""The `Store` protocol on ClickHouse. Each call joins its thread's snapshot or transaction, or has one of its own."""

import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from tachograph.evidence.chain import Head, Roster, Sealed, pseudonym
from tachograph.evidence.keys import Keyring
from tachograph.evidence.verify import Problem
from tachograph.store.clickhouse import opening, scrubbing
from tachograph.store.clickhouse.client import Client
from tachograph.store.clickhouse.index import ClickHouseIndex
from tachograph.store.clickhouse.log import Log
from tachograph.store.clickhouse.registers import ABOUT, TOKENS, Key, Value
from tachograph.store.clickhouse.snapshot import Record, Snapshot
from tachograph.store.clickhouse.sql import bind
from tachograph.store.clickhouse.transaction import Transaction
from tachograph.store.clickhouse.values import conclusion_key, head_key
from tachograph.store.contention import Contended, retried

_NEWS_NANOSECONDS = 10 * 10**9
"""How late a commit may land, by its writer's clock, and still be news."""


class _Thread(threading.local):
    view: Snapshot | None = None


class ClickHouseStore:
    def __init__(self, client: Client, keys: Keyring, *, create: bool = False) -> None:
        self.keys = keys
        self._record = Record(client, keys)
        self._log = Log(self._record)
        self._thread = _Thread()
        opening.prepare(self._record, create)

    @cached_property
    def index(self) -> ClickHouseIndex:
        opening.About.of(self._view.get(ABOUT)).check(self.keys)
        return ClickHouseIndex(self._record.client, self)

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        with self._viewing(self._view):
            yield

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        if isinstance(self._thread.view, Transaction):
            yield self._thread.view
            return
        record, transaction = self._record, Transaction(self._record)
        with self._viewing(transaction):
            yield transaction
        try:
            transaction.commit()
        except Contended:
            if transaction.editions and transaction.missed_a_tombstone():
                scrubbing.withdraw(record, transaction.editions)
            raise
        if untidy := transaction.untidy:
            record.chains.delete_before(
                {pseudonym(id): record.registers.settled(head_key(id)).edition for id in untidy}
            )
            self.index.forget(untidy)

    def sync(self) -> None:
        """The tables sync each insert before it is answered."""

    def read_ahead(self, sessions: Iterable[str] = (), bookmarks: Iterable[str] = ()) -> None:
        self._view.expected.update([*map(head_key, sessions), *(("bookmark", name) for name in bookmarks)])

    def roster(self) -> Roster:
        """No writer knows how many sessions the others have added, so they are numbered by the clock."""
        return Roster(time.time_ns() // 1000).vouch(self.keys.current)

    def check_roster(self, heads: Sequence[Head]) -> Iterable[Problem]:
        removed, problems = self._record.roster.check(heads)
        return [*problems, *(Problem("was removed", session) for session in removed)]

    def head(self, session: str) -> Head | None:
        head = self._view.head(head_key(session))
        return head if head and head.session == session else None

    def heads(self, prefix: str = "") -> list[Head]:
        return self._view.heads(prefix)

    def headless(self) -> list[str]:
        heads = self.heads()
        removed = {pseudonym(id): id for id in self._record.roster.check(heads)[0]}
        unreplaced = removed.keys() - {pseudonym(head.session) for head in heads}
        return [removed[name] for name in self._record.chains.editions(unreplaced)]

    def sealed(self, session: str, start: int = 0) -> Iterator[Sealed]:
        return iter(self._view.sealed(session, start))

    def versions(self, session: str, keys: Collection[str]) -> list[Sealed]:
        return self._view.versions(session, keys)

    def size(self) -> int:
        return self._record.registers.events()

    def news(self, mark: Any) -> tuple[list[str], Any]:
        now = time.time_ns()
        asked, known = mark or (now, set())
        recent = self._record.registers.heads_since(asked - _NEWS_NANOSECONDS)
        return sorted({session for session, _ in recent - known}) if mark else [], (now, recent)

    def since(self, position: int, limit: int) -> list[tuple[int, Sealed]]:
        return list(self._log.events(position, min(position + limit, self.last_position())))

    def grown(self, position: int) -> dict[str, int]:
        return self._log.sessions(position, self.last_position())

    def hashes(self) -> Iterator[str]:
        return self._log.hashes(self._log_end(self._log.end))

    def last_position(self) -> int:
        return self._log_end(self._log.extend)

    def enrol(self, head: Head, roster: Roster) -> None:
        with self.transaction() as transaction:
            transaction.enrol(head)

    def append(self, events: Sequence[Sealed], head: Head) -> None:
        with self.transaction() as transaction:
            transaction.append(events, head)

    def rewrite(self, session: str, events: Sequence[Sealed]) -> None:
        with self.transaction() as transaction:
            transaction.rewrite(session, events)

    def tidy(self, session: str) -> None:
        with self.transaction() as transaction:
            transaction.untidy.add(session)

    def rename(self, session: str, head: Head, following: Head | None, roster: Roster | None) -> None:
        with self.transaction() as transaction:
            transaction.rewrite(session, [], renamed=head.session)
            for changed in filter(None, (head, following)):
                transaction.append([], changed)

    def scrub(self, sessions: Sequence[str], leaks: Callable[[str], object] | None = None) -> None:
        scrubbing.scrub(self._record, self.index, sessions, leaks)

    def conclusion(self, session: str, name: str) -> str | None:
        return self._view.get(conclusion_key(session, name)).text or None

    def keep_conclusion(self, session: str, name: str, text: str) -> None:
        self._set(conclusion_key(session, name), text)

    def bookmark(self, name: str) -> str | None:
        return self._view.get(("bookmark", name)).text or None

    def set_bookmark(self, name: str, text: str) -> None:
        self._set(("bookmark", name), text)

    def drop_bookmarks(self, start: str, stop: str) -> None:
        scrubbing.drop_registers(self._record, bind("kind = 'bookmark' AND name >= ? AND name < ?", start, stop))

    def tokens(self) -> str:
        return self._view.get(TOKENS).text

    def set_tokens(self, text: str) -> None:
        self._set(TOKENS, text)

    def close(self) -> None:
        """No connection is kept open."""

    @property
    def _view(self) -> Snapshot:
        return self._thread.view or Snapshot(self._record)

    @contextmanager
    def _viewing(self, view: Snapshot) -> Iterator[None]:
        outer, self._thread.view = self._thread.view, view
        try:
            yield
        finally:
            self._thread.view = outer

    def _log_end(self, find: Callable[[], int]) -> int:
        view = self._view
        view.log_end = find() if view.log_end is None else view.log_end
        return view.log_end

    @retried
    def _set(self, key: Key, text: str) -> None:
        with self.transaction() as transaction:
            transaction.put(key, Value(text))
