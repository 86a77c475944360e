import json
from pathlib import Path
from textwrap import dedent

import httpx2
import pytest

from support.model_server import Answer, ModelServer, tool_results


class Model:
    """The least client of the loopback model."""

    def __init__(self, server):
        self.server, self.client = server, httpx2.Client()

    def ask(self, *messages, **settings):
        messages = [{"role": "user", "content": one} if isinstance(one, str) else one for one in messages]
        body = {"model": "gpt-4o", "messages": messages, **settings}
        answer = self.client.post(f"{self.server.url}/v1/chat/completions", json=body)
        return answer.json()["choices"][0]["message"]

    def agent(self, task, tools, offered=None):
        messages = [{"role": "system", "content": "You pay."}, task]
        offer = [{"type": "function", "function": {"name": name}} for name in offered or tools]
        while calls := (message := self.ask(*messages, tools=offer)).get("tool_calls"):
            messages.append(message)
            for call in calls:
                output = tools[call["function"]["name"]](**json.loads(call["function"]["arguments"]))
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(output)})
        return message["content"]


def _script(request):
    if not request.get("tools"):
        return Answer(f"You said: {request['messages'][-1]['content']}")
    if tool_results(request):
        return Answer("The payment was sent.")
    return Answer(calls=[("pay", {"account": request["messages"][1]["content"].split()[-1]})])


@pytest.fixture
def model():
    """It echoes or, when offered tools, pays the task's last word and claims success."""
    from tachograph.capture import frameworks

    frameworks.install()
    with ModelServer(_script) as server:
        yield Model(server)


@pytest.fixture
def script():
    def write(code):
        Path("agent.py").write_text(dedent(code))

    return write
