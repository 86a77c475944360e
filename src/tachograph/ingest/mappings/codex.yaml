name: codex
title: Codex CLI
about:
  reads: Codex CLI rollouts
  checked: "Real: 0.118 to 0.142. Made: 0.20, 0.46, and 0.177 with scripts, forks and subagents"
  tokens: Growth of the running total, less a fork's copy of its parent
  limits: >-
    A script that the model wrote is a call, and so is each command that it ran. A subagent is a session of its own.
locations: ["~/.codex/*sessions/**/rollout-*.jsonl*", "$CODEX_HOME/*sessions/**/rollout-*.jsonl*"]
detect: >-
  record.payload && contains(['session_meta', 'response_item', 'event_msg', 'turn_context'], record.type)
  || record.record_type == 'state'

time: record.timestamp
let:
  # The first versions wrote bare items, after a header.
  item: record.payload || record
  kind: item.type || record.type
  header: record.type == 'session_meta' || record_index == `0` && !(record.type) && record.id
  now: seconds(record.timestamp)
  # A fork opens with a copy of its parent's log. Turn ids sort by time, as the fork's own id does. Before there were
  # any, the copy ends with the burst in which it was written.
  dated_turn: copied && match(item.turn_id || turn, '^\w{8}-\w{4}-7.*')
  own_turn: copied && if(dated_turn, dated_turn > thread, subtract(now, before) > `1`)
carry:
  copied: if(own_turn, `false`, header && (thread && item.id != thread || item.forked_from_id) && `true` || `null`)
  thread: thread || header && item.id || `null`
  forked: header && item.forked_from_id || `null`
  before: now
  checked_out: checked_out || header && item.git.branch || `null`
  turn: item.turn_id
  model: record.type == 'turn_context' && item.model || `null`
  tier: item.thread_settings && (item.thread_settings.service_tier || 'default') || `null`
  cwd: (header || record.type == 'turn_context') && item.cwd || `null`
session: thread
branch: checked_out

