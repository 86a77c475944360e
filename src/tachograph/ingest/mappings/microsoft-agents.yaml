name: microsoft-agents
title: Microsoft 365 Agents transcripts
about:
  reads: Microsoft 365 Agents transcripts
  checked: "Real: 1.1"
  tokens: None
aliases: [maf-transcript, maf_transcript, maf]
detect: "[record, record.transcript[0]][?type && conversation.id && (channelId || channel_id)]"

each: record.transcript || [record]
as: activity
let:
  sender: activity.from || activity.from_property
  value: activity.value
session: activity.conversation.id
key: activity.id
time: activity.timestamp
position: record.transcript && activity_index
first:
  - when: activity.type == 'message' && if(sender.role, sender.role == 'user', activity.recipient.role != 'user')
    emit: user_message
    fields: {text: activity.text, attachments: activity.attachments || `null`}
  - when: activity.type == 'message'
    emit: reply
    fields: {text: activity.text}
  - when: activity.type == 'invoke' && value.call_id
    call: value.call_id
    emit: tool_call
    fields: {name: value.name || activity.name, arguments: json(value.arguments)}
  - when: value.call_id
    call: value.call_id
    emit: tool_result
    fields: {output: value.error || value.output, is_error: value.error && `true` || `null`}
  - when: value.type == 'reasoning'
    emit: reasoning
    fields: {text: text(value.summary)}
  - when: activity.type == 'endOfConversation'
    emit: end
    fields:
      status: >-
        activity.code == 'userCancelled' && 'interrupted'
        || match(activity.code, 'TimedOut|Invalid|Failed|[eE]rror') && 'failed' || 'completed'
      reason: activity.code
  - when: activity.type
    emit: note
    fields: {label: activity.type, data: value || activity.text}
