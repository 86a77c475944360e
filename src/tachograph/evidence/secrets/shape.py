"""A pattern for one kind of secret, and how text is ruled out before the pattern sees it.

Three tests follow one another, each dearer than the last: a hint must occur, RE2 must find a loosened form of the
pattern near it, and only at that place is the pattern itself tried. No pattern backtracks, so time is linear.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Literal

import re2

Span = tuple[int, int]
Match = re.Match[str]

LINE_START = r"(?m:^)(?:[\w./-]{1,200}+[:-]\d{1,8}+[:-]| {0,8}+\d{1,8}+[\t→:|]|[\w./-]{0,200}\.\w{1,12}+:(?! ))?\ufeff?"
"""With the file's name or the line's number that `grep` and tools for reading files add."""
TEXT_END = r"[\x80-\xff]"
"""For a hint or an outline. In MessagePack, such a byte begins the next text, list or record."""

_WORTH_SIEVING = 400
_SHORT = 100


def secret_in(match: Match) -> str:
    return match[match.lastindex or 0]


@dataclass(frozen=True)
class Shape:
    hints: tuple[str, ...] | str
    """One of these words occurs, in any letter case, wherever it matches. Or a pattern, where words are too common."""
    expression: str
    """The last group that takes part in a match is the secret."""
    accepts: Callable[[Match], bool] = lambda _: True
    spread: Literal["words", "lines"] | None = None
    """The kind of list over which it can be spread: a command's words, or a file's lines."""
    parts: Callable[[Match], Iterable[Span]] = lambda match: [match.span(match.lastindex or 0)]
    """The secrets in a match, in order, where there can be several."""
    outline: str = ""
    """A pattern that matches near a hint wherever there is a secret. Its own serves, unless that is too often found."""
    reach: int = 0
    """How far beyond the lines near its hint the secret can lie."""
    in_commands: bool = True
    """False if it would take the rest of a command for a part of the secret."""

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.expression, re.ASCII)

    @property
    def loose_outline(self) -> bytes:
        """For RE2 to find among an event's bytes, where texts are not lines, and a list's members stand apart."""
        if (self.spread or self.reach) and not self.outline:
            return b""
        unanchored = (self.outline or self.expression).replace(LINE_START, "").replace("(?m:^)", "")
        return _loosened(unanchored.replace("(?m:$)", rf"(?:\n|{TEXT_END}|$)"))

    @cached_property
    def _sieve(self) -> Any:
        return re2.compile(_loosened(self.expression), re2_options())

    def spans(self, text: str, near: Sequence[Span] = ()) -> Iterator[Span]:
        """`near` are the stretches in which it can match, if they are known."""
        done = 0
        for match in self._matches(text, near or [(0, len(text))]):
            # The label of a fingerprint must not be taken for the name of another secret.
            is_label = text.startswith("[secret:", max(0, match.start() - 1))
            if match.start() >= done and not is_label and self.accepts(match):
                for start, done in self.parts(match):
                    yield start, done

    def replace(self, text: str, stand_in: Callable[[str], str], near: Sequence[Span] = ()) -> str:
        return replaced(text, self.spans(text, near), stand_in)

    def _matches(self, text: str, near: Sequence[Span]) -> Iterator[Match]:
        if len(text) < _WORTH_SIEVING:
            yield from self.pattern.finditer(text)
            return
        position = 0
        for start, stop in near:
            stop += self.reach
            while candidate := self._sieve.search(one_byte_each(text), max(start, position), stop):
                position, sieved = candidate.span()
                if sieved - position >= _SHORT:  # To ask again at each of its characters would take quadratic time.
                    if not (first := self.pattern.search(text, position, stop)):
                        break
                    position = first.start()
                if match := self.pattern.match(text, position):
                    yield match
                position = match.end() if match else position + 1


def re2_options() -> Any:
    options = re2.Options()
    options.max_mem = 32 * 2**20
    options.never_capture, options.encoding = True, re2.Options.Encoding.LATIN1
    return options


def replaced(text: str, spans: Iterable[Span], stand_in: Callable[[str], str]) -> str:
    pieces, done = [], 0
    for start, stop in spans:
        pieces += [text[done:start], stand_in(text[start:stop])]
        done = stop
    return "".join([*pieces, text[done:]]) if pieces else text


@lru_cache(maxsize=1)
def one_byte_each(text: str) -> bytes:
    """So that a place in it is the same place in the text. What is not ASCII becomes `?`."""
    return text.encode("ascii", "replace")


_ATOM = r"\\.|\[(?:[^\]\\]|\\.)+\]"
_FLAT = rf"{_ATOM}|[^()\\\[]"
_PIECE = (
    rf"(?P<look>\(\?<?[=!](?:{_FLAT}|\((?:{_FLAT})*\))*\))|{_ATOM}|\(\?|"
    r"(?:(?P<sign>[*+?])|\{(?P<least>\d+)(?:,(?P<most>\d*))?\})(?P<manner>[+?]?)"
)


def _loosened(expression: str) -> bytes:
    """It matches wherever `expression` does, without what RE2 lacks or would need many states to count."""

    def loosen(piece: Match) -> str:
        lazy = "?" if piece["manner"] == "?" else ""
        if piece["least"]:
            least = min(int(piece["least"]), 20)
            return f"{{{least},}}{lazy}"
        return "" if piece["look"] else piece["sign"] + lazy if piece["sign"] else piece[0]

    return re.sub(r"\\u\w{4}(?:-\\u\w{4})?|[^\0-\x7f]", r"\\?", re.sub(_PIECE, loosen, expression)).encode()
