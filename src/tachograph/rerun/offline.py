"""Stops at the socket whatever a record cannot answer, such as mail or a database's queries.

Python's audit events show each use of its own sockets. Native code is beyond them, and another program is judged
by its command line.
"""

import os
import shlex
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from ipaddress import ip_address
from typing import Any
from weakref import WeakSet

from tachograph.capture.models import http
from tachograph.rerun.player import Player

UNHELD = (
    "the program is offline, but can still write files, and connect through native code (libpq, gRPC, uvloop) or "
    "from a script that it starts"
)

_player: Player | None = None
_named: dict[str, str] = {}
"""The names of the allowed hosts, by their addresses."""
_own: "WeakSet[socket.socket]" = WeakSet()


@contextmanager
def offline(player: Player) -> Iterator[None]:
    global _player
    _listen()
    for host in player.rules.allow_hosts:
        name = host.rpartition(":")[0] if host.count(":") == 1 else host
        with suppress(OSError, ValueError):
            if "*" not in name and "/" not in name:
                _named.update((str(found[4][0]), name) for found in socket.getaddrinfo(name, None))
    _player = player
    try:
        yield
    finally:
        _player = None
        _named.clear()
        _own.clear()


@cache
def _listen() -> None:
    """For good, as a hook cannot be taken off."""
    sys.addaudithook(_on_event)


def _on_event(event: str, details: tuple[Any, ...]) -> None:
    if (player := _player) is None:
        return
    if event in ("socket.connect", "socket.sendto", "socket.sendmsg") and details[1] is not None:
        _on_connection(player, details[1])
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        # With no network the look-up would fail first, and a program may well carry on after that.
        host = os.fsdecode(details[0] or "")
        if not (_is_local_name(host) or player.rules.may_connect):
            player.on_connection(host, details[1] if len(details) > 1 else None)
    elif event == "socket.bind":
        with suppress(TypeError):  # A bare `_socket.socket` cannot be referred to weakly.
            _own.add(details[0])
    elif event == "os.system":
        player.on_child(os.fsdecode(details[0]))
    elif event == "subprocess.Popen":
        words = details[1]  # On Windows they are one line already.
        player.on_child(words if isinstance(words, str) else shlex.join(map(os.fsdecode, words)))


def _on_connection(player: Player, address: Any) -> None:
    host, port = address[:2] if isinstance(address, tuple) else (os.fsdecode(address), None)
    if not http.is_passing() and not _is_own(str(host), port):
        player.on_connection(_named.get(host, str(host)), port)


def _is_own(host: str, port: int | None) -> bool:
    """A server that the program itself has started, or `multiprocessing` has."""
    if port is None and "/pymp-" in host:
        return True
    for listener in list(_own):
        with suppress(OSError):
            bound = listener.getsockname()
            if bound == host or (isinstance(bound, tuple) and bound[1] == port and _is_loopback(host)):
                return True
    return False


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    return host == "localhost"


def _is_local_name(host: str) -> bool:
    """It needs no name server."""
    with suppress(ValueError):
        return bool(ip_address(host))
    return host in ("", "localhost", socket.gethostname())
