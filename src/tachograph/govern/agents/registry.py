"""Where `init` has put the gate, and when each agent last called it."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tachograph.config.paths import home

_ANSWERED = 64


class Installation(NamedTuple):
    agent: str
    path: str
    project: str | None
    """None if it serves all of the user's projects."""
    time: float


def installations() -> list[Installation]:
    with suppress(OSError, ValueError, TypeError):
        return [Installation(*each) for each in json.loads((_folder() / "installed.json").read_bytes())]
    return []


def note_installation(agent: str, path: Path, project: Path | None, *, removed: bool) -> None:
    kept = [each for each in installations() if each.path != str(path)]
    kept += [] if removed else [Installation(agent, str(path), str(project) if project else None, time.time())]
    _make_folder()
    (_folder() / "installed.json").write_text(json.dumps(kept))


def note_call(agent: str) -> None:
    with suppress(OSError):
        _make_folder()
        (_folder() / f"{agent}.called").touch()


def first_to_answer(event: str, agent: str) -> str:
    """The agent under whose name the gate was first asked. A note that is lost in a race costs only a second ruling."""
    file, notes = _folder() / "answered", []
    with suppress(OSError, ValueError):
        notes = file.read_text().split()
    if first := next((note.partition(":")[2] for note in notes if note.startswith(f"{event}:")), None):
        return first
    with suppress(OSError):
        _make_folder()
        draft = file.with_suffix(f".{os.getpid()}")
        draft.write_text(" ".join([*notes[-_ANSWERED:], f"{event}:{agent}"]))
        draft.replace(file)
    return agent


def last_call(agent: str) -> float | None:
    with suppress(OSError):
        return (_folder() / f"{agent}.called").stat().st_mtime
    return None


def _make_folder() -> None:
    for folder in (home(), _folder()):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def _folder() -> Path:
    return home() / "gate"
