name: pydantic-ai
title: PydanticAI messages
about:
  reads: PydanticAI messages; stream events beside them are passed over
  checked: "Real: 2.0"
  tokens: Each response
aliases: [pydantic_ai, pydanticai]
detect: record.parts[0].part_kind && record.kind || record.event_kind && record.part.part_kind

session: record.conversation_id
time: record.timestamp
first:
  - when: record.event_kind
    ignore: The finished messages hold what was streamed.
  - when: record.kind == 'request' || record.kind == 'response'
    all:
      - when: record.instructions && hash(record.instructions) != instructions
        carry: {instructions: hash(record.instructions)}
        emit: system_prompt
        fields: {text: record.instructions}
      - when: record.kind == 'response'
        emit: model_response
        fields:
          model: record.model_name
          provider: record.provider_name
          response_id: record.provider_response_id
          usage:
            input_tokens: not_null(record.usage.input_tokens, record.usage.request_tokens)
            output_tokens: not_null(record.usage.output_tokens, record.usage.response_tokens)
            cache_read_tokens: record.usage.cache_read_tokens
            cache_write_tokens: record.usage.cache_write_tokens
            reasoning_tokens: record.usage.details.reasoning_tokens
      - each: record.parts
        as: part
        let: {kind: part.part_kind}
        time: part.timestamp
        first:
          - when: kind == 'system-prompt'
            emit: system_prompt
            fields: {text: part.content, adds: part_index > `0` || `null`}
          - when: kind == 'user-prompt'
            emit: user_message
            fields: {text: text(part.content)}
          - when: kind == 'text'
            emit: reply
            fields: {text: part.content}
          - when: kind == 'thinking'
            emit: reasoning
            fields: {text: part.content}
          - when: match(kind, 'tool-call$')
            call: part.tool_call_id
            emit: tool_call
            fields: {name: part.tool_name, arguments: json(part.args)}
          - when: match(kind, 'tool-return$') || kind == 'retry-prompt' && part.tool_name
            call: part.tool_call_id
            emit: tool_result
            fields:
              output: part.content
              is_error: kind == 'retry-prompt' || (part.outcome || 'success') != 'success' || `null`
          - when: kind == 'retry-prompt'
            emit: error
            fields: {action: "'validate the output'", detail: part.content, fatal: false}
