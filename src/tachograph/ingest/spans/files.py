"""Reads a file of spans. Any span may be the one that names its trace's session, so the file is read whole."""

from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from tachograph.ingest.containers import Record
from tachograph.ingest.readers import Finished
from tachograph.ingest.spans.span import Span
from tachograph.ingest.spans.traces import Traces
from tachograph.model.event import Origin
from tachograph.model.values import Json, plain


def read_spans(
    unpack: Callable[[Iterable[Json]], Iterable[Span]], records: Iterable[Record], origin: Origin
) -> Iterator[Record]:
    records = list(records)
    size = sum(record.size for record in records if record.fault is None)
    spans = unpack([record.value for record in records if record.fault is None])
    numbered = [replace(span, position=position) for position, span in enumerate(spans)]
    traces = Traces(origin.route, origin.file)
    for session, _, drafts in traces.place(span for span in numbered if span.trace and span.id):
        for draft in drafts:
            yield Record(Finished(plain(session), draft), size=size)
            size = 0
    yield from (record for record in records if record.fault is not None)
    if lacking := sum(not (span.trace and span.id) for span in numbered):
        yield Record(None, fault=f"spans without a trace id or a span id ({lacking})")
