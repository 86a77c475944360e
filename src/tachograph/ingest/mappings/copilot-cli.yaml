name: copilot-cli
title: GitHub Copilot CLI
about:
  reads: GitHub Copilot CLI events, its `--output-format json`, and VS Code's hook transcripts
  checked: "Real: 1.0.35, 1.0.65. Made: 1.0.102"
  tokens: Each request. In older versions at each shutdown, and only the output if it was killed
aliases: [copilot]
locations:
  - ~/.copilot/session-state/*/events.jsonl
  - ~/.copilot/session-state/*.jsonl
  - $COPILOT_HOME/session-state/*/events.jsonl
detect: >-
  record.id && record.data
  && contains(['session.start', 'user.message', 'assistant.message', 'tool.execution_start'], record.type)

let:
  data: record.data
  kind: record.type
carry:
  model: data.newModel || data.selectedModel || kind == 'assistant.message' && data.model || `null`
  cwd: data.context.cwd
remember:
  agents: {key: kind == 'subagent.started' && record.agentId || `null`, value: data.toolCallId}
session: kind == 'session.start' && data.sessionId
key: record.id
time: record.timestamp
actor: data.parentToolCallId || get(agents, record.agentId) || record.agentId
first:
  - when: record.ephemeral
    ignore: It is only printed, and a later record holds it.
  - when: kind == 'user.message' && (data.parentToolCallId || record.agentId || match(data.source, '^(?:skill|system|agent|hook)'))
    emit: context
    fields: {source: data.source, content: data.content}
  - when: kind == 'user.message'
    emit: user_message
    fields: {text: data.content, attachments: data.attachments || `null`}
  - when: kind == 'system.message'
    emit: system_prompt
    fields: {text: data.content}

  - when: kind == 'assistant.message'
    all:
      # Until the shutdown supersedes it, the output so far is all that is known.
      - when: data.outputTokens && !itemised
        carry:
          written: add(written, data.outputTokens)
        key: concat('usage/', run || '', '/0')
        emit: model_response
        fields:
          model: model
          summed: true
          usage: {output_tokens: written}
      - when: data.reasoningText
        emit: reasoning
        fields: {text: data.reasoningText}
      - when: data.content
        emit: reply
        fields: {text: data.content}
      - each: data.toolRequests
        remember:
          requested: {key: item.toolCallId, value: item.name}
        call: item.toolCallId
        emit: tool_call
        fields: {name: item.name, arguments: json(item.arguments), cwd: cwd}
  - when: kind == 'assistant.reasoning'
    emit: reasoning
    fields: {text: data.content}

  - when: kind == 'tool.execution_start' && get(requested, data.toolCallId)
    ignore: The message listed it.
  - when: kind == 'tool.execution_start'
    remember:
      requested: {key: data.toolCallId, value: data.toolName}
    call: data.toolCallId
    emit: tool_call
    fields: {name: data.toolName, arguments: json(data.arguments), cwd: cwd}
  # A command that fails is still a success. Its code ends the text.
  - when: kind == 'tool.execution_complete'
    let:
      name: get(requested, data.toolCallId)
      printed: match(name, 'bash|shell') && data.result.content
    call: data.toolCallId
    emit: tool_result
    fields:
      output: not_null(data.error.message, data.result.content, data.result, data.error)
      is_error: data.success == `false` || `null`
      exit_code: not_null(data.shellExecution.exitCode, match(printed, ' with exit code (-?\d+)>\s*$'))
      status_code: match(printed, '(?m)^<command (?:started in|with .{1,80} is still running)') && `202`
      agent: name == 'task' && data.toolCallId || `null`

  - when: kind == 'session.usage_record'
    carry: {itemised: true}
    emit: model_response
    fields:
      model: data.usage.model
      seconds: divide(data.usage.duration, `1000`)
      usage:
        input_tokens: data.usage.inputTokens
        output_tokens: data.usage.outputTokens
        cache_read_tokens: data.usage.cacheReadTokens
        cache_write_tokens: data.usage.cacheWriteTokens
        reasoning_tokens: data.usage.reasoningTokens
  # Older versions have only these totals.
  # After a resume, some versions count from zero and some go on. Only the latter cover the output of both runs.
  - when: kind == 'session.shutdown'
    let:
      output: sum(values(data.modelMetrics)[].usage.outputTokens)
      earlier: output >= add(last_output, written) && last_metrics
    all:
      - when: "!itemised"
        each: entries(data.modelMetrics)
        let:
          now: item.value.usage
          then: get(earlier, item.key).usage
        key: concat('usage/', run || '', '/', item_index)
        emit: model_response
        fields:
          model: item.key
          summed: true
          usage:
            input_tokens: subtract(now.inputTokens, then.inputTokens)
            output_tokens: subtract(now.outputTokens, then.outputTokens)
            cache_read_tokens: subtract(now.cacheReadTokens, then.cacheReadTokens)
            cache_write_tokens: subtract(now.cacheWriteTokens, then.cacheWriteTokens)
            reasoning_tokens: subtract(now.reasoningTokens, then.reasoningTokens)
      - when: data.modelMetrics
        carry: {run: record.id, written: 0, last_output: output, last_metrics: data.modelMetrics}
      - when: data.shutdownType == 'error'
        emit: end
        fields: {status: "'failed'", reason: data.errorReason}

  - when: kind == 'result'
    emit: end
    fields: {status: record.exitCode == `0` && 'completed' || 'failed'}
  - when: kind == 'abort'
    emit: interrupt
    fields: {text: data.reason}
  - when: kind == 'session.error'
    emit: error
    fields: {action: data.errorType, detail: data.message}
  - when: kind == 'session.compaction_complete' && data.success
    all:
      - emit: compaction
        fields: {tokens_before: data.preCompactionTokens}
      - emit: context
        fields: {source: "'summary of the earlier conversation'", content: data.summaryContent}
  - when: kind == 'session.task_complete' && data.summary
    emit: reply
    fields: {text: data.summary, final: true}
  - when: kind == 'session.title_changed'
    emit: title
    fields: {text: data.title}
  - when: kind == 'system.notification' || kind == 'skill.invoked'
    emit: context
    fields: {source: kind, content: data.content}
  # A hook's input repeats the call and its result.
  - when: kind == 'hook.start'
    emit: note
    fields: {label: kind, data: data.hookType}
  - when: match(kind, '^(?:session|assistant|hook|subagent|permission|tool|user_input|external_tool|model)\.')
    emit: note
    fields: {label: kind, data: data}
