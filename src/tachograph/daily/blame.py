"""Which session wrote each line of a file. It goes by content, so rebases, squashes and renames change nothing."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from tachograph.analysis.logbook.events import Events, read_events
from tachograph.analysis.logbook.rows import Logbook, Written
from tachograph.daily.damage import unreadable
from tachograph.daily.locating import Text
from tachograph.daily.repository import Repository
from tachograph.effects.diffs import Hunk, lines_of, tells_what_it_replaced
from tachograph.effects.workspace import checkout_of
from tachograph.model.calls import Call
from tachograph.model.errors import TachographError
from tachograph.model.payloads import UserMessage
from tachograph.model.titles import subject
from tachograph.model.values import excerpt
from tachograph.store.index import Filter, Listing
from tachograph.store.protocol import Damaged, Store

LARGEST_FILE = 8 * 2**20

_ALL = 10**9
_LINES = re.compile(r"(.+):(\d{1,9})(?:[-,](\d{1,9}))?")
_PROOF = 40
"""So many characters must match before work in a folder that is not here is taken for this repository's."""


class Writing(Struct, frozen=True, eq=False, dict=True):
    """One change to a file, by one session."""

    written: Written
    call: Call
    is_ours: bool
    """It is known to have been made in this repository."""
    message: str = ""
    """The user's last before it that says more than "yes, go on"."""

    @property
    def session(self) -> str:
        return self.call.start.session

    @property
    def time(self) -> float:
        return self.call.start.time or self.call.start.recorded

    @property
    def step(self) -> int:
        return self.written.step

    @property
    def may_overwrite(self) -> bool:
        """It wrote the file whole, and the record does not say what was there before."""
        return self.written.content is not None and not tells_what_it_replaced(self.call)

    @cached_property
    def hunks(self) -> tuple[Hunk, ...]:
        return self.written.hunks(self.call)

    @cached_property
    def request(self) -> str:
        return excerpt(subject([self.message]), 300)


class BlamedLine(Struct, frozen=True):
    line: int
    text: str
    session: str | None = None
    event: str | None = None
    step: int | None = None
    time: float | None = None
    request: str | None = None


class Blame(NamedTuple):
    lines: list[BlamedLine]
    damaged: list[str]
    """The sessions that could not be read."""


class _Logged(Struct):
    logbook: Logbook


class Authors:
    """The stored sessions, as writers of one repository's files. The store's index must be up to date."""

    def __init__(self, store: Store, repository: Repository) -> None:
        self.store, self.repository = store, repository
        self.consulted: dict[str, Listing] = {}
        """Those whose logbooks have been read."""
        self.damaged = unreadable(store.index)
        """Those that cannot be read, and so may have written anything."""
        self._is_our_top = cache(self._ask_the_disk)

    def listed(self, **labels: str) -> list[Listing]:
        return self.store.index.sessions(Filter(labels), 0, _ALL)[0]

    def logbooks(self, listings: Iterable[Listing]) -> Iterator[tuple[str, Logbook]]:
        for session, listing in {one.session: one for one in listings}.items():
            self.consulted[session] = listing
            for text in list(self.store.index.summaries(Filter(session=session))):
                yield session, msgspec.json.decode(text, type=_Logged).logbook

    def writings(self, files: Sequence[Sequence[str]]) -> list[list[Writing]]:
        """For each file, given the paths that it has had, its changes, each before those that it overrides.

        A session is read once for them all.
        """
        by_name: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
        for number, paths in enumerate(files):
            for path in paths:
                by_name[posixpath.basename(path)].append((number, path))
        found: list[list[Writing]] = [[] for _ in files]
        for session, logbook in self.logbooks(one for name in by_name for one in self.listed(file=name)):
            chosen = [
                (number, written, is_ours, _request(logbook, written))
                for written in logbook.written
                for number, path in by_name.get(posixpath.basename(written.path), ())
                if (is_ours := self._is_ours(written.path, path)) is not False
            ]
            ids = {id for _, written, _, request in chosen for id in (*written.ids, request) if id}
            events = self._read(session, logbook, ids)
            for number, written, is_ours, request in chosen:
                if call := written.call(events):
                    found[number].append(Writing(written, call, bool(is_ours), _said(events, request)))
        return list(map(_in_order, found))

    def _read(self, session: str, logbook: Logbook, ids: set[str]) -> Events:
        try:
            return read_events(self.store, session, logbook, ids)
        except Damaged:
            self.damaged.add(session)
            return {}

    def _is_ours(self, full: str, path: str) -> bool | None:
        """Whether a recorded path is this one in the repository. None if it may be."""
        if full == path:  # The record names no folder.
            return None
        return full.endswith(f"/{path}") and self._is_our_top(full.removesuffix(path))

    def _ask_the_disk(self, folder: str) -> bool | None:
        checkout, ours = checkout_of(folder), self.repository.checkout
        if not (Path(folder).is_absolute() and Path(folder).is_dir()):
            return checkout.name == ours.name or None
        if Path(folder).resolve() != Path(checkout.top):
            return False  # A file of the same name, further down.
        return checkout.repository == ours.repository or (None if checkout.name == ours.name else False)


