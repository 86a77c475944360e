name: cursor-transcript
title: Cursor, agent transcripts
about:
  reads: Cursor's agent transcripts
  checked: Real
  tokens: None
  limits: It has no results, so every outcome is unknown.
locations: ["~/.cursor/projects/*/agent-transcripts/**/*.jsonl"]
detect: record.role && type(record.message.content) == 'array' && !(record.content)
abridged: true

# These show what was attempted. They hold no ids, results, times or tokens.
# The file is named after the chat, as `state.vscdb` and the hooks know it.
session: match(file, '/([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.jsonl$') || file_id
first:
  - when: record.role
    each: record.message.content
    as: block
    let: {said: text(block)}
    first:
      - when: block.type == 'tool_use'
        call: block.id || concat(record_index, '.', block_index)
        emit: tool_call
        fields: {name: block.name, arguments: block.input}
      - when: block.type == 'tool_result'
        call: block.tool_use_id
        emit: tool_result
        fields: {output: content(block.content), is_error: block.is_error}
      - when: said && record.role == 'user'
        emit: user_message
        fields:
          text: match(match(said, '(?s)<user_query>\n?(.*)'), '(?s)^(.*?)\n?</user_query>') || said
      - when: said
        emit: reply
        fields: {text: said}
  - when: record.type == 'turn_ended'
    emit: end
    fields:
      status: record.status == 'success' && 'completed' || record.status == 'aborted' && 'interrupted' || 'failed'
      reason: text(record.error)
