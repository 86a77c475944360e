"""What a report is made of. Every string in a block is plain text, which each renderer must keep plain."""

import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

Tone: TypeAlias = Literal["bad", "warn", "good", "quiet", "plain"]


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Items:
    items: list[str]


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Diff:
    removed: list[str]
    added: list[str]


@dataclass(frozen=True)
class StepLine:
    """One event, as people are shown it."""

    number: int
    time: str
    actor: str
    label: str
    summary: str
    tone: Tone
    detail: str
    """Its content at length."""
    source: str
    """Its id, and where it came from."""


@dataclass(frozen=True)
class Steps:
    steps: list[StepLine]
    role: Literal["timeline", "chain", "excerpt"] = "excerpt"


@dataclass(frozen=True)
class Card:
    title: str
    tone: Tone
    blocks: list["Block"]


Block: TypeAlias = Paragraph | Items | Table | Diff | Steps | Card


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block]


@dataclass(frozen=True)
class Report:
    title: str
    label: str
    """The verdict in a word or two, so that meaning never rests on colour."""
    tone: Tone
    verdict: list[str]
    facts: list[str]
    sections: list[Section]


_INVISIBLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]")


def visible(text: str) -> str:
    """Spell out the characters that would drive a terminal, reorder a line or hide from a reader."""
    return _INVISIBLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))
