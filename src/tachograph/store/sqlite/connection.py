"""One SQLite connection that threads share, that survives a fork, and whose commits reach the disk within a second."""

import atexit
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from operator import methodcaller
from pathlib import Path
from types import TracebackType

from tachograph.model.errors import TachographError
from tachograph.model.forks import Guarded, registry_lock
from tachograph.store.protocol import Damaged

BUSY_SECONDS = 30
SYNC_SECONDS = 0.5

_connections: "weakref.WeakSet[Connection]" = weakref.WeakSet()


class Connection(Guarded):
    def __init__(self, path: Path | None, *, durable: bool = False) -> None:
        """With no path, SQLite keeps a private database that spills to a temporary file when it grows.

        What is not `durable` can be worked out again, and reaches the disk when the system likes.
        """
        self.path = path
        self.read_only = bool(path and path.exists() and not is_writable(path))
        self._refusal = "it or its folder is read-only" if self.read_only else ""
        self.after_commit: list[Callable[[], None]] = []
        """To be done once the open transaction is committed."""
        self._durable = durable and path is not None
        self._unsynced = False
        self._database: sqlite3.Connection | None = None
        with registry_lock:
            super().__init__()
            _connections.add(self)
            self.create()

    def create(self) -> None:
        if self.path and not self.path.exists():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(FileExistsError):  # SQLite would make it readable by everyone.
                os.close(os.open(self.path, os.O_CREAT | os.O_EXCL, 0o600))

    @property
    def in_transaction(self) -> bool:
        return self._database is not None and self._database.in_transaction

    @property
    def database(self) -> sqlite3.Connection:
        if self._database is None:
            database = sqlite3.connect(
                self._address(), timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=self.read_only
            )
            self._database = database
            if self._is_stranded:
                database.execute("PRAGMA locking_mode = EXCLUSIVE")
            database.text_factory = methodcaller("decode", "utf-8", "replace")
            # In WAL mode this commits to the operating system without waiting for the disk.
            database.execute("PRAGMA synchronous = NORMAL")
            database.execute(f"PRAGMA secure_delete = {int(self._durable)}")
            if self._refusal:
                database.execute("PRAGMA query_only = 1")
        return self._database

    def refuse_writes(self, cause: str) -> None:
        self._refusal = cause
        self.execute("PRAGMA query_only = 1")

    def execute(self, statement: str) -> None:
        """Outside a transaction. Without the lock, another thread's fork would close the database under it."""
        with self.lock:
            self.database.execute(statement).fetchall()

    def _address(self) -> str:
        if not (self.path and self.read_only):
            return str(self.path or "")
        # SQLite would have to make a write-ahead log to read a file that has none, and so no writer.
        address = f"{self.path.absolute().as_uri()}?mode=ro&immutable={int(not self._log.exists())}"
        return address + "&vfs=unix-none" * self._is_stranded

    @property
    def _is_stranded(self) -> bool:
        """A read-only copy with a log, and without the log's index. SQLite can build that only in its own memory."""
        shared = self._log.with_name(f"{self._log.name[:-3]}shm")
        return self.read_only and os.name == "posix" and self._log.exists() and not shared.exists()

    @property
    def _log(self) -> Path:
        return Path(f"{self.path and self.path.resolve()}-wal")

    def committed(self) -> None:
        """One wait for the disk, in another thread, serves all the commits of a moment."""
        if self._durable and not self._unsynced:
            self._unsynced = True
            timer = threading.Timer(SYNC_SECONDS, _sync_quietly, [weakref.ref(self)])
            timer.daemon = True
            try:
                timer.start()
            except RuntimeError:  # The interpreter is shutting down.
                self.sync()

    def sync(self) -> None:
        """Wait until all that was committed is on the disk. SQLite holds no lock on the log, so closing it is safe."""
        if self._durable and not self.read_only:
            self._unsynced = False
            with suppress(FileNotFoundError), self._log.open("r+b") as log:  # A checkpoint syncs before it removes it.
                os.fsync(log.fileno())

    def empty_log(self, seconds: float | None = None) -> bool:
        """The write-ahead log keeps old bytes that no query shows. False if a reader stays in the way for so long."""
        with self.lock:
            (usual,) = self.database.execute("PRAGMA busy_timeout").fetchone()
            self.database.execute(f"PRAGMA busy_timeout = {usual if seconds is None else round(seconds * 1000)}")
            try:
                return not self.database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            finally:
                self.database.execute(f"PRAGMA busy_timeout = {usual}")

    def use_wal(self) -> None:
        """SQLite does not wait for other processes when it changes the journal mode, so wait here."""
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def compact(self) -> None:
        """Write the file afresh and empty the write-ahead log: both keep old bytes that no query shows."""
        try:
            with self.lock:
                self.database.execute("VACUUM")
                if not self.empty_log():
                    raise sqlite3.OperationalError("another program is in the middle of reading it")
        except sqlite3.Error as error:
            raise TachographError(f"erased bytes remain in {self.path}, as {error}; run the command again") from error

    def explain(self, error: sqlite3.Error) -> str:
        cause = str(error)
        if is_damage(error):
            cause = f"it is damaged ({error}); restore it from a backup, or move it away to start a new one"
        elif self._refusal and "readonly" in cause:
            cause = self._refusal
        elif self.path and "disk I/O" in cause:  # All that SQLite says when there is no room for its shared memory.
            import shutil  # Slow to import.

            with suppress(OSError):
                cause = cause if shutil.disk_usage(self.path.parent).free > 2**20 else "the disk is full"
        return f"cannot use the store {self.path or 'in a temporary file'}: {cause}"

    def close(self) -> None:
        """The next use opens it again."""
        with self.lock:
            if self._database is not None:
                self._database.close()
                self._database = None
            if self._unsynced:
                self.sync()

    def before_fork(self) -> None:
        """A child must not inherit an open database: closing it there would drop locks that the parent relies on."""
        if self.path:
            self.close()

    def __del__(self) -> None:
        self.close()


