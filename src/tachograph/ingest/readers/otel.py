"""OTLP, Tempo, Jaeger and the SDKs' dumps, through the one span mapping."""

from functools import partial

from tachograph.ingest.spans.envelopes import from_json
from tachograph.ingest.spans.files import read_spans

read = partial(read_spans, from_json)
