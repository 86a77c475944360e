"""What a report is made of. Every string in a block is plain text, which each renderer must keep plain."""

from typing import Literal, TypeAlias

from msgspec import Struct

from tachograph.model.lazy import pattern

Tone: TypeAlias = Literal["bad", "warn", "good", "quiet", "plain"]


class Paragraph(Struct, frozen=True):
    text: str
    tone: Tone = "plain"


class Items(Struct, frozen=True):
    items: list[str]


class Table(Struct, frozen=True):
    columns: list[str]
    rows: list[list[str]]


class Diff(Struct, frozen=True):
    removed: list[str]
    added: list[str]


class StepLine(Struct, frozen=True):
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


class Steps(Struct, frozen=True):
    steps: list[StepLine]
    role: Literal["timeline", "chain", "excerpt"] = "excerpt"


class Card(Struct, frozen=True):
    title: str
    tone: Tone
    blocks: list["Block"]


Block: TypeAlias = Paragraph | Items | Table | Diff | Steps | Card


class Section(Struct, frozen=True):
    title: str
    blocks: list[Block]


class Report(Struct, frozen=True):
    title: str
    label: str
    """The verdict in a word or two, so that meaning never rests on colour."""
    tone: Tone
    verdict: list[str]
    facts: list[str]
    sections: list[Section]


_INVISIBLE = pattern(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]")


def visible(text: str) -> str:
    """Spell out the characters that would drive a terminal, reorder a line or hide from a reader."""
    if text.isprintable():
        return text
    return _INVISIBLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))
