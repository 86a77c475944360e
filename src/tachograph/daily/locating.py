"""Finds the lines that a hunk added in a file as it is now. Indentation counts for nothing, as formatters change it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from tachograph.effects.diffs import Hunk, hunks_between

_WORD = re.compile(r"\w")
_MASK = re.compile(r"\[secret:\w{1,40}\]")
_DISTINCTIVE = 24
"""So many characters are not written twice in one file by chance."""
_SHORTEST_FRAGMENT = 6
_COMMON = 100
"""A line that a file has more often places nothing, and would make the search quadratic."""
_WINDOW = 500
"""Matching takes time by the square of the lines matched at once."""


class Located(NamedTuple):
    added: list[int]
    """The indexes, in today's file, of the hunk's added lines."""
    proof: int
    """How many characters matched, with the context."""
    before: "Text"
    """The file without the hunk, if it could be taken back."""


class Text:
    """A file, from which changes are taken back one by one, so that each earlier one is sought in the text it left."""

    def __init__(self, lines: list[str], indexes: Sequence[int | None]) -> None:
        self._lines, self._indexes = lines, indexes

    @classmethod
    def of(cls, lines: Sequence[str]) -> "Text":
        return cls([_bare(line) for line in lines], range(len(lines)))

    def locate(self, hunk: Hunk, *, is_whole_file: bool = False) -> Located:
        hunk = Hunk(tuple(map(self._unmasked, hunk.lines)), hunk.start)
        if not (exact := self._exact(after := _after(hunk), hunk.start)) and not hunk.start:
            hunk, exact = self._widened(hunk)
            after = _after(hunk)
        kept = [line for line in hunk.lines if line[0] != "-"]
        blocks = exact or list(self._pieces(after, is_whole_file))
        pairs = [(start + n, at + n) for start, at, size in blocks for n in range(size)]
        added = [index for line, at in pairs if kept[line][0] == "+" and (index := self._indexes[at]) is not None]
        before = self._without(hunk, exact[0].b) if exact and not is_whole_file else self
        return Located(added, sum(len(after[line]) for line, _ in pairs), before)

    def _unmasked(self, line: str) -> str:
        """The record holds a secret only as a mark. This gives the file's one line that fits around it."""
        if line[0] == "-" or not _MASK.search(line):
            return line
        first, *_, last = _MASK.split(_bare(line[1:]))
        fitting = {text for text in self._lines if text.startswith(first) and text.endswith(last)}
        return line[0] + fitting.pop() if len(fitting) == 1 and _WORD.search(first + last) else line

    def _without(self, hunk: Hunk, at: int) -> "Text":
        lines, indexes = self._lines[:at], list(self._indexes[:at])
        for line in hunk.lines:
            if line[0] != "+":
                lines.append(_bare(line[1:]))
                indexes.append(self._indexes[at] if line[0] == " " else None)
            at += line[0] != "-"
        return Text(lines + self._lines[at:], [*indexes, *self._indexes[at:]])

    def _exact(self, after: list[str], start: int | None) -> list[Match]:
        """Where it stands unchanged. Of several such places, only a line number can choose."""
        if not any(map(_WORD.search, after)):
            return []
        offset = max(range(len(after)), key=lambda line: len(after[line]))
        starts = (at - offset for at, line in enumerate(self._lines) if line == after[offset] and at >= offset)
        places = [at for at in starts if self._holds(after, at)]
        if len(places) == 1 or (places and start):
            return [Match(0, min(places, key=lambda at: abs(at + 1 - (start or 0))), len(after))]
        return []

    def _holds(self, lines: list[str], at: int) -> bool:
        fits = at + len(lines) <= len(self._lines)
        return fits and all(self._lines[at + number] == line for number, line in enumerate(lines))

    def _widened(self, hunk: Hunk) -> tuple[Hunk, list[Match]]:
        """An edit that replaces a string may start or end inside a line. This gives it the rest of those lines."""
        text, whole = "\n".join(_after(hunk)), "\n".join(self._lines)
        if len(text) < _SHORTEST_FRAGMENT or whole.count(text) != 1:
            return hunk, []
        above, _, below = whole.partition(text)
        sides = [[line[1:] for line in hunk.lines if line[0] != sign] or [""] for sign in "+-"]
        old, new = (above.rpartition("\n")[2] + "\n".join(side) + below.partition("\n")[0] for side in sides)
        widened = next(hunks_between(f"{old}\n", f"{new}\n", context=len(hunk.lines) + 1), hunk)
        return widened, [Match(0, above.count("\n"), len(sides[1]))]

    def _pieces(self, after: list[str], is_whole_file: bool) -> Iterator[Match]:
        """What is left of it, in order, and whatever has been moved. A short piece counts only beside a telling one."""
        if all(line not in self._counts or self._is_filler(line) for line in after):
            return
        for first in range(0, len(after), _WINDOW):
            for start, at, size in self._pieces_of_window(after[first : first + _WINDOW], is_whole_file):
                yield Match(first + start, at, size)

    def _pieces_of_window(self, after: list[str], is_whole_file: bool) -> Iterator[Match]:
        self._matcher.set_seq1(after)
        blocks, done = self._matcher.get_matching_blocks(), 0
        is_here = is_whole_file or any(map(self._is_telling, blocks))
        for block in blocks:
            if self._is_telling(moved := self._matcher.find_longest_match(done, block.a, 0, len(self._lines))):
                yield moved
            if self._is_telling(block) or (is_here and self._is_unique(block)):
                yield block
            done = block.a + block.size

    @cached_property
    def _matcher(self) -> "SequenceMatcher[str]":
        return SequenceMatcher(self._is_filler, (), self._lines, autojunk=False)

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(self._lines)

    def _is_filler(self, line: str) -> bool:
        return not _WORD.search(line) or self._counts[line] > _COMMON

    def _said(self, block: Match) -> list[str]:
        return [line for line in self._lines[block.b : block.b + block.size] if not self._is_filler(line)]

    def _is_unique(self, block: Match) -> bool:
        return any(self._counts[line] == 1 for line in self._said(block))

    def _is_telling(self, block: Match) -> bool:
        said = self._said(block)
        return sum(map(len, said)) >= _DISTINCTIVE and (len(said) > 3 or self._is_unique(block))


def _after(hunk: Hunk) -> list[str]:
    return [_bare(line[1:]) for line in hunk.lines if line[0] != "-"]


def _bare(line: str) -> str:
    return " ".join(line.split())
