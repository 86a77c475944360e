"""All the shapes, and which of them a text could hold."""

import base64
from collections.abc import Iterator
from functools import cache, lru_cache

import msgspec

from tachograph.evidence.secrets.assignments import ASSIGNMENTS
from tachograph.evidence.secrets.calls import CALLS
from tachograph.evidence.secrets.commands import PLACES
from tachograph.evidence.secrets.cues import CUED
from tachograph.evidence.secrets.hints import Finder
from tachograph.evidence.secrets.names import FIELD_HINT
from tachograph.evidence.secrets.prose import SPOKEN
from tachograph.evidence.secrets.records import RECORDS
from tachograph.evidence.secrets.shape import Match, Shape, Span, one_byte_each
from tachograph.evidence.secrets.tables import TABLE
from tachograph.evidence.secrets.vendors import VENDORS
from tachograph.model.values import Json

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
    return bool(text and any(any(shape.spans(text)) for shape, _ in hinted(text) if shape is not _ENCODED))


_ENCODED = Shape(
    tuple(form.lower() for word in _SOUGHT_IN_BASE64.split("|") for form in _in_base64(word)),
    r"([A-Za-z\d+/]{20,}+={0,2})",
    _encodes_secret,
)

SHAPES = (*VENDORS, *RECORDS, *PLACES, *CALLS, *ASSIGNMENTS, TABLE, *SPOKEN, *CUED, _ENCODED)


_FIELD = Shape(FIELD_HINT, "")
"""It matches nothing by itself. A field's name marks its value, which the redactor's walk finds."""
_OFTEN_REPEATED = 200
"""Texts up to this length are mostly names of fields and paths."""
_pack = msgspec.msgpack.Encoder().encode


def may_hold_secret(value: Json) -> bool:
    """One pass rules out most events. It is over their MessagePack, in which texts stand with nothing escaped."""
    try:
        return any(_finder().find(_pack([value, None])))  # So that the last text too has an end.
    except OverflowError:  # A number of more than 64 bits.
        return True


def hinted(text: str) -> list[tuple[Shape, list[Span]]]:
    """In the order in which they are to be tried, each with the stretches to look in."""
    return _hinted(text) if len(text) > _OFTEN_REPEATED else _hinted_before(text)


def _hinted(text: str) -> list[tuple[Shape, list[Span]]]:
    return [(shape, near) for _, shape, near in sorted(_finder().find(one_byte_each(text)))]


_hinted_before = lru_cache(maxsize=2048)(_hinted)


@cache
def _finder() -> Finder:
    return Finder([*SHAPES, _FIELD])
