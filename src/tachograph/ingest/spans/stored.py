"""Places a file's spans among those that a store holds, so that trimmed or overlapping exports count once."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from msgspec import convert
from msgspec.structs import replace

from tachograph.ingest.spans.conventions import Reading
from tachograph.ingest.spans.mapper import span_key
from tachograph.ingest.spans.traces import Traces
from tachograph.model.event import Draft, Event, Origin, stable_id
from tachograph.model.payloads import REWRITTEN, ModelRequest, ModelResponse, Note, ToolCall, ToolResult
from tachograph.model.values import Json, plain
from tachograph.store.contention import retried
from tachograph.store.protocol import Store
from tachograph.store.revisions import Settled, is_rewrite
from tachograph.store.tombstones import Tombstones

_ENDINGS = ("/model_response", "/tool_result")
_SAID = ("user_message", "reply", "tool_call")
_KIND = "openinference.span.kind"


class StoredTraces(Traces):
    """A span's events depend on the spans before it, which a later file may lack. So a span that has ended stands."""

    def __init__(self, store: Store, origin: Origin) -> None:
        super().__init__(store, origin.route, origin.file)
        self._notes: dict[str, str] = {}
        self._unsaved: dict[str, str] = {}

    def drafts(self, readings: list[Reading], session: str) -> Iterator[Draft]:
        keys = [span_key(reading.span.trace, reading.span.id) for reading in readings]
        stored = self._stored(session, (key + ending for key in keys for ending in ("", *_ENDINGS)))
        for key, reading in zip(keys, readings, strict=True):
            begin = stored.get(key)
            if begin and reading.fields.keys().isdisjoint(("input", "sent", "arguments")):
                drafts = list(self._ending(reading, session, begin))
            else:
                drafts = self.mapper.drafts(reading, session)  # In any case, for a new span may continue this one.
            ends = (stored.get(key + ending) for ending in (*_ENDINGS, ""))
            if begin and (end := next((event for event in ends if event and _shows_an_end(event)), None)):
                yield from (_over(end, draft) for draft in drafts if _may_differ(draft, end))
                yield from self._edits(session, key, begin, drafts)
            else:
                yield from drafts

    def _ending(self, reading: Reading, session: str, begin: Event[Any]) -> Iterator[Draft]:
        """For a record that tells only how a span ended, as LangSmith's `patch` does. Its start is as stored."""
        span, start = reading.span, begin.payload
        known: dict[str, Json] = {}
        match start:
            case ToolCall():
                known = {_KIND: "TOOL"}
            case ModelRequest():
                known = {_KIND: "LLM", "llm.model_name": start.model, "llm.provider": start.provider}
            case Note(data={"attributes": dict(attributes)}):
                known = attributes
        span = replace(span, start=begin.time, parent=span.parent or begin.parent, attributes=known | span.attributes)
        if isinstance(start, Note):
            span.name = start.label
        for draft in self.mapper.drafts(Reading(span), session):
            if draft.origin.quoted:
                yield draft
            elif not isinstance(draft.payload, ToolCall | ModelRequest):
                yield replace(draft, parent=begin.parent, call_id=begin.call_id)

    def _edits(self, session: str, key: str, begin: Event[Any], drafts: list[Draft]) -> Iterator[Draft]:
        """A note on each thing that the span now says otherwise."""
        if begin.origin.route != self.mapper.route:  # Another platform's export words the same span differently.
            return
        said = [draft for draft in drafts if draft.payload.kind in _SAID and (draft.key or "").startswith(key)]
        # Quotes are numbered, and the first two are left out where the call before this one is known.
        quotes = (f"{key}/{kind}/{number}" for number in range(len(drafts) + 3) for kind in _SAID)
        stored = [begin, *self._stored(session, quotes if said else ()).values()]
        for kind in _SAID:
            was, now = [one for one in stored if one.kind == kind], [one for one in said if one.payload.kind == kind]
            for event, draft in zip(was, now, strict=True) if len(was) == len(now) else ():
                if _is_edited(event, draft):
                    # A copy may have been anonymised.
                    is_a_copy = event.origin.file != draft.origin.file and os.path.exists(event.origin.file or "")  # noqa: PTH110
                    note = Note(REWRITTEN, {"event": event.id, "settled": not is_a_copy, "now": plain(draft.payload)})
                    yield Draft(note, draft.origin, f"{event.id}/{REWRITTEN}")

    def _stored(self, session: str, keys: Iterable[str]) -> dict[str, Event[Any]]:
        """The latest version of each that is stored, in the order of the keys."""
        if not (id := self.stored_id(session)):
            return {}
        by_id = {stable_id(session, key): key for key in keys}
        found = {sealed.key: sealed for sealed in self.store.versions(id, by_id)}
        return {key: found[id].event() for id, key in by_id.items() if id in found}

    def expect(self, conversations: Mapping[str, str | None]) -> None:
        self.store.read_ahead(bookmarks=map(self._bookmark, conversations))

    def recall(self, key: str) -> str | None:
        return self._notes.get(key) or self.store.bookmark(self._bookmark(key))

    def note(self, key: str, value: str) -> None:
        self._notes[key] = self._unsaved[self._bookmark(key)] = value

    def save(self) -> None:
        if self._unsaved:
            _keep(self.store, self._unsaved)
            self._unsaved = {}

    def _bookmark(self, key: str) -> str:
        return f"spans/{self.store.keys.first.mac('trace', key.encode(errors='backslashreplace'))[:20]}"


@retried
def _keep(store: Store, notes: dict[str, str]) -> None:
    """A session's id can hold a value that was erased."""
    with store.transaction():
        for name, session in notes.items():
            if session == plain(session) and not Tombstones.of(store, session).values_in(session):
                store.set_bookmark(name, session)


def _shows_an_end(event: Event[Any]) -> bool:
    payload = event.payload
    is_timed_step = isinstance(payload, Note) and isinstance(payload.data, dict) and "seconds" in payload.data
    return is_timed_step or isinstance(payload, ModelResponse | ToolResult)


def _may_differ(draft: Draft, end: Event[Any]) -> bool:
    """A result is compared with its first version, and a platform may add usage later."""
    payload = draft.payload
    gains_usage = isinstance(payload, ModelResponse) and payload.usage and not getattr(end.payload, "usage", None)
    return not draft.origin.quoted and bool(isinstance(payload, ToolResult) or gains_usage)


def _over(end: Event[Any], draft: Draft) -> Draft:
    """A span's other attributes are no reason to revise its result."""
    if isinstance(draft.payload, ToolResult) and isinstance(end.payload, ToolResult):
        return replace(draft, payload=replace(draft.payload, detail=end.payload.detail))
    return draft


def _is_edited(event: Event[Any], draft: Draft) -> bool:
    """Nothing grows in a span that has ended. But an export may leave content out, or have it where another did not."""
    now = replace(event, payload=convert(plain(draft.payload), type(event.payload)))
    has_content = all(
        getattr(one.payload, "text", None) or getattr(one.payload, "arguments", None) for one in (event, now)
    )
    return has_content and (is_rewrite(event, now, Settled.EVERYTHING) or is_rewrite(now, event, Settled.EVERYTHING))
