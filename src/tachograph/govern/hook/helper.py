"""A process that keeps the gate's code loaded, and nothing else: no policy, no store and no session.

It starts itself after a hook has had to do without it, and ends when it is idle or its code has changed. Its workers
judge one request at a time, with the hook's own arguments, folder and environment. A worker that overruns a deadline
is killed by an alarm, and the hook goes by what it had been sent until then.
"""

import gc
import marshal
import os
import signal
import socket
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from tachograph.govern.hook.answer import START_SECONDS
from tachograph.govern.hook.client import READY, address, is_private
from tachograph.govern.hook.deadline import Step

IDLE_SECONDS = 900
_UNUSED_SECONDS = 60
"""It waits only so long for its first request."""
_LOOK_SECONDS = 0.5
_WORKERS = 3
_REQUESTS = 500
"""Then a worker makes way for a fresh one, and gives back its memory."""
_LARGE = 2**20
_PACKAGE = Path(__file__).parents[2]

Judge = Callable[[list[str], bytes], Iterable[Step]]


def start(home: Path) -> None:
    """Returns at once. If a helper is running or starting already, no other is."""
    with suppress(OSError):
        os.close(_lock(home))
        os.posix_spawn(
            sys.executable,
            [sys.executable, "-P", "-m", "tachograph", "gate", "--serve", "--home", str(home)],
            {name: value for name, value in os.environ.items() if name.startswith(("PYTHON", "HOME", "LANG", "LC_"))},
            file_actions=[(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 1, 2)],
            setsid=True,
        )


def serve(home: Path, judge: Judge) -> None:
    os.closerange(3, 1024)  # An agent may wait until every copy of its pipes is closed.
    try:
        lock = _lock(home)
    except OSError:
        return
    folder, name = address(str(home))
    os.chdir(folder)
    if not (is_current := _load()):
        return
    door, workers = Path(folder, name), set[int]()
    door.unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener, suppress(FileNotFoundError):
        listener.bind(name)
        listener.listen(64)
        opened = door.stat().st_mtime  # A worker touches it after each request, and removes it if it is outdated.
        while time.time() - (used := door.stat().st_mtime) < (_UNUSED_SECONDS if used == opened else IDLE_SECONDS):
            workers = {pid for pid in workers if not os.waitpid(pid, os.WNOHANG)[0]}
            while len(workers) < _WORKERS:
                if not (pid := os.fork()):
                    os.close(lock)
                    _work(listener, door, judge, is_current)
                workers.add(pid)
            time.sleep(_LOOK_SECONDS)
        door.unlink()


def _lock(home: Path) -> int:
    """Raises OSError if another helper holds it, or if others could reach the socket."""
    import fcntl

    folder, name = address(str(home))
    Path(folder).mkdir(mode=0o700, exist_ok=True)
    if not is_private(folder):
        raise PermissionError(folder)
    lock = os.open(Path(folder, name).with_suffix(".lock"), os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(lock)
        raise
    return lock


def _load() -> Callable[[], bool] | None:
    """Returns a check that the files which were loaded are unchanged. None if one changed meanwhile."""
    began = time.time_ns()
    from tachograph.govern.hook.rehearsal import rehearse

    rehearse()
    modules = (module.__file__ for name, module in sys.modules.items() if name.startswith("tachograph"))
    sources = [*filter(None, modules), *map(str, _PACKAGE.glob("actions/rules/*.yaml"))]

    def stamp() -> list[int]:
        with suppress(OSError):
            return [os.stat(source).st_ctime_ns for source in sources]  # noqa: PTH116
        return [began]

    loaded = stamp()
    gc.collect()
    gc.freeze()  # A collection in a worker would touch, and so copy, every page.
    return (lambda: stamp() == loaded) if max(loaded) < began else None


def _work(listener: socket.socket, door: Path, judge: Judge, is_current: Callable[[], bool]) -> NoReturn:
    parent, libraries, known, served = os.getppid(), tuple(sys.path), set(sys.modules), 0
    try:
        listener.settimeout(2)
        while served < _REQUESTS and os.getppid() == parent:
            with suppress(TimeoutError), listener.accept()[0] as connection:
                if not is_current():
                    door.unlink()
                    break
                served += 1 if _answer(connection, judge) else _REQUESTS
                os.chdir("/")
                os.utime(door)
                # What a policy's check imports may be edited, and must then be read again.
                files = (getattr(sys.modules[name], "__file__", None) for name in sys.modules.keys() - known)
                if any(file and not file.startswith(libraries) for file in files):
                    break
    finally:
        os._exit(0)


def _answer(connection: socket.socket, judge: Judge) -> bool:
    """Whether the worker is fit for another request."""
    signal.setitimer(signal.ITIMER_REAL, START_SECONDS)
    connection.sendall(READY)
    with connection.makefile("rb") as request:
        arguments, cwd, environment, data = marshal.loads(request.read())
    os.chdir(cwd)
    for name in os.environ.keys() - environment.keys():
        del os.environ[name]
    os.environ.update(environment.items() - os.environ.items())
    is_settled = False
    for found, seconds in judge(arguments, data):
        signal.setitimer(signal.ITIMER_REAL, seconds or 1)
        if isinstance(found, tuple) and not is_settled:
            answer, missed = found
            is_settled = missed is None
            message = marshal.dumps((tuple(answer), missed and tuple(missed)))
            with suppress(OSError):  # The record is finished even if the hook has gone.
                connection.sendall(len(message).to_bytes(4) + message)
    signal.setitimer(signal.ITIMER_REAL, 0)
    return is_settled and len(data) < _LARGE
