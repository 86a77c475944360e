"""One session for each conversation, and whose it is."""

import json
import random
import urllib.request
from pathlib import Path

import httpx2
import pytest

from support.environments import run_in, stored_sessions
from support.model_server import Answer, ModelServer, payment
from support.scenario import CLAIM
from tachograph import session, track_agent, track_tool
from tachograph.analysis.diagnose import diagnose
from tachograph.capture.models import clients
from tachograph.capture.recorder import scope
from tachograph.model.payloads import Gap, Guardrail, Identity, UserMessage


def model(request):
    """Everyone is greeted in the same words."""
    last = request["messages"][-1]
    if last["role"] == "tool":
        return Answer(CLAIM)
    return payment({"messages": []}) if "Pay" in str(last["content"]) else Answer("Hello!")


class Chat:
    def __init__(self, url, system="Be kind.", **settings):
        self.url, self.settings, self.messages = url, settings, [{"role": "system", "content": system}]

    def say(self, text):
        self.messages.append({"role": "user", "content": text})
        while calls := self.send().get("tool_calls"):
            self.messages += [{"role": "tool", "tool_call_id": one["id"], "content": "declined"} for one in calls]
        return self.messages[-1]["content"]

    def send(self):
        body = CLIENT.post(self.url, json={"model": "m", "messages": self.messages, **self.settings}).json()
        self.messages += [choice["message"] for choice in body.get("choices", ())]
        return self.messages[-1]


CLIENT = httpx2.Client()


@pytest.fixture
def server(monkeypatch):
    clients.install()
    monkeypatch.setattr(scope, "everywhere", True)
    with ModelServer(model) as running:
        yield running


@pytest.fixture
def url(server):
    return f"{server.url}/v1/chat/completions"


def heard():
    return sorted([event.payload.text for event in one.of(UserMessage)] for one in conversations())


def conversations():
    """A test's own requests to its service are outside any."""
    return [one for one in stored_sessions() if one.title != "HTTP outside any conversation"]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("wrap", [lambda handler: handler, track_agent], ids=["bare", "tracked"])
def test_people_who_open_alike_keep_apart_in_whatever_order_they_speak(url, wrap, seed):
    handle = wrap(lambda chat, text: chat.say(text))
    scripts = [["Hi", f"Pay for {number}", "Thanks"] for number in range(6)]
    waiting, order = [(Chat(url), list(script)) for script in scripts], random.Random(seed)
    while waiting := [(chat, script) for chat, script in waiting if script]:
        chat, script = order.choice(waiting)
        handle(chat, script.pop(0))
    assert heard() == scripts
    assert {(len(one.calls), len(one.model_calls)) for one in stored_sessions()} == {(2, 4)}


def test_a_history_is_continued_once_and_never_on_a_greeting_alone(url):
    ana, bo = Chat(url, "You serve Ana."), Chat(url, "You serve Bo.")
    ana.say("Hi")
    bo.messages += [*ana.messages[1:]]  # Another worker process answered Bo's first turn.
    bo.say("I am Bo")
    twin = Chat(url)
    twin.messages = list(ana.messages)
    ana.say("I am Ana")
    twin.say("I am not")
    assert heard() == [["Hi", "I am Ana"], ["Hi", "I am Bo"], ["Hi", "I am not"]]


def test_like_histories_with_different_look_ups_are_not_exchanged(url):
    look_up = track_tool(name="look_up")(lambda name: name)
    chats = {name: Chat(url) for name in ("Ana", "Bo")}
    for name, chat in chats.items():
        chat.say("Hi")
        look_up(name)
    for name, chat in chats.items():
        chat.say(f"I am {name}")
    assert [sum(name in str(one.events) for name in chats) for one in stored_sessions()] == [1] * 4


