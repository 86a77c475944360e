"""Opens the console for a program that is about to end: one detached server for each store, which ends when idle.

Run as a module, this is that server. It is quick to import, since the program that calls it is waiting to exit.
"""

import os
import sys
import webbrowser
from pathlib import Path

import msgspec

from tachograph.config.paths import home, store_path
from tachograph.model.event import stable_id
from tachograph.store.opening import open_store
from tachograph.web.address import Address, show
from tachograph.web.detached import detach

IDLE_SECONDS = 600


class _Notice(msgspec.Struct, frozen=True):
    """A running server's word on where it is, in a file that only its owner can read."""

    address: Address
    pid: int
    born: float


def open_console(
    db_path: str | os.PathLike[str] | None = None, session: str | None = None, idle: float = IDLE_SECONDS
) -> None:
    """Show a session in the browser. It returns at once."""
    detach(__name__, str(store_path(db_path)), session or "", str(idle))


def _serve_or_reuse(store: str, session: str, idle: float) -> None:
    file = home() / f"console-{stable_id(store)}.json"

    def ready(address: Address) -> bool:
        if _claim(file, address):
            show(address.link(session))
            return True
        _reuse(file, session)
        return False

    if not _reuse(file, session):
        from tachograph.web.server import serve

        serve(open_store(store), None, ready, idle, None if Path(store) == store_path() else store)
        if (notice := _running(file)) and notice.pid == os.getpid():
            file.unlink()


def _reuse(file: Path, session: str) -> bool:
    if notice := _running(file):
        webbrowser.open(notice.address.link(session))
    return notice is not None


def _claim(file: Path, address: Address) -> bool:
    """Of servers that start together, the one that links its notice into place stays."""
    draft = file.with_suffix(f".{os.getpid()}")
    draft.touch(0o600)
    draft.write_bytes(msgspec.json.encode(_Notice(address, os.getpid(), _birth(os.getpid()) or 0)))
    try:
        if file.exists() and not _running(file):
            file.unlink(missing_ok=True)
        os.link(draft, file)
    except FileExistsError:
        return False
    finally:
        draft.unlink()
    return True


def _running(file: Path) -> _Notice | None:
    """Ask after the process, not the port: whatever holds the port now must not be sent the token."""
    try:
        notice = msgspec.json.decode(file.read_bytes(), type=_Notice)
    except (OSError, msgspec.DecodeError):
        return None
    return notice if _birth(notice.pid) == notice.born else None


def _birth(pid: int) -> float | None:
    from tachograph.analysis.status import born_at  # Slow to import, and only the server needs it.

    return born_at(pid)


if __name__ == "__main__":
    _serve_or_reuse(sys.argv[1], sys.argv[2], float(sys.argv[3]))
