name: codex-exec
title: Codex CLI, the output of `codex exec --json`
about:
  reads: The output of `codex exec --json`
  checked: "Made: 0.46, 0.177. The output of 0.20 is not read"
  tokens: The thread's total
  limits: >-
    It has no prompt and no model, and leaves out calls that were refused. A fork's total includes its parent's.
detect: record.type == 'thread.started' && record.thread_id
abridged: true

session: record.thread_id
let:
  item: record.item
  kind: item.type || item.item_type
first:
  - when: contains(['command_execution', 'file_change', 'mcp_tool_call', 'web_search', 'collab_tool_call'], kind)
    key: concat(file_id, turn || '', item.id)
    call: item.id
    all:
      - emit: tool_call
        fields:
          name: item.tool || kind == 'command_execution' && 'shell' || kind
          arguments: "item.arguments || item.command && {command: item.command} || item.changes && {changes: item.changes} || item.query && {query: item.query} || item.prompt"
      - when: record.type == 'item.completed'
        emit: tool_result
        fields:
          output: "not_null(item.aggregated_output, item.error, item.result, {status: item.status || 'completed'})"
          exit_code: item.exit_code
          is_error: item.exit_code == `null` && contains(['failed', 'declined'], item.status) || `null`
  - when: record.type == 'item.completed' && (kind == 'agent_message' || kind == 'assistant_message')
    emit: reply
    fields: {text: item.text}
  - when: record.type == 'item.completed' && kind == 'reasoning'
    emit: reasoning
    fields: {text: item.text}
  # This is the thread's running total, which a resumed run goes on from.
  - when: record.type == 'turn.completed'
    key: "'usage'"
    emit: model_response
    fields:
      summed: true
      usage:
        input_tokens: record.usage.input_tokens
        output_tokens: record.usage.output_tokens
        cache_read_tokens: record.usage.cached_input_tokens
        reasoning_tokens: record.usage.reasoning_output_tokens
  - when: record.type == 'turn.failed' || record.type == 'error' || kind == 'error'
    emit: error
    fields: {detail: record.error || record.message || item.message, fatal: record.type == 'turn.failed'}
  # Item ids start again in each turn.
  - when: record.type == 'turn.started'
    carry: {turn: record_index}
  - when: record.type == 'thread.started' || kind == 'todo_list'
    emit: note
    fields: {label: kind || record.type, data: item}
