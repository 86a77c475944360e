"""Reads a file of spans."""

from collections.abc import Callable, Iterable, Iterator

from tachograph.ingest.containers import Record
from tachograph.ingest.readers import Finished
from tachograph.ingest.spans.span import Span
from tachograph.ingest.spans.stored import StoredTraces
from tachograph.model.event import Origin
from tachograph.model.values import Json, counted, plain
from tachograph.store.protocol import Store

# Any span may be the one that names its trace's session, so this much of a file is looked at together.
_WINDOW_SIZE = 16 * 2**20


def read_spans(
    unpack: Callable[[Iterable[Json]], Iterable[Span]], records: Iterable[Record], origin: Origin, store: Store
) -> Iterator[Record]:
    traces = StoredTraces(store, origin)
    faults: list[Record] = []
    window: list[Span] = []
    size = found = lacking = timeless = 0

    def values() -> Iterator[Json]:
        nonlocal size
        for record in records:
            if record.fault is None:
                size += record.size
                yield record.value
            else:
                faults.append(record)

    def flush() -> Iterator[Record]:
        nonlocal size
        for session, _, drafts in traces.place(window):
            for draft in drafts or (None,):
                yield Record(Finished(plain(session), draft), size=size)
                size = 0
        traces.save()
        window.clear()
        size = 0

    was = 0
    for span in unpack(values()):
        if size > was >= _WINDOW_SIZE:  # A new record has begun: one document is never split.
            yield from flush()
        was, span.position, found = size, found, found + 1
        timeless += span.start is None
        if span.trace and span.id:
            window.append(span)
        else:
            lacking += 1
    yield from flush()
    yield from faults
    if lacking:
        yield Record(None, fault=f"{counted(lacking, 'span')} without a trace id or a span id")
    if timeless:
        yield Record(None, fault=f"the times of {counted(timeless, 'span')} are missing or not ISO 8601")
    if found and traces.unrelated == found:
        yield Record(None, fault="no GenAI or OpenInference span among its traces")
