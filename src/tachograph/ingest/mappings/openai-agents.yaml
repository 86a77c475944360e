name: openai-agents
title: OpenAI Agents SDK traces
about:
  reads: OpenAI Agents SDK traces
  checked: "Real: 0.3.3"
  tokens: Where the spans have them
  limits: A `response` span holds no text, so there are no replies to check.
aliases: [openai_agents]
detect: record.object == 'trace.span' && record.span_data || record.object == 'trace' && record.workflow_name
# A span is written when it ends, so after its children.
unordered: true

let:
  span: record.span_data
  kind: span.type
session: record.trace_id || record.object == 'trace' && record.id
key: record.id
time: record.started_at
first:
  - when: record.object == 'trace'
    emit: title
    fields: {text: record.workflow_name}
  - when: kind == 'function'
    call: record.id
    all:
      - emit: tool_call
        fields: {name: span.name, arguments: json(span.input)}
      - time: record.ended_at
        emit: tool_result
        fields:
          output: span.output || record.error
          is_error: record.error && `true`
          detail: record.error
  - when: kind == 'response' || kind == 'generation'
    all:
      - each: span.input[?role == 'user']
        key: concat('user/', item_index, text(item.content))
        emit: user_message
        fields: {text: text(item.content)}
      - time: record.ended_at
        all:
          - emit: model_response
            fields:
              model: span.model
              response_id: span.response_id
              usage: usage(span.usage)
              raised: "record.error && {type: record.error.message, message: to_string(record.error.data)}"
          - each: span.output[?role == 'assistant' && text(content)]
            emit: reply
            fields: {text: text(item.content)}
  - when: kind == 'handoff'
    actor: span.from_agent
    emit: handoff
    fields: {to: span.to_agent}
  - when: kind == 'guardrail'
    emit: guardrail
    fields: {action: span.name, allowed: "!(span.triggered)", by: span.name}
  # The last agent to end has the last word.
  - when: kind == 'agent'
    all:
      - emit: note
        fields: {label: kind, data: span}
      - key: "'end'"
        time: record.ended_at
        emit: end
        fields:
          status: record.error && 'failed' || 'completed'
          reason: record.error.message || span.name
  - when: kind
    emit: note
    fields: {label: kind, data: span}
