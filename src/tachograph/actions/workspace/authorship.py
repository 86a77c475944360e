"""What a session made itself. Deleting that loses nothing of the user's, and sending it gives nothing away."""

import os
import struct
import sys
import time
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from tachograph.actions.workspace.drafts import Drafts
from tachograph.model.event import stable_id

_REMEMBERED = 256
_CLOCK_TICK = 0.01
"""A file's times come from a coarser clock than ours."""


class Authorship(Struct, omit_defaults=True):
    made: list[str] = []
    """Paths that did not exist until a call named them."""
    found: list[str] = []
    """The user's files that a call was to rewrite or stash. They come back as new files, and are still the user's."""
    busy: list[tuple[float, float]] = []
    """When its programs ran. They make files that no call names."""
    running: dict[str, float] = {}
    moved: dict[str, str] = {}
    """The new places of the user's unsaved files, each with the old."""
    drafts: Drafts = field(default_factory=Drafts)
    composed: list[str] = []
    """Digests of the texts that its calls spelt out for files."""
    branches: list[str] = []
    """Those that its pushes made."""

    def note_made(self, path: Path) -> None:
        self.made = [*self.made[-_REMEMBERED:], str(path)]
        self.found = [each for each in self.found if each != str(path)]

    def note_rewritten(self, path: Path) -> None:
        if str(path) not in self.found and not self.made_it(path):
            self.found = [*self.found[-_REMEMBERED:], str(path)]

    def note_moved(self, moves: dict[str, str]) -> None:
        self.moved = dict([*(self.moved | moves).items()][-_REMEMBERED:])

    def note_composed(self, text: str) -> None:
        self.composed = [*self.composed[-32:], stable_id(text.strip())]

    def note_branch(self, name: str) -> None:
        self.branches = [*self.branches[-32:], name]

    def note_start(self, call: str) -> None:
        self.running = dict([*self.running.items()][-16:]) | {call: time.time()}

    def note_end(self, call: str) -> None:
        self.drafts.note_end(call)
        if began := self.running.pop(call, None):
            self.busy = [*self.busy[-_REMEMBERED:], (round(began - _CLOCK_TICK, 3), round(time.time() + 0.001, 3))]

    def composed_it(self, text: str) -> bool:
        return stable_id(text.strip()) in self.composed

    def made_it(self, path: Path) -> bool:
        if str(path) in self.moved or str(path) in self.found:
            return False
        born = _birth(path) if self.busy else None
        return str(path) in self.made or (born is not None and any(start <= born <= end for start, end in self.busy))


def _birth(path: Path) -> float | None:
    """When a file was created, where the file system says."""
    if sys.platform != "linux":
        return getattr(path.lstat(), "st_birthtime", None) if os.path.lexists(path) else None
    import ctypes

    here, no_follow, birth_time, its_offset = -100, 0x100, 0x800, 80  # From statx(2), which Python does not offer.
    buffer, statx = ctypes.create_string_buffer(256), _statx()
    if not statx or statx(here, os.fsencode(path), no_follow, birth_time, buffer):
        return None
    seconds, nanoseconds = struct.unpack_from("qI", buffer, its_offset)
    return seconds + nanoseconds / 1e9 if struct.unpack_from("I", buffer)[0] & birth_time else None


@cache
def _statx() -> Any:
    import ctypes

    return getattr(ctypes.CDLL(None), "statx", None)
