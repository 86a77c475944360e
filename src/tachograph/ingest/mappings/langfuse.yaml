name: langfuse
title: Langfuse traces
about:
  reads: Langfuse trace downloads, or observations
  checked: Real
  tokens: Generations
detect: >-
  [record, record.observations[0], record.trace.observations[0], record.data[0]][?traceId && startTime && type && id]
reader: langfuse
