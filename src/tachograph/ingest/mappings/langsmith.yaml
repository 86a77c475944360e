name: langsmith
title: LangSmith runs
detect: "[record, record.runs[0]][?run_type && (id || run_id) && start_time]"
reader: langsmith