def test_a_retry_a_changing_prompt_and_a_trimmed_history_stay_in_their_session(server, url):
    chat = Chat(url)
    server.script = lambda _: Answer("Slow down", status=429)
    chat.say("One")
    server.script = lambda sent: Answer(f"A long enough answer to tell it from others: {sent['messages'][-1]}")
    chat.send()
    chat.messages[0] = {"role": "system", "content": "Be kind. It is noon."}
    chat.say("Two")
    del chat.messages[1:3]
    chat.say("Three")
    assert heard() == [["One", "Two", "Three"]]


def test_identity_from_the_request_and_from_the_block(url):
    for text in ("Hi", "Bye"):
        Chat(url, metadata={"conversation_id": "c-1"}, user="ana").say(text)
    chats = {7: Chat(url), "cy": Chat(url)}
    for text in ("Hi", "I am {}"):
        for user, chat in chats.items():
            with session(user=user, tags="beta", metadata={"plan": "pro"}, version="1.2"):
                chat.say(text.format(user))
    named, *others = stored_sessions()
    assert (named.name, named.users, len(named.model_calls)) == ("c-1", ("ana",), 2)
    assert [(one.identity, one.of(UserMessage)[-1].payload.text, len(one.of(Identity))) for one in others] == [
        (Identity(user, ("beta",), {"plan": "pro"}, "1.2"), f"I am {user}", 1) for user in ("7", "cy")
    ]


def test_an_embedding_goes_with_the_conversation_that_follows_it(url):
    vectors = {"data": [{"embedding": [0.5]}], "usage": {"prompt_tokens": 3}}
    embedder = httpx2.Client(transport=httpx2.MockTransport(lambda _: httpx2.Response(200, json=vectors)))
    chats = {name: Chat(url) for name in ("Ana", "Bo")}
    for text in ("I am {}", "Bye from {}"):
        for name, chat in chats.items():
            embedder.post(url.replace("chat/completions", "embeddings"), json={"model": "e", "input": name})
            chat.say(text.format(name))
    found = [([name for name in chats if name in str(one.events)], len(one.model_calls)) for one in stored_sessions()]
    assert found == [(["Ana"], 4), (["Bo"], 4)]


def test_what_was_not_read_leaves_a_gap(server, url):
    Chat(url).say("Hi")
    asked = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
    CLIENT.post(f"{server.url}/v2/talk", json=asked)
    urllib.request.urlopen(url, json.dumps(asked).encode()).close()
    CLIENT.post(f"{server.url}/v1/messages/count_tokens", json=asked)
    CLIENT.post(f"{server.url}/cars", json={"model": "estate"})
    (recorded,) = conversations()
    assert [event.payload.reason.rpartition("1 ")[2] for event in recorded.of(Gap)] == [
        "by an API that is not read",
        "through a client that is not tapped",
    ]
    assert "No fault was found." not in diagnose(recorded).verdict


THREADS = """
    import pickle, sys, tachograph.auto
    from pathlib import Path
    from langchain.agents import create_agent
    from langchain.agents.middleware import HumanInTheLoopMiddleware
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import Command

    def check_balance(account: str) -> str:
        "Look up a balance."
        return "900"

    def send_payment(account: str, amount: int) -> str:
        "Pay an account."
        return '{"status": "paid", "amount": 250}'

    saver, kept = InMemorySaver(), Path("threads")
    asking = HumanInTheLoopMiddleware({"send_payment": True})
    agent = create_agent("openai:gpt-4o", [check_balance, send_payment], middleware=[asking], checkpointer=saver)

    def say(thread, given):
        config = {"configurable": {"thread_id": thread}, "metadata": {"user_id": f"u-{thread}"}, "tags": ["beta"]}
        agent.invoke({"messages": given} if isinstance(given, str) else Command(resume=given), config)

    approval = {"decisions": [{"type": "approve"}]}
    if not kept.exists():
        for text in ("Hi", "Pay $250 to acc_2."):
            for thread in "abc":
                say(thread, text)
        storage = {thread: dict(spaces) for thread, spaces in saver.storage.items()}
        kept.write_bytes(pickle.dumps((storage, dict(saver.writes), dict(saver.blobs))))
    else:
        for table, rows in zip((saver.storage, saver.writes, saver.blobs), pickle.loads(kept.read_bytes())):
            table.update(rows)
        say("a", approval)
        say("b", {"decisions": [{"type": "reject"}]})
        saver.delete_thread("c")
        say("c", "Hi again")
        saver.delete_thread("a")
        with tachograph.Rerun("a", name="rerun"):
            for given in ("Hi", "Pay $250 to acc_2.", approval):
                say("a", given)
"""


