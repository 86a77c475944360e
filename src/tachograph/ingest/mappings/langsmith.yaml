name: langsmith
title: LangSmith runs
about:
  reads: LangSmith runs, or a client's `post` and `patch` operations
  checked: Real
  tokens: Model runs
detect: "[record, record.runs[0]][?(id || run_id) && (run_type && start_time || operation == 'patch' && trace_id)]"
reader: langsmith
