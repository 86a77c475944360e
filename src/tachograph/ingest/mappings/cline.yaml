name: cline
title: Cline
locations: ["~/.cline/data/sessions/*/*.messages.json"]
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
            call: block.id
            emit: tool_call
            fields: {name: block.name, arguments: block.input}
          # One call can do several things, and each says for itself whether it worked.
          - when: block.type == 'tool_result'
            call: block.tool_use_id
            emit: tool_result
            fields:
              output: content(block.content)
              is_error: block.is_error || contains([json(block.content)][].success, `false`) || `null`
          - when: block.type == 'thinking' || block.type == 'redacted_thinking'
            emit: reasoning
            fields: {text: block.thinking}
          - when: block.type == 'file' || block.type == 'image'
            emit: context
            fields: {source: "'attachment'", content: block}
          - when: (block.type == 'text' || type(block) == 'string') && message.role == 'user'
            emit: user_message
            fields:
              text: match(text(block), '(?s)^<user_input[^>]*>(.*)</user_input>') || text(block)
          - when: block.type == 'text' || type(block) == 'string'
            emit: reply
            fields: {text: text(block)}
