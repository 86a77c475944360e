name: qwen-code
title: Qwen Code
about:
  reads: Qwen Code's chats
  checked: "Made: 0.24"
  tokens: Each request
aliases: [qwen]
locations:
  - ~/.qwen/projects/*/chats/*.jsonl
  - $QWEN_HOME/projects/*/chats/*.jsonl
  - $QWEN_RUNTIME_DIR/projects/*/chats/*.jsonl
detect: record.sessionId && record.uuid && (record.message.parts || record.systemPayload)

session: record.sessionId
key: record.uuid
time: record.timestamp
actor: record.isSidechain && (record.agentId || 'subagent')
let:
  parts: record.message.parts
  event: record.systemPayload.uiEvent
  reported: match(event."event.name", '[^.]+$')
first:
  - when: record.type == 'user' && (!(record.subtype) || record.subtype == 'mid_turn_user_message') && !(record.isSidechain)
    emit: user_message
    fields: {text: text(parts)}
  - when: record.type == 'user'
    emit: context
    fields: {source: "'harness'", content: text(parts) || parts}

  - when: record.type == 'assistant'
    each: parts
    as: part
    first:
      - when: part.functionCall
        call: part.functionCall.id
        emit: tool_call
        fields: {name: part.functionCall.name, arguments: part.functionCall.args, cwd: record.cwd}
      - when: part.thought
        emit: reasoning
        fields: {text: part.text}
      - when: type(part.text) == 'string'
        emit: reply
        fields: {text: part.text}

  - when: record.type == 'tool_result'
    each: parts
    as: part
    let:
      answer: part.functionResponse
      printed: answer.name == 'run_shell_command' && (answer.response.error || answer.response.output)
    first:
      - when: answer
        call: answer.id
        emit: tool_result
        fields:
          output: not_null(answer.response.error, answer.response.output, answer.response)
          is_error: answer.response.error && `true` || `null`
          exit_code: match(printed, '(?s)^.*\nExit Code:.(-?\d+)')
      - emit: context
        fields: {source: "'attachment'", content: part}

  # These cover every request, also a subagent's and those that leave no message.
  - when: reported == 'api_response'
    emit: model_response
    fields:
      model: event.model
      response_id: event.response_id || `null`
      seconds: divide(event.duration_ms, `1000`)
      usage:
        input_tokens: event.input_token_count
        # Thinking is inside the output for some providers, and beside it for others.
        output_tokens: >-
          if(event.total_token_count > `0`, subtract(event.total_token_count, event.input_token_count), event.output_token_count)
        cache_read_tokens: event.cached_content_token_count
        reasoning_tokens: event.thoughts_token_count
  - when: reported == 'api_error'
    emit: error
    fields: {action: "'model request'", detail: event.error_message || event.error}
  - when: reported == 'tool_call'
    ignore: The call and its result have records of their own.
  - when: record.subtype == 'chat_compression'
    emit: compaction
    fields: {tokens_before: record.systemPayload.info.originalTokenCount}
  - when: record.systemPayload.customTitle
    emit: title
    fields: {text: record.systemPayload.customTitle}
  - when: record.type == 'system'
    emit: note
    fields: {label: record.subtype || 'system', data: record.systemPayload}
