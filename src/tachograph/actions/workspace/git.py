"""Asks git what it could restore, without letting it run any program that the repository configures."""

import os
from enum import Enum
from pathlib import Path

_SECONDS = 4
_HARMLESS = {"core.fsmonitor": "false", "core.hooksPath": os.devnull, "core.untrackedCache": "false"}


class State(Enum):
    STAGED = "staged"
    ADDED = "added"
    """It is staged, and the last commit has no such file."""
    MODIFIED = "modified"
    """It differs from the index."""
    UNTRACKED = "untracked"
    IGNORED = "ignored"


class Silent(Exception):
    """Git is missing, too slow or unwilling."""


def root_of(path: Path) -> Path | None:
    return next((folder for folder in (path, *path.parents) if os.path.lexists(folder / ".git")), None)


def unsaved(root: Path, folder: Path, pathspecs: list[str]) -> dict[Path, State]:
    """What the last commit does not hold. An ignored folder, or a nested repository, is one entry. Raises Silent."""
    # Comparing a file with the index runs it through its filter, so each filter is first switched off.
    named = _ask(root, ["config", "-z", "--name-only", "--get-regexp", r"^filter\."], {}, accept=(0, 1))
    filters = {name: "false" if name.endswith(".required") else "" for name in named.split("\0") if name}
    options = ["--porcelain", "-z", "--no-renames", "--ignore-submodules=all", "--ignored=matching", "-uall"]
    found = {}
    for entry in filter(None, _ask(folder, ["status", *options, "--", *pathspecs], filters).split("\0")):
        index, tree, name = entry[0], entry[1], entry[3:]
        if index in "?!":
            found[root / name] = State.UNTRACKED if index == "?" else State.IGNORED
        elif tree in "MTAU":
            found[root / name] = State.MODIFIED
        elif index in "MTA":
            found[root / name] = State.ADDED if index == "A" else State.STAGED
    return found


def branch(root: Path) -> str:
    return _ask(root, ["symbolic-ref", "--quiet", "--short", "HEAD"], {}, accept=(0, 1)).strip()


def hashes(file: Path) -> list[str]:
    """Of its content in the last commit and in the index. Empty if either lacks it."""
    found = _ask(file.parent, ["rev-parse", f"HEAD:./{file.name}", f":./{file.name}"], {}, accept=(0, 128)).split()
    return found if len(found) == 2 and all(map(str.isalnum, found)) else []


def tracks(root: Path, remote: str, branch: str) -> bool:
    """Whether the remote had this branch when it was last fetched from."""
    return bool(_ask(root, ["for-each-ref", "--count=1", f"refs/remotes/{remote}/{branch}"], {}))


def _ask(folder: Path, arguments: list[str], settings: dict[str, str], accept: tuple[int, ...] = (0,)) -> str:
    import subprocess  # Slow to import, and most calls delete nothing.

    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    # It is to write no index, and a partial clone is to fetch nothing.
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
    for number, (key, value) in enumerate((_HARMLESS | settings).items()):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        environment["GIT_CONFIG_COUNT"] = str(number + 1)
    command = ["git", "--no-pager", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, env=environment, input=b"", capture_output=True, timeout=_SECONDS)
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise Silent from error
    if done.returncode not in accept:
        raise Silent
    return os.fsdecode(done.stdout)
