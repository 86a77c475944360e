name: langsmith
title: LangSmith runs
about:
  reads: LangSmith runs
  checked: Real
  tokens: Model runs
detect: "[record, record.runs[0]][?run_type && (id || run_id) && start_time]"
reader: langsmith
