# One mapping serves both vendors, because a conversation without tools looks the same in either form.
name: chat
title: OpenAI and Anthropic chat messages
fallback: true
detect: >-
  type(record.role) == 'string' && (contains(keys(record), 'content') || record.tool_calls)
  || (record.messages || record)[?role]

# A record is a conversation (an object with `messages`, or a bare list), or one message of its file's conversation.
standalone: type(record.messages) == 'array' || type(record) == 'array'
let:
  whole: type(record.messages) == 'array' || type(record) == 'array'
  answer: record.response.choices[0].message || record.choices[0].message || record.response.role && record.response
session: whole && not_null(record.id, record.session_id, record.conversation_id)
all:
  - when: whole && record.system
    emit: system_prompt
    position: 0
    fields: {text: text(record.system)}
  - when: whole && record.tools
    emit: tool_definitions
    position: 0
    fields: {tools: record.tools}

  - each: "whole && [not_null(record.messages, record), answer || `[]`][] || !whole && [record] || `[]`"
    as: message
    let:
      role: lower(message.role)
      place: not_null(whole && message_index || `null`, record_index)
    position: place
    time: message.timestamp || message.created_at
    first:
      - when: role == 'system' || role == 'developer'
        emit: system_prompt
        fields: {text: text(message.content), adds: "(place > `0` || record.system) && `true` || `null`"}

      - when: role == 'tool' || role == 'function'
        emit: tool_result
        call: message.tool_call_id || message.name
        fields:
          output: content(message.content)
          name: message.name
          is_error: message.is_error || message.status == 'error' || `null`

      - when: role == 'user' || role == 'human'
        actor: message.name
        all:
          - each: message.content[?type == 'tool_result']
            emit: tool_result
            call: item.tool_use_id
            fields: {output: content(item.content), is_error: item.is_error}
          - when: type(message.content) == 'string' || message.content[?type != 'tool_result']
            emit: user_message
            fields:
              text: text(message.content)
              attachments: message.content[?type && type != 'text' && type != 'input_text' && type != 'tool_result'] || `null`

      - when: role == 'assistant' || role == 'ai'
        actor: message.name
        all:
          - when: message.usage
            emit: model_response
            fields:
              model: message.model || record.model
              response_id: match(message.id, '^(?:msg_|chatcmpl-|resp_)\w{16,}$')
              usage: usage(message.usage)
          - when: message.reasoning_content
            emit: reasoning
            fields: {text: message.reasoning_content}
          - each: message.content || message.refusal || `null`
            as: block
            first:
              - when: type(block) == 'string' || block.text || block.refusal
                emit: reply
                fields: {text: block.refusal || text(block)}
              - when: block.type == 'tool_use' || block.type == 'server_tool_use' || block.type == 'mcp_tool_use'
                emit: tool_call
                call: block.id
                fields: {name: block.name, arguments: block.input}
              - when: block.type == 'thinking' || block.type == 'redacted_thinking'
                emit: reasoning
                fields: {text: block.thinking}
              - when: block.tool_use_id
                emit: tool_result
                call: block.tool_use_id
                fields: {output: content(block.content), is_error: block.is_error}
              - when: block.type == 'text'
                ignore: It is empty.
          - each: message.tool_calls || message.function_call
            emit: tool_call
            call: item.id || item.function.name || item.name
            fields:
              name: item.function.name || item.custom.name || item.name
              arguments: json(not_null(item.function.arguments, item.custom.input, item.arguments, item.args))

      # The items of OpenAI's Responses API have a type in place of a role.
      - when: message.type == 'function_call' || message.type == 'custom_tool_call'
        emit: tool_call
        call: message.call_id
        fields: {name: message.name, arguments: "json(not_null(message.arguments, message.input))"}
      - when: message.type == 'function_call_output' || message.type == 'custom_tool_call_output'
        emit: tool_result
        call: message.call_id
        fields: {output: content(message.output)}
      - when: message.type == 'reasoning'
        emit: reasoning
        fields: {text: text(message.summary)}

  # Usage for the conversation as a whole counts only where its messages have none.
  - when: whole && (record.usage || record.response.usage) && !(record.messages[?usage]) && !(answer.usage)
    emit: model_response
    position: place
    fields: {model: record.response.model || record.model, usage: usage(record.usage || record.response.usage)}
