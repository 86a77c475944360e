"""Places a file's spans among those that a store holds, so that trimmed or overlapping exports count once."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from tachograph.ingest.spans import edits
from tachograph.ingest.spans.conventions import Reading
from tachograph.ingest.spans.mapper import span_key
from tachograph.ingest.spans.traces import Traces
from tachograph.model.event import Draft, Event, Origin
from tachograph.model.payloads import ModelRequest, ModelResponse, Note, ToolCall, ToolResult
from tachograph.model.values import Json, plain
from tachograph.store.contention import retried
from tachograph.store.protocol import Store
from tachograph.store.tombstones import Tombstones

_KIND = "openinference.span.kind"


class StoredTraces(Traces):
    """A span's events depend on the spans before it, which a later file may lack. So a span that has ended stands."""

    def __init__(self, store: Store, origin: Origin) -> None:
        super().__init__(store, origin.route, origin.file)
        self._notes: dict[str, str] = {}
        self._unsaved: dict[str, str] = {}

    def drafts(self, readings: list[Reading], session: str) -> Iterator[Draft]:
        keys = [span_key(reading.span.trace, reading.span.id) for reading in readings]
        stored = self._stored(session, (one for key in keys for one in edits.own_keys(key)))
        for key, reading in zip(keys, readings, strict=True):
            begin = stored.get(key)
            if begin and reading.fields.keys().isdisjoint(("input", "sent", "arguments")):
                drafts = list(self._ending(reading, session, begin))
            else:
                drafts = self.mapper.drafts(reading, session)  # In any case, for a new span may continue this one.
            if begin and (end := edits.end_of(key, stored)):
                yield from (_over(end, draft) for draft in drafts if _may_differ(draft, end))
                if begin.origin.route == self.mapper.route:  # Another platform words the same span differently.
                    quotes = self._stored(session, edits.quote_keys(key, drafts))
                    yield from edits.in_what_was_said(key, {key: begin, **quotes}, drafts)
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

    def _stored(self, session: str, keys: Iterable[str]) -> edits.Stored:
        id = self.stored_id(session)
        return edits.stored_under(self.store, id, session, keys) if id else {}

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
