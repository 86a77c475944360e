name: cline
title: Cline
about:
  reads: Cline's `*.messages.json`
  checked: "Real. Made: CLI 3.0.76"
  tokens: Each message
locations:
  - ~/.cline/data/sessions/*/*.messages.json
  - $CLINE_DIR/data/sessions/*/*.messages.json
  - $CLINE_DATA_DIR/sessions/*/*.messages.json
detect: record.sessionId && record.version && record.agent && type(record.messages) == 'array'

session: record.sessionId
key: record.agent
all:
  - when: record.system_prompt
    emit: system_prompt
    fields: {text: record.system_prompt}
  - each: record.messages
    as: message
    key: message.id
    time: message.ts
    position: message_index
    all:
      - when: message.metrics
        emit: model_response
        fields:
          model: message.modelInfo.id
          usage:
            input_tokens: message.metrics.inputTokens
            output_tokens: message.metrics.outputTokens
            cache_read_tokens: message.metrics.cacheReadTokens
            cache_write_tokens: message.metrics.cacheWriteTokens
            cost_usd: message.metrics.cost
      - each: message.content
        as: block
        first:
          - when: block.type == 'tool_use'
            remember:
              summaries: {key: block.id, value: block.name == 'submit_and_exit' && block.input.summary || `null`}
            call: block.id
            emit: tool_call
            fields: {name: block.name, arguments: block.input}
          # One call can do several things, and each says for itself whether it worked.
          - when: block.type == 'tool_result'
            let: {parts: "[json(block.content)][]"}
            all:
              - call: block.tool_use_id
                emit: tool_result
                fields:
                  output: content(block.content)
                  is_error: block.is_error || contains(parts[].success, `false`) || `null`
                  exit_code: match(text(parts[].error), '^Command exited with code (-?\d+)')
              - when: get(summaries, block.tool_use_id) && !(block.is_error)
                emit: reply
                fields: {text: "get(summaries, block.tool_use_id)", final: true}
          - when: message.metadata.displayRole == 'error'
            emit: error
            fields: {action: "'model request'", detail: text(block), fatal: true}
          - when: block.type == 'thinking' || block.type == 'redacted_thinking'
            emit: reasoning
            fields: {text: block.thinking}
          - when: block.type == 'file' || block.type == 'image'
            emit: context
            fields: {source: "'attachment'", content: block}
          - when: message.role == 'user' && message.metadata.userRunSpan == `0`
            emit: context
            fields: {source: "'harness'", content: text(block)}
          - when: (block.type == 'text' || type(block) == 'string') && message.role == 'user'
            emit: user_message
            fields:
              text: match(text(block), '(?s)^<user_input[^>]*>(.*)</user_input>') || text(block)
          - when: block.type == 'text' || type(block) == 'string'
            emit: reply
            fields: {text: text(block)}
