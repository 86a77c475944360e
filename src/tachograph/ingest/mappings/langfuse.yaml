name: langfuse
title: Langfuse traces
detect: >-
  [record, record.observations[0], record.trace.observations[0], record.data[0]][?traceId && startTime && type && id]
reader: langfuse
