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

MAX_INPUT = 2**26
READY = b"!"

_READY_SECONDS = 1
_ANSWER_SECONDS = 32
"""Longer than the gate's own deadlines, and short enough to judge the call here before the agent gives up."""


def address(home: str) -> tuple[str, str]:
    """The socket's folder and name. Each installation of Tachograph has a helper of its own."""
    return os.path.join(home, "gate"), f"{crc32(os.fsencode(sys.executable + __file__)):08x}.socket"


def is_private(folder: str) -> bool:
    about = os.stat(folder)
    return about.st_uid == os.getuid() and not about.st_mode & 0o077


def leave_to_helper(arguments: list[str]) -> None:
    """Ends the process with the helper's answer. If there is none it returns, with standard input still to be read."""
    if "--home" not in arguments[:-1] or not hasattr(os, "fork"):
        return
    data = sys.stdin.buffer.read(MAX_INPUT + 1)
    try:
        out, err, status = _ask(arguments, data)
    except (OSError, EOFError, ValueError, TypeError):
        sys.stdin = io.TextIOWrapper(io.BytesIO(data))
        return
    for stream, text in ((sys.stdout.buffer, out), (sys.stderr.buffer, err)):
        stream.write(text.encode(errors="backslashreplace") + b"\n" if text else b"")
        stream.flush()
    os._exit(status)


def _ask(arguments: list[str], data: bytes) -> tuple[str, str, int]:
    folder, name = address(arguments[arguments.index("--home") + 1])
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
        connection.sendall(marshal.dumps((arguments, cwd, dict(os.environ), data)))
        connection.shutdown(_socket.SHUT_WR)
        answer: tuple[str, str, int] = marshal.loads(b"".join(iter(lambda: connection.recv(2**16), b"")))
        return answer
    finally:
        connection.close()
        os.chdir(cwd)
