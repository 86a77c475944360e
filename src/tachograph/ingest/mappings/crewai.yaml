name: crewai
title: CrewAI, events from its bus
about:
  reads: Events from CrewAI's bus, as JSON
  checked: "Real: 1.6.1"
  tokens: Where the events have them
detect: record.timestamp && match(record.type, '^(?:crew_kickoff|tool_usage|agent_execution|llm_call)_(?:started|completed|finished)$')

# Events embed whole tasks and agents, with the model's key. Only what is needed is taken.
let: {kind: record.type}
time: record.timestamp
actor: record.agent_role || record.agent.role
first:
  - when: kind == 'task_started'
    emit: user_message
    fields: {text: record.task.description || record.task_name}
  - when: kind == 'llm_call_completed'
    emit: model_response
    fields: {model: record.model, usage: usage(record.usage), output: record.response}
  # There are no call ids, so calls are paired by agent, tool and order.
  - when: match(kind, '^tool_usage_(?:started|finished|error)$')
    call: concat(record.agent_role || '', '/', record.tool_name)
    first:
      - when: kind == 'tool_usage_started'
        emit: tool_call
        fields: {name: record.tool_name, arguments: json(record.tool_args)}
      - emit: tool_result
        fields:
          output: not_null(record.error, record.output)
          is_error: kind == 'tool_usage_error' || `null`
  - when: kind == 'agent_reasoning_completed'
    emit: reasoning
    fields: {text: record.plan}
  - when: kind == 'agent_execution_completed' || kind == 'lite_agent_execution_completed'
    emit: reply
    fields: {text: text(record.output), final: true}
  - when: kind == 'crew_kickoff_completed' || kind == 'crew_kickoff_failed'
    emit: end
    fields: {status: "match(kind, 'completed|failed')", reason: text(record.error)}
  - when: match(kind, '_(?:failed|error)$')
    emit: error
    fields: {action: kind, detail: record.error, fatal: false}
  - when: match(kind, '_(?:stream|thinking)_chunk$')
    ignore: The completed call holds it.
  - when: match(kind, '^(?:crew|task|agent|lite_agent|llm|tool|flow|method|memory|knowledge|mcp|a2a)_')
    emit: note
    fields: {label: kind}
