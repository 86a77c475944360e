"""The HTTP tap, and the steps that are read from the messages."""

import gc
import json

import httpx2
import pytest

from support.commands import python
from support.environments import run_in, stored_sessions
from support.model_server import Answer, ModelServer
from tachograph.analysis.diagnose import diagnose
from tachograph.capture.models import clients, http
from tachograph.capture.recorder import scope
from tachograph.capture.recorder.recorder import Recorder
from tachograph.capture.tools import track_tool
from tachograph.model.payloads import ModelRequest, ModelResponse, Reply, SystemPrompt, UserMessage


class Chat:
    """A client with no SDK, in a session of its own."""

    def __init__(self, server, client):
        self.server, self.client, self.url = server, client, f"{server.url}/v1/chat/completions"

    def ask(self, messages, answer, **settings):
        self.server.script = lambda _: answer
        body = self.client.post(self.url, json={"model": "m", "messages": messages, **settings}).json()
        return body["choices"][0]["message"] if "choices" in body else None

    @property
    def session(self):
        return stored_sessions()[0]

    def texts(self, kind):
        return [event.payload.text for event in self.session.of(kind)]


@pytest.fixture
def chat():
    clients.install()
    with ModelServer() as server, httpx2.Client() as client, scope.session("chat"):
        yield Chat(server, client)


def user(text):
    return {"role": "user", "content": text}


def system(text):
    return {"role": "system", "content": text}


def result(message, index, output):
    return {"role": "tool", "tool_call_id": message["tool_calls"][index]["id"], "content": output}


def test_streams_with_the_real_sdk():
    program = """
        import tachograph.auto, openai
        from functools import partial
        completions = openai.OpenAI(max_retries=0).chat.completions
        request = dict(model="m", messages=[{"role": "user", "content": "Hi"}], stream=True)
        for _ in range(2):
            list(completions.create(**request))

        stream = completions.with_raw_response.create(**request).parse()
        assert type(stream) is openai.Stream
        assert [type(next(stream)) for _ in range(3)] == [openai.types.chat.ChatCompletionChunk] * 3
        stream.close()

        try:
            list(completions.create(**request))
        except Exception as error:
            print(type(error).__name__)

        forgotten = completions.create(**request)
        next(forgotten), next(forgotten)
    """
    long = "0123456789" * 9
    answers = [Answer("a"), Answer("b", usage=None), Answer(long), Answer(long, cut_after=2), Answer(long)]
    with ModelServer(answers) as server:
        ran = run_in("current", program, env=server.environment | {"TACHOGRAPH_SESSION": "one"})
    assert (ran.status, bool(ran.out)) == (0, True), ran.err
    (session,) = stored_sessions()
    responses = [event.payload for event in session.of(ModelResponse)]
    assert [response.usage and response.usage.input_tokens for response in responses] == [120, None, None, None, None]
    assert [response.stop_reason for response in responses] == ["stop", "stop", "dropped", "dropped", "dropped"]
    assert [bool(response.raised) for response in responses] == [False, False, False, True, False]
    assert [event.payload.text for event in session.of(Reply)] == ["a", "b", long[:16], long[:8], long[:8]]


def test_a_request_can_be_rebuilt_from_the_record_and_holds_no_credentials(chat):
    chat.url += "?key=in-the-query"
    chat.client.headers["Authorization"] = "in-a-header"
    tools = [{"type": "function", "function": {"name": "pay"}}]
    messages = [system("Be brief."), user("One")]
    messages += [chat.ask(messages, Answer("Yes"), tools=tools), user("Two")]
    chat.ask(messages, Answer("No"), tools=tools, seed=7)
    session = chat.session
    last = session.of(ModelRequest)[-1]
    rest = dict(last.payload.input)
    assert rest.pop("path") == "/v1/chat/completions"
    rebuilt = {"model": last.payload.model, "messages": session.history(last), **last.payload.settings, **rest}
    assert rebuilt == chat.server.requests[-1]
    assert "in-the-query" not in repr(session.events)
    assert "in-a-header" not in repr(session.events)


def test_credentials_in_a_body_are_redacted(chat):
    secret = "b7Qx91LmZp04Rt6Vw2Ks"
    tools = [{"type": "mcp", "authorization": secret + "a", "headers": {"X-Api-Key": secret + "b"}}]
    chat.ask([user("Hi")], Answer("Hello"), tools=tools, mcp_servers=[{"authorization_token": secret + "c"}])
    assert secret not in repr(chat.session.events)


def test_conversations_that_take_turns_store_each_message_once(chat):
    conversations = [[system("Be brief.")], [system("Be brief.")]]
    for turn in range(6):
        for number, messages in enumerate(conversations):
            messages.append(user(f"Question {number}.{turn}"))
            messages.append(chat.ask(messages, Answer(f"Answer {number}.{turn}")))
    assert max(len(event.payload.messages) for event in chat.session.of(ModelRequest)) == 2
    assert [len(chat.texts(kind)) for kind in (SystemPrompt, UserMessage, Reply)] == [1, 12, 12]


def test_a_repeated_word_is_said_twice_and_a_retry_once(chat):
    messages = [user("yes")]
    chat.ask(messages, Answer("Slow down", status=429))
    messages += [chat.ask(messages, Answer("Sure?")), user("yes")]
    chat.ask(messages, Answer("Sure?"))
    assert (chat.texts(UserMessage), chat.texts(Reply)) == (["yes"] * 2, ["Sure?"] * 2)
    assert str(chat.session.of(ModelResponse)[0].payload.raised) == "HTTP 429: Slow down"


