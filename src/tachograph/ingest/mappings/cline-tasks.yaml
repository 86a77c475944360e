name: cline-tasks
title: Cline, the older extension
about:
  reads: The older extension's `ui_messages.json`
  checked: "No"
  tokens: Each request
locations:
  - $EDITOR_DATA/globalStorage/saoudrizwan.claude-dev/tasks/*/ui_messages.json
  - ~/.cline/data/tasks/*/ui_messages.json
detect: record.ts && (record.type == 'say' && record.say || record.type == 'ask' && record.ask)

session: concat('cline-', match(file, '/tasks/([^/]+)/ui_messages\.json$'))
time: record.ts
let:
  kind: record.say || record.ask
  inside: json(record.text)
first:
  - when: record.partial
    ignore: It is still being written.
  - when: kind == 'task' || kind == 'user_feedback' || kind == 'text' && record_index == `0`
    emit: user_message
    fields: {text: record.text}
  - when: kind == 'reasoning'
    emit: reasoning
    fields: {text: record.text}
  - when: record.text && contains(['text', 'completion_result', 'followup', 'plan_mode_respond'], kind)
    emit: reply
    fields:
      text: inside.question || inside.response || record.text
      final: kind == 'completion_result' || `null`

  # A call can be shown twice: when it asks for approval, and when it runs.
  - when: contains(['tool', 'command', 'use_mcp_server', 'browser_action', 'browser_action_launch'], kind)
    all:
      - when: "!open || hash(record.text) != open_text"
        carry:
          open: concat('call-', record_index)
          open_text: hash(record.text)
        call: open
        emit: tool_call
        fields:
          name: inside.tool || inside.toolName || kind == 'command' && 'execute_command' || kind
          arguments: "kind == 'command' && {command: match(record.text, '(?s)^(.*?)(?:REQ_APP)?$')} || json(inside.arguments) || inside"

  # The next request holds the result.
  - when: contains(['api_req_started', 'deleted_api_reqs', 'subagent_usage'], kind)
    let:
      shown: match(inside.request, '(?s)^\[[^\n]*\] Result:\s*(.*)')
      output: match(shown, '(?s)^(.*?)\n\n<environment_details>') || shown
    all:
      - when: open && output
        call: open
        emit: tool_result
        fields:
          output: output
          is_error: match(output, '^The (?:tool execution failed|user denied)') && `true`
          exit_code: match(output, '^Command [^\n]{0,40}exit code:? (-?\d+)')
      - carry: {open: false}
      - when: inside.tokensIn
        emit: model_response
        fields:
          model: record.modelInfo.modelId
          usage:
            input_tokens: add(inside.tokensIn, inside.cacheReads, inside.cacheWrites)
            output_tokens: inside.tokensOut
            cache_read_tokens: inside.cacheReads
            cache_write_tokens: inside.cacheWrites
            cost_usd: inside.cost
      - when: inside.cancelReason == 'user_cancelled'
        emit: interrupt

  - when: contains(['error', 'api_req_failed', 'mistake_limit_reached'], kind)
    emit: error
    fields: {action: kind, detail: record.text}
  - when: kind
    emit: note
    fields: {label: kind, data: inside}
