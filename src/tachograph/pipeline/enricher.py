"""An event as a pipeline gives it out: the stored event, unchanged, with what is concluded about it beside it."""

import copy
import json
import os
from pathlib import Path
from typing import Self

import msgspec
from msgspec import Struct

from tachograph.actions.arguments import shell_command
from tachograph.actions.risk.assessment import Classification
from tachograph.analysis.chapters.phases import Phase
from tachograph.analysis.chapters.structure import Structure, Visibility
from tachograph.model.event import Event, Origin
from tachograph.model.payloads import Payload, ToolResult
from tachograph.model.values import Json, excerpt


class Metadata(Struct, frozen=True, kw_only=True, omit_defaults=True):
    sequence: int
    """Its place in the session's sealed chain, from zero."""
    source: str
    origin: Origin
    recorded: float
    actor: str | None = None
    call_id: str | None = None
    parent: str | None = None
    supersedes: str | None = None

    visibility: Visibility
    phase: Phase
    turn_id: str
    activity_id: str
    step_id: str
    boundary: str | None = None
    title: str | None = None
    """The title so far of the step that this event begins, asks for or announces."""

    # On a tool call and on its result.
    tool_name: str | None = None
    file_targets: tuple[str, ...] = ()
    classification: Classification | None = None
    risk_score: int | None = None
    suggested_action: str | None = None
    mitre: tuple[str, ...] = ()

    # On a result.
    call_event: str | None = None
    outcome: str | None = None
    duration_ms: float | None = None


class SessionEvent(Struct, frozen=True, tag_field="record", tag="event"):
    id: str
    session: str
    kind: str
    time: float | None
    payload: dict[str, Json]
    metadata: Metadata

    @property
    def session_id(self) -> str:
        return self.session

    @property
    def sequence(self) -> int:
        return self.metadata.sequence

    @property
    def text(self) -> str:
        """The gist on one line."""
        payload = self.payload
        gist = shell_command(payload.get("arguments")) or next((payload[key] for key in _GIST if payload.get(key)), "")
        return f"{self.metadata.tool_name or ''} {excerpt(gist, 200)}".strip()


_GIST = ("text", "raised", "arguments", "output", "content", "action", "reason", "detail", "status", "label", "model")


class Enricher:
    """Give it each session's events in order. It never looks ahead, so live and afterwards it says the same."""

    def __init__(self, workspace_root: str | os.PathLike[str] | None = None) -> None:
        """File targets are given relative to `workspace_root`, or else to the folder in which each call ran."""
        self.workspace_root = None if workspace_root is None else str(Path(workspace_root).expanduser().absolute())
        self._structures: dict[str, Structure] = {}

    def process(self, event: Event[Payload]) -> SessionEvent:
        structure = self.structure(event.session)
        mark, entry = structure.add(event), structure.entries[event.id]
        call = entry.call or entry
        about: dict[str, Json] = {}
        if call.started and call.work:
            assessment = call.work.assessment
            about = {
                "tool_name": call.started.name,
                "file_targets": tuple(dict.fromkeys(target.path for target in assessment.file_targets)),
                "classification": assessment.classification,
                "risk_score": assessment.risk_score,
                "suggested_action": assessment.suggested_action.value,
                "mitre": assessment.mitre,
            }
        if isinstance(event.payload, ToolResult):
            seconds = event.payload.seconds
            if seconds is None and entry.call and entry.call.time is not None and event.time is not None:
                seconds = event.time - entry.call.time
            about["duration_ms"] = None if seconds is None or seconds < 0 else round(seconds * 1000, 3)
            about["outcome"] = entry.outcome and entry.outcome.state.value
            about["call_event"] = entry.call and entry.call.id
        titled = mark.boundary or entry.intent or (entry.text and event.kind == "user_message")
        metadata = Metadata(
            sequence=event.sequence,
            source=event.origin.route,
            origin=event.origin,
            recorded=event.recorded,
            actor=event.actor,
            call_id=event.call_id,
            parent=event.parent,
            supersedes=event.supersedes,
            title=structure.step(mark.step_id).title if titled and mark.visibility != "system" else None,
            **msgspec.structs.asdict(mark),
            **about,
        )
        payload = msgspec.to_builtins(event.payload)
        return SessionEvent(event.id, event.session, payload.pop("kind"), event.time, payload, metadata)

    def structure(self, session: str) -> Structure:
        if session not in self._structures:
            self._structures[session] = Structure(self.workspace_root)
        return self._structures[session]

    def forget(self, session: str) -> None:
        self._structures.pop(session, None)

    def fresh(self) -> Self:
        """One like it that has seen nothing yet."""
        twin = copy.copy(self)
        twin._structures = {}
        return twin


def event_to_sse(event: SessionEvent) -> str:
    """One server-sent event, whose id is the event's and whose data is the whole event."""
    return f"id: {event.id}\ndata: {json.dumps(msgspec.to_builtins(event), separators=(',', ':'))}\n\n"
