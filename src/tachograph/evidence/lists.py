"""Secrets that show only when a list is read as a whole: a command's words, or a file's lines."""

import re
from bisect import bisect
from collections.abc import Callable, Sequence
from itertools import accumulate

from tachograph.evidence.secrets import Shape, replaced
from tachograph.evidence.tables import secret_cells

_BETWEEN_MEMBERS = re.compile(r"""(\\?["'],\s{0,40}+\\?["'])""")


def redact_list(parts: list[str], shapes: Sequence[Shape], stand_in: Callable[[str], str]) -> list[str]:
    """Each part loses its share of a secret."""
    # Both readings keep every character's place. A space within a word does not begin an option.
    wholes = {"lines": "\n".join(parts), "words": " ".join(part.replace(" ", "_") for part in parts)}
    spans = [span for shape in shapes if shape.spread for span in shape.spans(wholes[shape.spread])]
    starts = list(accumulate((len(part) + 1 for part in parts), initial=0))
    shares: list[list[tuple[int, int]]] = [[] for _ in parts]
    done = 0
    for start, stop in sorted([*spans, *secret_cells(wholes["lines"])]):
        start, done = max(start, done), max(stop, done)
        for place in range(bisect(starts, start) - 1, bisect(starts, stop - 1)):
            first, last = max(start - starts[place], 0), min(stop - starts[place], len(parts[place]))
            if first < last:
                shares[place].append((first, last))
    return [replaced(part, share, stand_in) for part, share in zip(parts, shares, strict=True)]


def redact_written_lists(text: str, shapes: Sequence[Shape], stand_in: Callable[[str], str]) -> str:
    """The same for lists in code or JSON."""
    pieces = _BETWEEN_MEMBERS.split(text) if any(shape.spread for shape in shapes) else [text]
    if len(pieces) > 1:
        pieces[::2] = redact_list(pieces[::2], shapes, stand_in)
    return "".join(pieces)
