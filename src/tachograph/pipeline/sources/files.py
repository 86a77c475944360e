"""Sources that read files. The importer knows what is new in a file; these know when to ask it."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from tachograph.ingest.database import journal_of
from tachograph.ingest.files import files_in
from tachograph.ingest.importer import import_paths
from tachograph.ingest.locations import find_logs
from tachograph.model.errors import TachographError
from tachograph.model.event import stable_id
from tachograph.pipeline.parts import Local, Seconds, Text
from tachograph.pipeline.progress import key_of
from tachograph.pipeline.sources.base import Intake, Source

_State = tuple[int, int, int, int]


class _Files(Source, kw_only=True):
    endless = True

    @cached_property
    def _states(self) -> dict[Path, object]:
        return {}

    def is_due(self, intake: Intake, file: Path) -> bool:
        """It has changed, and the pipeline does not write it."""
        changed = self._states.get(file) != _with_journal(file) and not intake.stopping.is_set()
        return changed and not any(_is_within(file.resolve(), own) for own in intake.own_files)

    def read_changed(self, intake: Intake, files: Iterable[Path]) -> None:
        """One at a time, so that the sinks can begin on the first of many."""
        for file in files:
            if self.is_due(intake, file):
                state = _with_journal(file)
                intake.admit(intake.importer.read([file]))
                self._states[file] = state


class PathSource(Local, _Files, kw_only=True):
    """A file or a folder. It need not exist yet."""

    path: Text
    pattern: Text = "*"
    """In a folder, the files to read."""

    def read(self, intake: Intake) -> None:
        if self.file.is_dir():
            self._read_folder(intake)
            return
        state = _state(self.file)
        self._finish_rotated(intake, self.file, _listing)
        if state is None:
            intake.warn(f"{self.file} does not exist yet")
            return
        imported = intake.importer.read([self.file])  # Even if it is unchanged: its subagents' files may not be.
        intake.admit(imported)
        if imported.other_files and not imported.files and state[1] and not intake.priming:
            expected = f"the format {intake.mapping.name}" if intake.mapping else "a known format"
            raise TachographError(f"what it holds so far is not in {expected}")

    def _finish_rotated(self, intake: Intake, file: Path, listing: Callable[[Path], dict[Path, _State]]) -> None:
        """A log that was renamed, or copied and cut short, may have gained lines since it was last read."""
        name = f"{key_of(self)}/file" + ("" if file == self.file else f"/{stable_id(file)}")
        inode, size = last = intake.bookkeeper.get(name, tuple[int, int]) or (0, 0)
        now = (_state(file) or (0, 0))[:2]
        if inode and (now[0] != inode or now[1] < size):
            with suppress(OSError):
                kin = listing(file.parent)
                moved = [path for path, found in kin.items() if found[0] == inode and path != file]
                copy = file.with_name(f"{file.name}.1")
                self.read_changed(intake, (path for path in moved or [copy] if path in kin and kin[path][1] > size))
        if now != last:
            intake.bookkeeper.set(name, now)

    def _read_folder(self, intake: Intake) -> None:
        listing = cache(_listing)
        for file, _ in files_in([self.file]):
            if file.match(self.pattern) and self.is_due(intake, file):
                self._finish_rotated(intake, file, listing)
                self.read_changed(intake, [file])


class FileWatchSource(PathSource, tag="file_watch", kw_only=True):
    def follow(self, intake: Intake) -> Iterator[None]:
        import watchfiles

        is_folder = self.file.is_dir()
        folder = self.file if is_folder else self.file.resolve().parent
        if not folder.is_dir():
            yield from self.poll(intake, 0.5)
            return
        # It also looks every two seconds, as network drives and containers' mounts tell of no change.
        changes = watchfiles.watch(
            folder,
            watch_filter=None,
            debounce=200,
            step=20,
            stop_event=intake.stopping,
            rust_timeout=2000,
            yield_on_timeout=True,
            recursive=is_folder,
            ignore_permission_denied=True,
        )
        while True:
            began = time.thread_time()
            self.read(intake)
            yield
            intake.stopping.wait(min(4 * (time.thread_time() - began), 2))  # A large, busy folder must not hog a core.
            if next(changes, None) is None:
                return


class FilePollSource(PathSource, tag="file_poll", kw_only=True):
    interval: Seconds = 1

    def follow(self, intake: Intake) -> Iterator[None]:
        return self.poll(intake, self.interval)


class AgentsSource(_Files, tag="agents", kw_only=True):
    """Every agent's logs in their usual places, including those that turn up later."""

    interval: Seconds = 2

    def read(self, intake: Intake) -> None:
        self.read_changed(intake, (file for found in find_logs() for file in found.files))

    def follow(self, intake: Intake) -> Iterator[None]:
        return self.poll(intake, self.interval)


class ReplaySource(Local, Source, tag="replay", kw_only=True):
    path: Text

    def read(self, intake: Intake) -> None:
        intake.admit(import_paths(intake.bookkeeper.store, [self.file], mapping=intake.mapping))

    def check(self) -> None:
        if not self.file.exists():
            raise TachographError(f"{self.file} does not exist")


def _state(path: Path) -> _State | None:
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def _with_journal(file: Path) -> tuple[_State | None, _State | None]:
    return _state(file), _state(journal_of(file))


def _listing(folder: Path) -> dict[Path, _State]:
    return {path: found for path in folder.iterdir() if (found := _state(path))}


def _is_within(file: Path, own: Path) -> bool:
    """A database's journals count as the database."""
    return file.is_relative_to(own) or (
        file.parent == own.parent and file.name in (f"{own.name}-wal", f"{own.name}-shm")
    )