class Transaction:
    """Holds the connection for one thread from BEGIN to COMMIT. Inside another transaction, it joins that one."""

    __slots__ = ("_begin", "_changes", "_connection", "_outermost")

    def __init__(self, connection: Connection, begin: str) -> None:
        self._connection = connection
        self._begin = begin
        self._outermost = False

    def __enter__(self) -> sqlite3.Connection:
        self._connection.lock.acquire()
        try:
            database = self._connection.database
            if not database.in_transaction:
                self._outermost, self._changes = True, database.total_changes
                database.execute(self._begin)
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise
        return database

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        connection = self._connection
        database = connection._database
        try:
            if self._outermost and database:
                waiting, connection.after_commit = connection.after_commit, []
                wrote = error is None and database.total_changes != self._changes
                try:
                    if wrote or (error is None and self._begin != "BEGIN"):
                        database.commit()
                finally:
                    database.rollback()
                if wrote:
                    connection.committed()
                for task in dict.fromkeys(waiting) if error is None else ():
                    task()
        except sqlite3.Error as failure:
            error = error or failure
        finally:
            self._connection.lock.release()
        if isinstance(error, sqlite3.Error):
            raise (Damaged if is_damage(error) else TachographError)(self._connection.explain(error)) from error


def is_writable(path: Path) -> bool:
    """SQLite also keeps files beside a database."""
    return os.access(path.parent, os.W_OK) and (os.access(path, os.W_OK) or not path.exists())


def is_damage(error: BaseException | None) -> bool:
    """Whether SQLite found the file's content at fault, and not the disk or another process."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _sync_quietly(reference: Callable[[], Connection | None]) -> None:
    """Nobody is there to be told. A disk that fails fails the next write too."""
    if (connection := reference()) and connection._unsynced:
        with suppress(OSError):
            connection.sync()


@atexit.register
def _sync_all() -> None:
    for reference in list(map(weakref.ref, _connections)):
        _sync_quietly(reference)
