name: copilot-vscode
title: GitHub Copilot Chat in VS Code
about:
  reads: Copilot Chat in VS Code, as a document or a journal
  checked: "Real: both"
  tokens: Each request; the input is its last round's, so a lower bound
aliases: [vscode]
locations:
  - $EDITOR_DATA/workspaceStorage/*/chatSessions/*.json*
  - $EDITOR_DATA/globalStorage/emptyWindowChatSessions/*.json*
detect: >-
  type(record.requests) == 'array' && (record.responderUsername || record.initialLocation)
  || record.kind == `0` && type(record.v.requests) == 'array'
reader: vscode

session: record.sessionId || file_id
all:
  - when: record.customTitle
    key: "'title'"
    emit: title
    fields: {text: record.customTitle}
  - each: record.requests
    as: request
    let: {result: request.result}
    key: request.requestId || concat('request/', request_index)
    time: request.timestamp
    position: request_index
    all:
      - emit: user_message
        fields: {text: request.message.text || text(request.message)}
      - each: request.steps
        as: step
        key: step.key
        first:
          - when: step.thinking
            emit: reasoning
            fields: {text: text(step.thinking.text)}
          - when: step.text
            emit: reply
            fields: {text: step.text}
          - let:
              shown: step.invocation
              terminal: shown.toolSpecificData
              refused: shown.isConfirmed == `false` || contains(`[0, 5]`, shown.isConfirmed.type)
            call: step.key
            all:
              - emit: tool_call
                fields:
                  name: step.name || shown.toolId
                  arguments: "json(step.arguments) || terminal.commandLine && {command: terminal.commandLine.original} || json(shown.resultDetails.input) || `null`"
                  cwd: terminal.cwd.fsPath
              - when: step.output != `null` || refused || terminal.terminalCommandState.exitCode || result && shown.isComplete
                emit: tool_result
                fields:
                  output: not_null(step.output, terminal.terminalCommandOutput.text, shown.pastTenseMessage.value)
                  exit_code: terminal.terminalCommandState.exitCode
                  is_error: (refused || shown.resultDetails.isError || shown.resultError) && `true` || `null`
      # The output is the request's total. The input is only that of its last round.
      - when: request.completionTokens || result.usage || result.metadata.promptTokens
        emit: model_response
        fields:
          model: result.metadata.resolvedModel || match(request.modelId, '^(?:.*/)?(.*)')
          usage:
            input_tokens: request.promptTokens || result.usage.promptTokens || result.metadata.promptTokens
            output_tokens: request.completionTokens || result.usage.completionTokens || result.metadata.outputTokens
      - first:
          - when: request.isCanceled || request.modelState.value == `2` || result.errorDetails.code == 'canceled'
            emit: interrupt
          - when: result.errorDetails
            emit: error
            fields: {action: "'model request'", detail: result.errorDetails.message, fatal: true}
          - ignore: It ended well, or has not ended.
