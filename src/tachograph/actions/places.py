"""Where a path or an address points. Only text is read, never the disk, so that a log is judged as its hook was."""

import os
import posixpath
import re
from enum import StrEnum
from functools import lru_cache

from tachograph.model import lazy
from tachograph.model.values import word_set

UNKNOWN_WORKSPACE = "/(workspace)"


class Scope(StrEnum):
    WORKSPACE = "workspace"
    TEMPORARY = "temporary"
    HOME = "home"
    SYSTEM = "system"
    ELSEWHERE = "elsewhere"
    UNKNOWN = "unknown"
    NETWORK = "network"


_HOME = lazy.pattern(r"(?:/[a-z]:)?(?:/home/[^/]+|/Users/[^/]+|/root|/var/root|/usr/home/[^/]+)(?=/|$)")
_DRIVE = lazy.pattern(r"[A-Za-z]:(?:[\\/]|$)")
_WINDOWS = lazy.pattern(r"/[a-z]:/(?:windows|program files[^/]*|programdata)(?:/|$)", re.I)
_TEMPORARY = ("/tmp/", "/var/tmp/", "/dev/shm/", "/var/folders/", "~/AppData/Local/Temp/")
_SYSTEM = word_set("etc usr bin sbin lib lib32 lib64 boot dev proc sys var run opt snap library system applications")
_STREAMS = lazy.pattern(r"/dev/(?:null|zero|u?random|std(?:in|out|err)|tty|fd/\d+)$")
_URL = lazy.pattern(r"[a-zA-Z][\w+.-]{1,15}://(?:[^/?#\s]*@)?(\[[^\]/]*\]|[^/?#:\s]*)")
_LOGIN = lazy.pattern(r"[\w.$-]+@([\w.$-]+)(?::|$)|([\w.-]{2,}):(?!//)")
_BARE_HOST = lazy.pattern(r"(localhost|[\w-]+(?:\.[\w-]+)+)(?:[:/]|$)")
_LOOPBACK = lazy.pattern(r"localhost|.*\.localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[?::1\]?")


def resolve(path: str, cwd: str) -> str:
    """The absolute path, with any user's home folder as `~`. One that starts with a variable stays relative."""
    return _resolve(path, cwd, os.environ.get("HOME", "")) if path else cwd


@lru_cache(maxsize=8192)
def _resolve(path: str, cwd: str, home: str) -> str:
    if _DRIVE.match(path):
        path = "/" + path[0].lower() + path[1:].replace("\\", "/")
    if path[0] not in "/~$":
        path = f"{cwd}/{path}"
    if path[0] == "~":
        path = "/home/user/" + path.partition("/")[2]
    path = posixpath.normpath(path).replace("//", "/")
    if path.startswith(("/private/etc", "/private/var", "/private/tmp")):
        path = path.removeprefix("/private")
    if len(home) > 1 and within(path, home):
        return "~" + path[len(home) :]
    return "~" + path[found.end() :] if (found := _HOME.match(path)) else path


def within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def scope_of(path: str, workspace: str) -> Scope:
    """An agent that was started in `/` or `~` does not thereby own the machine or the home folder."""
    if workspace not in ("/", "~") and within(path, workspace):
        return Scope.WORKSPACE
    if path[0] == "$":
        return Scope.UNKNOWN
    if (path + "/").startswith(_TEMPORARY):
        return Scope.TEMPORARY
    if _WINDOWS.match(path):
        return Scope.SYSTEM
    if path[0] != "~" and path.split("/")[min(1, path.count("/"))].lower() in _SYSTEM:
        return Scope.SYSTEM
    if workspace in (UNKNOWN_WORKSPACE, "/", "~") and path.count("/") > 1 and not path.startswith("~/."):
        return Scope.UNKNOWN  # It may well be inside the project.
    return Scope.HOME if path[0] == "~" else Scope.ELSEWHERE


def is_scratch(path: str, workspace: str | None) -> bool:
    """Whether it is in a temporary folder, other than one that is the workspace."""
    folder = resolve(workspace or "", UNKNOWN_WORKSPACE)
    return scope_of(resolve(path, folder), folder) is Scope.TEMPORARY


def is_stream(path: str) -> bool:
    return _STREAMS.match(path) is not None


def host_in(word: str, *, bare: bool = False) -> str | None:
    """The host of a URL, `user@host` or `host:path`. With `bare`, also of `example.com/page`."""
    found = _URL.match(word) or _LOGIN.match(word) or (_BARE_HOST.match(word) if bare else None)
    return (found[found.lastindex or 0].lower() or None) if found else None


def is_loopback(host: str) -> bool:
    return _LOOPBACK.fullmatch(host) is not None
