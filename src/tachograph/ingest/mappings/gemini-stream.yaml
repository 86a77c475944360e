name: gemini-stream
title: Gemini CLI, the output of `--output-format stream-json`
about:
  reads: The output of `gemini -o stream-json`
  checked: "Made: 0.72"
  tokens: The run's total
  limits: It has no exit codes, and none of a subagent's calls.
detect: record.type == 'init' && record.session_id && record.model
abridged: true

session: record.session_id
time: record.timestamp
# A reply comes in pieces, and is whole when something else follows it.
let:
  piece: record.type == 'message' && record.role == 'assistant'
  whole: "!piece && said"
carry:
  said: if(piece, concat(said || '', record.content), '')
all:
  - when: whole
    emit: reply
    fields: {text: whole}
  - when: "!piece"
    call: record.tool_id
    first:
      - when: record.type == 'message'
        emit: user_message
        fields: {text: record.content}
      - when: record.type == 'tool_use'
        emit: tool_call
        fields: {name: record.tool_name, arguments: record.parameters}
      - when: record.type == 'tool_result'
        emit: tool_result
        fields: {output: record.error.message || record.output, is_error: record.status == 'error' || `null`}
      - when: record.type == 'error'
        emit: error
        fields: {detail: record.message, fatal: false}
      - when: record.type == 'init'
        carry: {model: record.model}
        emit: note
        fields: {label: record.type, data: record}
      - when: record.type == 'result'
        all:
          - each: "entries(record.stats.models) || [{key: model, value: record.stats}]"
            all:
              # Thinking is in the total, but not in the output.
              - when: to_number(item.value.total_tokens) > `0`
                emit: model_response
                fields:
                  model: item.key
                  provider: "'google'"
                  summed: true
                  usage:
                    input_tokens: item.value.input_tokens
                    output_tokens: subtract(item.value.total_tokens, item.value.input_tokens)
                    cache_read_tokens: item.value.cached
          - emit: end
            fields: {status: record.status == 'success' && 'completed' || 'failed', reason: record.error.message}
