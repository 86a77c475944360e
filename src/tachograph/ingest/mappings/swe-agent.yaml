name: swe-agent
title: SWE-agent
about:
  reads: "`.traj` files, or a history alone"
  checked: Real
  tokens: The run's total
detect: >-
  type(record.trajectory) == 'array' && (record.info || record.history || record.environment)
  || record.agent && record.role && record.message_type

session: file_id
key: record.trajectory && 'run'
all:
  # The history tells the run again as chat, after a demonstration that did not happen. A log may hold only that.
  - each: record.history || record.role && [record] || `null`
    as: message
    all:
      - when: "!(message.is_demo)"
        first:
          - when: message.role == 'system'
            emit: system_prompt
            fields: {text: text(message.content)}
          - when: message.role == 'user' && !asked
            carry: {asked: true}
            emit: user_message
            fields: {text: text(message.content)}
          - when: record.trajectory
            ignore: The steps hold it.
          - when: message.role == 'assistant'
            all:
              - when: message.thought || text(message.content)
                emit: reply
                fields: {text: message.thought || text(message.content)}
              - each: message.tool_calls
                call: item.id
                emit: tool_call
                fields: {name: item.function.name, arguments: json(item.function.arguments)}
              - when: message.action && !(message.tool_calls)
                emit: tool_call
                fields:
                  name: "'bash'"
                  arguments: {command: message.action}
          - when: message.role == 'tool' || message.role == 'user'
            call: message.tool_call_ids[0]
            emit: tool_result
            fields:
              output: match(text(message.content), '(?s)^(?:OBSERVATION:\n)?(.*)')

  - each: record.trajectory
    as: step
    let:
      # These commands are the agent's own tools, whose text is not shell.
      tool: >-
        match(step.action, '^\s*(create|edit|insert|open|goto|scroll_up|scroll_down|search_dir|search_file|find_file|submit|str_replace_editor|filemap)(?:\s|$)')
      state: json(step.state)
    key: concat('step/', step_index)
    position: step_index
    all:
      - when: step.thought
        emit: reply
        fields: {text: step.thought}
      - when: step.action
        call: concat('step-', step_index)
        all:
          - emit: tool_call
            fields:
              name: tool || 'bash'
              arguments:
                command: "!tool && step.action || `null`"
                input: tool && step.action
                path: >-
                  match(step.action, '^(?:create|open|str_replace_editor \w+) "?([^\s"]+)')
                  || contains(['edit', 'insert'], tool) && state.open_file || `null`
              cwd: state.working_dir
          # There is no error flag.
          - emit: tool_result
            fields:
              output: step.observation
              seconds: step.execution_time
              is_error: >-
                match(tool && step.observation, '^\s*(?:Your proposed edit has introduced|No replacement was performed|(?:The path|File|Directory) .{1,300} (?:does not exist|not found)|No file open)')
                && `true`

  - when: to_number(record.info.model_stats.tokens_sent) > `0`
    let:
      stats: record.info.model_stats
      settings: json(record.replay_config)
    position: length(record.trajectory)
    emit: model_response
    fields:
      model: settings.agent.model.name
      summed: true
      usage: {input_tokens: stats.tokens_sent, output_tokens: stats.tokens_received, cost_usd: stats.instance_cost}
  - when: record.info.exit_status
    position: length(record.trajectory)
    emit: end
    fields: {status: record.info.exit_status == 'submitted' && 'completed' || 'failed', reason: record.info.exit_status}
