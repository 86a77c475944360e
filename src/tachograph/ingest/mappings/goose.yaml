name: goose
title: Goose
about:
  reads: "`sessions.db`, its message rows as JSON, an exported session, or the older session files"
  checked: "Real: message rows. Made: 1.34 and 1.52, database and export. No: the older files"
  tokens: The ledger, or else the session's counters
  limits: In a headless run, a model request that failed is not logged. A subagent is a session of its own.
locations:
  - $XDG_DATA_HOME/goose/sessions/sessions.db
  - $APP_SETTINGS/Block/goose/data/sessions/sessions.db
  - $GOOSE_PATH_ROOT/data/sessions/sessions.db
detect: >-
  match(record.sqlite_tables.messages, 'content_json') || record.content_json && record.role
  || record.working_dir && contains(keys(record), 'message_count')
sql:
  session: SELECT *, id AS session_id FROM sessions
  message: SELECT * FROM messages ORDER BY session_id, id
  ledger: SELECT rowid AS entry, * FROM usage_ledger ORDER BY session_id, rowid
  # A session's counters serve only where the ledger has nothing.
  counters: SELECT *, id AS session_id FROM sessions WHERE id NOT IN (SELECT session_id FROM usage_ledger)
  old_counters: >-
    SELECT *, id AS session_id FROM sessions WHERE NOT EXISTS (SELECT 1 FROM sqlite_master WHERE name = 'usage_ledger')

# Before the database, each session was a file of a header and its messages. An export is a header that holds them.
session: record.session_id || record.conversation && record.id || !(record.query) && file_id
time: record.created_timestamp
all:
  - each: record.conversation || record.role && [record] || `null`
    as: message
    let: {about: json(message.metadata_json) || message.metadata}
    time: message.created
    position: record.conversation && message_index
    all:
      - each: json(message.content_json) || message.content || `null`
        as: block
        # Rows are written again under new ids when the history is compacted.
        key: block.id || concat(message.role, message.created_timestamp || message.created, block.text || block.thinking)
        first:
          - when: block.type == 'toolRequest' || block.type == 'frontendToolRequest'
            call: block.id
            emit: tool_call
            fields: {name: block.toolCall.value.name || 'invalid', arguments: block.toolCall.value.arguments}
          # A failure can show at any of three levels.
          - when: block.type == 'toolResponse'
            let: {result: block.toolResult}
            call: block.id
            emit: tool_result
            fields:
              output: "result.error || content((result.value.content || result.value)[?annotations.audience != ['user']])"
              is_error: result.status == 'error' || result.value.isError || `null`
              exit_code: not_null(result.value.structuredContent.exit_code, result.value.exit_code)
          - when: block.type == 'thinking' || block.type == 'redactedThinking' || block.type == 'reasoning'
            emit: reasoning
            fields: {text: block.thinking || block.text}
          - when: block.type == 'image' || block.type == 'text' && about.userVisible == `false`
            emit: context
            fields: {source: "'harness'", content: block.text || block}
          - when: block.type == 'text' && message.role == 'user'
            emit: user_message
            fields: {text: block.text}
          - when: block.type == 'text' && message.role == 'assistant'
            emit: reply
            fields: {text: block.text}
          - when: match(block.type, '^(?:systemNotification|actionRequired|toolConfirmation|contextLength|summarization)')
            emit: note
            fields: {label: block.type, data: block}

  - when: record.query == 'ledger'
    key: concat('ledger/', record.entry)
    emit: model_response
    fields:
      model: record.model
      usage:
        input_tokens: record.input_tokens
        output_tokens: record.output_tokens
        cache_read_tokens: record.cache_read_tokens
        cache_write_tokens: record.cache_write_tokens
        cost_usd: record.cost
  - when: "!(record.role) && record.query != 'ledger'"
    key: "'session'"
    first:
      - when: record.query || record.working_dir
        let: {used: record.accumulated_usage}
        all:
          - when: record.name || record.description
            emit: title
            fields: {text: record.name || record.description}
          - when: record.query != 'session' && to_number(record.accumulated_input_tokens || used.input_tokens) > `0`
            emit: model_response
            fields:
              model: (json(record.model_config_json) || record.model_config).model_name
              summed: true
              usage:
                input_tokens: not_null(record.accumulated_input_tokens, used.input_tokens)
                output_tokens: not_null(record.accumulated_output_tokens, used.output_tokens)
                cache_read_tokens: not_null(record.accumulated_cache_read_tokens, used.cache_read_input_tokens)
                cache_write_tokens: not_null(record.accumulated_cache_write_tokens, used.cache_write_input_tokens)
                cost_usd: record.accumulated_cost
