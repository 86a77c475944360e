name: amazon-q
title: Amazon Q Developer CLI
about:
  reads: Amazon Q CLI's `data.sqlite3`
  checked: "No"
  tokens: None
aliases: [amazonq]
locations: ["$APP_DATA/amazon-q/data.sqlite3"]
detect: >-
  match(record.sqlite_tables.conversations, '(?is)^(?>.*?\bkey\b).*\bvalue\b')
  || record.key && json(record.value).conversation_id
sql:
  conversation: SELECT key, value FROM conversations
  conversation_v2: SELECT key, value FROM conversations_v2

let: {conversation: json(record.value)}
session: conversation.conversation_id
first:
  - when: conversation.conversation_id
    each: conversation.history
    as: pair
    let:
      user: pair.user || pair[0]
      assistant: pair.assistant || pair[1]
      answer: assistant.ToolUse || assistant.Response
      said: user.content.Prompt.prompt || user.content.CancelledToolUses.prompt
    # The oldest pairs are dropped as the history grows.
    key: answer.message_id || concat('pair/', pair_index)
    time: user.timestamp || pair.request_metadata.request_start_timestamp_ms
    position: pair_index
    all:
      - each: user.content.ToolUseResults.tool_use_results || user.content.CancelledToolUses.tool_use_results
        call: item.tool_use_id
        emit: tool_result
        fields:
          output: item.content[0].Json || text(item.content[].Text)
          is_error: lower(item.status) == 'error' || `null`
          exit_code: to_number(item.content[0].Json.exit_status)
      - when: said
        emit: user_message
        fields: {text: said}
      - when: answer.content
        emit: reply
        fields: {text: answer.content}
      - each: answer.tool_uses
        call: item.id
        emit: tool_call
        fields: {name: item.name, arguments: item.args, cwd: record.key}
