"""Where `init` has put the gate, and when each agent last called it."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tachograph.config.paths import home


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
    for folder in (home(), _folder()):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (_folder() / "installed.json").write_text(json.dumps(kept))


def note_call(agent: str) -> None:
    with suppress(OSError):
        _folder().mkdir(mode=0o700, exist_ok=True)
        (_folder() / f"{agent}.called").touch()


def last_call(agent: str) -> float | None:
    with suppress(OSError):
        return (_folder() / f"{agent}.called").stat().st_mtime
    return None


def _folder() -> Path:
    return home() / "gate"
