name: smolagents
title: smolagents, the steps of its memory
about:
  reads: The steps of a smolagents memory
  checked: "Real: 1.26"
  tokens: Each step
  limits: One text answers all of a step's calls, and an error is put down to the last of them.
detect: "[record, record.steps[-1]][?step_number && timing]"

# A record is a step, or a run's result with all its steps.
each: record.steps || [record]
as: step
time: step.timing.start_time
position: record.steps && step_index
first:
  - when: step.task
    emit: user_message
    fields: {text: step.task}
  - when: step.system_prompt
    emit: system_prompt
    fields: {text: step.system_prompt}
  - when: step.step_number || step.plan
    all:
      - when: step.token_usage
        emit: model_response
        fields:
          model: step.model_output_message.raw.model || match(step.model_output_message.raw, ', model=.([\w./:-]+).,')
          usage: usage(step.token_usage)
      - when: step.plan || step.model_output
        emit: reasoning
        fields: {text: step.plan || text(step.model_output)}
      - each: step.tool_calls
        call: item.id
        emit: tool_call
        fields:
          name: item.function.name || item.name
          arguments: not_null(item.function.arguments, item.arguments)
      # One text answers all of a step's calls. An error does not say which of them raised it: the last is blamed.
      - each: step.error && step.tool_calls[-1] || step.tool_calls
        time: step.timing.end_time
        call: item.id
        emit: tool_result
        fields:
          output: step.error.message || step.error || step.observations
          is_error: step.error && `true`
      - when: step.error && !(step.tool_calls)
        emit: error
        fields: {action: step.error.type, detail: step.error, fatal: step.error.type == 'AgentMaxStepsError'}
      - when: step.is_final_answer
        key: concat('answer/', step.timing.start_time)
        time: step.timing.end_time
        emit: reply
        fields: {text: text(step.action_output) || step.observations, final: true}
  - when: contains(keys(step), 'output')
    ignore: The last step holds the answer.
