"""Which session wrote each line of a file. It goes by content, so rebases, squashes and renames change nothing."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from tachograph.analysis.case import Case
from tachograph.daily.changes import applied
from tachograph.daily.damage import unreadable
from tachograph.daily.locating import Text
from tachograph.daily.repository import Repository
from tachograph.effects.diffs import Hunk, lines_of
from tachograph.effects.files import FileChange
from tachograph.effects.workspace import checkout_of, full_path
from tachograph.model.errors import TachographError
from tachograph.model.payloads import UserMessage
from tachograph.model.titles import subject
from tachograph.model.values import excerpt
from tachograph.store import reading
from tachograph.store.index import Filter, Listing
from tachograph.store.protocol import Damaged, Store

LARGEST_FILE = 8 * 2**20

_ALL = 10**9
_LINES = re.compile(r"(.+):(\d{1,9})(?:[-,](\d{1,9}))?")
_PROOF = 40
"""So many characters must match before work in a folder that is not here is taken for this repository's."""
_SHORTEST_REQUEST = 4


@dataclass(frozen=True, eq=False)
class Writing:
    """One change to a file, by one session."""

    case: Case
    change: FileChange
    is_ours: bool
    """It is known to have been made in this repository."""

    @property
    def time(self) -> float:
        return self.change.call.start.time or self.change.call.start.recorded

    @property
    def step(self) -> int:
        return self.case.session.step(self.change.call.start)

    @property
    def request(self) -> str:
        """The user's last message before it that says more than "yes, go on"."""
        session = self.case.session
        said = [event.payload.text for event in session.of(UserMessage) if session.step(event) < self.step]
        telling = [text for text in said if len(text.split()) >= _SHORTEST_REQUEST]
        return excerpt(subject((telling or said)[-1:]), 300)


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


class Authors:
    """The stored sessions, as writers of one repository's files. The store's index must be up to date."""

    def __init__(self, store: Store, repository: Repository) -> None:
        self.store, self.repository = store, repository
        self.cases: dict[str, Case] = {}
        """Those that have been read."""
        self.damaged = unreadable(store.index)
        """Those that cannot be read, and so may have written anything."""

    def read(self, sessions: Iterable[str]) -> Iterator[Case]:
        for session in sessions:
            try:
                if session not in self.cases:
                    self.cases[session] = Case(reading.load(self.store, session))
                yield self.cases[session]
            except Damaged:
                self.damaged.add(session)

    def listed(self, **labels: str) -> list[Listing]:
        return self.store.index.sessions(Filter(labels), 0, _ALL)[0]

    def writings(self, paths: Sequence[str]) -> list[Writing]:
        """The changes to a file that has had these paths, each before those that it overrides."""
        names = dict.fromkeys(map(posixpath.basename, paths))
        sessions = dict.fromkeys(listing.session for name in names for listing in self.listed(file=name))
        found = [one for case in self.read(sessions) for one in self._writings_of(case, paths)]
        found.sort(key=lambda one: (one.time, one.step), reverse=True)
        # A write that does not say what it replaced repeats old lines, so anything else explains them better.
        exact = [one for one in found if not one.change.may_overwrite]
        blind = [one for one in reversed(found) if one.change.may_overwrite]
        return sorted([*exact, *blind], key=lambda one: not one.is_ours)

    def _writings_of(self, case: Case, paths: Sequence[str]) -> Iterator[Writing]:
        for change in applied(case):
            full = full_path(change, case.session.project)
            for path in paths:
                if full == path:  # The record names no folder.
                    yield Writing(case, change, is_ours=False)
                elif full.endswith(f"/{path}") and (ours := self._is_our_top(full.removesuffix(path))) is not False:
                    yield Writing(case, change, bool(ours))

    def _is_our_top(self, folder: str) -> bool | None:
        checkout, ours = checkout_of(folder), self.repository.checkout
        if not (Path(folder).is_absolute() and Path(folder).is_dir()):
            return checkout.name == ours.name or None
        if Path(folder).resolve() != Path(checkout.top):
            return False  # A file of the same name, further down.
        return checkout.repository == ours.repository or (None if checkout.name == ours.name else False)


def attribute(lines: Sequence[str], writings: Sequence[Writing], *, removed: bool = False) -> dict[int, Writing]:
    """Who added each line, by its index. With `removed`, who went on to remove it."""
    text, found, proof = Text.of(lines), dict[int, Writing](), Counter[Case]()
    for writing in reversed(writings) if removed else writings:
        change = writing.change
        if removed and change.deletes and writing.is_ours:
            found = dict.fromkeys(range(len(lines)), writing) | found
        for hunk in change.hunks if removed else reversed(change.hunks):
            is_whole_file = change.content is not None and not removed and len(hunk.added) == len(hunk.lines)
            added, matched, text = text.locate(_undoing(hunk) if removed else hunk, is_whole_file=is_whole_file)
            proof[writing.case] += matched
            for index in added:
                found.setdefault(index, writing)
    needed = min(_PROOF, len("".join("".join(lines).split())))
    return {index: one for index, one in found.items() if one.is_ours or proof[one.case] >= needed}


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
    found = attribute(lines, authors.writings(paths))
    requests = {writing: writing.request for writing in set(found.values())}
    blamed = []
    for number in wanted or range(1, len(lines) + 1):
        text = lines[number - 1]
        if one := found.get(number - 1):
            start = one.change.call.start
            blamed.append(BlamedLine(number, text, start.session, start.id, one.step, start.time, requests[one]))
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