def _request(logbook: Logbook, written: Written) -> str | None:
    before = [one for one in logbook.asked if one.step < written.step]
    return next((one.event for one in reversed([one for one in before if one.is_telling] or before)), None)


def _said(events: Events, id: str | None) -> str:
    event = events.get(id or "")
    return event.payload.text if event and isinstance(event.payload, UserMessage) else ""


def _in_order(found: list[Writing]) -> list[Writing]:
    found = sorted(found, key=lambda one: (one.time, one.step), reverse=True)
    # A write that does not say what it replaced repeats old lines, so anything else explains them better.
    exact = [one for one in found if not one.may_overwrite]
    blind = [one for one in reversed(found) if one.may_overwrite]
    return sorted([*exact, *blind], key=lambda one: not one.is_ours)


def attribute(lines: Sequence[str], writings: Sequence[Writing], *, removed: bool = False) -> dict[int, Writing]:
    """Who added each line, by its index. With `removed`, who went on to remove it."""
    text, found, proof = Text.of(lines), dict[int, Writing](), Counter[str]()
    for writing in reversed(writings) if removed else writings:
        change = writing.written
        if removed and change.deletes and writing.is_ours:
            found = dict.fromkeys(range(len(lines)), writing) | found
        for hunk in writing.hunks if removed else reversed(writing.hunks):
            is_whole_file = change.content is not None and not removed and len(hunk.added) == len(hunk.lines)
            added, matched, text = text.locate(_undoing(hunk) if removed else hunk, is_whole_file=is_whole_file)
            proof[writing.session] += matched
            for index in added:
                found.setdefault(index, writing)
    needed = min(_PROOF, len("".join("".join(lines).split())))
    return {index: one for index, one in found.items() if one.is_ours or proof[one.session] >= needed}


def _undoing(hunk: Hunk) -> Hunk:
    return Hunk(tuple({"+": "-", "-": "+", " ": " "}[line[0]] + line[1:] for line in hunk.lines), hunk.start)


def file_and_lines(target: str, folder: Path) -> tuple[Path, range | None]:
    """From `FILE`, `FILE:LINE` or `FILE:FIRST-LAST`."""
    if (folder / Path(target).expanduser()).exists() or not (parts := _LINES.fullmatch(target)):
        return (folder / Path(target).expanduser()).resolve(), None
    return (folder / Path(parts[1]).expanduser()).resolve(), range(int(parts[2]), int(parts[3] or parts[2]) + 1)


def blame(store: Store, file: Path, wanted: range | None = None) -> Blame:
    lines = _read(file)
    if wanted is not None and not (wanted and wanted[0] >= 1 and wanted[-1] <= len(lines)):
        raise TachographError(f"{file.name} has lines 1 to {len(lines)}")
    repository = Repository(file.parent)
    paths = repository.names(file.relative_to(repository.top).as_posix())
    authors = Authors(store, repository)
    found = attribute(lines, authors.writings([paths])[0])
    blamed = []
    for number in wanted or range(1, len(lines) + 1):
        text = lines[number - 1]
        if one := found.get(number - 1):
            start = one.call.start
            blamed.append(BlamedLine(number, text, start.session, start.id, one.step, start.time, one.request))
        else:
            blamed.append(BlamedLine(number, text))
    return Blame(blamed, sorted(authors.damaged))


def stretches(lines: Sequence[BlamedLine]) -> list[list[BlamedLine]]:
    """Runs of lines that one step wrote."""
    return [list(run) for _, run in groupby(lines, lambda line: (line.session, line.event))]


def _read(file: Path) -> list[str]:
    if file.stat().st_size > LARGEST_FILE:
        raise TachographError(f"{file} is over the limit of {LARGEST_FILE // 2**20} MiB")
    content = file.read_bytes()
    is_wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    if b"\0" in content and not is_wide:
        raise TachographError(f"{file} is not a text file")
    return lines_of(content.decode("utf-16" if is_wide else "utf-8-sig", errors="replace"))
