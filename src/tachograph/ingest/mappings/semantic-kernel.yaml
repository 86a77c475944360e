name: semantic-kernel
title: Semantic Kernel for Python, a serialised `ChatHistory`
about:
  reads: "`ChatHistory.serialize()` in Python"
  checked: "Made: 1.45"
  tokens: Each message
aliases: [semantic_kernel]
detect: "[record, record.messages[0]][?content_type == 'message' && role && items]"

# A record is the history, or one message of it.
session: record.messages && concat(file_id, '-', hash(record.messages[?role == 'user'] | [0]))
key: record.messages && 'history'
all:
  - each: record.messages || [record]
    as: message
    position: record.messages && message_index
    time: message.metadata.created > `1e9` && message.metadata.created
    actor: message.role == 'assistant' && message.name
    first:
      - when: message.items
        all:
          - when: message.metadata.usage
            emit: model_response
            fields: {model: message.ai_model_id, usage: usage(message.metadata.usage)}
          - each: message.items
            first:
              - when: item.content_type == 'function_call'
                call: item.id
                emit: tool_call
                fields: {name: item.function_name || item.name, arguments: json(item.arguments)}
              # There is no error flag. The kernel words its own failures.
              - when: item.content_type == 'function_result'
                call: item.id
                emit: tool_result
                fields:
                  output: item.result
                  is_error: >-
                    match(item.result, '^(?:An error occurred while invoking|The tool call (?:with name|arguments)|Missing required argument|Received unexpected argument|There are `\d+` tool call arguments)')
                    && `true`
              - when: item.content_type == 'reasoning'
                emit: reasoning
                fields: {text: item.text}
              - when: item.content_type != 'text'
                emit: context
                fields: {source: item.content_type, content: item}
              - when: message.role == 'system' || message.role == 'developer'
                emit: system_prompt
                fields: {text: item.text}
              - when: message.role == 'user'
                emit: user_message
                fields: {text: item.text}
              - emit: reply
                fields: {text: item.text}