first:
  # The total is repeated unchanged, so only its growth counts.
  - when: kind == 'token_count'
    let: {inherited: forked && !counted}
    growth: {grown: item.info.total_token_usage}
    carry: {counted: grown.input_tokens && `true`}
    all:
      - when: "!copied && add(grown.input_tokens, grown.output_tokens) > `0`"
        let: {spent: inherited && item.info.last_token_usage || grown}
        emit: model_response
        fields:
          model: model
          usage:
            input_tokens: spent.input_tokens
            output_tokens: spent.output_tokens
            cache_read_tokens: spent.cached_input_tokens
            cache_write_tokens: spent.cache_write_input_tokens
            reasoning_tokens: spent.reasoning_output_tokens
            tier: tier != 'default' && tier || `null`

  - when: header && item.id == thread
    all:
      - emit: note
        fields:
          label: "'session'"
          data: {cwd: item.cwd, version: item.cli_version, source: item.source, forked_from: item.forked_from_id}
      - when: item.base_instructions.text || item.instructions
        emit: system_prompt
        fields: {text: item.base_instructions.text || item.instructions}

  - when: copied && kind == 'user_message'
    emit: context
    fields: {source: "'the parent session'", content: item.message}
  - when: copied
    ignore: It is the parent's work.

  # Messages occur twice: as the model saw them, and as the interface showed them.
  - when: kind == 'user_message' || item.item.type == 'UserMessage'
    let: {said: item.message || text(item.item.content)}
    key: concat(turn, said)
    emit: user_message
    fields: {text: said, attachments: item.images || item.local_images || `null`}
  - when: kind == 'message'
    let: {said: text(item.content)}
    first:
      - when: record.metadata.compaction_output
        ignore: The compaction holds this summary.
      - when: item.role == 'assistant'
        emit: reply
        fields: {text: said, final: item.phase == 'final_answer' || `null`}
      - when: item.role != 'user'
        emit: system_prompt
        fields: {text: said, adds: true}
      - when: match(said, '^\s*(?:<\w+[ >]|# AGENTS\.md)')
        emit: context
        fields:
          source: match(said, '^\s*<(\w+)') || 'AGENTS.md'
          content: said
      - when: record.payload
        emit: note
        fields: {label: "'in the role of the user'", data: said}
      - emit: user_message
        fields: {text: said}
  - when: kind == 'agent_message' && item.author
    emit: context
    fields: {source: "concat('the agent ', item.author)", content: text(item.content)}
  - when: kind == 'reasoning'
    all:
      - when: text(item.summary) || text(item.content)
        emit: reasoning
        fields: {text: text(item.summary) || text(item.content)}

  - when: contains(['function_call', 'custom_tool_call', 'local_shell_call', 'tool_search_call'], kind)
    let:
      name: item.name || match(kind, '^(.*)_call')
      given: not_null(json(item.arguments), item.input, item.action)
    remember:
      calls: {key: item.call_id, value: name}
    call: item.call_id
    emit: tool_call
    fields: {name: name, arguments: given, cwd: given.workdir || cwd}

  # There is no error flag. The exit code is in a header, in JSON or in an earlier event; other failures are prose.
  - when: contains(['function_call_output', 'custom_tool_call_output', 'tool_search_output'], kind)
    let:
      shown: content(not_null(item.output.content, item.output, item.tools))
      wrapped: match(shown, '^\{\s*"(?:output|metadata)"') && json(shown)
      heading: match(shown, '(?s)^(?:Chunk ID|Command|Exit code|Wall time):.*?\nOutput:')
      ended: get(ends, item.call_id)
    call: item.call_id
    emit: tool_result
    fields:
      output: not_null(wrapped.output, shown)
      exit_code: >-
        not_null(wrapped.metadata.exit_code, match(heading, '(?m)^(?:Process exited with code|Exit code:) (-?\d+)'),
        ended.exit_code)
      status_code: match(heading, '(?m)^Process running with session') && `202`
      seconds: >-
        not_null(wrapped.metadata.duration_seconds, match(heading, '(?m)^Wall time: ([\d.]+) s'))
      is_error: >-
        (ended.failed || item.output.success == `false` || get(calls, item.call_id) == 'spawn_agent'
        && !match(shown, '^\{') || match(shown, '^(?:(?:\w+ ){0,2}(?:failed|rejected)(?::| for | by | in | to )|execution error|unsupported (?:\w+ ){0,2}call|(?:Wall time.*\n)?aborted\b|Script failed)'))
        && `true` || `null`

  - when: kind == 'web_search_call'
    call: concat('search-', record_index)
    all:
      - emit: tool_call
        fields: {name: "'web_search'", arguments: item.action}
      - emit: tool_result
        fields:
          output: {status: item.status || 'completed'}

  # These add detail to a call. Those that name none were run by a script that the model wrote.
  - when: >-
      contains(['exec_command_end', 'patch_apply_end', 'mcp_tool_call_end'], kind)
      || kind == 'item_completed' && contains(['CommandExecution', 'FileChange', 'McpToolCall'], item.item.type)
    let:
      done: item.item || item
      id: done.call_id || done.id
      failed: >-
        done.success == `false` || done.result.Err || done.result.Ok.isError || done.result.isError
        || done.exit_code == `null` && contains(['failed', 'declined'], done.status)
    remember:
      ends: {key: id, value: {exit_code: done.exit_code, failed: failed && `true`}}
    all:
      - when: "!get(calls, id) && !match(done.source, '^user_?[sS]hell')"
        key: id
        call: id
        all:
          - emit: tool_call
            fields:
              name: done.tool || done.invocation.tool || done.changes && 'apply_patch' || 'exec_command'
              arguments: "done.arguments || done.invocation.arguments || done.changes && {changes: done.changes} || {command: json(done.command)}"
              cwd: cwd
          - emit: tool_result
            fields:
              output: not_null(done.aggregated_output, done.result, done.error, done.stderr || done.stdout)
              exit_code: done.exit_code
              is_error: failed && `true` || `null`
          # A command that an interrupt killed is reported after it.
          - when: aborted && aborted == item.turn_id
            emit: end
            fields: {status: "'interrupted'"}

  - when: kind == 'turn_aborted'
    carry: {aborted: item.turn_id}
    emit: interrupt
    fields: {text: item.reason}
  - when: kind == 'error' || kind == 'stream_error' || kind == 'task_complete' && item.error
    emit: error
    fields: {action: "'model request'", detail: item.error || item.message, fatal: kind != 'stream_error'}
  - when: record.type == 'compacted'
    all:
      - emit: compaction
      - when: item.message
        emit: context
        fields: {source: "'summary of the earlier conversation'", content: item.message}
  - when: kind == 'thread_name_updated'
    emit: title
    fields: {text: item.thread_name}
  - when: kind == 'turn_context'
    emit: note
    fields:
      label: kind
      data: {model: item.model, cwd: item.cwd, approval_policy: item.approval_policy, sandbox: item.sandbox_policy}
  - when: match(kind, '^(?:agent_(?:message|reasoning)|context_compacted|item_(?:started|completed)|web_search_end)')
    ignore: It repeats what the model wrote.
  - when: kind == 'token_usage_record'
    ignore: The running total holds it.
  - when: record.record_type == 'state' || kind == 'compaction'
    ignore: It is empty or encrypted.
  # The tools that a script may call are only named in prose, so `additional_tools` is no full list.
  - when: >-
      record.type == 'event_msg' || contains(['session_meta', 'world_state', 'ghost_snapshot', 'additional_tools',
      'inter_agent_communication_metadata'], kind)
    emit: note
    fields: {label: kind, data: item}
