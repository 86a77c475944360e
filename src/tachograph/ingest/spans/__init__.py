"""Spans in and out: one mapping for trace files, the OTLP receiver and the span processor."""
