name: cursor
title: Cursor
about:
  reads: Cursor's `state.vscdb`
  checked: Real
  tokens: Where Cursor counted them
locations: ["$APP_SETTINGS/Cursor/User/globalStorage/state.vscdb"]
detect: record.sqlite_tables.cursorDiskKV
# A conversation lists its messages in order. Older versions held them inside it.
sql:
  message: >-
    WITH chat AS (
      SELECT substr(key, 14) AS id, CAST(value AS TEXT) AS data FROM cursorDiskKV
      WHERE key > 'composerData:' AND key < 'composerData;' AND json_valid(CAST(value AS TEXT))
    )
    SELECT chat.id, header.key AS place, iif(header.key = 0, json_extract(chat.data, '$.name'), NULL) AS title,
      coalesce(bubble.value, header.value) AS bubble
    FROM chat, json_each(chat.data, iif(
      json_array_length(chat.data, '$.fullConversationHeadersOnly') > 0, '$.fullConversationHeadersOnly', '$.conversation'
    )) AS header
    LEFT JOIN cursorDiskKV AS bubble
      ON bubble.key = 'bubbleId:' || chat.id || ':' || json_extract(header.value, '$.bubbleId')

let:
  bubble: json(record.bubble)
  tool: bubble.toolFormerData
carry: {model: bubble.modelInfo.modelName}
session: record.id
key: bubble.bubbleId
time: bubble.createdAt
position: record.place
first:
  - when: bubble.type == `1`
    all:
      - when: record.title
        emit: title
        fields: {text: record.title}
      - emit: user_message
        fields: {text: bubble.text}
  - when: bubble.type == `2`
    all:
      - when: bubble.thinking.text
        emit: reasoning
        fields: {text: bubble.thinking.text}
      - when: bubble.text
        emit: reply
        fields: {text: bubble.text}
      - when: tool.name
        call: tool.toolCallId || bubble.bubbleId
        all:
          - emit: tool_call
            fields: {name: tool.name, arguments: json(tool.rawArgs) || json(tool.params)}
          - when: contains(['completed', 'error', 'cancelled'], tool.status)
            let: {result: json(tool.result)}
            emit: tool_result
            fields:
              output: json(tool.error) || result
              is_error: (tool.status != 'completed' || tool.userDecision == 'rejected' || result.rejected) && `true` || `null`
              exit_code: not_null(result.exitCodeV2, result.exitCode)
      # Most messages have zeros here, which mean that nothing was counted.
      - when: to_number(bubble.tokenCount.inputTokens) > `0`
        emit: model_response
        fields:
          model: model
          usage: {input_tokens: bubble.tokenCount.inputTokens, output_tokens: bubble.tokenCount.outputTokens}
      - when: bubble.errorDetails
        emit: error
        fields: {action: "'model request'", detail: bubble.errorDetails}
