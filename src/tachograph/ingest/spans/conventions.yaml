# What the tracing conventions call each thing. Of a field's attributes, the first that a span has is used.
# A list that is flattened into numbered attributes (`llm.input_messages.0.message.role`) is named by its stem.
# The GenAI conventions come first, then OpenInference, then older spellings and single producers.

# The values of `operation`, in lower case. A span with another value is a step of an agent's work, kept as a note.
roles:
  model: [chat, text_completion, generate_content, completion, call_llm, llm, generation,
          ai.generatetext.dogenerate, ai.streamtext.dostream, ai.generateobject.dogenerate, ai.streamobject.dostream]
  tool: [execute_tool, tool, ai.toolcall]
  agent: [invoke_agent, agent, ai.generatetext, ai.streamtext]
  retrieval: [retrieval, retriever]
  embedding: [embeddings, embedding]

fields:
  operation: [gen_ai.operation.name, openinference.span.kind, traceloop.span.kind, llm.request.type, ai.operationId,
              langfuse.observation.type, langsmith.span.kind]
  session: [gen_ai.conversation.id, session.id, gcp.vertex.agent.session_id, langfuse.session.id,
            traceloop.association.properties.session_id, ai.telemetry.metadata.sessionId]
  user: [user.id, enduser.id, langfuse.user.id, traceloop.association.properties.user_id, ai.telemetry.metadata.userId]
  tags: [tag.tags, langfuse.trace.tags, ai.telemetry.metadata.tags]
  metadata: [metadata, langfuse.trace.metadata]
  version: [langfuse.release, langfuse.version, gen_ai.agent.version, service.version]
  agent: [gen_ai.agent.name, agent.name, agent_name]
  input: [input.value, traceloop.entity.input, langfuse.observation.input, ai.prompt]
  output: [output.value, gen_ai.output, traceloop.entity.output, langfuse.observation.output, final_result,
           ai.response.text]

  model: [gen_ai.request.model, llm.model_name, embedding.model_name, ai.model.id]
  response_model: [gen_ai.response.model]
  provider: [gen_ai.provider.name, llm.provider, gen_ai.system, llm.system]
  response_id: [gen_ai.response.id]
  stop_reason: [gen_ai.response.finish_reasons, llm.finish_reason, ai.response.finishReason]
  settings: [llm.invocation_parameters]
  instructions: [gen_ai.system_instructions]
  tools: [gen_ai.tool.definitions, llm.tools, llm.request.functions, ai.prompt.tools]
  sent: [gen_ai.input.messages, llm.input_messages, gen_ai.prompt, llm.prompts, ai.prompt.messages,
         gcp.vertex.agent.llm_request]
  received: [gen_ai.output.messages, llm.output_messages, gen_ai.completion, gcp.vertex.agent.llm_response]

  input_tokens: [gen_ai.usage.input_tokens, llm.token_count.prompt, gen_ai.usage.prompt_tokens,
                 gen_ai.aggregated_usage.input_tokens, ai.usage.inputTokens, ai.usage.promptTokens]
  output_tokens: [gen_ai.usage.output_tokens, llm.token_count.completion, gen_ai.usage.completion_tokens,
                  gen_ai.aggregated_usage.output_tokens, ai.usage.outputTokens, ai.usage.completionTokens]
  cache_read_tokens: [gen_ai.usage.cache_read.input_tokens, llm.token_count.prompt_details.cache_read,
                      gen_ai.usage.cache_read_input_tokens, ai.usage.cachedInputTokens]
  cache_write_tokens: [gen_ai.usage.cache_creation.input_tokens, gen_ai.usage.cache_write.input_tokens,
                       llm.token_count.prompt_details.cache_write, gen_ai.usage.cache_creation_input_tokens]
  reasoning_tokens: [gen_ai.usage.reasoning.output_tokens, llm.token_count.completion_details.reasoning,
                     gen_ai.usage.reasoning_tokens, llm.usage.reasoning_tokens]
  total_tokens: [gen_ai.usage.total_tokens, llm.token_count.total, llm.usage.total_tokens]
  cost_usd: [llm.cost.total, gen_ai.usage.cost, operation.cost]

  tool: [gen_ai.tool.name, tool.name, ai.toolCall.name, traceloop.entity.name]
  call: [gen_ai.tool.call.id, tool.id, tool_call.id, ai.toolCall.id]
  arguments: [gen_ai.tool.call.arguments, gen_ai.tool.args, tool_arguments, gcp.vertex.agent.tool_call_args,
              ai.toolCall.args, ai.toolCall.input]
  result: [gen_ai.tool.call.result, tool_response, gcp.vertex.agent.tool_response, ai.toolCall.result,
           ai.toolCall.output]

  documents: [gen_ai.retrieval.documents, retrieval.documents]

  # What `producers.py` adds.
  failure: [tachograph.call.failure]
  cut: [tachograph.cut]

  # Our own export.
  events: [tachograph.events]
  session_name: [tachograph.session.name]
