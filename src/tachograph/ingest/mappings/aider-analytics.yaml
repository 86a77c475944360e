name: aider-analytics
title: Aider, the analytics log
about:
  reads: Aider's analytics log, which has no conversation
  checked: Real
  tokens: Exact
detect: record.event && record.user_id && record.time && type(record.properties) == 'object'

let: {about: record.properties}
session: record.event == 'launched' && concat('aider-', record.time, '-', hash(record.user_id))
time: record.time
first:
  # `total_cost` is a running total.
  - when: record.event == 'message_send'
    emit: model_response
    fields:
      model: about.main_model
      usage: {input_tokens: about.prompt_tokens, output_tokens: about.completion_tokens, cost_usd: about.cost}
  - when: record.event == 'message_send_exception'
    emit: error
    fields: {action: "'model request'", detail: about.exception}
  - when: record.event == 'exit' && match(about.reason, '^(?:Completed|/exit|Control-C)')
    emit: end
    fields: {status: about.reason == 'Control-C' && 'interrupted' || 'completed', reason: about.reason}
  - when: record.event
    emit: note
    fields: {label: record.event, data: about}
