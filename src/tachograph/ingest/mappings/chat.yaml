# One mapping serves every vendor, because a conversation without tools looks much the same in each form.
# Live capture reads its messages by it too.
name: chat
title: OpenAI, Anthropic, Gemini, Bedrock and Ollama chat messages
about:
  reads: "OpenAI, Anthropic, Gemini, Bedrock and Ollama messages: a list, one a line, or `{\"id\": …, \"messages\": […]}`"
  checked: "Real: calls only"
  tokens: Each message, or the conversation's
fallback: true
detect: >-
  type(record.role) == 'string' && (contains(keys(record), 'content') || record.tool_calls)
  || (record.messages || record)[?role && (contains(keys(@), 'content') || tool_calls)]
  || record.contents[?role && parts]

# A record is a conversation (an object with `messages`, or a bare list), or one message of its file's conversation.
standalone: type(record.messages) == 'array' || type(record.contents) == 'array' || type(record) == 'array'
let:
  whole: type(record.messages) == 'array' || type(record.contents) == 'array' || type(record) == 'array'
  answer: >-
    record.response && (record.response.choices[0].message || record.response.role && record.response
    || record.response.candidates[0].content || record.response.output.message || record.response.message)
    || record.choices && record.choices[0].message
  instructions: record.system || record.systemInstruction.parts
  offered: record.tools || record.toolConfig.tools
