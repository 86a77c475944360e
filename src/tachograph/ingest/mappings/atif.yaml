name: atif
title: ATIF, the trajectory format of Harbor
about:
  reads: Harbor trajectories; a folder joins a run with its continuations
  checked: "Made: 1.5, 1.7"
  tokens: Each step
  limits: A command that the model wrote as text, with no `tool_calls`, is a reply followed by context, not a call.
detect: match(record.schema_version, '^ATIF')

# Session ids are not unique. A run is known by its file, and `NAME.cont-1.json` continues `NAME.json`.
session: concat(record.session_id || 'atif', '-', hash(match(file, '^(.*?)(?:\.cont-\d+)?(?:\.json)?$')))
each: "[[record], record.subagent_trajectories || `[]`][]"
as: run
all:
  - key: concat('run/', match(file, '\.cont-(\d+)\.json$') || '', '/', run_index)
    actor: run_index > `0` && (run.trajectory_id || run.agent.name)
    all:
      - when: run.agent.tool_definitions
        emit: tool_definitions
        fields: {tools: run.agent.tool_definitions}
      - each: run.steps
        as: step
        let: {said: text(step.message)}
        time: step.timestamp
        position: step_index
        first:
          - when: step.is_copied_context
            ignore: The earlier file holds it.
          - when: step.source == 'user' && run_index == `0`
            emit: user_message
            fields: {text: said}
          - when: step.extra.context_management.type == 'compaction'
            emit: compaction
          - when: step.source == 'system' && step_index == `0`
            emit: system_prompt
            fields: {text: said}
          - when: step.source == 'system' || step.source == 'user'
            emit: context
            fields:
              source: "'harness'"
              content: text([said, text(step.observation.results[].content)])
          - when: step.source == 'agent'
            all:
              - when: step.metrics
                emit: model_response
                fields:
                  model: step.model_name || run.agent.model_name
                  usage:
                    input_tokens: step.metrics.prompt_tokens
                    output_tokens: step.metrics.completion_tokens
                    cache_read_tokens: step.metrics.cached_tokens
                    cache_write_tokens: step.metrics.extra.cache_creation_input_tokens
                    cost_usd: step.metrics.cost_usd
              - when: step.reasoning_content
                emit: reasoning
                fields: {text: step.reasoning_content}
              - when: said
                emit: reply
                fields: {text: said}
              - each: step.tool_calls
                call: item.tool_call_id
                emit: tool_call
                fields: {name: item.function_name, arguments: item.arguments}
              # A result that names no call answers the one in its place.
              - each: step.observation.results
                let:
                  id: item.source_call_id || get(step.tool_calls, item_index).tool_call_id
                first:
                  - when: id
                    call: id
                    emit: tool_result
                    fields:
                      output: content(item.content)
                      is_error: item.extra.is_error || item.extra.tool_result_is_error
                      agent: item.subagent_trajectory_ref[0].trajectory_id
                  - emit: context
                    fields: {source: "'observation'", content: content(item.content)}
              # Nothing answers the call that ends a run.
              - when: "!(step.observation.results)"
                each: step.tool_calls[?contains(['finish', 'mark_task_complete'], function_name)]
                all:
                  - call: item.tool_call_id
                    emit: tool_result
                    fields: {is_error: false}
                  - when: item.arguments.message
                    emit: reply
                    fields: {text: item.arguments.message, final: true}
      # The totals of a continuation include the files before it.
      - when: run.final_metrics && !(run.steps[?metrics]) && !match(file, '\.cont-\d+\.json$')
        emit: model_response
        fields:
          model: run.agent.model_name
          summed: true
          usage:
            input_tokens: run.final_metrics.total_prompt_tokens
            output_tokens: run.final_metrics.total_completion_tokens
            cache_read_tokens: run.final_metrics.total_cached_tokens
            cost_usd: run.final_metrics.total_cost_usd
