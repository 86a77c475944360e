"""Full-text search: what is searched, how a query and its filters are read, and how a match is shown."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta

from msgspec import Struct

from tachograph.model.diagnosis import Severity
from tachograph.model.errors import TachographError
from tachograph.model.session import Session
from tachograph.store.index import FACETS, SHORT_HASH, Filter, Index, Listing, Located, Passage, Term
from tachograph.store.texts import text_of_event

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
    time: float | None = None
    """The event's, or else its session's start."""
    agent: str | None = None


def passages(session: Session) -> list[Passage]:
    texts = ((event, text_of_event(event.payload)) for event in session.events)
    return [Passage(session.id, event.id, event.kind, text) for event, text in texts if text]


def search(index: Index, query: str, where: Filter, offset: int, limit: int, kind: str | None = None) -> list[Hit]:
    """First the events that hold the words as a phrase, then those that hold them anywhere."""
    wanted = terms(query)
    phrase = [Term(" ".join(term.text for term in wanted), wanted[-1].prefix)]
    exact = index.search(phrase, where, 0, offset + limit, kind) if len(wanted) > 1 else []
    if not exact:
        found = index.search(wanted, where, offset, limit, kind)
    elif len(exact) < offset + limit:
        others = index.search(wanted, where, 0, offset + limit, kind)
        found = list(dict.fromkeys([*exact, *others]))[offset : offset + limit]
    else:
        found = exact[offset:]
    listings = {
        listing.session: listing
        for session in {passage.session for passage in found}
        for listing in index.sessions(Filter(session=session), 0, 1)[0]
    }
    whole = set(exact)
    return [_hit(one, listings.get(one.session), phrase if one in whole else wanted) for one in found]


def _hit(passage: Passage, listing: Listing | None, wanted: Sequence[Term]) -> Hit:
    time = (passage.time if isinstance(passage, Located) else None) or (listing.started if listing else None)
    title, agents = (listing.title, listing.labels["agent"]) if listing else ("", [])
    return Hit(passage.session, title, passage.event, passage.kind, snippet(passage.text, wanted), time, *agents[:1])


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
