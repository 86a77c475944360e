"""Records the spans that the program emits through OpenTelemetry. Its provider and exporters are left as they are."""

from collections.abc import Callable, Iterator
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

from tachograph.capture.models.continuation import ends_of
from tachograph.capture.recorder import aside, placing, scope
from tachograph.capture.recorder.harmless import harmless
from tachograph.capture.recorder.identity import Given
from tachograph.capture.recorder.recorder import Recorder, diversion, new_call_id
from tachograph.capture.recorder.seen import UNNAMED, Entry
from tachograph.capture.recorder.undecided import Undecided
from tachograph.config.variables import Variable
from tachograph.ingest.spans.conventions import Reading
from tachograph.ingest.spans.exchange import Exchange
from tachograph.ingest.spans.mapper import SpanMapper, tool_of
from tachograph.ingest.spans.span import Span, completed
from tachograph.model.values import plain, text_of

ROUTE = "otel"

_REMEMBERED = 10_000


class _Opened:
    """A span that has not ended."""

    def __init__(self, span: ReadableSpan, here: scope.Scope, parent: "_Opened | None") -> None:
        self.span, self.scope, self._parent = span, here, parent
        self._requests = here.recorder.requests
        self.within: scope.Scope | None = None
        """Where the spans inside it were recorded."""
        self.is_mixed = False
        """Whether that was in several sessions."""

    def around(self) -> "Iterator[_Opened]":
        """From the inside outwards."""
        outer = self
        while outer._parent:
            yield (outer := outer._parent)

    def was_tapped(self, now: scope.Scope) -> bool:
        """Whether the tap has read a request since it opened."""
        return now.recorder.requests > (self._requests if now.recorder is self.scope.recorder else 0)

    def saw(self, inner: scope.Scope) -> None:
        if not isinstance(inner.recorder, aside.Aside):
            self.is_mixed |= bool(self.within and self.within.recorder.name != inner.recorder.name)
            self.within = inner


# Shared by all processors, so that a span which passes through two of them is recorded once.
_open: dict[tuple[int, int], _Opened] = {}
_agent_traces: dict[str, None] = {}
_mappers: WeakKeyDictionary[Recorder, SpanMapper] = WeakKeyDictionary()


class SpanRecorder(SpanProcessor):
    """Commits each span of an agent's trace as it ends, to the session in which it began."""

    def __init__(self, where: Callable[[], scope.Scope | None] = scope.current) -> None:
        self._where, scope.sees_models = where, True

    def on_start(self, span: ReadableSpan, parent_context: Any = None) -> None:
        with harmless:
            if span.context and (here := self._where()):
                parent = _open.get((span.parent.trace_id, span.parent.span_id)) if span.parent else None
                _remember(_open, (span.context.trace_id, span.context.span_id), _Opened(span, here, parent))

    def on_end(self, span: ReadableSpan) -> None:
        with harmless:
            if span.context and (opened := _open.pop((span.context.trace_id, span.context.span_id), None)):
                _take(Reading(_converted(span)), opened, self._where())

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


def _take(reading: Reading, opened: _Opened, now: scope.Scope | None) -> None:
    # The spans around an agent's end after it, so by then their trace is known to be an agent's.
    if reading.role:
        _remember(_agent_traces, reading.span.trace, None)
    elif reading.span.trace not in _agent_traces:
        return
    if not (here := _placed(reading, opened, now)):
        return
    _record(reading, here)
    for outer in opened.around():
        outer.saw(here)


def _placed(reading: Reading, opened: _Opened, now: scope.Scope | None) -> scope.Scope | None:
    began, conversation = opened.scope, reading.text("session")
    is_tapped = bool(now and now.program and not (began.is_bound or now.is_bound) and opened.was_tapped(now))
    # An instrumentor's span opens before the tap has seen its request, and so before that has a session.
    here = now if now and is_tapped else began
    if here.is_bound or is_tapped:
        if conversation and isinstance(here.recorder, Undecided):
            here.recorder.take_up(conversation)
        return here
    if Variable.SESSION.text or diversion.recorder:
        return here
    return _by_itself(reading, opened)


def _by_itself(reading: Reading, opened: _Opened) -> scope.Scope | None:
    """Outside any request, only the spans tell whose they are: by an id, an agent's span around them, or a history.

    A trace does not, as a worker may have one span around all its jobs.
    """
    around = [(outer, Reading(_converted(outer.span))) for outer in opened.around()]
    readings = [reading, *(theirs for _, theirs in around)]
    conversation = next(filter(None, (one.text("session") for one in readings)), None)
    run = next((outer for outer, theirs in reversed(around) if theirs.role), opened)
    if conversation:
        here = placing.for_agent(Given(conversation))
    elif run.within and (reading.role or not run.is_mixed):
        here = run.within
    elif not reading.role:
        return None
    elif reading.role == "tool" and run is opened:
        arguments = reading.first("arguments", "input")
        here = placing.for_tool(scope.current(), tool_of(reading), arguments)
        here.recorder.seen.take(tool_of(reading), arguments, reading.text("call"))
        return here
    elif reading.role == "retrieval" and run is opened:
        return placing.for_preparation()
    else:
        here = placing.for_agent()
    if reading.role == "model":
        _converse(reading, here)
    return here


def _converse(reading: Reading, here: scope.Scope) -> None:
    """What the tap does for a request that it reads: find its session, and note what its answer asks for."""
    exchange, front = Exchange(reading), here.recorder
    if isinstance(front, Undecided):
        identity = reading.identity()
        user, answer = identity.user if identity else None, exchange.leaves[:1]
        ends = ends_of(front.program)
        continued = ends.take_by(exchange.continues[:1], user, front.target.name if front.target else None)
        said = [
            one.content for place, one in enumerate(exchange.sent) if place >= exchange.news or one.role == "system"
        ]
        aside.place(front, front.program.own(continued) if continued else None, said)
        front.seen.extras.any |= bool(front.seen.read and not continued)
        if not front.is_named:
            ends.leave_by(answer, front.name, user, front.seen.extras)
    front.seen.read.add(hash(reading.span.id))
    for message in exchange.received:
        front.seen.last_reply = text_of(message.content)
        for asked in message.tool_calls:
            front.seen.asked(Entry(asked.id or UNNAMED + new_call_id(), asked.name, asked.arguments))
    for message in exchange.sent[exchange.news :]:
        front.seen.take(message.name or "", None, message.tool_call_id)


def _record(reading: Reading, here: scope.Scope) -> None:
    recorder = here.recorder.settle() if isinstance(here.recorder, Undecided) else here.recorder
    mapper = _mappers.setdefault(recorder, SpanMapper(ROUTE))
    drafts = [
        replace(
            draft,
            actor=draft.actor or here.actor or recorder.actor,
            parent=draft.parent or (None if draft.origin.quoted else here.parent),
        )
        for draft in mapper.drafts(reading, recorder.writer.session)
    ]
    if not here.recorder.write(drafts)[0]:
        _mappers.pop(recorder, None)  # It remembers a request that was not stored.


def _converted(span: Any) -> Span:
    found = Span(
        f"{span.context.trace_id:032x}",
        f"{span.context.span_id:016x}",
        f"{span.parent.span_id:016x}" if span.parent else None,
        span.name,
        span.start_time / 1e9,
        span.end_time / 1e9 if span.end_time else None,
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
