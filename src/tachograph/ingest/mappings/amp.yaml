name: amp
title: Amp
about:
  reads: The threads that Amp kept on disk in early 2026. Later versions keep them on Amp's server
  checked: "No"
  tokens: Each message
locations: ["$XDG_DATA_HOME/amp/threads/T-*.json"]
detect: match(record.id, '^T-') && record.created && type(record.messages) == 'array'

# A record is a whole thread, which is written again as it grows.
session: record.id
key: "'thread'"
time: record.created
all:
  - when: record.title
    emit: title
    fields: {text: record.title}
  - each: record.messages
    as: message
    let: {used: message.usage}
    key: concat('message/', not_null(message.messageId, message_index))
    time: message.meta.sentAt || used.timestamp
    position: message_index
    all:
      - when: used.totalInputTokens || used.inputTokens
        emit: model_response
        fields:
          model: used.model
          response_id: concat('amp/', used.timestamp, '/', hash(used))
          usage:
            input_tokens: used.totalInputTokens || add(used.inputTokens, used.cacheReadInputTokens, used.cacheCreationInputTokens)
            output_tokens: used.outputTokens
            cache_read_tokens: used.cacheReadInputTokens
            cache_write_tokens: used.cacheCreationInputTokens
      - each: message.content
        as: block
        let: {run: block.run}
        first:
          - when: block.type == 'tool_use' && block.complete == `false`
            ignore: It is still being written.
          - when: block.type == 'tool_use'
            call: block.id
            emit: tool_call
            fields: {name: block.name, arguments: block.input}
          - when: contains(['done', 'error', 'cancelled', 'rejected-by-user'], run.status)
            call: block.toolUseID
            emit: tool_result
            fields:
              output: not_null(run.error.message, run.result.output, run.result, run.reason, run.status)
              is_error: run.status != 'done' || `null`
              exit_code: run.result.exitCode
          - when: block.type == 'tool_result'
            ignore: It is still running.
          - when: block.type == 'thinking' || block.type == 'redacted_thinking'
            emit: reasoning
            fields: {text: block.thinking}
          - when: block.type == 'text' && message.role == 'assistant'
            emit: reply
            fields: {text: block.text}
          - when: block.type == 'text' && message.role == 'user'
            emit: user_message
            fields: {text: block.text}
          - when: block.type == 'summary'
            emit: context
            fields: {source: "'summary of the earlier conversation'", content: block.summary}
          - when: block.type == 'manual_bash_invocation'
            emit: context
            fields: {source: "'bash-output'", content: block}
          - when: block.type == 'text' || block.type == 'image'
            emit: context
            fields: {source: block.text && 'harness' || 'attachment', content: block.text || block}
      - when: message.state.type == 'cancelled'
        emit: interrupt
      - when: message.state.type == 'error'
        emit: error
        fields: {action: "'model request'", detail: message.state.error}
