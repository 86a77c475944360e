name: openhands-0
title: OpenHands 0.x
about:
  reads: "OpenHands 0.x: trajectories, event folders, evaluation output"
  checked: "Real: trajectories. No: the rest"
  tokens: Once a response
locations: ["~/.openhands/sessions/*/events/*.json", "~/.openhands-state/sessions/*/events/*.json"]
detect: >-
  [record, record.history[0]][?source && type(id) == 'number' && (action && args || observation && type(extras) == 'object')]

# A record is an event, or an evaluation's line with all the events of one run.
standalone: type(record.history) == 'array'
session: record.instance_id || match(file, '(?:^|/)([^/]+)/events/\d+\.json$')
each: record.history || [record]
as: event
let:
  args: event.args
  about: event.tool_call_metadata
  response: about.model_response
  asked: response.choices[0].message.tool_calls
key: concat('event/', event.id)
time: event.timestamp
position: record.history && event_index || match(file, '/events/\d+\.json$') && event.id
all:
  # The response is attached to each of its actions, and again to their observations.
  - when: event.action && response.usage
    key: concat('response/', response.id, response.created)
    emit: model_response
    fields:
      model: response.model
      # The library that reports this has already put the cache inside the prompt.
      usage: usage(response.usage)
  - first:
      - when: event.action == 'system'
        emit: system_prompt
        fields: {text: args.content}
      - when: event.action == 'message' && event.source == 'user'
        emit: user_message
        fields: {text: args.content, attachments: args.image_urls || `null`}
      - when: event.action == 'message'
        emit: reply
        fields: {text: args.content}
      - when: event.action == 'finish' || event.action == 'reject'
        call: event.id
        all:
          # Nothing answers this call.
          - when: about
            all:
              - emit: tool_call
                fields: {name: event.action}
              - emit: tool_result
                fields: {is_error: false}
          - emit: reply
            fields: {text: args.final_thought || args.thought || event.message, final: true}
      - when: event.action == 'condensation'
        emit: compaction
      - when: contains(['change_agent_state', 'recall', 'null', 'condensation_request'], event.action)
        emit: note
        fields: {label: event.action, data: args}
      - when: event.action
        all:
          - when: args.thought && event.action != 'think'
            emit: reply
            fields: {text: args.thought}
          - call: event.id
            emit: tool_call
            fields:
              name: about.function_name || event.action
              arguments: length(asked) == `1` && json(asked[0].function.arguments) || args

      - when: event.observation == 'agent_state_changed' && contains(['error', 'stopped'], event.extras.agent_state)
        emit: end
        fields:
          status: event.extras.agent_state == 'error' && 'failed' || 'interrupted'
          reason: event.extras.reason || `null`
      - when: event.observation == 'agent_state_changed' || event.observation == 'null'
        emit: note
        fields: {label: event.observation, data: event.extras}
      - when: event.observation == 'recall'
        emit: context
        fields: {source: "'recall'", content: event.extras}
      - when: event.observation && event.cause
        let:
          code: not_null(event.extras.metadata.exit_code, event.extras.exit_code)
        call: event.cause
        emit: tool_result
        fields:
          output: event.content
          is_error: (contains(['error', 'user_rejected'], event.observation) || event.extras.error) && `true` || `null`
          exit_code: code != `-1` && code || `null`
          status_code: code == `-1` && `202` || `null`
      - when: event.observation == 'error'
        emit: error
        fields: {detail: event.content, fatal: false}
