"""The agent of scenario.py on the other vendors' SDKs and frameworks. Each gets the mock's address and a dummy key."""

import asyncio
import json
import os

from scenario import CHAT_TOOLS, MODEL, SYSTEM, TASK, TOOLS, _chat

URL, KEY = os.environ["MODEL_URL"], os.environ["OPENAI_API_KEY"]
GEMINI, CLAUDE = "gemini-2.5-flash", "anthropic.claude-sonnet-4-5-20250929-v1:0"


def _google(**options):
    from google import genai

    return genai.Client(api_key=KEY, http_options={"base_url": URL}, **options)


def gemini(stream, **options):
    """The SDK runs the tools."""
    with _google(**options) as client:
        chat = client.chats.create(model=GEMINI, config={"system_instruction": SYSTEM, "tools": [*TOOLS.values()]})
        chunks = chat.send_message_stream(TASK) if stream else [chat.send_message(TASK)]
        return "".join(part.text or "" for chunk in chunks for part in chunk.parts or () if not part.thought)


def vertex(stream):
    return gemini(stream, vertexai=True)


def _bedrock():
    import boto3

    keys = {"aws_access_key_id": "dummy", "aws_secret_access_key": KEY}
    return boto3.client("bedrock-runtime", region_name="us-east-1", endpoint_url=URL, **keys)


def bedrock_converse(stream):
    client, messages = _bedrock(), [{"role": "user", "content": [{"text": TASK}]}]
    tools = {"tools": [{"toolSpec": {"name": name, "inputSchema": {"json": {"type": "object"}}}} for name in TOOLS]}
    while True:
        request = {"modelId": CLAUDE, "system": [{"text": SYSTEM}], "messages": messages, "toolConfig": tools}
        if stream:
            text, calls = "", []
            for event in client.converse_stream(**request)["stream"]:
                delta = event.get("contentBlockDelta", {}).get("delta", {})
                text += delta.get("text", "")
                if "contentBlockStart" in event:
                    calls.append({**event["contentBlockStart"]["start"]["toolUse"], "input": ""})
                elif "toolUse" in delta:
                    calls[-1]["input"] += delta["toolUse"]["input"]
            blocks = [{"toolUse": {**call, "input": json.loads(call["input"])}} for call in calls] or [{"text": text}]
        else:
            blocks = client.converse(**request)["output"]["message"]["content"]
        results = [
            {
                "toolResult": {
                    "toolUseId": call["toolUseId"],
                    "content": [{"text": TOOLS[call["name"]](**call["input"])}],
                }
            }
            for block in blocks
            if (call := block.get("toolUse"))
        ]
        if not results:
            return blocks[0]["text"]
        messages += [{"role": "assistant", "content": blocks}, {"role": "user", "content": results}]


def bedrock_invoke(stream):
    client, messages = _bedrock(), [{"role": "user", "content": TASK}]
    tools = [{"name": name, "input_schema": {"type": "object"}} for name in TOOLS]
    while True:
        body = json.dumps({"max_tokens": 99, "system": SYSTEM, "messages": messages, "tools": tools})
        if stream:
            blocks = []
            for event in client.invoke_model_with_response_stream(modelId=CLAUDE, body=body)["body"]:
                event = json.loads(event["chunk"]["bytes"])
                blocks += [event["content_block"]] if "content_block" in event else []
                for name, piece in event["delta"].items() if event["type"] == "content_block_delta" else ():
                    blocks[-1][name] = blocks[-1].get(name, "") + piece if name != "type" else blocks[-1][name]
            for block in blocks:
                block.update({"input": json.loads(block.pop("partial_json"))} if "partial_json" in block else {})
        else:
            blocks = json.loads(client.invoke_model(modelId=CLAUDE, body=body)["body"].read())["content"]
        results = [
            {"type": "tool_result", "tool_use_id": block["id"], "content": TOOLS[block["name"]](**block["input"])}
            for block in blocks
            if block["type"] == "tool_use"
        ]
        if not results:
            return blocks[0]["text"]
        messages += [{"role": "assistant", "content": blocks}, {"role": "user", "content": results}]


def ollama(stream):
    import ollama

    client, messages = ollama.Client(URL), [{"role": "system", "content": SYSTEM}, {"role": "user", "content": TASK}]
    while True:
        answer = client.chat("qwen3", messages, tools=CHAT_TOOLS, stream=stream)
        pieces = [chunk.message for chunk in answer] if stream else [answer.message]
        if not (calls := [call for piece in pieces for call in piece.tool_calls or ()]):
            return "".join(piece.content for piece in pieces)
        messages.append({"role": "assistant", "tool_calls": calls})
        for function in (call.function for call in calls):
            output = TOOLS[function.name](**function.arguments)
            messages.append({"role": "tool", "tool_name": function.name, "content": output})


def litellm(stream, model=f"gemini/{GEMINI}"):
    """Its own client, in Gemini's words."""
    import litellm

    def create(**request):
        async def ask():
            request.update(model=model, api_base=URL, api_key=KEY)
            answer = await litellm.acompletion(**request)
            return [chunk async for chunk in answer] if stream else answer

        return runner.run(ask())

    with asyncio.Runner() as runner:
        return _chat(create, stream)


def litellm_openai(stream):
    return litellm(stream, MODEL)


def google_adk(stream):
    from google.adk import Agent
    from google.adk.agents.run_config import RunConfig, StreamingMode
    from google.adk.models import Gemini
    from google.adk.runners import InMemoryRunner
    from google.genai import types

    async def run():
        model = Gemini(model=GEMINI, client=_google())
        runner = InMemoryRunner(Agent(name="payer", model=model, instruction=SYSTEM, tools=[*TOOLS.values()]))
        await runner.session_service.create_session(app_name=runner.app_name, user_id="ana", session_id="1")
        config = RunConfig(streaming_mode=StreamingMode.SSE if stream else StreamingMode.NONE)
        events = runner.run_async(user_id="ana", session_id="1", new_message=types.UserContent(TASK), run_config=config)
        return [event async for event in events][-1].content.parts[0].text

    return asyncio.run(run())


def pydantic_ai(stream):
    """On Gemini, whose calls have no ids until the framework makes some up."""
    from pydantic_ai import Agent
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    async def run():
        model = GoogleModel(GEMINI, provider=GoogleProvider(api_key=KEY, base_url=URL))
        agent = Agent(model, instructions=SYSTEM, tools=[*TOOLS.values()])
        if not stream:
            return (await agent.run(TASK)).output
        async with agent.run_stream(TASK) as result:
            return await result.get_output()

    return asyncio.run(run())


def smolagents(stream, kind="ToolCallingAgent"):
    import smolagents

    class Balance(smolagents.Tool):
        name, description, output_type = "check_balance", "Look up a balance.", "string"
        inputs = {"account": {"type": "string", "description": "Which"}}  # noqa: RUF012

        def forward(self, account):
            return TOOLS[self.name](account)

    class Payment(Balance):
        name, inputs = "send_payment", {**Balance.inputs, "amount": {"type": "integer", "description": "Dollars"}}

        def forward(self, account, amount):
            return TOOLS[self.name](account, amount)

    model = smolagents.OpenAIServerModel(MODEL, api_base=f"{URL}/v1", api_key=KEY)
    options = {"instructions": SYSTEM, "stream_outputs": stream, "verbosity_level": -1}
    return getattr(smolagents, kind)([Balance(), Payment()], model, **options).run(TASK)


def smolagents_code(stream):
    return smolagents(stream, "CodeAgent")
