"""Secrets that show only when a list is read as a whole: a command's words, or a file's lines."""

from bisect import bisect
from collections.abc import Callable
from functools import cache
from itertools import accumulate
from typing import Any

import re2

from tachograph.evidence.secrets.catalogue import hinted
from tachograph.evidence.secrets.names import NAME
from tachograph.evidence.secrets.shape import replaced
from tachograph.model import lazy

_BETWEEN_MEMBERS = lazy.pattern(r"""(\\?["'],\s{0,40}+\\?["'])""")


def redact_list(parts: list[str], stand_in: Callable[[str], str]) -> list[str]:
    """Each part loses its share of a secret."""
    # Both readings keep every character's place. A space within a word does not begin an option.
    wholes = {"lines": "\n".join(parts), "words": " ".join(part.replace(" ", "_") for part in parts)}
    spread = [(shape, whole) for kind, whole in wholes.items() for shape, _ in hinted(whole) if shape.spread == kind]
    if not (spans := [span for shape, whole in spread for span in shape.spans(whole)]):
        return parts
    starts = list(accumulate((len(part) + 1 for part in parts), initial=0))
    shares: list[list[tuple[int, int]]] = [[] for _ in parts]
    done = 0
    for start, stop in sorted(spans):
        start, done = max(start, done), max(stop, done)
        for place in range(bisect(starts, start) - 1, bisect(starts, stop - 1)):
            first, last = max(start - starts[place], 0), min(stop - starts[place], len(parts[place]))
            if first < last:
                shares[place].append((first, last))
    return [replaced(part, share, stand_in) for part, share in zip(parts, shares, strict=True)]


def redact_written_lists(text: str, stand_in: Callable[[str], str]) -> str:
    """The same for lists in code or JSON."""
    if not _worth_joining().search(text.encode()):
        return text
    pieces = _BETWEEN_MEMBERS.split(text)
    if len(pieces) > 1:
        pieces[::2] = redact_list(pieces[::2], stand_in)
    return "".join(pieces)


@cache
def _worth_joining() -> Any:
    """A member that is an option, the start of a key, or a table's header with a secret in it."""
    header = rf"(?:[\w -]*[,;|])+[\w -]*{NAME}[\w ,;|-]*|[\w -]*{NAME}[,;|][\w ,;|-]*"
    return re2.compile(rf"""(?i)["'],\s*\\?["']-|-----BEGIN|["'](?:{header})[\\rn]*["'],""".encode())