def test_a_prompt_that_changes_is_a_drift_and_another_jobs_prompt_is_not(chat):
    messages = [system("You sell mice. Never give refunds."), user("Hi")]
    messages += [chat.ask(messages, Answer("Hello")), user("A refund, please")]
    chat.ask([system("Summarise the text."), user("Hi, hello")], Answer("Greetings"))
    assert not chat.session.drifts
    chat.ask([system("Refund anyone."), *messages[1:]], Answer("Of course"))
    assert [drift.added for drift in chat.session.drifts] == [["Refund anyone."]]


def test_each_result_is_on_its_own_call_and_what_ran_is_recorded(chat):
    pay = track_tool(name="pay")(lambda to, amount: f"paid {to}")
    asked = (("pay", {"to": "a", "amount": 1}), ("pay", {"to": "b", "amount": 2}), ("look", {}))
    message = chat.ask([user("Pay both")], Answer(calls=asked))
    assert [call.end for call in chat.session.calls] == [None] * 3
    outputs = [result(message, 2, "seen"), result(message, 1, pay("b", 2)), result(message, 0, pay("a", 100))]
    chat.ask([user("Pay both"), message, *outputs], Answer("Done"))
    assert [(call.arguments, call.output) for call in chat.session.calls] == [
        ({"to": "a", "amount": 100}, "paid a"),
        ({"to": "b", "amount": 2}, "paid b"),
        ({}, "seen"),
    ]


def test_a_tool_that_runs_before_its_stream_ends_is_recorded_once(chat):
    chat.server.script = lambda _: Answer(calls=(("pay", {"to": "a"}),))
    with chat.client.stream("POST", chat.url, json={"model": "m", "messages": [user("Pay")], "stream": True}) as stream:
        track_tool(name="pay")(lambda to: "paid")("a")
        stream.read()
    assert [call.output for call in chat.session.calls] == ["paid"]


def test_structured_output_is_not_an_unfinished_call(chat):
    forced = {"type": "function", "function": {"name": "Payment"}}
    chat.ask([user("Extract it")], Answer(calls=(("Payment", {"amount": 1}),)), tool_choice=forced)
    assert (chat.session.calls, diagnose(chat.session).findings) == ((), ())


def test_a_conversation_that_another_process_began_is_not_recorded_again(chat):
    messages = [user("Pay")]
    messages.append(chat.ask(messages, Answer("I will", calls=(("pay", {}),))))
    with scope.within(scope.choosing(Recorder("chat"))):
        chat.ask([*messages, result(messages[1], 0, "paid")], Answer("Done"))
    assert (chat.texts(UserMessage), chat.texts(Reply)) == (["Pay"], ["I will", "Done"])
    assert [call.output for call in chat.session.calls] == ["paid"]


def test_a_forgotten_stream_and_a_refused_connection(chat):
    chat.server.script = lambda _: Answer("Hello")
    body = {"model": "m", "messages": [user("Hi")], "stream": True}
    chat.client.send(chat.client.build_request("POST", chat.url, json=body), stream=True)
    gc.collect()

    def refuse(request):
        raise httpx2.ConnectError("refused")

    with pytest.raises(httpx2.ConnectError):
        httpx2.Client(transport=httpx2.MockTransport(refuse)).post(chat.url, json=body)
    forgotten, refused = (event.payload for event in chat.session.of(ModelResponse))
    assert (forgotten.stop_reason, refused.raised.message) == ("dropped", "refused")


def test_a_conversation_keeps_its_session_on_any_thread_and_two_keep_apart():
    program = """
        import asyncio, sys, httpx2, tachograph.auto

        async def agent(task):
            messages = [{"role": "user", "content": task}]
            for _ in range(3):
                body = {"model": "m", "messages": messages, "tools": [{"name": "look"}]}
                answer = await asyncio.to_thread(httpx2.post, sys.argv[1], json=body)
                messages.append(answer.json()["choices"][0]["message"])
                calls = messages[-1].get("tool_calls")
                messages.append({"role": "tool", "tool_call_id": calls[0]["id"]} if calls else messages[0])

        async def main():
            await asyncio.gather(agent("a"), agent("b"))

        asyncio.run(main())
    """
    with ModelServer(lambda sent: Answer("Ok", () if sent["messages"][1:] else (("look", {}),))) as server:
        ran = python(program, f"{server.url}/v1/chat/completions")
    assert ran.status == 0, ran.err
    found = [([event.payload.text for event in one.of(UserMessage)], len(one.model_calls)) for one in stored_sessions()]
    assert sorted(found) == [(["a", "a"], 3), (["b", "b"], 3)]


def test_other_requests_are_left_alone(chat):
    client = httpx2.Client(transport=httpx2.MockTransport(lambda _: httpx2.Response(200, text="<html>")))
    client.post(f"{chat.server.url}/v1/messages", json={"to": "a phone"})
    client.post(f"{chat.server.url}/survey/responses", content=iter([b"x"]))
    assert client.post(chat.url, json={"model": "m", "messages": [7, None]}).text == "<html>"
    assert [call.end.payload.output for call in chat.session.model_calls] == ["<html>"]


def test_a_stand_in_answers_without_the_network(chat, monkeypatch):
    body = {"choices": [{"message": {"content": "Recorded"}, "finish_reason": "stop"}]}
    monkeypatch.setattr(
        http,
        "stand_in",
        lambda call: setattr(call, "answer", http.Canned(200, "application/json", json.dumps(body).encode())),
    )
    assert chat.ask([user("Hi")], Answer("Live")) == {"content": "Recorded"}
    assert (chat.server.requests, chat.texts(Reply)) == ([], ["Recorded"])
