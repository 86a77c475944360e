name: droid
title: Factory's Droid
about:
  reads: "Factory's Droid: a session with its settings file"
  checked: "Made: 0.215"
  tokens: The session's total, under its latest model
locations: ["~/.factory/sessions/**/*.jsonl"]
detect: record.type == 'session_start' && record.id && record.owner || record.tokenUsage && record.autonomyMode
companions: "{stem}.settings.json"

session: record.type == 'session_start' && record.id || match(file, '([^/]+)\.settings\.json$')
key: record.id
time: record.timestamp
let: {message: record.message}
carry: {cwd: record.cwd}
first:
  # The file beside the log has the session's totals, and only its latest model.
  - when: record.tokenUsage || match(file, '\.settings\.json$')
    let: {used: record.tokenUsage}
    key: "'usage'"
    all:
      - when: used
        emit: model_response
        fields:
          model: record.model
          summed: true
          usage:
            input_tokens: add(used.inputTokens, used.cacheReadTokens, used.cacheCreationTokens)
            output_tokens: used.outputTokens
            cache_read_tokens: used.cacheReadTokens
            cache_write_tokens: used.cacheCreationTokens
            reasoning_tokens: used.thinkingTokens

  - when: record.type == 'session_start'
    emit: title
    fields: {text: record.sessionTitle || record.title}

  - when: record.type == 'message'
    each: message.content
    as: block
    let: {said: text(block)}
    first:
      - when: block.type == 'tool_use'
        call: block.id
        emit: tool_call
        fields: {name: block.name, arguments: block.input, cwd: cwd}
      - when: block.type == 'tool_result'
        call: block.tool_use_id
        emit: tool_result
        fields:
          output: content(block.content)
          is_error: block.is_error
          exit_code: match(text(block.content), '\[Process exited with code (-?\d+)\]\s*$')
      - when: block.type == 'thinking' || block.type == 'redacted_thinking'
        emit: reasoning
        fields: {text: block.thinking}
      - when: message.visibility == 'user_only'
        emit: note
        fields: {label: "'shown to the user'", data: said}
      - when: message.role == 'assistant' && (block.type == 'text' || type(block) == 'string')
        emit: reply
        fields: {text: said}
      # The program's own notices come as the user's messages, with a visibility.
      - when: said && (message.visibility || match(said, '^\s*<system-(?:reminder|notification)>'))
        emit: context
        fields: {source: "'harness'", content: said}
      - when: said
        emit: user_message
        fields: {text: said}
      - emit: context
        fields: {source: "'attachment'", content: block}

  - when: record.type == 'compaction_state'
    all:
      - emit: compaction
      - emit: context
        fields: {source: "'summary of the earlier conversation'", content: record.summaryText}
  - when: contains(['agent_turn_outcome', 'todo_state', 'session_end'], record.type)
    emit: note
    fields: {label: record.type, data: record}
