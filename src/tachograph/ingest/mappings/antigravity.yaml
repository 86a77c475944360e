name: antigravity
title: Antigravity CLI
about:
  reads: Antigravity transcripts
  checked: Real
  tokens: None
locations: ["~/.gemini/antigravity*/brain/*/.system_generated/logs/transcript.jsonl"]
detect: record.step_index && record.source && record.type && record.created_at

session: match(file, '/brain/([^/]+)/')
key: concat('step/', record.step_index)
time: record.created_at
first:
  - when: record.type == 'USER_INPUT'
    carry: {open: 0}
    emit: user_message
    fields:
      text: match(record.content, '(?s)^<USER_REQUEST>\n?(.*?)\n?</USER_REQUEST>') || record.content
  - when: record.type == 'PLANNER_RESPONSE'
    carry:
      asked_at: record.step_index
      asked: length(record.tool_calls || `[]`)
      open: asked
    all:
      - when: record.thinking
        emit: reasoning
        fields: {text: record.thinking}
      - when: record.content
        emit: reply
        fields: {text: record.content}
      - each: record.tool_calls
        call: concat(asked_at, '.', item_index)
        emit: tool_call
        fields: {name: item.name, arguments: item.args, cwd: item.args.Cwd}
  # Results follow their calls in order. Their status is DONE even when they failed.
  - when: open > `0` && (record.source == 'MODEL' || record.type == 'ERROR_MESSAGE')
    let:
      place: subtract(asked, open)
      shown: >-
        match(record.content, '(?s)^(?:(?:Created|Completed) At: [^\n]*\n)*\s*(.*)')
    carry:
      open: subtract(open, `1`)
    call: concat(asked_at, '.', place)
    emit: tool_result
    fields:
      output: shown
      is_error: (record.error || record.type == 'ERROR_MESSAGE' || record.status == 'ERROR') && `true` || `null`
      exit_code: "match(shown, '^The command failed with exit code: (-?\\d+)') || match(shown, '^The command completed succ') && `0`"
      status_code: record.status == 'RUNNING' && `202` || `null`
  - when: record.type == 'ERROR_MESSAGE'
    emit: error
    fields: {detail: record.error || record.content}
  - when: record.type == 'CHECKPOINT'
    emit: compaction
  - when: record.type && record.content
    emit: context
    fields: {source: lower(record.type), content: record.content}
  - when: record.type
    emit: note
    fields: {label: lower(record.type)}
