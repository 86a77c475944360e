name: langchain
title: LangChain and LangGraph, from `astream_events`
about:
  reads: "`astream_events` of LangChain and LangGraph, as JSON"
  checked: "Made: LangChain 1.7"
  tokens: Each model call
detect: record.run_id && match(record.event, '^on_\w+_(?:start|stream|end)$')

# Each outermost run is a session. A message is a plain object, or one that `dumpd` wrapped.
let:
  kind: record.event
  data: record.data
  output: data.output.kwargs || data.output
  begins: "!(record.parent_ids) && !running && match(kind, '_start$')"
carry:
  running: if(running == record.run_id && match(kind, '_end$'), `false`, begins && record.run_id || `null`)
session: record.parent_ids[0] || begins && record.run_id
key: concat(record.run_id, '/', match(kind, '^.*_(?:start|end|error)$'))
all:
  - when: begins
    each: "[data.input.messages || data.input.input || data.input][][]"
    let: {message: item.kwargs || item}
    all:
      - when: type(message) == 'string' && !contains(['user', 'human'], message) || contains(['user', 'human'], message.role || message.type)
        emit: user_message
        fields: {text: text(message.content || message)}
  - first:
      - when: match(kind, '_stream$')
        ignore: The end holds it all.
      - when: kind == 'on_chat_model_start'
        each: data.input.messages[][].not_null(kwargs, @) | [?type == 'system']
        key: concat(record.metadata.langgraph_node || '', text(item.content))
        emit: system_prompt
        fields: {text: text(item.content), adds: true}
      - when: kind == 'on_chat_model_end' || kind == 'on_llm_end'
        let:
          generation: output.generations[0][0]
          message: generation.message.kwargs || generation.message || output
          used: message.usage_metadata
        all:
          - emit: model_response
            fields:
              model: message.response_metadata.model_name || record.metadata.ls_model_name
              provider: record.metadata.ls_provider
              usage:
                input_tokens: used.input_tokens
                output_tokens: used.output_tokens
                cache_read_tokens: used.input_token_details.cache_read
                cache_write_tokens: used.input_token_details.cache_creation
                reasoning_tokens: used.output_token_details.reasoning
          - when: text(message.content) || generation.text
            emit: reply
            fields: {text: text(message.content) || generation.text}
      - when: kind == 'on_tool_start'
        call: record.run_id
        emit: tool_call
        fields: {name: record.name, arguments: data.input}
      - when: kind == 'on_tool_end' || kind == 'on_tool_error'
        call: record.run_id
        emit: tool_result
        fields:
          output: not_null(data.error, output.tool_call_id && content(output.content), output)
          is_error: kind == 'on_tool_error' || output.status == 'error' || `null`
      - when: kind == 'on_retriever_end'
        emit: context
        fields: {source: record.name, content: output}
      - when: kind == 'on_custom_event'
        emit: note
        fields: {label: record.name, data: data}
      - when: match(kind, '^on_(?:chain|prompt|parser|retriever|llm)_')
        emit: note
        fields: {label: kind, data: record.name}
