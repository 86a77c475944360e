name: gemini-cli
title: Gemini CLI
about:
  reads: Gemini CLI sessions, as a document or a journal
  checked: "Real: documents. Made: 0.72 journals"
  tokens: Each message, with thinking
  limits: In a headless run, a model request that failed is not logged. A subagent is a session of its own.
aliases: [gemini]
locations:
  - ~/.gemini/tmp/*/chats/**/*.json*
  - ~/.cache/.gemini/tmp/*/chats/**/*.json*
  - $GEMINI_CLI_HOME/.gemini/tmp/*/chats/**/*.json*
detect: record.sessionId && record.projectHash || record.type == 'gemini' && record.id || record.messages[?type == 'gemini']

# A record is the whole session, or a line of a journal: a header, a message that may replace one, or a change.
session: record.sessionId
all:
  - when: record.sessionId && !(record.messages)
    key: "'header'"
    time: record.startTime
    emit: note
    fields: {label: "'session'", data: record}
  - when: record.summary || record."$set".summary
    key: "'title'"
    emit: title
    fields: {text: record.summary || record."$set".summary}
  # What was rewound did run, so it stays.
  - when: record."$rewindTo"
    emit: note
    fields: {label: "'rewound to a message'", data: record."$rewindTo"}

  # A `$patch` trims what the model will be sent from now on. What it was sent then stays.
  - each: >-
      record.messages || record."$set".messages
      || !(record.sessionId || record."$set" || record."$rewindTo" || record."$patch") && [record] || `null`
    as: message
    let: {said: text(message.content)}
    key: message.id
    time: message.timestamp
    position: record.messages && message_index
    first:
      - when: message.type == 'user'
        let:
          files: match(said, '(?s)--- Content from referenced files ---.*')
          harness: match(said, '^\s*<(?:session_context|state_snapshot|hook_context)>') && said
        all:
          - when: said && !harness
            emit: user_message
            fields:
              text: if(files, match(said, '(?s)^(.*?)\n?--- Content from referenced files ---'), said)
          - when: harness || files
            emit: context
            fields: {source: harness && 'harness' || 'attachment', content: harness || files}

      - when: message.type == 'gemini'
        all:
          - when: message.tokens
            emit: model_response
            fields:
              model: message.model
              provider: "'google'"
              usage:
                input_tokens: message.tokens.input && add(message.tokens.input, message.tokens.tool)
                output_tokens: message.tokens.output && add(message.tokens.output, message.tokens.thoughts)
                cache_read_tokens: message.tokens.cached
                reasoning_tokens: message.tokens.thoughts
          - each: message.thoughts
            emit: reasoning
            fields:
              text: text([item.subject || `null`, item.description])
          - when: said
            emit: reply
            fields: {text: said}
          - each: message.toolCalls
            as: call
            call: call.id
            all:
              - emit: tool_call
                fields: {name: call.name, arguments: call.args}
              - when: call.result || contains(['success', 'error', 'cancelled'], call.status)
                let:
                  response: call.result[?functionResponse] | [0].functionResponse.response
                  printed: call.name == 'run_shell_command' && response.output
                time: call.timestamp
                emit: tool_result
                fields:
                  output: not_null(response.error, response.output, response, call.result, call.resultDisplay)
                  is_error: call.status == 'error' || call.status == 'cancelled' || `null`
                  # A command that fails is still a success. Its code comes after its output, unless it is zero.
                  exit_code: >-
                    match(printed, '(?s)^.*\nExit Code: (-?\d+)')
                    || match(printed, '\nProcess Group PGID: ') && !match(printed, '\n(?:Signal|Background PIDs): ') && `0`
                    || `null`

      - when: message.type == 'error'
        emit: error
        fields: {detail: said}
      - when: match(said, '^(?:Request|User) cancelled')
        emit: interrupt
        fields: {text: said}
      - when: message.type == 'info' || message.type == 'warning'
        emit: note
        fields: {label: message.type, data: said}
