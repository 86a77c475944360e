"""Which shapes a text could hold, and where: one pass finds all hints, and only the lines near them are looked at."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import hyperscan
import re2

from tachograph.config.cache import cached
from tachograph.config.paths import home, key_path
from tachograph.evidence.secrets.shape import Shape, Span, re2_options

_BEFORE, _AFTER = 96, 64
"""A shape's outline lies within the lines that come this near to the end of its hint."""


class _Kin:
    """Shapes that have the same hints, and so are sought in the same stretches."""

    def __init__(self) -> None:
        self.shapes: list[tuple[int, Shape]] = []

    def outlined_in(self, data: bytes) -> list[tuple[int, Shape]]:
        return [self.shapes[number] for number in self._outlines.Match(data) or ()]

    @cached_property
    def _outlines(self) -> Any:
        finder = re2.Set.SearchSet(re2_options())
        for _, shape in self.shapes:
            finder.Add(shape.loose_outline)
        finder.Compile()
        return finder


class Finder:
    def __init__(self, shapes: Sequence[Shape]) -> None:
        by_hints: defaultdict[tuple[str, ...] | str, _Kin] = defaultdict(_Kin)
        for number, shape in enumerate(shapes):
            by_hints[shape.hints].shapes.append((number, shape))
        self._kin = list(by_hints.values())
        sought = [
            (pattern.encode(), number)
            for number, hints in enumerate(by_hints)
            for pattern in ([hints] if isinstance(hints, str) else map(re.escape, hints))
        ]
        self._hints = _database(sought)
        self._idle: list[Any] = []
        """Room for scans. Each needs its own, be it another thread's, or a signal handler's in the middle of one."""

    def find(self, data: bytes) -> Iterator[tuple[int, Shape, list[Span]]]:
        """Each shape that is outlined there, after its place among the shapes, with the stretches to look in."""
        try:
            scratch = self._idle.pop()
        except IndexError:
            scratch = hyperscan.Scratch(self._hints)
        ends: defaultdict[int, list[int]] = defaultdict(list)
        self._hints.scan(data, _note, 0, ends, scratch)
        self._idle.append(scratch)
        for kin, places in ends.items():
            near = _lines_near(data, places)
            for number, shape in self._kin[kin].outlined_in(b"\n".join([data[start:stop] for start, stop in near])):
                yield number, shape, near


def _database(sought: list[tuple[bytes, int]]) -> Any:
    """Compiling would take a third of a hook's time, so the result is kept, if the data folder is in use."""

    def compiled() -> Any:
        database, (patterns, ids) = hyperscan.Database(), map(list, zip(*sought, strict=True))
        database.compile(expressions=patterns, ids=ids, flags=hyperscan.HS_FLAG_CASELESS)
        return database

    with suppress(OSError):
        if (cache := home() / "cache").is_dir() or key_path().exists():
            source = [sought, Path(hyperscan.__file__).stat().st_mtime]
            kept = cached(cache / "hints", source, lambda: hyperscan.dumpb(compiled()))
            with suppress(TypeError, hyperscan.error):
                return hyperscan.loadb(kept, hyperscan.HS_MODE_BLOCK)
            (cache / "hints").unlink()  # It fails its checksum, or another processor wrote it.
    return compiled()


def _note(kin: int, _start: int, end: int, _flags: int, ends: Any) -> None:
    ends[kin].append(end)


def _lines_near(data: bytes, places: list[int]) -> list[Span]:
    stretches: list[Span] = []
    stop = 0
    for place in places:
        if place + _AFTER > stop:
            start = data.rfind(b"\n", stop, max(0, place - _BEFORE)) + 1
            if stretches and not start:
                start = stretches.pop()[0]
            stop = data.find(b"\n", place + _AFTER) + 1 or len(data) + _AFTER
            stretches.append((start, stop))
    return stretches
