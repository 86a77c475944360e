"""Imports logs into a store. Ids come from the source, so importing again adds only what is new."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import Struct

from tachograph.ingest.containers import Record, Unreadable, records_after
from tachograph.ingest.database import journal_of
from tachograph.ingest.feed import Feed, Imported
from tachograph.ingest.files import UnknownFormat, companions, files_in, open_log
from tachograph.ingest.mapping import Mapping, mapping_files, mappings
from tachograph.model.event import stable_id
from tachograph.model.values import counted
from tachograph.store.protocol import Store
from tachograph.store.writer import Writer

__all__ = ["Imported", "Importer", "import_paths"]

_FOLLOWED_FILES = 256
_LANDMARK = 512


def import_paths(
    store: Store,
    paths: Iterable[Path],
    advance: Callable[[int], None] = lambda _: None,
    mapping: Mapping | None = None,
) -> Imported:
    """`advance` is told of the bytes read. A named file must be a log; a folder must hold at least one."""
    paths = list(paths)
    files = list(files_in(paths))
    importer = Importer(store, mapping, advance)
    named = [path for path, is_named in files if is_named]
    for path in named:
        importer.check(path)  # Refuse before anything is stored.
    imported = importer.read([path for path, _ in files], required=named)
    if not imported.sessions:
        cause = f" ({imported.warnings[0]})" if imported.warnings else ""
        where = f"{', '.join(map(str, paths))}{cause}"
        if imported.files:
            raise Unreadable(f"no session was found in {where}")
        raise UnknownFormat(f"no log was found in {where}")
    return imported


class _Receipt(Struct):
    """What came of reading a file to its end, kept so that it need not be opened again until it changes."""

    stamp: str = ""
    sessions: list[str] = []
    companions: str | None = None


@dataclass
class _Cursor:
    feed: Feed
    line: int = 0
    end: int = 0
    landmark: str = ""


class Importer:
    """Reads files as often as it is asked to. While it lives, it reads only the new lines of a file that has grown.

    A new importer reads a changed file from its start. That stores nothing twice, and it teaches the redactor again
    the secrets that the file has shown, which must not be written down anywhere.
    """

    def __init__(
        self,
        store: Store,
        mapping: Mapping | None = None,
        advance: Callable[[int], None] = lambda _: None,
        *,
        following: bool = False,
    ) -> None:
        """When `following` files as they are written, a half-written line is waited for without a warning."""
        self.store = store
        self._mapping = mapping
        self._advance = advance
        self._following = following
        self._cursors: dict[Path, _Cursor] = {}
        self._writers: dict[str, Writer] = {}
        self._rules = mapping.digest if mapping else stable_id(*(path.read_bytes() for path in mapping_files()))

    def read(self, files: Iterable[Path], required: Iterable[Path] = ()) -> Imported:
        """With their companions. One that is no log, or cannot be read, is passed over unless it is `required`."""
        imported, seen, required = Imported(), set(), set(required)
        waiting = list(files)[::-1]
        while waiting:
            path = waiting.pop()
            try:
                if (resolved := path.resolve()) not in seen:
                    seen.add(resolved)
                    waiting += companions(resolved, self._read(path, resolved, imported).companions)[::-1]
            except (UnknownFormat, Unreadable, OSError) as error:
                if path in required:
                    raise
                if isinstance(error, UnknownFormat):
                    imported.other_files += 1
                else:
                    imported.warn(f"{error}; the file was skipped")
        if imported.unknown_records and not self._following:
            records = counted(imported.unknown_records, "record")
            imported.warn(f"kept {records} that no rule knows; `tachograph mapping FORMAT FILE` shows them")
        return imported

    def check(self, path: Path) -> None:
        """Raise unless it is a log."""
        if self._receipt(path.resolve()).stamp != self._stamp(path.resolve()) and not _is_bundle(path):
            open_log(path, self._formats)

    @cached_property
    def _formats(self) -> list[Mapping]:
        return [self._mapping] if self._mapping else mappings()

    def _read(self, path: Path, resolved: Path, imported: Imported) -> _Receipt:
        stamp, receipt = self._stamp(resolved), self._receipt(resolved)
        if receipt.stamp == stamp:
            self._advance(resolved.stat().st_size)
        else:
            found, mapping = Imported(), None
            try:
                if _is_bundle(resolved):
                    _adopt(self.store, resolved, found)
                else:
                    mapping = self._feed(path, resolved, found)
            finally:
                imported.add(found)
            sessions = list(dict.fromkeys([*receipt.sessions, *found.sessions]))
            receipt = _Receipt(stamp, sessions, mapping.companions if mapping else None)
            self.store.set_bookmark(_bookmark(resolved), msgspec.json.encode(receipt).decode())
        imported.files += 1
        for session in receipt.sessions:
            imported.sessions.setdefault(session, 0)
        return receipt

    def _feed(self, path: Path, resolved: Path, imported: Imported) -> Mapping | None:
        cursor = self._cursors.pop(resolved, None)
        if cursor and cursor.landmark == _landmark(resolved, cursor.end):
            records = records_after(resolved, cursor.line, cursor.end)
        else:
            log = open_log(path, self._formats)
            feed = Feed(
                self.store, str(resolved), log.mapping, advance=self._advance, writers=self._writers, rereadable=True
            )
            cursor, records = _Cursor(feed), log.records
        cursor.feed.imported, mapping = imported, cursor.feed.mapping
        cursor.feed.push(self._tracked(records, cursor), last=True)
        resumable = mapping and not mapping.reader and not cursor.feed.provisional
        if self._following and resumable and _before(resolved, cursor.end).endswith(b"\n"):
            cursor.landmark = _landmark(resolved, cursor.end)
            self._cursors[resolved] = cursor
            if len(self._cursors) > _FOLLOWED_FILES:
                del self._cursors[next(iter(self._cursors))]
        return mapping

    def _tracked(self, records: Iterator[Record], cursor: _Cursor) -> Iterator[Record]:
        for record in records:
            if not record.unfinished:
                cursor.line, cursor.end = record.line or 0, record.end or 0
            elif self._following:
                return
            yield record

    def _stamp(self, path: Path) -> str:
        """Taken before reading, so that what is written meanwhile is found next time."""
        states = [path.stat()]
        with suppress(OSError):
            states.append(journal_of(path).stat())
        return stable_id(self._rules, *((one.st_size, one.st_mtime_ns, one.st_ctime_ns, one.st_ino) for one in states))

    def _receipt(self, path: Path) -> _Receipt:
        try:
            return msgspec.json.decode(self.store.bookmark(_bookmark(path)) or "{}", type=_Receipt)
        except msgspec.DecodeError:
            return _Receipt()


def _bookmark(path: Path) -> str:
    return f"import/{stable_id(path)}"


def _is_bundle(path: Path) -> bool:
    if _before(path, 2) != b"PK":
        return False
    from tachograph.evidence.bundle import is_bundle  # Slow to import, like the next.

    return is_bundle(path)


def _adopt(store: Store, path: Path, imported: Imported) -> None:
    from tachograph.store.adoption import import_bundle

    session, imported.events = import_bundle(store, path)
    imported.sessions[session] = imported.events


def _landmark(path: Path, end: int) -> str:
    """The same for as long as a file is only appended to."""
    return stable_id(path.stat().st_ino, _before(path, min(end, _LANDMARK)), _before(path, end))


def _before(path: Path, end: int) -> bytes:
    with path.open("rb") as file:
        file.seek(max(0, end - _LANDMARK))
        return file.read(min(end, _LANDMARK))
