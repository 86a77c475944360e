name: agent-forensics
title: agent-forensics
about:
  reads: A `forensics.db`
  checked: "Made: 0.4.0"
  tokens: None
detect: match(record.sqlite_tables.events, '(?s)^(?=.*event_type)(?=.*agent_id)(?=.*input_data)(?=.*output_data).*reasoning')
sql:
  events: SELECT * FROM events ORDER BY session_id, timestamp, rowid

session: record.session_id
key: record.event_id
time: record.timestamp
actor: record.agent_id
let:
  type: record.event_type
  given: json(record.input_data)
  got: json(record.output_data)
  why: record.reasoning || `null`
first:
  - when: type == 'decision'
    emit: decision
    fields: {action: record.action, input: given, reasoning: why}
  - when: type == 'final_decision'
    emit: reply
    fields: {text: "concat(not_null(got.response, got))", final: true, reasoning: why}

  - when: type == 'tool_call_start'
    emit: tool_call
    fields: {name: "match(record.action, '^(?:tool:)?(.*)')", arguments: given, reasoning: why}
  # Its framework hooks wrap a tool's answer.
  - when: type == 'tool_call_end'
    emit: tool_result
    fields: {output: "if(keys(got) == ['result'], got.result, got)"}
  - when: type == 'error' && record.action == 'tool_error'
    emit: tool_result
    fields: {output: got, is_error: true}
  - when: type == 'error'
    emit: error
    fields: {action: record.action, detail: got, reasoning: why}

  - when: type == 'llm_call_start'
    emit: model_request
    fields: {model: given._model_config.model, settings: given._model_config, input: given, reasoning: why}
  - when: type == 'llm_call_end'
    emit: model_response
    fields: {output: "not_null(got.response, got)"}

  - when: type == 'context_injection'
    emit: context
    fields: {source: "match(record.action, '^(?:context:)?(.*)')", content: given, reasoning: why}
  - when: type == 'prompt_state' || type == 'prompt_drift'
    emit: system_prompt
    fields: {text: given.system_prompt, metadata: given.metadata}
  - when: type == 'guardrail_pass' || type == 'guardrail_block'
    emit: guardrail
    fields: {action: given.action, allowed: type == 'guardrail_pass', intent: given.intent, reason: why}
