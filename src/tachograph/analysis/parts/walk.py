"""Cuts a session into parts. Where they fall depends only on what came before, so a settled part never changes."""

from collections.abc import Iterator

from msgspec import Struct

from tachograph.analysis.case import Case
from tachograph.analysis.parts.memory import what_lasts
from tachograph.claims.verdicts import Claim
from tachograph.model.excerpt import Excerpt, Steps
from tachograph.model.payloads import REWRITTEN, Erasure, Note, Payload, UserMessage

PART = 4000
"""How many steps a part answers for. The longest of the real sessions that we measure on is not cut."""
MARGIN = 300
"""How many more it sees on either side."""


class Place(Struct, frozen=True):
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


def parts_after(place: Place, session: Steps) -> Iterator[tuple[Case, Place | None]]:
    """Each with the place after it. The last has none, and is read again when the session grows."""
    while part := _next_settled(place, session):
        cut = place.settled + PART
        place = Place(cut, max(place.seen, part.session.steps[-1]), what_lasts(part, cut - MARGIN))
        yield part, place
    yield Case(Excerpt(session, place.steps_to(session.length)), range(place.settled + 1, session.length + 1)), None


def parts_of(case: Case) -> list[Case]:
    """Ask for them with `case.fact(parts_of)`. Nearly every session is its own only part."""
    session = case.session
    if not is_long(session.length) or any(bears_on_the_past(event.payload) for event in session.events):
        return [case]
    return [part for part, _ in parts_after(Place(), session)]


def claims_of(case: Case) -> dict[str, tuple[Claim, ...]]:
    """Those of each reply, as the diagnosis judged them."""
    return {id: claims for part in case.fact(parts_of) for id, claims in part.claims.items() if part.owns(id)}


def _next_settled(place: Place, session: Steps) -> Case | None:
    """A part looks further ahead for the results of its calls, such as a subagent's report, but not for ever."""
    cut = place.settled + PART
    for ahead in (MARGIN, PART):
        if session.length <= cut + ahead:
            return None
        part = Case(Excerpt(session, place.steps_to(cut + ahead)), range(place.settled + 1, cut + 1))
        if not _awaits_a_result(part):
            break
    return part


def _awaits_a_result(part: Case) -> bool:
    """A call is given up once its agent has been spoken to again."""
    session = part.session
    spoken = {message.actor: session.step(message) for message in session.of(UserMessage)}
    return any(spoken.get(call.start.actor, 0) < session.step(call.start) for call in part.own_calls if not call.end)
