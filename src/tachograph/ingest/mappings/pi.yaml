name: pi
title: pi
about:
  reads: pi's sessions, with every branch
  checked: "Made: 0.73"
  tokens: Each message
locations: ["~/.pi/agent/sessions/*/*.jsonl", "$PI_CODING_AGENT_DIR/sessions/*/*.jsonl"]
detect: >-
  record.type == 'session' && record.id && record.cwd && record.timestamp
  || record.type == 'message' && (record.message.role == 'toolResult' || record.message.api && record.message.stopReason)

# Entries form a tree. A branch that was left did run, so all are kept, in the order in which they were written.
let:
  message: record.message
  role: record.type == 'message' && message.role
carry: {cwd: record.type == 'session' && record.cwd || `null`}
session: record.type == 'session' && record.id
key: record.id
time: record.timestamp
first:
  - when: role == 'user'
    emit: user_message
    fields:
      text: text(message.content)
      attachments: message.content[?type == 'image'] || `null`

  - when: role == 'assistant'
    let: {used: message.usage}
    all:
      - when: add(used.input, used.output, used.cacheRead) > `0`
        emit: model_response
        fields:
          model: message.model
          provider: message.provider
          # A fork copies its parent's entries.
          response_id: message.responseId || concat('pi/', record.id, '/', message.timestamp)
          usage:
            input_tokens: add(used.input, used.cacheRead, used.cacheWrite)
            output_tokens: used.output
            cache_read_tokens: used.cacheRead
            cache_write_tokens: used.cacheWrite
            cost_usd: to_number(used.cost.total) > `0` && used.cost.total || `null`
      - each: message.content
        as: block
        first:
          - when: block.type == 'toolCall'
            call: block.id
            emit: tool_call
            fields: {name: block.name, arguments: block.arguments, cwd: cwd}
          - when: block.type == 'thinking'
            emit: reasoning
            fields: {text: block.thinking}
          - when: block.type == 'text'
            emit: reply
            fields: {text: block.text}
      - when: message.stopReason == 'aborted'
        emit: interrupt
      - when: message.stopReason == 'error'
        emit: error
        fields: {action: "'model request'", detail: message.errorMessage}

  - when: role == 'toolResult'
    let: {ran: message.toolName == 'bash'}
    call: message.toolCallId
    emit: tool_result
    fields:
      output: content(message.content)
      is_error: message.isError
      exit_code: >-
        ran && if(message.isError, match(text(message.content), '\nCommand exited with code (\d+)$'), `0`) || `null`
      detail: message.details || `null`

  - when: role == 'bashExecution'
    emit: context
    fields: {source: "'bash-output'", content: message}
  - when: record.type == 'custom_message' || role == 'custom' || role == 'hookMessage'
    emit: context
    fields: {source: "'harness'", content: content(record.content || message.content)}
  - when: record.type == 'compaction' || record.type == 'branch_summary'
    all:
      - when: record.type == 'compaction'
        emit: compaction
        fields: {tokens_before: record.tokensBefore}
      - emit: context
        fields: {source: "'summary of the earlier conversation'", content: record.summary}
  - when: record.type == 'session_info' && record.name
    emit: title
    fields: {text: record.name}
  - when: contains(['session', 'session_info', 'model_change', 'thinking_level_change', 'custom', 'label'], record.type)
    emit: note
    fields: {label: record.type, data: record}
