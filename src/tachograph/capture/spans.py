"""Records the spans that the program emits through OpenTelemetry. Its provider and exporters are left as they are."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any
from weakref import WeakKeyDictionary

from msgspec.structs import replace
from opentelemetry.sdk.trace import (
    ConcurrentMultiSpanProcessor,
    ReadableSpan,
    SpanProcessor,
    SynchronousMultiSpanProcessor,
)
from opentelemetry.trace import StatusCode

from tachograph.capture.recorder import program, scope
from tachograph.capture.recorder.harmless import harmless
from tachograph.capture.recorder.recorder import Recorder
from tachograph.capture.recorder.undecided import Undecided
from tachograph.config.variables import Variable
from tachograph.ingest.spans.conventions import Reading
from tachograph.ingest.spans.mapper import SpanMapper
from tachograph.ingest.spans.span import Span, completed
from tachograph.model.values import plain

ROUTE = "otel"

_REMEMBERED = 10_000

# Shared by all processors, so that a span which passes through two of them is recorded once.
_open: dict[tuple[int, int], scope.Scope] = {}
_agent_traces: dict[str, None] = {}
_mappers: WeakKeyDictionary[Recorder, SpanMapper] = WeakKeyDictionary()


class SpanRecorder(SpanProcessor):
    """Commits each span of an agent's trace as it ends, to the session in which it began."""

    def __init__(self, where: Callable[[], scope.Scope | None] = scope.current) -> None:
        self._where = where

    def on_start(self, span: ReadableSpan, parent_context: Any = None) -> None:
        with harmless:
            if span.context and (here := self._where()):
                _remember(_open, (span.context.trace_id, span.context.span_id), here)

    def on_end(self, span: ReadableSpan) -> None:
        with harmless:
            if span.context and (here := _open.pop((span.context.trace_id, span.context.span_id), None)):
                reading = Reading(_converted(span))
                _record(reading, _placed(reading, here, self._where()))

    def force_flush(self, timeout_millis: int = 30000) -> bool:
        return True


@cache
def install() -> None:
    """See the spans of every provider, made before this or after. A provider's own list of processors is not changed,
    since some libraries clear that list, and others take an empty one to mean that they should set up their own.
    """
    recorder = SpanRecorder(scope.tapped)
    for fan_out in (SynchronousMultiSpanProcessor, ConcurrentMultiSpanProcessor):
        for method in ("on_start", "on_end"):
            setattr(fan_out, method, _preceded(getattr(fan_out, method), getattr(recorder, method)))


def _preceded(theirs: Callable[..., None], ours: Callable[..., None]) -> Callable[..., None]:
    @wraps(theirs)
    def both(self: object, span: ReadableSpan, *args: Any, **kwargs: Any) -> None:
        ours(span)
        theirs(self, span, *args, **kwargs)

    return both


def _placed(reading: Reading, began: scope.Scope, now: scope.Scope | None) -> scope.Scope:
    """An instrumentor's span opens before the tap has seen its request, and so before that has a session."""
    here = now if now and now.program and not (began.is_bound or now.is_bound) else began
    if not (conversation := reading.text("session")):
        return here
    if isinstance(here.recorder, Undecided):
        here.recorder.take_up(conversation)
    elif not here.is_bound and not Variable.SESSION.text:
        return scope.Scope(program.running().of_conversation(conversation))
    return here


def _record(reading: Reading, here: scope.Scope) -> None:
    # The spans around an agent's end after it, so by then their trace is known to be an agent's.
    if reading.role:
        _remember(_agent_traces, reading.span.trace, None)
    elif reading.span.trace not in _agent_traces:
        return
    recorder = here.recorder
    mapper = _mappers.setdefault(recorder, SpanMapper(ROUTE))
    drafts = [
        replace(
            draft,
            actor=draft.actor or here.actor or recorder.actor,
            parent=draft.parent or (None if draft.origin.quoted else here.parent),
        )
        for draft in mapper.drafts(reading, recorder.writer.session)
    ]
    if not recorder.write(drafts)[0]:
        _mappers.pop(recorder, None)  # It remembers a request that was not stored.


def _converted(span: Any) -> Span:
    found = Span(
        f"{span.context.trace_id:032x}",
        f"{span.context.span_id:016x}",
        f"{span.parent.span_id:016x}" if span.parent else None,
        span.name,
        span.start_time / 1e9,
        span.end_time / 1e9,
        plain(dict(span.attributes)),
        version=span.resource.attributes.get("service.version"),
    )
    events = [(event.name, plain(dict(event.attributes or {}))) for event in span.events]
    return completed(found, span.status.status_code is StatusCode.ERROR, span.status.description, events)


def _remember(table: dict[Any, Any], key: object, value: object) -> None:
    """Some spans are never ended."""
    table[key] = value
    if len(table) > 2 * _REMEMBERED:
        for old in list(table)[:_REMEMBERED]:
            table.pop(old, None)
