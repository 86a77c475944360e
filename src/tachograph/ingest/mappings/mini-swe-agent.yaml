name: mini-swe-agent
title: mini-swe-agent
about:
  reads: "`.traj.json` files"
  checked: "Real: 2.x. Made: 2.4.6. No: the bare list"
  tokens: Each response, understood or not
locations: ["$APP_SETTINGS/mini-swe-agent/*.traj.json"]
detect: >-
  match(record.trajectory_format, '^mini-swe-agent') || record.info.mini_version
  || record.role == 'user' && match(text(record.content), '^<returncode>-?\d+</returncode>')

# The last run is always saved under one name, so its task tells it from the one before.
session: record.messages && concat(file_id, '-', hash(record.messages[:2]))
key: record.messages && 'run'
all:
  - each: record.messages || [record]
    as: message
    let:
      said: text(message.content) || text(message.output[].content[]) || text(message.output)
      extra: message.extra
      spent: usage(extra.response.usage || message.usage)
    position: record.messages && message_index
    time: extra.timestamp || message.timestamp
    # A response that could not be understood is not among the messages. The complaint about it has its usage.
    all:
      - when: spent
        emit: model_response
        fields:
          model: extra.response.model || message.model
          usage: "to_number(extra.cost) > `0` && merge(spent, {cost_usd: extra.cost}) || spent"
    first:
      - when: message.role == 'system'
        emit: system_prompt
        fields: {text: said}
      - when: message.role == 'assistant' || message.object == 'response'
        let:
          fenced: match(said, '(?s)^(?>.*?```(?:bash|mswea_bash_command)[ \t]*\n)(.*?)\n```')
          actions: "extra.actions || fenced && [{command: fenced}] || `[]`"
        carry:
          open: actions[-1].tool_call_id || actions && 'command' || `false`
          submitting: match(actions[-1].command, 'FINAL_OUTPUT') || `false`
        all:
          - when: message.reasoning_content
            emit: reasoning
            fields: {text: message.reasoning_content}
          - when: said
            emit: reply
            fields:
              text: if(fenced, match(said, '(?s)^(.*?)```(?:bash|mswea_bash_command)'), said)
          - each: actions
            call: item.tool_call_id || 'command'
            emit: tool_call
            fields:
              name: "'bash'"
              arguments: {command: item.command}
      # What follows a command is its result, whatever its role. The last command's is the submission.
      - when: open || message.role == 'tool' || message.call_id
        let:
          answered: message.tool_call_id || message.call_id || open
          # The submission ends the run so abruptly that it is logged as a command that never ran.
          submitted: submitting && record.info.exit_status == 'Submitted' && match(extra.exception_info, 'not executed')
        carry: {open: false}
        all:
          - call: answered
            emit: tool_result
            fields:
              output: not_null(extra.raw_output, said, '')
              exit_code: if(submitted, `0`, not_null(extra.returncode, match(said, '^<returncode>(-?\d+)')))
              is_error: extra.exception_info && !submitted && `true` || `null`
          - when: submitting && !(record.info) && !match(said, '^<returncode>')
            emit: end
      - when: message.role == 'user' && !asked
        carry: {asked: true}
        emit: user_message
        fields: {text: said}
      - when: message.role == 'user' || message.role == 'exit'
        emit: context
        fields: {source: "'harness'", content: said}

  - when: record.info.exit_status
    position: length(record.messages)
    emit: end
    fields:
      status: >-
        record.info.exit_status == 'Submitted' && 'completed'
        || match(record.info.exit_status, 'Interrupt') && 'interrupted' || 'failed'
      reason: record.info.exit_status
