"""The sealed list of sessions, by which a removed one is noticed.

So that writers need not take turns, each process keeps a page of its own on each shard. A page's lines are numbered,
and its last line says how many there are. One register on each shard lists its pages.
"""

import secrets
import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import msgspec
from msgspec.structs import asdict

from tachograph.evidence.chain import Head, Vouched, pseudonym
from tachograph.evidence.keys import Keyring
from tachograph.evidence.verify import Problem, check_statement
from tachograph.store.clickhouse.client import Client
from tachograph.store.clickhouse.mutations import mutate
from tachograph.store.clickhouse.registers import PAGES, Key, Registers
from tachograph.store.clickhouse.sql import bind
from tachograph.store.clickhouse.values import decoded, head_in, head_key, value_of
from tachograph.store.contention import retried

_MOST_REMEMBERED = 100_000
_SUBJECT = "the seal on the list of sessions"

Member = tuple[str, int]
"""A session's id and its head's number, which tells it from a later session of that id."""


Page = tuple[str, int]
"""An id, and how many lines it has."""


class _Pages(Vouched):
    shard: int
    ids: tuple[str, ...] = ()
    inherited: tuple[Problem, ...] = ()
    """What was wrong with the store before it was migrated."""


class _Line(Vouched):
    page: str
    place: int
    name: str = ""
    """A session's pseudonym. The last line has none."""
    number: int = 0


class PagedRoster:
    def __init__(self, client: Client, registers: Registers, keys: Keyring) -> None:
        self._client, self._registers, self._keys = client, registers, keys
        self._lock = threading.Lock()
        self._pages: dict[int, Page] = {}
        self._listed: set[tuple[str, int]] = set()
        """Some that are known to have their lines, so that a session which grows is looked up only once."""

    def begin(self, pages: Mapping[int, Page] = {}, inherited: Sequence[Problem] = ()) -> None:
        """For a store that is being made."""
        ids = {shard: tuple(page[:1]) for shard, page in pages.items()}
        first = (_Pages(shard, ids.get(shard, ()), tuple(inherited)) for shard in self._client.shards)
        self._registers.begin({_key(one.shard): value_of(one.vouch(self._keys.current)) for one in first})

    def enrol(self, members: Iterable[Member], stored: Collection[str]) -> None:
        """Those that have no line yet. Only the sessions with the pseudonyms in `stored` can have one."""
        unknown = {line: id for id, number in members if (line := (pseudonym(id), number)) not in self._listed}
        listed = self.numbers(name for name, _ in unknown if name in stored)
        if new := [(id, line[1]) for line, id in unknown.items() if line not in listed]:
            self._extend(new)
        if len(self._listed) > _MOST_REMEMBERED:
            self._listed.clear()
        self._listed.update(unknown)

    def write(self, pages: Mapping[int, Page], members: Iterable[Member]) -> dict[int, Page]:
        """Onto the page for each one's shard, where the new lines and the last arrive together. Returns the pages."""
        lines: dict[int, list[tuple[str, _Line]]] = {shard: [] for shard in pages}
        for id, number in members:
            shard = self._client.shard_of(pseudonym(id))
            page, count = pages[shard]
            lines[shard].append((id, _Line(page, count + len(lines[shard]) + 1, pseudonym(id), number)))
        grown = {shard: (page, count + len(lines[shard])) for shard, (page, count) in pages.items()}
        rows = {
            shard: [asdict(line.vouch(self._keys.current)) | {"session": id} for id, line in (*own, ("", last))]
            for shard, own in lines.items()
            for last in [_Line(*grown[shard])]
        }
        self._client.insert("roster_shard", rows)
        return grown

    def numbers(self, names: Iterable[str]) -> set[tuple[str, int]]:
        """Those of these pseudonyms that are listed, each with its number."""
        rows = self._client.rows_named("SELECT name, number FROM $roster_shard WHERE name IN (?)", names)
        return {(name, number) for name, number in rows}

    def forget_ids(self, names: Collection[str]) -> None:
        if names:
            mutate(self._client, "roster", bind("UPDATE session = name WHERE name IN (?)", names))

    def check(self, heads: Iterable[Head]) -> tuple[list[str], list[Problem]]:
        """The sessions that were removed, given all that are there, and what is wrong with the list itself."""
        listed = self._registers.read(map(_key, self._client.shards))  # First, as a page is listed once it is written.
        query = f"SELECT session, {', '.join(_Line.__struct_fields__)} FROM ${self._client.whole('roster')} FINAL"
        lines = [(id, msgspec.convert(fields, _Line)) for id, *fields in self._client.rows(query)]
        members = [(id if pseudonym(id) == line.name else line.name, line.number) for id, line in lines if line.name]
        found = ((key, decoded(register.value.text, _Pages)) for key, register in listed.items())
        lists = [pages for key, pages in found if pages and _key(pages.shard) == key]
        problems = [problem for pages in lists for problem in pages.inherited]
        if len(lists) < len(listed):
            problems.append(Problem(f"{_SUBJECT} is missing, so sessions may have been removed"))
        for statement in (*lists, *(line for _, line in lines)):
            problems += check_statement(statement, self._keys, _SUBJECT, "page")
        problems += _gaps((id for pages in lists for id in pages.ids), (line for _, line in lines))
        return self._removed(members, heads), list(dict.fromkeys(problems))

    def _removed(self, members: Iterable[Member], heads: Iterable[Head]) -> list[str]:
        """Those that the heads lack are read again, as they may be newer."""
        present = {(head_key(head.session), head.number) for head in heads}
        absent = {(head_key(id), number): id for id, number in members if (head_key(id), number) not in present}
        now = self._registers.read(key for key, _ in absent)
        present = {(key, head.number) for key, register in now.items() if (head := head_in(key, register.value))}
        return sorted(id for member, id in absent.items() if member not in present)

    def _extend(self, members: Sequence[Member]) -> None:
        """After a failure nobody knows how long a page is, so it is kept for the next time only after a success."""
        with self._lock:
            shards = self._client.by_shard(pseudonym(id) for id, _ in members)
            pages = {shard: self._pages.pop(shard, (secrets.token_hex(8), 0)) for shard in shards}
            grown = self.write(pages, members)
            self._list({shard: page for shard, (page, count) in pages.items() if not count})
            self._pages |= grown

    @retried
    def _list(self, new: Mapping[int, str]) -> None:
        seen, values = self._registers.read(map(_key, new)), {}
        for shard, page in new.items():
            pages = decoded(seen[_key(shard)].value.text, _Pages) or _Pages(shard)
            if not pages.holds(self._keys):
                pages.doubted = len(pages.ids) + 1  # A fresh seal must not launder what was done to the old one.
            pages.ids = tuple(dict.fromkeys([*pages.ids, page]))
            values[_key(shard)] = value_of(pages.vouch(self._keys.current))
        self._registers.replace(seen, values)


def _key(shard: int) -> Key:
    return PAGES, str(shard)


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