session: whole && not_null(record.id, record.session_id, record.conversation_id)
all:
  - when: whole && instructions
    emit: system_prompt
    position: 0
    fields: {text: text(instructions)}
  - when: whole && offered
    emit: tool_definitions
    position: 0
    fields:
      tools: >-
        (offered[?functionDeclarations || function_declarations || toolSpec]
        && map(&(functionDeclarations || function_declarations || toolSpec || @), offered)[]) || offered

  - each: "whole && [not_null(record.messages, record.contents, record), answer || `[]`][] || !whole && [record] || `[]`"
    as: message
    let:
      role: lower(message.role)
      blocks: type(message.content) == 'array' && message.content
      place: not_null(whole && message_index || `null`, record_index)
    position: place
    time: message.timestamp || message.created_at
    first:
      - when: role == 'system' || role == 'developer'
        emit: system_prompt
        fields:
          text: text(message.content.parts || message.content)
          adds: "(place > `0` || instructions) && `true` || `null`"

      # Gemini's messages have parts, under names in either case.
      - when: type(message.parts) == 'array' && !(message.content)
        all:
          - each: "message.parts[?functionResponse || function_response].not_null(functionResponse, function_response)"
            emit: tool_result
            call: item.id || item.name
            fields:
              name: item.name
              # A response has to be an object, so SDKs put any other value in one.
              output: >-
                if(length(entries(item.response) || '') == `1`, not_null(item.response.result, item.response.output,
                item.response.content, item.response.return_value, item.response), item.response)
          - when: role != 'model' && message.parts[?!(functionResponse || function_response)]
            emit: user_message
            fields:
              text: text(message.parts)
              attachments: message.parts[?type(text) == 'null' && !(functionResponse || function_response)] || `null`
          - when: role == 'model' && message.parts[?thought && text]
            emit: reasoning
            fields: {text: "join('', message.parts[?thought && text].text)"}
          - when: role == 'model' && message.parts[?!thought && text]
            emit: reply
            fields: {text: "join('', message.parts[?!thought && text].text)"}
          - each: "message.parts[?functionCall || function_call].not_null(functionCall, function_call)"
            emit: tool_call
            call: item.id || item.name
            fields: {name: item.name, arguments: "not_null(item.args, `{}`)"}
          - each: message.parts[?executableCode || codeExecutionResult]
            call: "'code_execution'"
            first:
              - when: item.executableCode
                emit: tool_call
                fields: {name: "'code_execution'", arguments: item.executableCode}
              - emit: tool_result
                fields:
                  name: "'code_execution'"
                  output: item.codeExecutionResult.output
                  is_error: item.codeExecutionResult.outcome != 'OUTCOME_OK' || `null`

      - when: role == 'tool' || role == 'function'
        emit: tool_result
        call: message.tool_call_id || message.name || message.tool_name
        fields:
          output: content(message.content)
          name: message.name || message.tool_name
          is_error: message.is_error || message.status == 'error' || `null`

      - when: role == 'user' || role == 'human'
        actor: message.name
        all:
          - when: blocks
            each: blocks[?type == 'tool_result']
            emit: tool_result
            call: item.tool_use_id
            fields: {output: content(item.content), is_error: item.is_error}
          - when: blocks
            each: blocks[?toolResult].toolResult
            emit: tool_result
            call: item.toolUseId
            fields:
              output: if(length(item.content || '') == `1`, not_null(item.content[0].json, item.content[0].text, item.content), item.content)
              is_error: item.status == 'error' || `null`
          - when: type(message.content) == 'string' || blocks[?type != 'tool_result' && !toolResult && !cachePoint]
            emit: user_message
            fields:
              text: text(message.content)
              attachments: >-
                blocks && blocks[?type && type != 'text' && type != 'input_text' && type != 'tool_result'
                || !type && (image || document || video)] || message.images || `null`

      - when: role == 'assistant' || role == 'ai'
        actor: message.name
        all:
          - when: message.usage
            emit: model_response
            fields:
              model: message.model || record.model
              response_id: match(message.id, '^(?:msg_|chatcmpl-|resp_)\w{16,}$')
              usage: usage(message.usage)
          - when: message.reasoning_content || type(message.reasoning || message.thinking || `null`) == 'string'
            emit: reasoning
            fields: {text: message.reasoning_content || message.reasoning || message.thinking}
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
              - when: block.toolUse
                emit: tool_call
                call: block.toolUse.toolUseId
                fields: {name: block.toolUse.name, arguments: block.toolUse.input}
              - when: block.reasoningContent
                emit: reasoning
                fields: {text: block.reasoningContent.reasoningText.text}
              - when: block.type == 'text' || block.text == '' || block.cachePoint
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
      - when: message.type == 'shell_call_output'
        emit: tool_result
        call: message.call_id
        fields:
          output: text(message.output[].[stdout, stderr][] | [?@]) || ''
          exit_code: message.output[-1].outcome.exit_code
          is_error: message.output[?outcome.type == 'timeout'] && `true` || `null`
      - when: match(message.type, '_call_output$')
        emit: tool_result
        call: message.call_id || message.id
        fields: {output: content(message.output), is_error: message.status == 'failed' || `null`}
      - when: match(message.type, '_call$')
        call: message.call_id || message.id
        all:
          - emit: tool_call
            fields:
              name: message.name || match(message.type, '^(.*)_call$')
              arguments: >-
                not_null(message.action, message.actions, message.operation, json(message.arguments), message.queries,
                message.code, message.revised_prompt)
          # Without a `call_id`, the provider ran it, and this is its result too.
          - when: "!(message.call_id)"
            emit: tool_result
            fields:
              output: not_null(message.error, message.output, message.outputs, message.results, message.status)
              is_error: (message.error || message.status == 'failed') && `true` || `null`
      - when: message.type == 'mcp_approval_response'
        emit: guardrail
        call: message.approval_request_id
        fields: {action: "'a call to an MCP server'", allowed: message.approve, reason: message.reason, by: "'user'"}
      - when: message.type == 'mcp_list_tools'
        emit: tool_definitions
        fields: {tools: message.tools, server: message.server_label}

  # Usage for the conversation as a whole counts only where its messages have none.
  - when: whole && (record.usage || record.response.usage) && !(record.messages[?usage]) && !(answer.usage)
    emit: model_response
    position: place
    fields: {model: record.response.model || record.model, usage: usage(record.usage || record.response.usage)}