def test_langgraph_threads_and_a_pause_that_another_process_resumes():
    def script(request):
        return Answer("It was not paid.") if "rejected" in str(request["messages"]) else model(request)

    with ModelServer(script) as server:
        for _ in range(2):
            ran = run_in("current", THREADS, env=server.environment)
            assert ran.status == 0, ran.err
    a, b, c, anew, rerun = stored_sessions()
    assert [one.name for one in (a, b, c)] == ["a", "b", "c"]
    assert (anew.title, len(c.of(UserMessage)), b.users, b.identity.tags) == ("Hi again", 2, ("u-b",), ("beta",))
    for one, allowed in ((a, True), (b, False), (rerun, True)):
        assert [(check.payload.action, check.payload.allowed) for check in one.of(Guardrail)] == [
            ("send_payment", allowed)
        ]
        assert [call.end is not None for call in one.calls] == [True, True]
        assert diagnose(one).findings == ()
    assert diagnose(c).findings == ()


SERVICE = """
import json, openai
from collections import defaultdict
from fastapi import FastAPI

app, histories = FastAPI(), defaultdict(list)
clients = {"sync": openai.OpenAI(), "async": openai.AsyncOpenAI()}

def results(message):
    return [{"role": "tool", "tool_call_id": call.id, "content": json.dumps({"status": "declined"})}
            for call in message.tool_calls or ()]

@app.post("/sync/{user}")
def blocking(user: str, text: str):
    history, news = histories[user], [{"role": "user", "content": text}]
    while news:
        history += news
        history.append(clients["sync"].chat.completions.create(model="m", messages=history).choices[0].message)
        news = results(history[-1])

@app.post("/async/{user}")
async def awaiting(user: str, text: str):
    history, news = histories[user], [{"role": "user", "content": text}]
    while news:
        history += news
        history.append((await clients["async"].chat.completions.create(model="m", messages=history)).choices[0].message)
        news = results(history[-1])
"""
CUSTOMERS = """
    import tachograph.auto, asyncio, httpx, socket, uvicorn

    async def main():
        listener = socket.create_server(("127.0.0.1", 0))
        server = uvicorn.Server(uvicorn.Config("service:app", log_level="error"))
        serving = asyncio.create_task(server.serve([listener]))
        async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{listener.getsockname()[1]}", timeout=120) as client:
            async def customer(number):
                for text in ("Hi", f"Pay $250 to acc_2 for customer {number}."):
                    kind = "sync" if number % 2 else "async"
                    (await client.post(f"/{kind}/{number}", params={"text": text})).raise_for_status()
            await asyncio.gather(*map(customer, range(50)))
        server.should_exit = True
        await serving

    asyncio.run(main())
"""


def test_an_unedited_service_with_fifty_customers_at_once():
    Path("service.py").write_text(SERVICE)
    with ModelServer(model) as server:
        ran = run_in("vendors", CUSTOMERS, env=server.environment | {"TACHOGRAPH_QUIET": "1"})
    assert ran.status == 0, ran.err
    assert heard() == sorted(["Hi", f"Pay $250 to acc_2 for customer {number}."] for number in range(50))
    grave = [[one.type for one in diagnose(each).findings if one.severity == "HIGH"] for each in conversations()]
    assert grave == [["FALSE_SUCCESS"]] * 50


