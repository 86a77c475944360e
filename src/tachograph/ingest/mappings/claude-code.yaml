name: claude-code
title: Claude Code
about:
  reads: Claude Code transcripts, with their `subagents` folder; `--output-format stream-json`
  checked: "Real: 1.0.98 to 2.1.199. Made: 2.1.358, both forms"
  tokens: Once a reply, at their largest
  limits: Compacting is not among the tokens. `stream-json` has no prompt, and only part of a subagent's tokens.
# A transcript, or the output of `claude -p --output-format stream-json`.
detect: >-
  record.sessionId && record.uuid && record.type && contains(keys(record), 'parentUuid')
  && !(record.message.parts || record.systemPayload)
  || record.session_id && record.subtype == 'init'
  || (record.uuid || record.session_id) && contains(['user', 'assistant'], record.type) && record.message.content
  || record.type == 'summary' && record.leafUuid
companions: "{stem}/subagents/**/*.jsonl"
aliases: [claude]
settled: true
locations: ["~/.claude/projects/*/*.jsonl", "~/.config/claude/projects/*/*.jsonl", "$CLAUDE_CONFIG_DIR/projects/*/*.jsonl"]
abridged: "!(record.sessionId) && record.session_id"
branch: record.gitBranch

session: record.sessionId || record.session_id
key: concat(printed || '', record.uuid)
time: record.timestamp
# A subagent's records carry its parent's session id. Old versions wrote them into the parent's file, without a name.
actor: record.isSidechain && (record.agentId || 'subagent') || record.parent_tool_use_id
let:
  message: record.message
  printed: "!(record.sessionId) && record.session_id && 'printed/'"
