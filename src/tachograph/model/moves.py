"""Events are committed at once, at times before anything shows whose they are. When that does, they are moved.

They are recorded again in their conversation. The record only grows, so the first copies stay, and a note sets them
aside. Erasing the conversation follows the link back to them.
"""

from collections.abc import Callable, Iterable

from tachograph.model.event import Draft, Event, Origin, stable_id
from tachograph.model.payloads import Note, Payload, Title
from tachograph.model.values import Json

MOVED_FROM, MOVED_TO = "moved from", "moved to"
BESIDE, ERASED_WITH = "recorded beside", "erased with"
BACK_LINKS = {MOVED_FROM: MOVED_TO, BESIDE: ERASED_WITH}
"""A conversation's link to a session that is erased with it, and that session's link back."""

_ORIGIN = Origin("move")
_TITLE = "Moved to "


def link(label: str, session: str) -> Draft:
    return Draft(Note(label, {"session": session}), _ORIGIN, f"{label}/{session}")


def arrival(source: str) -> Draft:
    """For the conversation, after its copies."""
    return link(MOVED_FROM, source)


def departure(target: str, ids: list[str]) -> list[Draft]:
    """For the session that they leave, once the copies are committed."""
    note = Note(MOVED_TO, {"session": target, "events": ids})
    return [Draft(note, _ORIGIN, stable_id(*ids)), Draft(Title(_TITLE + target), _ORIGIN, MOVED_TO)]


def relinked(payload: Payload, origin: Origin, renamed: Callable[[str], str]) -> Payload:
    """For a store in which the sessions have other ids."""
    match payload:
        case Note(label, {"session": str(session)} as data) if is_ours(origin):
            return Note(label, data | {"session": renamed(session)})
        case Title(text) if is_ours(origin):
            return Title(_TITLE + renamed(text.removeprefix(_TITLE)))
    return payload


def is_ours(origin: Origin) -> bool:
    """Perhaps passed on by an export. A log can hold a note with any label."""
    return origin.route.rpartition(":")[2] == _ORIGIN.route


def links(events: Iterable[Event[Payload]], label: str) -> list[dict[str, Json]]:
    notes = (event.payload for event in events if is_ours(event.origin))
    return [note.data for note in notes if isinstance(note, Note) and note.label == label and type(note.data) is dict]


def moved_away(events: Iterable[Event[Payload]]) -> set[str]:
    return {id for one in links(events, MOVED_TO) for id in ids_in(one)}


def ids_in(departure: dict[str, Json]) -> list[str]:
    return [*map(str, ids)] if isinstance(ids := departure.get("events"), list) else []
