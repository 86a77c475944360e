"""LangSmith's runs, through the one span mapping."""

from functools import partial

from tachograph.ingest.spans.files import read_spans
from tachograph.ingest.spans.platforms import from_langsmith

read = partial(read_spans, from_langsmith)
