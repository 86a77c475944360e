"""Cuts a session into parts. Where they fall depends only on what came before, so a settled part never changes."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct

from tachograph.analysis.case import Case
from tachograph.analysis.parts.memory import what_lasts
from tachograph.claims.verdicts import Claim
from tachograph.model.excerpt import Excerpt, Steps
from tachograph.model.payloads import REWRITTEN, Erasure, Note, Payload, UserMessage
from tachograph.model.session import Session

PART = 4000
"""How many steps a part answers for. The longest of the real sessions that we measure on is not cut."""
MARGIN = 300
"""How many more it sees on either side."""


class Cut(Struct, frozen=True):
    """How far the settled parts go."""

    settled: int = 0
    seen: int = 0
    """The last step that they looked ahead to."""
    kept: list[int] = []
    """The steps before the margin that still matter."""

    def steps_to(self, last: int) -> list[int]:
        """All that the next part sees, if that is its last."""
        return [*self.kept, *range(max(self.settled - MARGIN, 0) + 1, last + 1)]


def is_long(length: int) -> bool:
    return length > PART + MARGIN


def bears_on_the_past(payload: Payload) -> bool:
    """Such a note changes how any earlier step is read, so a session that has one is not cut."""
    return isinstance(payload, Erasure) or (isinstance(payload, Note) and payload.label == REWRITTEN)


def parts_after(cut: Cut, session: Steps) -> Iterator[tuple[Case, Cut | None]]:
    """Each with the cut after it. The last has none, and is read again when the session grows."""
    while found := _next_settled(cut, session):
        part, seen = found
        settled = cut.settled + PART
        cut = Cut(settled, max(cut.seen, seen), what_lasts(part, settled - MARGIN))
        yield part, cut
    yield Case(Excerpt(session, cut.steps_to(session.length)), range(cut.settled + 1, session.length + 1)), None


def parts_of(case: Case) -> Iterator[Case]:
    """Nearly every session is its own only part. Of any others, only the claims are kept once they have been read."""
    if not _is_cut(case.session):
        yield case
        return
    claims: dict[str, tuple[Claim, ...]] = {}
    for part, after in parts_after(Cut(), case.session):
        yield part
        with suppress(Exception):  # The diagnosis tells of the crash.
            claims |= {id: made for id, made in part.claims.items() if part.owns(id)}
        if after:
            part.forget()
    case.claims = claims


def claims_of(case: Case) -> dict[str, tuple[Claim, ...]]:
    """Those of each reply, as the diagnosis judges them."""
    if "claims" not in vars(case):
        deque(parts_of(case), 0)
    return case.claims


def _is_cut(session: Session) -> bool:
    return is_long(session.length) and not any(bears_on_the_past(event.payload) for event in session.events)


def _next_settled(cut: Cut, session: Steps) -> tuple[Case, int] | None:
    """The part, and the last step that was looked at to settle it.

    It looks further ahead for the end of its last turn and for its calls' results, but not for ever.
    """
    own = range(cut.settled + 1, cut.settled + PART + 1)
    looks: list[Case] = []
    for seen in (own[-1] + ahead for ahead in (MARGIN, 4 * MARGIN, PART)):
        if session.length <= seen:
            return None
        looks.append(part := Case(Excerpt(session, cut.steps_to(seen)), own))
        has_ended = any(part.session.step(message) > own[-1] for message in part.session.of(UserMessage)[-1:])
        if has_ended and not part.awaited:
            return part, seen
    return min(looks, key=lambda look: len(look.awaited)), seen
