# The attributes that are read are listed in ../spans/conventions.yaml.
name: otel
title: OpenTelemetry traces (GenAI conventions, OpenInference)
about:
  reads: OTLP/JSON, a collector's lines, Tempo, Jaeger and SDK dumps of GenAI or OpenInference spans
  checked: Real
  tokens: Innermost model spans
aliases: [otlp, opentelemetry, otel-genai, otel-openinference, openinference, jaeger, tempo]
detect: >-
  record.resourceSpans || record.resource_spans || record.trace.resourceSpans
  || record.batches[0].scopeSpans || record.batches[0].instrumentationLibrarySpans
  || record.data[0].spans[0].spanID || record.spans[0].spanID
  || [record, record.spans[0]][?type(attributes) != 'null' && (trace_id && span_id || traceId && spanId || context.span_id)]
reader: otel