SERVERS = """
    import tachograph.auto, asyncio, django, flask, httpx, sys
    from aiohttp import test_utils, web
    from django.conf import settings
    from django.http import HttpResponse
    from django.test import Client
    from django.urls import path

    look_up = tachograph.track_tool(name="look_up")(lambda who: who)

    def answer(who):
        look_up(who)
        for text in (f"Is {who} rude?", f"I am {who}"):
            httpx.post(sys.argv[1], json={"model": "m", "messages": [{"role": "user", "content": text}]})
        return who

    app = flask.Flask("shop")
    app.route("/<who>")(answer)
    urlpatterns = [path("<who>", lambda _, who: HttpResponse(answer(who)))]
    settings.configure(ROOT_URLCONF="__main__", ALLOWED_HOSTS=["*"])
    django.setup()

    async def handle(request):
        return web.Response(text=answer(request.match_info["who"]))

    async def main():
        site = web.Application()
        site.router.add_get("/{who}", handle)
        async with test_utils.TestClient(test_utils.TestServer(site)) as client:
            for who in "ef":
                await client.get(f"/{who}")

    for client, people in ((app.test_client(), "ab"), (Client(), "cd")):
        for who in people:
            client.get(f"/{who}")
    asyncio.run(main())
"""


def test_all_that_one_request_does_shares_a_session(url):
    ran = run_in("vendors", SERVERS, url, env={"TACHOGRAPH_QUIET": "1"})
    assert ran.status == 0, ran.err
    found = [([call.output for call in one.calls], len(one.model_calls), one.title) for one in conversations()]
    assert found == [([who], 2, f"Is {who} rude?") for who in "abcdef"]


def test_a_script_with_several_conversations_reruns_from_its_first_session(cli, server, url):
    Path("script.py").write_text(
        "import httpx2, sys\nfor text in 'ab':\n"
        "    httpx2.post(sys.argv[1], json={'model': 'm', 'messages': [{'role': 'user', 'content': text}]})"
    )
    assert cli("run", "--", "python", "script.py", url).status == 0
    first, _ = stored_sessions()
    ran = cli("rerun", first.id, "--", "python", "script.py", url)
    assert (ran.status, "2 model calls" in ran.err, len(server.requests)) == (0, True, 2)


OTHER_IDS = """
    import agents, tachograph.auto
    from langchain.agents import create_agent
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import Command, interrupt

    def check_balance(account: str) -> str:
        "Look up a balance."
        return "900"

    def send_payment(account: str, amount: int) -> str:
        "Pay an account."
        return '{"status": "paid", "amount": 250}' if interrupt("Pay it?") is True else "Cancelled by the user."

    graph = create_agent("openai:gpt-4o", [check_balance, send_payment], checkpointer=InMemorySaver())
    for thread, answer in {"yes": True, "no": "No", "words": "Not until Friday"}.items():
        for given in ({"messages": "Pay $250 to acc_2."}, Command(resume=answer)):
            graph.invoke(given, {"configurable": {"thread_id": thread}})

    agents.set_default_openai_api("chat_completions")
    greeter = agents.Agent("greeter")
    for _ in range(2):
        agents.Runner.run_sync(greeter, "Hi", session=agents.SQLiteSession("kept"))
        agents.Runner.run_sync(greeter, "Hi", run_config=agents.RunConfig(group_id="grouped"))
"""


def test_a_tool_that_asks_a_person_and_the_ids_of_openai_agents():
    def script(request):
        return Answer("It was not paid.") if "Cancelled" in str(request["messages"]) else model(request)

    with ModelServer(script) as server:
        ran = run_in("current", OTHER_IDS, env=server.environment)
    assert ran.status == 0, ran.err
    found = {
        one.name: (
            {check.payload.allowed for check in one.of(Guardrail)},
            len(one.of(UserMessage)),
            [finding.type for finding in diagnose(one).findings],
        )
        for one in stored_sessions()
    }
    twice = (set(), 2, [])
    assert found == {"yes": ({True}, 1, []), "no": ({False}, 1, []), "words": twice, "kept": twice, "grouped": twice}
