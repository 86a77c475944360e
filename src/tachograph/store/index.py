"""What is derived from the record so that many sessions can be listed, searched and totalled quickly.

None of it is evidence. `analysis.indexing` fills it, away from the write path, and can build it again at any time.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

import msgspec
from msgspec import Struct

from tachograph.model.diagnosis import Severity, Spend, Status
from tachograph.model.lazy import pattern

HOUR = 3600
QUARTER = HOUR // 4
"""Every time zone's day starts on a quarter of an hour."""

_UNSPACED_SCRIPTS = pattern("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
_WORD = pattern(r"[^\W_]+")


class Listing(Struct, frozen=True):
    """A session's line in the list."""

    session: str
    version: str
    """That of its head."""
    name: str
    title: str
    verdict: str
    status: Status
    severity: Severity | None
    seal: str
    """The state of its seal when it was diagnosed. Until then it is empty."""
    erased: bool
    suspicion: float
    started: float | None
    ended: float | None
    events: int
    tool_calls: int
    failed_tool_calls: int
    unchecked: int
    usage: Spend
    labels: dict[str, list[str]]
    """Its values for each of `FACETS`."""


FACETS = (
    *("agent", "model", "finding", "failure", "severity", "status", "format"),
    *("project", "file", "branch", "commit", "user", "tag", "version"),
)
"""`failure` is what like findings share. `severity` has every level up to the gravest. `project` has the session's
folder, its repository's, and last the repository's name. `file` has each changed file's path and its name."""
SHORT_HASH = 7
"""How much of a commit's hash its label holds."""


class Filter(Struct, frozen=True):
    """Which sessions. All the conditions must hold."""

    labels: dict[str, str] = {}
    """A value for any of `FACETS`, in any letter case."""
    since: float | None = None
    until: float | None = None
    """A session must overlap the period, so one without times is left out."""
    session: str | None = None
    among: frozenset[str] | None = None
    """The ids of some sessions."""


EVERY = Filter()


class Measure(Struct, array_like=True, gc=False):
    """Figures that add up across sessions, such as those of the dimension `tool` and the key `Bash`."""

    dimension: str
    key: str
    time: int = 0
    """The start of the `QUARTER`, or of a longer period. Zero when unknown, or where time is of no interest."""
    sessions: int = 1
    count: int = 0
    failed: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    unpriced: int = 0
    """How many model calls the cost leaves out."""
    seconds: float | None = None
    timed: int = 0
    """How many of `count` the seconds cover."""


class Passage(Struct, frozen=True, array_like=True, gc=False):
    """An event's text."""

    session: str
    event: str
    kind: str
    text: str


class Located(Passage, frozen=True):
    """From an index that reads its passages from the record."""

    time: float | None


class Term(Struct, frozen=True):
    """Words that must occur together and in order, in any letter case and with any punctuation between them."""

    text: str
    prefix: bool = False
    """Whether the last word may go on."""


class Entry(Struct, frozen=True):
    """All that is derived from one session."""

    stamp: str
    """Names what it was derived from, and ends with `Listing.version`. With another stamp it is out of date."""
    listing: Listing
    summary: str
    """The whole diagnosis, encoded."""
    measures: list[Measure]
    responses: list[str]
    """The ids of the model responses that the measures bill."""
    passages: list[Passage]
    """Empty for an `Extensible` index, which has the words already."""
    hidden: list[int] = []
    """The sequences of the events that readers are not shown, such as earlier revisions."""
    length: int = 0
    progress: str = ""
    """For a long session, what lets the next entry go on from this one."""


class Reach(NamedTuple):
    """How much of a session can be searched."""

    version: str
    """That of its head, if this is all of it."""
    length: int
    hash: str


class Growth(Struct, frozen=True):
    """A stretch of a session's events."""

    start: int
    reach: Reach
    listing: Listing
    """An outline of this stretch alone."""
    measures: list[Measure]
    texts: list[tuple[int, str, bytes]]
    """Each event's sequence, kind and words, from `spaced_utf8`."""
    hidden: list[int]


class Index(Protocol):
    def stamps(self, where: Filter) -> dict[str, str]:
        """Each indexed session's stamp. It is empty for an entry that was tampered with."""

    def epoch(self) -> int:
        """A number that `forget` changes."""

    def put(self, entries: Sequence[Entry], epoch: int) -> bool:
        """Add sessions, or replace what is held for them. Entries read in an earlier epoch are refused."""

    def forget(self, sessions: Collection[str]) -> None:
        """Drop these sessions, and leave no byte of theirs on disk. Call it after the record has changed."""

    def billers(self, responses: Collection[str]) -> list[tuple[str, str]]:
        """Each of the model responses that a session bills, with that session."""

    def sessions(self, where: Filter, offset: int, limit: int, newest: bool = False) -> tuple[list[Listing], int]:
        """A page of sessions, the most suspect or the newest first, and how many there are in all."""

    def summaries(self, where: Filter) -> Iterator[str]: ...

    def search(self, terms: Sequence[Term], where: Filter, offset: int, limit: int, kind: str | None) -> list[Passage]:
        """A page of the events, of one kind if it is given, that hold every term. A session's are together."""

    def count(self, terms: Sequence[Term], where: Filter, kind: str | None) -> int:
        """How many events `search` finds in all."""

    def measures(self, dimensions: Sequence[str], where: Filter, period: int | None = None) -> list[Measure]:
        """Sums for each dimension and key and, if it is given, for each period of that many seconds."""


@runtime_checkable
class Extensible(Index, Protocol):
    """An index that takes new events before their session is diagnosed."""

    def reaches(self) -> dict[str, Reach]: ...

    def progress(self, session: str) -> str:
        """That of its entry, if the key vouches for it."""

    def extend(self, growths: Sequence[Growth], epoch: int) -> None:
        """What was read in an earlier epoch, or does not start where the index ends, is passed over."""


def spaced(text: str) -> str:
    """Where a script puts no space between words, each character is a word."""
    return _UNSPACED_SCRIPTS.sub(r" \g<0> ", text)


def spaced_utf8(text: str) -> bytes:
    """The same for a long text, in the form that an index takes."""
    data = text.encode(errors="replace")  # Looking for their first bytes is ten times as fast as the pattern.
    is_spaced = text.isascii() or not any(first in data for first in b"\xe0\xe3\xe4\xe5\xe6\xe7\xe8\xe9")
    return data if is_spaced else spaced(text).encode(errors="replace")


def words(text: str) -> list[str]:
    """For an engine that has no tokenizer of its own."""
    return _WORD.findall(spaced_utf8(text).decode().lower())


def label(facet: str, value: str) -> str:
    """A text that occurs in several of them, joined, only if it is one of them."""
    return msgspec.json.encode([facet, value.casefold()]).decode()
