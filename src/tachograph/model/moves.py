"""Events are committed at once, at times before anything shows whose they are. When that does, they are moved.

They are recorded again in their conversation. The record only grows, so the first copies stay, and a note sets them
aside. Erasing the conversation follows the link back to them.
"""

from collections.abc import Iterable

from tachograph.model.event import Draft, Event, Origin, stable_id
from tachograph.model.payloads import Note, Payload, Title
from tachograph.model.values import Json

MOVED_FROM, MOVED_TO = "moved from", "moved to"

_ORIGIN = Origin("move")


def arrival(source: str) -> Draft:
    """For the conversation, after its copies."""
    return Draft(Note(MOVED_FROM, {"session": source}), _ORIGIN, f"{MOVED_FROM}/{source}")


def departure(target: str, ids: list[str]) -> list[Draft]:
    """For the session that they leave, once the copies are committed."""
    note = Note(MOVED_TO, {"session": target, "events": ids})
    return [Draft(note, _ORIGIN, stable_id(*ids)), Draft(Title(f"Moved to {target}"), _ORIGIN, MOVED_TO)]


def links(events: Iterable[Event[Payload]], label: str) -> list[dict[str, Json]]:
    """Only ours count, perhaps passed on by an export. A log can hold a note with any label."""
    notes = (event.payload for event in events if event.origin.route.rpartition(":")[2] == _ORIGIN.route)
    return [note.data for note in notes if isinstance(note, Note) and note.label == label and type(note.data) is dict]


def moved_away(events: Iterable[Event[Payload]]) -> set[str]:
    return {id for link in links(events, MOVED_TO) for id in ids_in(link)}


def ids_in(departure: dict[str, Json]) -> list[str]:
    return [*map(str, ids)] if isinstance(ids := departure.get("events"), list) else []
