"""Places a file's spans among those that a store holds, so that trimmed or overlapping exports count once."""

from collections.abc import Iterator, Mapping

from tachograph.ingest.spans.conventions import Reading
from tachograph.ingest.spans.mapper import span_key
from tachograph.ingest.spans.traces import Traces
from tachograph.model.event import Draft, Origin, stable_id
from tachograph.model.payloads import ModelResponse, Note, Payload, ToolResult
from tachograph.model.values import plain
from tachograph.store.contention import retried
from tachograph.store.protocol import Store
from tachograph.store.pseudonyms import head_of
from tachograph.store.tombstones import Tombstones


class StoredTraces(Traces):
    """A span's events depend on the spans before it, which a later file may lack. So a span that has ended stands."""

    def __init__(self, store: Store, origin: Origin) -> None:
        super().__init__(origin.route, origin.file)
        self._store = store
        self._unsaved: dict[str, str] = {}

    def drafts(self, readings: list[Reading], session: str) -> Iterator[Draft]:
        ended = self._ended(readings, session)
        for reading in readings:
            drafts = self.mapper.drafts(reading, session)  # In any case, for a new span may continue this one.
            end = ended.get(reading.span.id)
            yield from drafts if end is None else (draft for draft in drafts if _may_differ(draft, end))

    def _ended(self, readings: list[Reading], session: str) -> dict[str, Payload]:
        """By span, the stored payload that shows its end."""
        if not (head := head_of(self._store, plain(session))):
            return {}
        spans = {
            stable_id(session, span_key(span.trace, span.id) + ending): span.id
            for span in (reading.span for reading in readings)
            for ending in ("", "/model_response", "/tool_result")
        }
        stored = ((spans[one.key or ""], one.event().payload) for one in self._store.versions(head.session, spans))
        return {span: payload for span, payload in stored if _shows_an_end(payload)}

    def expect(self, conversations: Mapping[str, str | None]) -> None:
        self._store.read_ahead(bookmarks=map(self._bookmark, conversations))

    def recall(self, key: str) -> str | None:
        return super().recall(key) or self._store.bookmark(self._bookmark(key))

    def note(self, key: str, value: str) -> None:
        super().note(key, value)
        self._unsaved[self._bookmark(key)] = value

    def save(self) -> None:
        if self._unsaved:
            _keep(self._store, self._unsaved)
            self._unsaved = {}

    def _bookmark(self, key: str) -> str:
        return f"spans/{self._store.keys.first.mac('trace', key.encode(errors='backslashreplace'))[:20]}"


@retried
def _keep(store: Store, notes: dict[str, str]) -> None:
    """A session's id can hold a value that was erased."""
    with store.transaction():
        for name, session in notes.items():
            if session == plain(session) and not Tombstones.of(store, session).values_in(session):
                store.set_bookmark(name, session)


def _shows_an_end(payload: Payload) -> bool:
    is_timed_step = isinstance(payload, Note) and isinstance(payload.data, dict) and "seconds" in payload.data
    return is_timed_step or isinstance(payload, ModelResponse | ToolResult)


def _may_differ(draft: Draft, end: Payload) -> bool:
    """A result is compared with its first version, and a platform may add usage later."""
    gains_usage = isinstance(draft.payload, ModelResponse) and draft.payload.usage and not getattr(end, "usage", None)
    return not draft.origin.quoted and bool(isinstance(draft.payload, ToolResult) or gains_usage)
