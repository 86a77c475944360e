name: openhands
title: OpenHands 1.x and its SDK
about:
  reads: "OpenHands 1.x and its SDK: a conversation's folder, or its events"
  checked: "Real: events. Made: folders, by CLI 1.16 and SDK 1.58. No: calls of an ACP agent"
  tokens: The last accumulated figures
locations: ["~/.openhands/*conversations/*/base_state.json", "$OPENHANDS_CONVERSATIONS_DIR/*/base_state.json"]
detect: >-
  record.id && record.source && match(record.kind, '^(?:[A-Z]\w+Event|UserRejectObservation|Condensation\w*)$')
  || record.agent && record.id && (record.stats.usage_to_metrics || match(file, '/base_state\.json$'))
companions: events/*.json

# A conversation is a folder with its state and a file for each event.
session: match(file, '(?:^|/)([^/]+)/(?:base_state|events/event-[^/]+)\.json$')
position: to_number(match(file, '/events/event-0*(\d+)[^/]*$'))
key: record.id
time: record.timestamp
let:
  kind: record.kind
  stats: record.stats || record.key == 'stats' && record.value || record.value.stats
first:
  # These figures accumulate, so the last stand for each model's whole spend.
  - when: stats || !kind && record.agent
    each: entries(stats.usage_to_metrics)[?to_number(value.accumulated_token_usage.prompt_tokens) > `0`]
    let: {used: item.value.accumulated_token_usage}
    key: concat('usage/', item.key)
    emit: model_response
    fields:
      model: item.value.model_name
      summed: true
      usage:
        input_tokens: used.prompt_tokens
        output_tokens: used.completion_tokens
        cache_read_tokens: used.cache_read_tokens
        cache_write_tokens: used.cache_write_tokens
        reasoning_tokens: used.reasoning_tokens
        cost_usd: to_number(item.value.accumulated_cost) > `0` && item.value.accumulated_cost || `null`

  - when: kind == 'SystemPromptEvent'
    all:
      - emit: system_prompt
        fields: {text: text(record.system_prompt)}
      - emit: tool_definitions
        fields: {tools: record.tools}
  - when: kind == 'MessageEvent'
    let: {said: text(record.llm_message.content)}
    first:
      - when: record.source == 'user'
        emit: user_message
        fields: {text: said}
      - when: record.source == 'agent'
        emit: reply
        fields: {text: said, reasoning: record.llm_message.reasoning_content}
      - emit: context
        fields: {source: record.source, content: said}

  - when: kind == 'ActionEvent'
    all:
      - when: record.reasoning_content || record.responses_reasoning_item.summary
        emit: reasoning
        fields: {text: record.reasoning_content || text(record.responses_reasoning_item.summary)}
      - let:
          thought: text(record.thought)
        when: text(record.thought)
        emit: reply
        fields:
          text: if(match(thought, '^<think>'), match(thought, '(?s)</think>\s*(.*)'), thought)
      - call: record.tool_call_id
        emit: tool_call
        fields:
          name: record.tool_name
          arguments: json(record.tool_call.arguments || record.tool_call.function.arguments) || record.action
  - when: kind == 'ObservationEvent'
    let: {seen: record.observation}
    all:
      # A command that has not ended has the code -1.
      - call: record.tool_call_id
        emit: tool_result
        fields:
          output: content(not_null(seen.content, seen.output, seen.message, seen))
          is_error: (seen.is_error || seen.error) && `true` || `null`
          exit_code: seen.exit_code != `-1` && seen.exit_code || `null`
          status_code: seen.exit_code == `-1` && !(seen.is_error) && `202` || `null`
      - when: record.tool_name == 'finish'
        emit: reply
        fields: {text: text(seen.content) || seen.message, final: true}
  # Another agent that OpenHands drives. Each change of state repeats the call.
  - when: kind == 'ACPToolCallEvent'
    key: record.tool_call_id
    call: record.tool_call_id
    all:
      - emit: tool_call
        fields: {name: record.tool_kind || record.title, arguments: record.raw_input}
      - when: record.status == 'completed' || record.status == 'failed'
        emit: tool_result
        fields:
          output: not_null(record.raw_output, record.content)
          is_error: record.is_error || record.status == 'failed' || `null`
  - when: kind == 'AgentErrorEvent' || kind == 'UserRejectObservation'
    call: record.tool_call_id
    emit: tool_result
    fields: {output: record.error || record.rejection_reason, is_error: true}

  - when: kind == 'ConversationErrorEvent'
    emit: error
    fields: {action: record.code, detail: record.detail, fatal: true}
  - when: record.key == 'execution_status' && contains(['error', 'stuck'], record.value)
    emit: end
    fields: {status: "'failed'", reason: record.value}
  - when: kind == 'PauseEvent' || kind == 'InterruptEvent'
    emit: interrupt
  - when: kind == 'Condensation'
    all:
      - emit: compaction
      - emit: context
        fields: {source: "'summary of the earlier conversation'", content: record.summary}
  - when: match(kind, '^(?:ConversationStateUpdate|Condensation|Token|LLMCompletionLog|HookExecution|StreamingDelta|SecurityAnalysis)')
    emit: note
    fields: {label: record.key || kind, data: record.value}
