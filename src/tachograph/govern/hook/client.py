"""Hands a hook's request to the helper, which has the gate loaded already.

Start-up is nearly all that a hook costs, so this imports only what is built into Python.
"""

# pathlib takes longer to import than the helper takes to answer.
# ruff: noqa: PTH109, PTH116, PTH118

import _socket
import io
import marshal
import os
import sys
from binascii import crc32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

MAX_INPUT = 2**26
READY = b"!"

_READY_SECONDS = 1
_ANSWER_SECONDS = 21
"""Longer than any one of the gate's own deadlines."""


def address(home: str) -> tuple[str, str]:
    """The socket's folder and name. Each installation of Tachograph has a helper of its own."""
    return os.path.join(home, "gate"), f"{crc32(os.fsencode(sys.executable + __file__)):08x}.socket"


def job() -> int:
    """A shell gives each program that it starts a process group, which the program's hooks inherit."""
    return os.getpgrp() if hasattr(os, "getpgrp") and os.getpgrp() != os.getpid() else 0


def is_private(folder: str) -> bool:
    about = os.stat(folder)
    return about.st_uid == os.getuid() and not about.st_mode & 0o077


def leave_to_helper(arguments: list[str]) -> None:
    """Ends the process with the helper's answer. If there is none it returns, with standard input still to be read."""
    if "--home" not in arguments[:-1] or not hasattr(os, "fork"):
        return
    data, home, last = sys.stdin.buffer.read(MAX_INPUT + 1), arguments[arguments.index("--home") + 1], None
    try:
        for last in _ask(home, arguments, data):
            if last[1] is None:
                break
    except (OSError, EOFError, ValueError, TypeError):
        pass
    if last is None:
        sys.stdin = io.TextIOWrapper(io.BytesIO(data))
        return
    (out, err, status), missed = last
    if missed:
        from tachograph.govern.hook import gaps

        gaps.note(gaps.Missed(*missed))
    for stream, text in ((sys.stdout.buffer, out), (sys.stderr.buffer, err)):
        stream.write(text.encode(errors="backslashreplace") + b"\n" if text else b"")
        stream.flush()
    os._exit(status)


def _ask(home: str, arguments: list[str], data: bytes) -> "Iterator[tuple[tuple[str, str, int], Any]]":
    """The answer so far, and what is still unrecorded, each time that either changes."""
    folder, name = address(home)
    if not is_private(folder):
        raise PermissionError(folder)
    connection, cwd = _socket.socket(_socket.AF_UNIX), os.getcwd()
    try:
        connection.settimeout(_READY_SECONDS)
        os.chdir(folder)  # A socket's path may have only about a hundred bytes.
        connection.connect(name)
        # The request waits for this, or a helper that had stalled could later record a call that was judged here.
        if connection.recv(1) != READY:
            raise EOFError
        connection.settimeout(_ANSWER_SECONDS)
        connection.sendall(marshal.dumps(([*arguments, f"--job={job()}"], cwd, dict(os.environ), data)))
        connection.shutdown(_socket.SHUT_WR)
        received = b""
        while more := connection.recv(2**16):
            received += more
            while len(received) >= (end := 4 + int.from_bytes(received[:4])):
                yield marshal.loads(received[4:end])
                received = received[end:]
    finally:
        connection.close()
        os.chdir(cwd)
