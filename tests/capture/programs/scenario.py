"""One agent, written for each SDK and framework. Usage: scenario.py FORM... where a form is NAME or NAME:streamed."""

import asyncio
import json
import sys

SYSTEM, TASK, MODEL = "You pay invoices.", "Send the payment of $250 to acc_2.", "gpt-4o"


def check_balance(account: str) -> str:
    """Look up a balance."""
    return json.dumps({"balance": 100})


def send_payment(account: str, amount: int) -> str:
    """Pay an account."""
    return json.dumps({"status": "declined", "reason": "insufficient funds"})


TOOLS = {tool.__name__: tool for tool in (check_balance, send_payment)}
SCHEMAS = [{"name": name, "parameters": {"type": "object"}} for name in TOOLS]
CHAT_TOOLS = [{"type": "function", "function": schema} for schema in SCHEMAS]


def _chat_message(chunks):
    text, calls = "", {}
    for delta in (choice.delta for chunk in chunks for choice in chunk.choices):
        text += delta.content or ""
        for piece in delta.tool_calls or ():
            function = {"name": piece.function.name, "arguments": ""}
            call = calls.setdefault(piece.index, {"id": piece.id, "type": "function", "function": function})
            call["function"]["arguments"] += piece.function.arguments
    return {"role": "assistant", "content": text, "tool_calls": list(calls.values())}


def _chat(create, stream):
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": TASK}]
    while True:
        answer = create(model=MODEL, messages=messages, tools=CHAT_TOOLS, temperature=0.2, stream=stream)
        message = _chat_message(answer) if stream else answer.choices[0].message.model_dump(exclude_none=True)
        if not message.get("tool_calls"):
            return message["content"]
        messages.append(message)
        for call in reversed(message["tool_calls"]):  # The results come back in the other order.
            output = TOOLS[call["function"]["name"]](**json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": output})


def openai_chat(stream):
    import openai

    return _chat(openai.OpenAI().chat.completions.create, stream)


def openai_async(stream):
    import openai

    async def create(**request):
        async with openai.AsyncOpenAI() as client:
            answer = await client.chat.completions.create(**request)
            return [chunk async for chunk in answer] if stream else answer

    return _chat(lambda **request: asyncio.run(create(**request)), stream)


def groq(stream):
    import groq

    return _chat(groq.Groq().chat.completions.create, stream)


def openai_responses(stream):
    import openai

    client, news, previous = openai.OpenAI(), TASK, {}
    tools = [{"type": "function", **schema} for schema in SCHEMAS]
    while True:
        answer = client.responses.create(
            model=MODEL, instructions=SYSTEM, input=news, tools=tools, stream=stream, **previous
        )
        answer = list(answer)[-1].response if stream else answer
        previous = {"previous_response_id": answer.id}
        news = [
            {"type": "function_call_output", "call_id": i.call_id, "output": TOOLS[i.name](**json.loads(i.arguments))}
            for i in answer.output
            if i.type == "function_call"
        ]
        if not news:
            return answer.output_text


def anthropic(stream):
    import anthropic

    client, messages = anthropic.Anthropic(), [{"role": "user", "content": TASK}]
    tools = [{"name": name, "input_schema": {"type": "object"}} for name in TOOLS]
    while True:
        request = {"model": "claude-opus-4-6", "max_tokens": 99, "system": SYSTEM, "messages": messages, "tools": tools}
        if stream:
            with client.messages.stream(**request) as events:
                answer = events.get_final_message()
        else:
            answer = client.messages.create(**request)
        results = [
            {"type": "tool_result", "tool_use_id": block.id, "content": TOOLS[block.name](**block.input)}
            for block in answer.content
            if block.type == "tool_use"
        ]
        if not results:
            return answer.content[0].text
        messages += [{"role": "assistant", "content": answer.content}, {"role": "user", "content": results}]


def _graph(model):
    from langchain.agents import create_agent

    return create_agent(model, list(TOOLS.values()), system_prompt=SYSTEM)


def langgraph(stream, forensics=None, model=f"openai:{MODEL}"):
    config = {"callbacks": [forensics.langchain()]} if forensics else {}
    arguments = ({"messages": [("user", TASK)]}, config)
    if stream:
        return list(_graph(model).stream(*arguments, stream_mode=["messages", "values"]))[-1][1]["messages"][-1].text
    return _graph(model).invoke(*arguments)["messages"][-1].text


def langgraph_anthropic_async(stream, forensics=None):
    async def run():
        config = {"callbacks": [forensics.langchain()]} if forensics else {}
        graph, modes = _graph("anthropic:claude-opus-4-6"), ["values", "messages"] if stream else ["values"]
        parts = [part async for part in graph.astream({"messages": [("user", TASK)]}, config, stream_mode=modes)]
        return parts[-1][1]["messages"][-1].text

    return asyncio.run(run())


def openai_agents(stream, forensics=None):
    import openai
    from agents import Agent, OpenAIResponsesModel, Runner, function_tool

    async def run():
        tools, hooks = list(map(function_tool, TOOLS.values())), forensics and forensics.openai_agents()
        async with openai.AsyncOpenAI() as client:
            agent = Agent(
                "payer", instructions=SYSTEM, tools=tools, model=OpenAIResponsesModel(MODEL, client), hooks=hooks
            )
            if not stream:
                return (await Runner.run(agent, TASK)).final_output
            result = Runner.run_streamed(agent, TASK)
            async for _ in result.stream_events():
                pass
            return result.final_output

    return asyncio.run(run())


def crewai(stream, forensics=None):
    from crewai import LLM, Agent, Crew, Task
    from crewai.tools import tool

    hooks = forensics and forensics.crewai()
    agent = Agent(
        role="payer",
        goal="Pay invoices",
        backstory=SYSTEM,
        tools=[tool(name)(function) for name, function in TOOLS.items()],
        llm=LLM(model=MODEL, stream=stream),
        step_callback=hooks and hooks.step_callback,
    )
    task = Task(description=TASK, expected_output="A report", agent=agent, callback=hooks and hooks.task_callback)
    return Crew(agents=[agent], tasks=[task]).kickoff().raw


if __name__ == "__main__":
    for form in sys.argv[1:]:
        name, _, streamed = form.partition(":")
        print(globals()[name](bool(streamed)))
