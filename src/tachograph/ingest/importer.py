"""Imports logs into a store. Ids come from the source, so importing again adds only what is new."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from zlib import crc32

import msgspec
from msgspec import Struct

from tachograph.ingest.containers import Record, Unreadable, records_after
from tachograph.ingest.database import journal_of
from tachograph.ingest.feed import Feed
from tachograph.ingest.files import UnknownFormat, companions, files_in, open_log, unrotated
from tachograph.ingest.imported import Imported
from tachograph.ingest.mapping import Mapping, find_mapping, mappings, mappings_digest
from tachograph.model.event import stable_id
from tachograph.model.values import counted
from tachograph.store.protocol import Store
from tachograph.store.writer import Writer

if TYPE_CHECKING:
    from tachograph.analysis.index.outlines import Outliner

__all__ = ["Imported", "Importer", "import_paths"]

_BLOCK = 2**20


def import_paths(
    store: Store,
    paths: Iterable[Path],
    advance: Callable[[int], None] = lambda _: None,
    mapping: Mapping | None = None,
    earlier: Imported | None = None,
    outliner: "Outliner | None" = None,
) -> Imported:
    """`advance` is told of the bytes read. A named file must be a log; a folder must hold at least one."""
    paths = list(paths)
    files = list(files_in(paths))
    importer = Importer(store, mapping, advance, outliner=outliner)
    named = [path for path, is_named in files if is_named]
    for path in named:
        importer.check(path)  # Refuse before anything is stored.
    imported = importer.read([path for path, _ in files], required=named, earlier=earlier)
    if not (imported.sessions or imported.known_records):
        cause = f" ({imported.warnings[0]})" if imported.warnings else ""
        where = f"{', '.join(map(str, paths))}{cause}"
        if imported.files:
            raise Unreadable(f"no session was found in {where}")
        raise UnknownFormat(f"no log was found in {where}")
    return imported


class _Cursor(Struct):
    """Where the reading of a file of lines stopped."""

    rules: str
    format: str
    line: int = 0
    end: int = 0
    checksum: int = 0
    """Of all the bytes up to there. An edit among them has the file read from its start."""
    trail: str | None = None
    length: int = 0
    names_itself: bool = True


class _Receipt(Struct):
    """What came of reading a file to its end, kept so that it need not be opened again until it changes."""

    stamp: str = ""
    sessions: list[str] = []
    companions: str | None = None
    cursor: _Cursor | None = None


class Importer:
    """Reads files as often as it is asked to. Of a file that has only grown, it reads only the new lines."""

    def __init__(
        self,
        store: Store,
        mapping: Mapping | None = None,
        advance: Callable[[int], None] = lambda _: None,
        *,
        following: bool = False,
        outliner: "Outliner | None" = None,
    ) -> None:
        """When `following` files as they are written, a half-written line is waited for without a warning."""
        self.store = store
        self._mapping = mapping
        self._advance = advance
        self._following = following
        self._outliner = outliner
        self._writers: dict[str, Writer] = {}
        self._archive: tuple[Path, Path] | None = None
        """The folder that is being read, and the archive that was unpacked there."""
        self._rules = mapping.digest if mapping else mappings_digest()

    def read(
        self,
        files: Iterable[Path],
        required: Iterable[Path] = (),
        earlier: Imported | None = None,
        *,
        remark: bool = True,
    ) -> Imported:
        """With their companions. One that is no log, or cannot be read, is passed over unless it is `required`.

        What other processes have just read of them, with no `remark`, is counted in from `earlier`.
        """
        imported, seen, required = replace(earlier or Imported(), files=0, other_files=0), set(), set(required)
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
                elif remark:
                    imported.warn(f"{error}; the file was skipped")
        if remark and imported.unknown_records and not self._following:
            records = counted(imported.unknown_records, "record")
            imported.warn(f"kept {records} that no rule knows; `tachograph mapping FORMAT FILE` shows them")
        if remark and imported.left_out:
            imported.warn(f"left out {counted(imported.left_out, 'event')} of sessions that were erased")
        return imported

    def independent(self, files: Iterable[Path]) -> list[list[Path]]:
        """The files of lines that have to be read whole, in groups that can be read side by side.

        A log goes with its rotated parts, with the files in a folder of its name, and with its copies.
        """
        groups: dict[bytes, list[Path]] = {}
        by_name: dict[Path, list[Path]] = {}
        for path in files:
            with suppress(OSError):
                log, resolved = Path(unrotated(str(path))), path.resolve()
                if log.suffix == ".jsonl":
                    name = log.with_suffix("")
                    kin = next((by_name[one] for one in (name, *name.parents) if one in by_name), None)
                    receipt = self._receipt(resolved)
                    if receipt.stamp != self._stamp(resolved) and not self._can_resume(receipt):
                        opening = _bytes_at(path, 0, 4096).partition(b"\n")[0]
                        by_name[name] = groups.setdefault(opening, []) if kin is None else kin
                        by_name[name].append(path)
        return list(groups.values())

    def _can_resume(self, receipt: _Receipt) -> bool:
        return receipt.cursor is not None and receipt.cursor.rules == self._rules

    def check(self, path: Path) -> None:
        """Raise unless it is a log."""
        receipt = self._receipt(path.resolve())
        is_known = receipt.stamp == self._stamp(path.resolve()) or self._can_resume(receipt)
        if not (is_known or _is_bundle(path) or _is_archive(path)):
            open_log(path, self._formats)

    @cached_property
    def _formats(self) -> list[Mapping]:
        return [self._mapping] if self._mapping else mappings()

    def _read(self, path: Path, resolved: Path, imported: Imported) -> _Receipt:
        stamp, receipt = self._stamp(resolved), self._receipt(resolved)
        if receipt.stamp == stamp:
            self._advance(resolved.stat().st_size)
        else:
            found, mapping, cursor = Imported(), None, None
            try:
                if _is_bundle(resolved):
                    _adopt(self.store, resolved, found)
                elif _is_archive(resolved):
                    self._read_archive(resolved, found)
                else:
                    mapping, cursor = self._feed(path, resolved, receipt.cursor, found)
            finally:
                imported.add(found)
            sessions = list(dict.fromkeys([*receipt.sessions, *found.sessions]))
            receipt = _Receipt(stamp, sessions, mapping.companions if mapping else None, cursor)
            if not self._archive:
                self.store.set_bookmark(_bookmark(resolved), msgspec.json.encode(receipt).decode())
        imported.files += 1
        for session in receipt.sessions:
            imported.sessions.setdefault(session, 0)
        return receipt

    def _read_archive(self, path: Path, imported: Imported) -> None:
        from tachograph.ingest.archives import unpacked  # Slow to import.

        if self._archive:
            raise UnknownFormat(f"{path} is an archive inside an archive")
        with unpacked(path) as folder:
            inner = Importer(self.store, self._mapping, outliner=self._outliner)
            inner._archive = folder, path
            imported.add(inner.read(file for file, _ in files_in([folder])))
        imported.files -= 1  # Its files count in its place.
        imported.warnings = [warning.replace(str(folder), str(path)) for warning in imported.warnings]
        self._advance(path.stat().st_size)

    def _feed(
        self, path: Path, resolved: Path, cursor: _Cursor | None, imported: Imported
    ) -> tuple[Mapping, _Cursor | None]:
        if cursor and cursor.rules == self._rules and _checksum(resolved, 0, cursor.end) == cursor.checksum:
            mapping = self._mapping or find_mapping(cursor.format)
            if (feed := self._new_feed(resolved, mapping)).resume(cursor.trail, cursor.length, cursor.names_itself):
                self._advance(cursor.end)
                return mapping, self._push(
                    feed, resolved, records_after(resolved, cursor.line, cursor.end), cursor, imported
                )
        log = open_log(path, self._formats)
        feed = self._new_feed(resolved, log.mapping, rereadable=not log.is_database)
        return log.mapping, self._push(feed, resolved, log.records, _Cursor(self._rules, log.mapping.name), imported)

    def _new_feed(self, path: Path, mapping: Mapping, *, rereadable: bool = True) -> Feed:
        source = self._archive[1] / path.relative_to(self._archive[0]) if self._archive else path
        return Feed(
            self.store,
            str(source),
            mapping,
            advance=self._advance,
            writers=self._writers,
            rereadable=rereadable,
            outliner=self._outliner,
        )

    def _push(
        self, feed: Feed, path: Path, records: Iterator[Record], cursor: _Cursor, imported: Imported
    ) -> _Cursor | None:
        """Returns where to go on from, if that can be done."""
        feed.imported, start = imported, cursor.end
        feed.push(self._tracked(records, cursor), last=True)
        bearings, trail = feed.bearings, feed.bearings.trail
        is_plain = feed.mapping and not feed.mapping.reader and not bearings.provisional and cursor.end
        if not (is_plain and trail and _bytes_at(path, cursor.end - 1, 1) == b"\n"):
            return None
        cursor.checksum = _checksum(path, start, cursor.end, cursor.checksum)
        cursor.trail, cursor.length, cursor.names_itself = trail.id, trail.next, bearings.names_itself
        return cursor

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
    if _bytes_at(path, 0, 2) != b"PK":
        return False
    from tachograph.evidence.bundle import is_bundle  # Slow to import, like the next.

    return is_bundle(path)


def _is_archive(path: Path) -> bool:
    return path.name.lower().endswith((".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz"))


def _adopt(store: Store, path: Path, imported: Imported) -> None:
    from tachograph.store.adoption import import_bundle

    session, imported.events = import_bundle(store, path)
    imported.sessions[session] = imported.events


def _checksum(path: Path, start: int, end: int, checksum: int = 0) -> int:
    with path.open("rb", buffering=0) as file:
        file.seek(start)
        for at in range(start, end, _BLOCK):
            checksum = crc32(file.read(min(_BLOCK, end - at)), checksum)
    return checksum


def _bytes_at(path: Path, start: int, count: int) -> bytes:
    with path.open("rb") as file:
        file.seek(start)
        return file.read(count)
