name: langgraph
title: LangGraph updates and values, and LangChain message lists
about:
  reads: LangGraph's `updates` and `values` streams; LangChain message lists
  checked: "Made: LangGraph 1.3"
  tokens: Each message
fallback: true
detect: >-
  [record, record.messages, record.*.messages[], record[-1].messages, record[-1].*.messages[]][]
  | [?lc && match(id[-1], 'Message$') || type(not_null(data, @).additional_kwargs) == 'object'
  || contains(['human', 'ai'], type) && content != `null`]

# A record is a message, the whole state, or each node's update; with several stream modes, a list that ends in one.
let:
  chunk: record[-1] || record
  messages: chunk.messages || chunk.*.messages[] || chunk.type && [chunk]
first:
  - when: chunk.__interrupt__
    emit: note
    fields: {label: "'waiting for a person'", data: chunk.__interrupt__}
  - when: messages
    each: messages
    let:
      message: item.kwargs || item.data || item
      kind: message.type || item.type
      said: text(message.content)
      used: message.usage_metadata
    # Each state repeats the messages before it.
    key: message.id || chunk.messages && concat('message/', item_index)
    first:
      - when: kind == 'system'
        emit: system_prompt
        fields: {text: said}
      - when: kind == 'human'
        emit: user_message
        fields: {text: said}
      - when: kind == 'ai'
        actor: message.name
        all:
          - when: used
            emit: model_response
            fields:
              model: message.response_metadata.model_name
              provider: message.response_metadata.model_provider
              usage:
                input_tokens: used.input_tokens
                output_tokens: used.output_tokens
                cache_read_tokens: used.input_token_details.cache_read
                cache_write_tokens: used.input_token_details.cache_creation
                reasoning_tokens: used.output_token_details.reasoning
          - when: said
            emit: reply
            fields: {text: said}
          - each: message.tool_calls
            as: call
            call: call.id
            emit: tool_call
            fields: {name: call.name, arguments: call.args}
      - when: kind == 'tool'
        call: message.tool_call_id
        emit: tool_result
        fields: {output: content(message.content), is_error: message.status == 'error' || `null`}
  - when: type(chunk) == 'object'
    emit: note
    fields: {label: "'update'", data: chunk}
