"""A pattern for one kind of secret, and how text is ruled out before the pattern sees it.

Three tests follow one another, each dearer than the last: a hint must occur, RE2 must find a loosened form of the
pattern, and only from that place on is the pattern itself tried. No pattern backtracks, so time is linear.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Literal

import re2

Span = tuple[int, int]
Match = re.Match[str]

LINE_START = r"(?m:^)(?:[\w./-]{1,200}+[:-]\d{1,8}+[:-]| {0,8}+\d{1,8}+[\t→:|]|[\w./-]{0,200}\.\w{1,12}+:(?! ))?\ufeff?"
"""With the file's name or the line's number that `grep` and tools for reading files add."""

_WORTH_SIEVING = 400
_SHORT = 100


def secret_in(match: Match) -> str:
    return match[match.lastindex or 0]


@dataclass(frozen=True)
class Shape:
    hints: tuple[str, ...]
    """In lower case. One of them occurs wherever it matches."""
    expression: str
    """The last group that takes part in a match is the secret."""
    accepts: Callable[[Match], bool] = lambda _: True
    spread: Literal["words", "lines"] | None = None
    """The kind of list over which it can be spread: a command's words, or a file's lines."""
    parts: Callable[[Match], Iterable[Span]] = lambda match: [match.span(match.lastindex or 0)]
    """The secrets in a match, in order, where there can be several."""
    outline: str = ""
    """In place of hints that would be too common: what RE2 finds wherever it matches, in the text or in its JSON."""
    in_commands: bool = True
    """False if it would take the rest of a command for a part of the secret."""

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.expression, re.ASCII)

    @cached_property
    def _sieve(self) -> Any:
        options = re2.Options()
        options.never_capture, options.encoding = True, re2.Options.Encoding.LATIN1
        return re2.compile(_loosened(self.expression).encode(), options)

    def spans(self, text: str) -> Iterator[Span]:
        done = 0
        for match in self._matches(text):
            # The label of a fingerprint must not be taken for the name of another secret.
            is_label = text.startswith("[secret:", max(0, match.start() - 1))
            if match.start() >= done and not is_label and self.accepts(match):
                for start, done in self.parts(match):
                    yield start, done

    def replace(self, text: str, stand_in: Callable[[str], str]) -> str:
        return replaced(text, self.spans(text), stand_in)

    def _matches(self, text: str) -> Iterator[Match]:
        position, sieved = 0, 0 if len(text) >= _WORTH_SIEVING else len(text) + 1
        while True:
            if position >= sieved:
                if not (candidate := self._sieve.search(_one_byte_each(text), position)):
                    return
                position, sieved = candidate.span()
                if sieved - position < _SHORT and not self.pattern.match(text, position):
                    position = sieved = position + 1  # Asking again is cheaper than searching the rest.
                    continue
            if not (match := self.pattern.search(text, position)):
                return
            yield match
            position = match.end()


def replaced(text: str, spans: Iterable[Span], stand_in: Callable[[str], str]) -> str:
    pieces, done = [], 0
    for start, stop in spans:
        pieces += [text[done:start], stand_in(text[start:stop])]
        done = stop
    return "".join([*pieces, text[done:]]) if pieces else text


@lru_cache(maxsize=1)
def _one_byte_each(text: str) -> bytes:
    """So that a place in it is the same place in the text. What is not ASCII becomes `?`."""
    return text.encode("ascii", "replace")


_ATOM = r"\\.|\[(?:[^\]\\]|\\.)+\]"
_FLAT = rf"{_ATOM}|[^()\\\[]"
_PIECE = (
    rf"(?P<look>\(\?<?[=!](?:{_FLAT}|\((?:{_FLAT})*\))*\))|{_ATOM}|\(\?|"
    r"(?:(?P<sign>[*+?])|\{(?P<least>\d+)(?:,(?P<most>\d*))?\})(?P<manner>[+?]?)"
)


def _loosened(expression: str) -> str:
    """It matches wherever `expression` does, without what RE2 lacks or would need many states to count."""

    def loosen(piece: Match) -> str:
        lazy = "?" if piece["manner"] == "?" else ""
        if piece["least"]:
            least = min(int(piece["least"]), 20)
            return f"{{{least},}}{lazy}"
        return "" if piece["look"] else piece["sign"] + lazy if piece["sign"] else piece[0]

    return re.sub(r"\\ufeff|[^\0-\x7f]", r"\\?", re.sub(_PIECE, loosen, expression))