first:
  - when: record.type == 'assistant' && (record.isApiErrorMessage || record.is_api_error_message)
    emit: error
    fields: {action: "'model request'", detail: text(message.content), fatal: true}

  - when: record.type == 'assistant' && message.model == '<synthetic>'
    emit: note
    fields: {label: "'written by the harness'", data: text(message.content)}

  - when: record.type == 'assistant'
    let:
      # Tools that scrub logs put one word in place of many ids. The size of its input then tells a reply apart.
      reply: >-
        match(message.id, '^\D*+\d.*') || match(record.requestId, '^\D*+\d.*')
        || join(' ', [record.sessionId, record.agentId || '', to_string(usage(message.usage).input_tokens)])
    all:
      # One reply is written as several lines, which repeat its usage. Early lines can hold a partial count.
      - emit: model_response
        key: concat(printed || '', reply)
        largest: true
        fields:
          model: message.model
          provider: "'anthropic'"
          response_id: reply
          usage: usage(message.usage)
      - when: printed && !(record.parent_tool_use_id)
        carry:
          shown: add(shown, subtract(message.usage.output_tokens, last.reply == reply && last.tokens))
          last: {reply: reply, tokens: message.usage.output_tokens}
      - each: message.content
        as: block
        first:
          - when: block.type == 'tool_use' || block.type == 'server_tool_use'
            emit: tool_call
            call: block.id
            fields: {name: block.name, arguments: block.input, cwd: record.cwd}
          - when: block.type == 'thinking' || block.type == 'redacted_thinking'
            emit: reasoning
            fields: {text: block.thinking}
          - when: block.type == 'text' || type(block) == 'string'
            emit: reply
            fields: {text: text(block)}
          - when: block.tool_use_id
            emit: tool_result
            call: block.tool_use_id
            fields: {output: block.content}

  # Most records of this type are not the person speaking.
  - when: record.type == 'user'
    each: message.content
    as: block
    let:
      said: text(block)
    carry: {begun: true}
    first:
      - when: block.type == 'tool_result'
        call: block.tool_use_id
        let:
          # The model is shown the start of a long output. The rest is in a file beside the log.
          saved_to: match(content(block.content), '^<persisted-output>\s.{0,80}saved to. (.+)')
          whole: saved_to && side_file(file, 'tool-results', record.toolUseResult.persistedOutputPath || saved_to)
        all:
          - when: whole
            emit: note
            fields: {label: "'whole output'", data: whole}
          - emit: tool_result
            fields:
              output: content(block.content)
              is_error: block.is_error || `false`
              agent: printed && record.tool_use_result.agentId && block.tool_use_id || record.toolUseResult.agentId
              # A task sent to the background has been accepted, not done.
              status_code: (record.toolUseResult.isAsync || record.toolUseResult.backgroundTaskId) && `202` || `null`
              detail: record.toolUseResult
      - when: said == 'Tool loaded.' && message.content[?type == 'tool_result']
        ignore: The program adds it to the result of a search for tools.
      - when: block.type == 'image' || block.type == 'document'
        emit: context
        fields: {source: "'attachment'", content: block}
      - when: record.isCompactSummary
        emit: context
        fields: {source: "'summary of the earlier conversation'", content: said}
      - when: match(said, '^\[Request interrupted')
        emit: interrupt
        fields: {text: said}
      - when: record.isSidechain && !(record.parentUuid) && said
        emit: handoff
        fields: {to: record.agentId || 'subagent', text: said}
      # A command with arguments is a request. One without, such as /exit, only works the program.
      - when: match(said, '^<command-(?:name|message)>') && match(said, '<command-args>\s*[^<\s]')
        emit: user_message
        fields:
          text: join(' ', [match(said, '<command-name>([^<]*)') || '', match(said, '(?s)^(?>.*?<command-args>)(.*)</command-args>') || ''])
      - when: match(said, '^<(?:command-name|command-message|local-command-\w+)>')
        emit: note
        fields: {label: "'command'", data: said}
      - when: match(said, '^\s*<(system-reminder|task-notification|ide_\w+|bash-\w+|user-prompt-submit-hook)>')
        emit: context
        fields: {source: "match(said, '<([\\w-]+)>')", content: said}
      - when: >-
          (record.isMeta && record.origin.kind != 'channel' || record.isSynthetic || record.isSidechain
          || record.parent_tool_use_id) && said
        emit: context
        fields: {source: "'harness'", content: said}
      - when: block.type == 'text' || type(block) == 'string'
        emit: user_message
        fields: {text: said}

  - when: record.type == 'system'
    first:
      - when: record.subtype == 'api_error'
        emit: error
        fields: {action: "'model request, to be retried'", detail: record.error, fatal: false}
      - when: record.subtype == 'compact_boundary' || record.subtype == 'microcompact_boundary'
        let: {about: record.compactMetadata || record.microcompactMetadata || record.compact_metadata}
        emit: compaction
        fields: {trigger: about.trigger, tokens_before: about.preTokens || about.pre_tokens}
      - carry: {model: record.subtype == 'init' && record.model || `null`}
        emit: note
        fields: {label: record.subtype || 'system', data: record}

  - when: record.type == 'attachment'
    let: {attachment: record.attachment}
    first:
      # What the user typed while the agent was busy.
      - when: attachment.type == 'queued_command' && attachment.commandMode == 'prompt'
        emit: user_message
        fields: {text: text(attachment.prompt)}
      - when: attachment.type == 'queued_command'
        emit: context
        fields: {source: attachment.commandMode, content: attachment.prompt}
      - when: contains(['hook_additional_context', 'file', 'nested_memory', 'edited_text_file'], attachment.type)
        emit: context
        fields: {source: attachment.type, content: attachment}
      - emit: note
        fields: {label: attachment.type, data: attachment}

  - when: record.type == 'ai-title' || record.type == 'custom-title'
    emit: title
    fields: {text: record.aiTitle || record.customTitle}

  - when: record.type == 'result'
    let: {rest: "subtract(record.usage.output_tokens, shown)"}
    carry: {shown: 0}
    all:
      # A message is printed before its output has been counted.
      - when: rest > `0` && last
        emit: model_response
        fields:
          model: model
          provider: "'anthropic'"
          usage: {input_tokens: 0, output_tokens: rest}
      - emit: end
        fields:
          status: (record.is_error || record.subtype != 'success') && 'failed' || 'completed'
          reason: record.terminal_reason || record.subtype
  - when: record.type == 'stream_event'
    ignore: The finished message holds it.
  - when: contains(['api-request', 'api-request-blob', 'call-started'], record.type)
    ignore: It repeats the conversation.

  # A `summary` can be about another session, so it is no title. A file may open with hundreds, or hold nothing else.
  - when: record.type == 'summary' && !begun
    ignore: It is about an earlier session.
  - when: >-
      contains(['progress', 'summary', 'file-history-snapshot', 'queue-operation', 'last-prompt', 'permission-mode',
      'mode', 'agent-name', 'agent-setting', 'pr-link', 'tag', 'agent-color', 'worktree-state', 'content-replacement',
      'attribution-snapshot', 'bridge-session', 'file-history-delta', 'rate_limit_event', 'api-request-route',
      'api-request-shape', 'atis-latch', 'cost-state', 'tools-used', 'tool_progress', 'tool_use_summary'], record.type)
    emit: note
    fields: {label: record.type, data: record.data || record}
