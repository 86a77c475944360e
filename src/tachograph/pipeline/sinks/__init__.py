"""Where a pipeline's events, turn summaries and findings go."""

from typing import TypeAlias

from tachograph.pipeline.sinks.copy import SqliteSink
from tachograph.pipeline.sinks.files import JsonlSink, ParquetSink
from tachograph.pipeline.sinks.local import CallbackSink, ConsoleSink
from tachograph.pipeline.sinks.remote import OtelSink, S3Sink, WebhookSink

AnySink: TypeAlias = JsonlSink | SqliteSink | ParquetSink | S3Sink | OtelSink | WebhookSink | ConsoleSink | CallbackSink
