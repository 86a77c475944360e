name: continue
title: Continue
about:
  reads: Continue's session files
  checked: "Real: one CLI session. Made: CLI 1.5.47"
  tokens: The session's total
  limits: The CLI logs a command that fails with nothing on stderr as a success.
locations: ["~/.continue/sessions/*-*.json", "$CONTINUE_GLOBAL_DIR/sessions/*-*.json"]
detect: record.sessionId && type(record.history) == 'array'

session: record.sessionId
key: "'session'"
all:
  - when: record.title && !contains(['Untitled Session', 'New Session'], record.title)
    emit: title
    fields: {text: record.title}
  - each: record.history
    as: entry
    let:
      message: entry.message
      said: text(message.content)
    position: entry_index
    first:
      - when: message.role == 'user'
        all:
          - emit: user_message
            fields: {text: said}
          - each: entry.contextItems
            emit: context
            fields: {source: item.name, content: item.content}
      - when: message.role == 'system'
        emit: system_prompt
        fields: {text: said}
      - when: message.role == 'thinking'
        emit: reasoning
        fields: {text: said}
      - when: message.role == 'assistant'
        all:
          - when: entry.reasoning.text
            emit: reasoning
            fields: {text: entry.reasoning.text}
          - when: said
            emit: reply
            fields: {text: said}
          - each: message.toolCalls || entry.toolCallStates[].toolCall
            call: item.id
            emit: tool_call
            fields: {name: item.function.name, arguments: json(item.function.arguments), cwd: record.workspaceDirectory}
          - each: "[entry.toolCallStates || entry.toolCallState][] | [?contains(['done', 'errored', 'canceled'], status)]"
            remember:
              answered: {key: item.toolCallId, value: true}
            key: item.toolCallId
            call: item.toolCallId
            emit: tool_result
            fields:
              output: text(item.output[].content)
              is_error: item.status != 'done' || `null`
              exit_code: >-
                match(item.output[0].status, 'exit code (-?\d+)')
                || match(item.output[0].content, '^Error executing tool \w+: Error \(exit code (-?\d+)')
      - when: message.role == 'tool' && get(answered, message.toolCallId)
        ignore: The call's state holds it.
      - when: message.role == 'tool'
        call: message.toolCallId
        emit: tool_result
        fields: {output: said}

  # The provider's figures are passed on, and only some providers put the cache inside the prompt.
  - when: to_number(record.usage.promptTokens) > `0`
    let:
      used: record.usage
      read: used.promptTokensDetails.cachedTokens
      written: used.promptTokensDetails.cacheWriteTokens
    position: length(record.history)
    emit: model_response
    fields:
      model: (record.history[].message.usage.model | [-1]) || record.chatModelTitle
      summed: true
      usage:
        input_tokens: if(to_number(written) > `0` || subtract(read, used.promptTokens) > `0`, add(used.promptTokens, read, written), used.promptTokens)
        output_tokens: used.completionTokens
        cache_read_tokens: read
        cache_write_tokens: written
        cost_usd: to_number(used.totalCost) > `0` && used.totalCost || `null`
