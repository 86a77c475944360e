"""Full-text search: what is searched, how a query and its filters are read, and how a match is shown."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from tachograph.model.diagnosis import Severity
from tachograph.model.errors import TachographError
from tachograph.model.session import Session
from tachograph.model.values import leaves
from tachograph.store.index import FACETS, SHORT_HASH, Filter, Index, Passage, Term

MAX_QUERY = 1000

_TERM = re.compile(r'["“„]([^"“”]*)["“”]?(\*?)|([^\s"“„]+)')
_WORD = re.compile(r"[^\W_]+")
_DAY = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d{4})(\d\d)(\d\d)")
_AGE = re.compile(r"(?:last |past )?(\d{0,5}) ?(m|h|d|w|min|minute|hour|day|week)s?(?: ago)?")
_DAYS_BACK = {"today": 0, "yesterday": 1}
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_BEFORE, _AFTER = 60, 140


class Hit(Struct, frozen=True):
    session: str
    title: str
    event: str
    kind: str
    snippet: list[str]
    """The text around the first match, in pieces. Every second piece is a match."""


def passages(session: Session) -> list[Passage]:
    found = []
    for event in session.events:
        fields = [value for value in astuple(event.payload) if not isinstance(value, bool)]
        lines = (f"{name}: {value}" if name else str(value) for name, value in leaves(msgspec.to_builtins(fields)))
        if text := "\n".join(lines):
            found.append(Passage(session.id, event.id, event.kind, text))
    return found


def search(index: Index, query: str, where: Filter, offset: int, limit: int, kind: str | None = None) -> list[Hit]:
    wanted = terms(query)
    found = index.search(wanted, where, offset, limit, kind)
    titles = {
        listing.session: listing.title
        for session in {passage.session for passage in found}
        for listing in index.sessions(Filter(session=session), 0, 1)[0]
    }
    return [
        Hit(one.session, titles.get(one.session, ""), one.event, one.kind, snippet(one.text, wanted)) for one in found
    ]


def terms(query: str) -> list[Term]:
    """Words, "phrases" and beginnings with a star. Nothing else has a meaning, so no query is malformed."""
    if len(query) > MAX_QUERY:
        raise TachographError(f"a search can be at most {MAX_QUERY:,} characters long")
    found = [
        Term(phrase or bare.rstrip("*"), bool(star) or bare.endswith("*"))
        for phrase, star, bare in _TERM.findall(query.replace("\0", " "))
        if _WORD.search(phrase or bare)
    ]
    if not found:
        raise TachographError("a search needs at least one letter or digit")
    return found


def snippet(text: str, wanted: Sequence[Term]) -> list[str]:
    phrases = [r"[\W_]{1,20}".join(_WORD.findall(term.text)) for term in wanted]
    # A script without spaces has no word edges to go by.
    edged = (
        rf"(?<![a-z0-9]){phrase}{'' if term.prefix else '(?![a-z0-9])'}" if term.text.isascii() else phrase
        for phrase, term in zip(phrases, wanted, strict=True)
    )
    pattern = re.compile(f"({'|'.join(edged)})", re.IGNORECASE)
    first, last = match.span() if (match := pattern.search(text)) else (0, 0)
    start, stop = max(0, first - _BEFORE), last + _AFTER
    return pattern.split("…" * (start > 0) + " ".join(text[start:stop].split()) + "…" * (stop < len(text)))


def read_filter(given: Mapping[str, str | None]) -> Filter:
    """From command-line options, or a URL's parameters."""
    labels = {facet: value for facet in FACETS if (value := (given.get(facet) or "").strip())}
    if labels.get("severity", "LOW").upper() not in Severity.__members__:
        raise TachographError(f"severity must be LOW, MEDIUM or HIGH, not {labels['severity']!r}")
    if "commit" in labels:
        labels["commit"] = labels["commit"][:SHORT_HASH]
    since, until = given.get("since"), given.get("until")
    return Filter(
        labels,
        _moment(since, end=False) if since else None,
        _moment(until, end=True) if until else None,
        given.get("session") or None,
    )


def _moment(text: str, *, end: bool) -> float:
    """A day stands for its start, or its end. Without a zone, it is in the user's own."""
    text = text.strip()
    try:
        if age := _AGE.fullmatch(text.lower()):
            return (datetime.now(UTC) - timedelta(**{_UNITS[age[2][0]]: int(age[1] or 1)})).timestamp()
        if text.lower() in _DAYS_BACK:
            text = (datetime.now() - timedelta(_DAYS_BACK[text.lower()])).date().isoformat()
        if day := _DAY.fullmatch(text):
            year, month, date = map(int, filter(None, day.groups()))
            return (datetime(year, month, date) + timedelta(days=end)).timestamp()
        return datetime.fromisoformat(text.upper()).timestamp()
    except (ValueError, OverflowError):
        raise TachographError(f"{text!r} is not a date; write it as 2026-03-14, 2026-03-14T09:30 or 7d") from None
