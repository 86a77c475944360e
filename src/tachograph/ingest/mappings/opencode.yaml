name: opencode
title: OpenCode and Kilo
about:
  reads: >-
    `opencode.db` of versions 1 and 2, Kilo's `kilo.db`, OpenCode's events, an exported session, `run --format json`,
    or the older tree of files
  checked: >-
    Real: 1.17 events. Made: the tree of 1.1; the database, export and output of 1.19; the databases of 2.2 and Kilo
    7.7
  tokens: Each step, or else each message
  limits: A subagent is a session of its own.
aliases: [kilo]
locations:
  - $XDG_DATA_HOME/opencode/opencode*.db
  - $XDG_DATA_HOME/opencode/storage/message/*/*.json
  - $XDG_DATA_HOME/kilo/kilo*.db
detect: >-
  record.sqlite_tables.part && record.sqlite_tables.message && record.sqlite_tables.session
  || record.sqlite_tables.session_v2 && record.sqlite_tables.session_message
  || match(record.type, '^(?:session\.(?:created|updated)|message\.(?:part\.)?updated)') && (record.data || record.properties)
  || record.sessionID && record.id && (record.role || record.messageID) || record.messages[0].info.role && record.info
  || record.sessionID && record.type && (record.part || record.error)
companions: ../../part/{stem}/*.json
sql:
  session: SELECT id AS session_id, title FROM session
  message: >-
    SELECT id, session_id, data AS info, (
      SELECT json_group_array(json_set(data, '$.id', id, '$.created', time_created))
      FROM (SELECT * FROM part WHERE message_id = message.id AND json_valid(data) ORDER BY time_created, id)
    ) AS parts
    FROM message ORDER BY session_id, time_created, id
  session_v2: SELECT id AS session_id, title FROM session_v2
  # Version 2 copies what version 1 wrote, and that has been read above. Of these two queries, one gives rows.
  added: >-
    SELECT new.id, session_id, type, data, directory
    FROM session_message AS new JOIN session_v2 ON session_v2.id = session_id
    WHERE new.id NOT IN (SELECT id FROM message)
    AND new.time_created > (SELECT coalesce(max(time_created), 0) FROM message WHERE session_id = new.session_id)
    ORDER BY session_id, seq
  all: >-
    SELECT new.id, session_id, type, data, directory
    FROM session_message AS new JOIN session_v2 ON session_v2.id = session_id
    WHERE 'message' NOT IN (SELECT name FROM sqlite_master)
    ORDER BY session_id, seq

# A record is a row, an event, an exported session, one file of the older tree, or a line from `run --format json`.
# All repeat whole objects.
let:
  event: record.part && record || record.type && !(record.sessionID || record.directory) && (json(record.data) || record.properties)
  about: match(record.type, '^session\.(?:created|updated)') && event.info || record.messages && record.info
  in_tree: record.sessionID && record.id && record
session: record.session_id || event.sessionID || event.info.sessionID || event.part.sessionID || about.id || record.sessionID
time: record.timestamp
first:
  - when: record.query == 'added' || record.query == 'all'
    let: {row: json(record.data)}
    key: record.id
    time: row.time.created
    first:
      - when: record.type == 'user'
        emit: user_message
        fields: {text: row.text, attachments: row.files || `null`}
      - when: record.type == 'assistant'
        all:
          - when: row.tokens
            emit: model_response
            fields:
              model: row.model.id
              response_id: concat('opencode/', row.time.created, '/', hash(row.tokens))
              usage:
                input_tokens: add(row.tokens.input, row.tokens.cache.read, row.tokens.cache.write)
                output_tokens: add(row.tokens.output, row.tokens.reasoning)
                cache_read_tokens: row.tokens.cache.read
                cache_write_tokens: row.tokens.cache.write
                reasoning_tokens: row.tokens.reasoning
                cost_usd: to_number(row.cost) > `0` && row.cost || `null`
          - each: row.content
            as: part
            let: {state: part.state}
            time: part.time.created
            first:
              - when: part.type != 'tool' && !(part.text) || state.status == 'streaming'
                ignore: It is still being written.
              - when: part.type == 'text'
                emit: reply
                fields: {text: part.text}
              - when: part.type == 'reasoning'
                emit: reasoning
                fields: {text: part.text}
              - when: part.type == 'tool'
                call: part.id
                all:
                  - emit: tool_call
                    fields: {name: part.name, arguments: state.input, cwd: record.directory}
                  - when: state.status == 'completed' || state.status == 'error'
                    time: part.time.completed
                    emit: tool_result
                    fields:
                      output: not_null(state.error.message, content(state.content))
                      is_error: state.status == 'error' || `null`
                      exit_code: state.metadata.exit
          - when: row.error
            time: row.time.completed
            first:
              - when: row.error.type == 'aborted'
                emit: interrupt
              - emit: error
                fields: {action: "'model request'", detail: row.error, fatal: true}
      - when: contains(['synthetic', 'system', 'skill'], record.type)
        emit: context
        fields: {source: "'harness'", content: row.text}
      - when: record.type == 'shell'
        emit: context
        fields: {source: "'bash-output'", content: row}
      - when: record.type == 'compaction' && row.status == 'completed'
        all:
          - emit: compaction
            fields: {trigger: row.reason}
          - emit: context
            fields: {source: "'summary of the earlier conversation'", content: row.summary}
      - when: record.type == 'idle' || record.type == 'compaction' || match(record.type, '-switched$')
        emit: note
        fields: {label: record.type, data: row}

  - when: record.type == 'error' && record.error
    emit: error
    fields: {action: "'model request'", detail: record.error, fatal: true}
  - when: event && !about && !(event.info || event.part)
    emit: note
    fields: {label: record.type, data: event}
  - when: event || in_tree || record.query || record.messages
    all:
      - when: (about.title || record.query && record.title) && !match(about.title || record.title, '^New session - ')
        key: "'title'"
        emit: title
        fields: {text: about.title || record.title}
      - each: >-
          record.messages || record.query == 'message' && [{info: json(record.info), parts: json(record.parts)}]
          || !about && [{info: event.info || in_tree.role && record, parts: event.part || in_tree.messageID && record}]
          || `null`
        as: message
        let:
          info: message.info
          id: info.id || record.id
        remember:
          messages: {key: info.role && id || `null`, value: {role: info.role, model: info.modelID, cwd: info.path.cwd}}
        time: info.time.created
        position: record.messages && message_index
        all:
          # Steps and their message give the same tokens. The message's serve where no step is at hand.
          - when: "!event && add(info.tokens.input, info.tokens.output) > `0` && !(message.parts[?type == 'step-finish'])"
            key: id
            emit: model_response
            fields:
              model: info.modelID
              usage:
                input_tokens: add(info.tokens.input, info.tokens.cache.read, info.tokens.cache.write)
                output_tokens: add(info.tokens.output, info.tokens.reasoning)
                cache_read_tokens: info.tokens.cache.read
                cache_write_tokens: info.tokens.cache.write
                reasoning_tokens: info.tokens.reasoning
                cost_usd: to_number(info.cost) > `0` && info.cost || `null`
          - each: message.parts || `null`
            as: part
            let:
              owner: get(messages, part.messageID || id)
              state: part.state
            key: part.id
            time: part.created || event.time || state.time.start || part.time.start > `0` && part.time.start
            first:
              - when: contains(['text', 'reasoning'], part.type) && !(part.text) || state.status == 'pending'
                ignore: It is still being written.
              - when: part.type == 'file' || part.type == 'text' && part.synthetic
                emit: context
                fields: {source: "'attachment'", content: part.text || part}
              # A part in a file of its own has no role, but only the model's are timed.
              - when: part.type == 'text' && if(owner, owner.role == 'user', !(part.time.start > `0`))
                emit: user_message
                fields: {text: part.text}
              - when: part.type == 'text'
                emit: reply
                fields: {text: part.text}
              - when: part.type == 'reasoning'
                emit: reasoning
                fields: {text: part.text}
              - when: part.type == 'tool'
                call: part.callID
                all:
                  - emit: tool_call
                    fields: {name: part.tool, arguments: state.input, cwd: owner.cwd}
                  # A command that fails is still completed, and so is a call that could not be understood.
                  - when: state.status == 'completed' || state.status == 'error'
                    time: state.time.end
                    emit: tool_result
                    fields:
                      output: not_null(state.error, state.output)
                      is_error: state.status == 'error' || part.tool == 'invalid' || `null`
                      exit_code: state.metadata.exit
              - when: part.type == 'step-finish' && !in_tree
                emit: model_response
                fields:
                  model: owner.model
                  # A fork copies its parent's messages under new ids, but with their times.
                  response_id: concat('opencode/', info.time.created, '/', hash(part.tokens))
                  usage:
                    input_tokens: add(part.tokens.input, part.tokens.cache.read, part.tokens.cache.write)
                    output_tokens: add(part.tokens.output, part.tokens.reasoning)
                    cache_read_tokens: part.tokens.cache.read
                    cache_write_tokens: part.tokens.cache.write
                    reasoning_tokens: part.tokens.reasoning
                    cost_usd: to_number(part.cost) > `0` && part.cost || `null`
              - when: part.type == 'compaction'
                emit: compaction
                fields: {trigger: part.auto && 'auto' || 'manual'}
              - when: contains(['step-start', 'step-finish', 'patch', 'snapshot', 'agent', 'subtask', 'retry'], part.type)
                emit: note
                fields: {label: part.type, data: part}
          - when: info.error
            key: id
            time: info.time.completed
            first:
              - when: info.error.name == 'MessageAbortedError'
                emit: interrupt
              - emit: error
                fields: {action: "'model request'", detail: info.error, fatal: true}
