"""A process that keeps the gate's code loaded, and nothing else: no policy, no store and no session.

It starts itself after a hook has had to do without it, and ends when it is idle or its code has changed. Each request
is judged in a fresh copy of it, with the hook's own arguments, folder and environment.
"""

import gc
import marshal
import os
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from tachograph.govern.agents.dialects import Answer
from tachograph.govern.hook.client import READY, address, is_private

IDLE_SECONDS = 900
_UNUSED_SECONDS = 60
"""It waits only so long for its first request."""
_LOOK_SECONDS = 2
_PACKAGE = Path(__file__).parents[2]

Judge = Callable[[list[str], bytes], Answer]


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
    began = time.time_ns()
    _warm_up()
    sources = _sources()
    stamp = _stamp(sources)
    if any(changed > began for changed in stamp):
        return
    with socket.socket(socket.AF_UNIX) as listener:
        Path(name).unlink(missing_ok=True)
        listener.bind(name)
        listener.listen(64)
        listener.settimeout(_LOOK_SECONDS)
        ends = time.monotonic() + _UNUSED_SECONDS
        while time.monotonic() < ends and Path(folder, name).exists():
            with suppress(ChildProcessError):
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
            with suppress(TimeoutError), listener.accept()[0] as connection:
                if _stamp(sources) != stamp:
                    break
                if not os.fork():
                    listener.close()
                    os.close(lock)
                    _answer(connection, judge)
                ends = time.monotonic() + IDLE_SECONDS
        Path(name).unlink(missing_ok=True)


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


def _answer(connection: socket.socket, judge: Judge) -> NoReturn:
    try:
        connection.settimeout(10)
        connection.sendall(READY)
        arguments, cwd, environment, data = marshal.loads(connection.makefile("rb").read())
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(environment)
        connection.sendall(marshal.dumps(tuple(judge(arguments, data))))
        connection.shutdown(socket.SHUT_WR)
    finally:
        os._exit(0)


def _warm_up() -> None:
    from tachograph.govern.hook.rehearsal import rehearse

    rehearse()
    gc.collect()
    gc.freeze()  # A collection in a copy would touch, and so copy, every page.
    gc.disable()


def _sources() -> list[str]:
    """The files of ours that are loaded."""
    modules = (module.__file__ for name, module in sys.modules.items() if name.startswith("tachograph"))
    return [*filter(None, modules), *map(str, _PACKAGE.glob("actions/rules/*.yaml"))]


def _stamp(sources: list[str]) -> list[int]:
    with suppress(OSError):
        return [os.stat(source).st_ctime_ns for source in sources]  # noqa: PTH116
    return []
