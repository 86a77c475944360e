"""The sealed list of sessions, by which a removed one is noticed.

So that writers need not take turns, each process keeps a page of its own. Its lines are numbered, and its last line
says how many there are. One register lists the pages.
"""

import secrets
import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress

import msgspec
from msgspec.structs import asdict

from tachograph.evidence.chain import Vouched, pseudonym
from tachograph.evidence.keys import Keyring
from tachograph.evidence.verify import Problem, check_statement
from tachograph.store.clickhouse import schema
from tachograph.store.clickhouse.client import Client, bind
from tachograph.store.clickhouse.registers import Registers, Value
from tachograph.store.contention import retried

PAGES = ("pages", "")

_SUBJECT = "the seal on the list of sessions"

Member = tuple[str, int]
"""A session's id and its head's number, which tells it from a later session of that id."""


class Pages(Vouched):
    ids: tuple[str, ...] = ()
    inherited: tuple[Problem, ...] = ()
    """What was wrong with the store before it was migrated."""

    @property
    def value(self) -> Value:
        return Value(msgspec.json.encode(self).decode())


class _Line(Vouched):
    page: str
    place: int
    name: str = ""
    """A session's pseudonym. The last line has none."""
    number: int = 0


class PagedRoster:
    def __init__(self, client: Client, registers: Registers, keys: Keyring) -> None:
        self._client, self._registers, self._keys = client, registers, keys
        self._table = schema.table(client, "roster")
        self._lock = threading.Lock()
        self._page, self._count = "", 0

    def enrol(self, members: Sequence[Member]) -> None:
        if not members:
            return
        with self._lock:
            page, count = self._page or secrets.token_hex(8), self._count
            self._page, self._count = "", 0  # After a failure nobody knows how long the page is, so it is given up.
            self.write(page, count, members)
            if not count:
                self._list(page)
            self._page, self._count = page, count + len(members)

    def write(self, page: str, count: int, members: Sequence[Member]) -> None:
        """A page is on one shard, so its new lines and its last arrive together."""
        lines = [(id, _Line(page, place, pseudonym(id), n)) for place, (id, n) in enumerate(members, count + 1)]
        lines.append(("", _Line(page, count + len(members))))
        key = self._keys.current
        self._client.insert(self._table, (asdict(line.vouch(key)) | {"session": id} for id, line in lines))

    def numbers(self, names: Collection[str]) -> set[tuple[str, int]]:
        """Those of these pseudonyms that are listed, each with its number."""
        query = f"SELECT name, number FROM ${self._table} WHERE name IN (?)"
        return {(name, number) for name, number in self._client.rows(query, names)} if names else set()

    def forget_ids(self, names: Collection[str]) -> None:
        if names:
            self._client.mutate("roster", bind("UPDATE session = name WHERE name IN (?)", names))

    def read(self) -> tuple[list[Member], list[Problem]]:
        """All that are listed, and what is wrong with the list itself."""
        pages = _pages(self._registers.read([PAGES])[PAGES].value)  # First, as a page is written before it is listed.
        query = f"SELECT session, {', '.join(_Line.__struct_fields__)} FROM ${self._table} FINAL"
        lines = [(id, msgspec.convert(fields, _Line)) for id, *fields in self._client.rows(query)]
        members = [(id if pseudonym(id) == line.name else line.name, line.number) for id, line in lines if line.name]
        if pages is None:
            return members, [Problem(f"{_SUBJECT} is missing, so sessions may have been removed")]
        statements = [pages, *(line for _, line in lines)]
        problems = [one for each in statements for one in check_statement(each, self._keys, _SUBJECT, "page")]
        problems += _gaps(pages.ids, (line for _, line in lines))
        return members, list(dict.fromkeys([*pages.inherited, *problems]))

    @retried
    def _list(self, page: str) -> None:
        seen = self._registers.read([PAGES])[PAGES]
        pages = _pages(seen.value) or Pages()
        if not pages.holds(self._keys):
            pages.doubted = len(pages.ids) + 1  # A fresh seal must not launder what was done to the old one.
        pages.ids = tuple(dict.fromkeys([*pages.ids, page]))
        self._registers.replace(PAGES, seen, pages.vouch(self._keys.current).value)


def _pages(value: Value) -> Pages | None:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(value.text, type=Pages)
    return None


def _gaps(listed: Iterable[str], lines: Iterable[_Line]) -> Iterator[Problem]:
    places: defaultdict[str, set[int]] = defaultdict(set, {page: set() for page in listed})
    counts: dict[str, int] = {}
    for line in lines:
        if line.name:
            places[line.page].add(line.place)
        else:
            counts[line.page] = line.place
    for page in places.keys() | counts.keys():
        if len(places[page]) != counts.get(page):
            yield Problem(f"lines were removed from page {page} of the list of sessions, so sessions may have been too")
