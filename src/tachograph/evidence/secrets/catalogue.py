"""All the shapes, and which of them a text could hold."""

import base64
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import re2

from tachograph.evidence.secrets.assignments import ASSIGNMENTS
from tachograph.evidence.secrets.commands import PLACES
from tachograph.evidence.secrets.cues import CUED
from tachograph.evidence.secrets.records import RECORDS
from tachograph.evidence.secrets.shape import Match, Shape
from tachograph.evidence.secrets.tables import TABLE
from tachograph.evidence.secrets.vendors import VENDORS

_SOUGHT_IN_BASE64 = (
    "PRIVATE KEY|password|PASSWORD|secret|SECRET|token|TOKEN|_KEY|_key|auth|sk-ant|sk-proj|sk_live|ghp_|AKIA|xoxb"
)


def from_base64(text: str) -> str | None:
    """None unless it spells text."""
    try:
        decoded = base64.b64decode(text + "=" * (-len(text) % 4), validate=True).decode()
    except ValueError:
        return None
    return decoded if "".join(decoded.split()).isprintable() else None


def _in_base64(word: str) -> Iterator[str]:
    """The characters that the word alone decides, at each of the three places where it can start."""
    for shift in range(3):
        yield base64.b64encode(bytes(shift) + word.encode()).decode()[
            (shift * 4 + 2) // 3 : (shift + len(word)) * 4 // 3
        ]


def _encodes_secret(match: Match) -> bool:
    text = from_base64(match[1])
    return bool(text and any(any(shape.spans(text)) for shape in hinted(text.encode()) if shape is not _ENCODED))


_ENCODED = Shape(
    tuple(form.lower() for word in _SOUGHT_IN_BASE64.split("|") for form in _in_base64(word)),
    r"([A-Za-z\d+/]{20,}+={0,2})",
    _encodes_secret,
)

SHAPES = (*VENDORS, *RECORDS, *PLACES, *ASSIGNMENTS, TABLE, *CUED, _ENCODED)


def hinted(data: bytes) -> list[Shape]:
    """In one pass, which keeps redaction off the cost of the many events that hold no secret."""
    return [SHAPES[number] for number in sorted(_hints().Match(data) or ())]


@cache
def _hints() -> Any:
    options = re2.Options()
    options.case_sensitive, options.encoding = False, re2.Options.Encoding.LATIN1
    finder = re2.Set.SearchSet(options)
    for shape in SHAPES:
        finder.Add((shape.outline or "|".join(map(re.escape, shape.hints))).encode())
    finder.Compile()
    return finder
