"""The decorators, and the scope that they record in."""

import asyncio
import inspect
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.commands import python
from support.environments import stored_sessions
from tachograph.capture import calls
from tachograph.capture.recorder import scope
from tachograph.capture.tools import track_agent, track_tool
from tachograph.model.payloads import Error, Handoff, Reply, ToolResult, UserMessage


@track_tool
def leaf(n):
    return n


def the_session():
    (session,) = stored_sessions()
    return session


def ancestry(session, event):
    while event := session.parent(event):
        yield getattr(event.payload, "name", event.kind)


def test_every_kind_of_function_keeps_its_kind_and_its_value():
    class Shop:
        @track_tool(name="look up")
        def method(self, query, *more, limit=3):
            return [query]

        @track_tool
        @staticmethod
        async def later(n):
            return n + 1

    @track_tool
    def echo():
        try:
            yield (yield "ready")
        except KeyError:
            yield "caught"
        return "done"

    assert inspect.iscoroutinefunction(Shop.later)
    assert inspect.isgeneratorfunction(echo)
    assert Shop().method("a", "b", limit=1) == ["a"]
    assert asyncio.run(Shop.later(1)) == 2
    running = echo()
    assert [next(running), running.send("x"), running.throw(KeyError())] == ["ready", "x", "caught"]
    with pytest.raises(StopIteration, match="done"):
        next(running)
    assert [(call.name, call.arguments, call.output) for call in the_session().calls] == [
        ("look up", {"query": "a", "more": ["b"], "limit": 1}, ["a"]),
        ("later", {"n": 1}, 2),
        ("echo", {}, ["ready", "x", "caught"]),
    ]


def test_an_exception_is_recorded_and_raised():
    @track_tool
    def pay():
        raise TimeoutError("no answer")

    with pytest.raises(TimeoutError):
        pay()
    assert str(the_session().calls[0].result.raised) == "TimeoutError: no answer"


def test_nested_async_generators_executors_and_threads_make_one_tree():
    @track_tool
    async def inner():
        yield leaf("generator")

    @track_tool
    async def outer():
        async for item in inner():
            yield item
            leaf("between")

    @track_tool
    async def fan_out(pool):
        await asyncio.get_running_loop().run_in_executor(pool, leaf, "executor")
        thread = threading.Thread(target=leaf, args=("thread",))
        thread.start()
        thread.join()

    @track_agent
    async def agent(pool):
        async for _ in outer():
            leaf("consumer")
        await fan_out(pool)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()  # Its thread is older than the agent.
        asyncio.run(agent(pool))
    session = the_session()
    assert {call.arguments["n"]: [*ancestry(session, call.start)] for call in session.calls if call.name == "leaf"} == {
        "generator": ["inner", "outer", "note"],
        "between": ["outer", "note"],
        "consumer": ["note"],
        "executor": ["fan_out", "note"],
        "thread": ["fan_out", "note"],
    }


def test_a_dropped_generator_keeps_what_it_gave():
    running = track_tool(name="count")(lambda: (yield from range(9)))()
    next(running)
    running.close()
    result = the_session().calls[0].result
    assert (result.output, result.raised) == ([0], None)


@pytest.mark.parametrize("workers", ["tasks", "threads", "pool"])
def test_concurrent_agents_keep_separate_sessions(workers):
    @track_agent
    def agent(task):
        return leaf(task)

    @track_agent
    async def async_agent(task):
        await asyncio.sleep(0)
        return leaf(task)

    async def together():
        await asyncio.gather(*map(async_agent, "abcd"))

    if workers == "tasks":
        asyncio.run(together())
    elif workers == "pool":
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(agent, "abcd"))
    else:
        threads = [threading.Thread(target=agent, args=(task,)) for task in "abcd"]
        for step in (threading.Thread.start, threading.Thread.join):
            list(map(step, threads))
    found = [
        [*(event.payload.text for event in session.of(UserMessage)), *(call.output for call in session.calls)]
        for session in stored_sessions()
    ]
    assert sorted(found) == [[task, task] for task in "abcd"]


def test_turns_share_a_session_that_is_named_and_a_subagent_is_a_handoff(monkeypatch):
    monkeypatch.setenv("TACHOGRAPH_SESSION", "chat")
    helper = track_agent(name="helper")(lambda task: "found it")
    agent = track_agent(name="lead")(lambda user, task: f"They {helper('look')}.")
    agent("u1", "first question")
    agent("u1", "second question")
    session = the_session()
    assert [event.payload.text for event in session.of(UserMessage)] == ["first question", "second question"]
    assert [(event.actor, event.payload.to) for event in session.of(Handoff)] == [("lead", "helper")] * 2
    assert [event.actor for event in session.of(Reply)] == ["helper", "lead"] * 2


def test_an_agent_that_outlives_the_request_which_started_it_keeps_its_session():
    @track_agent
    async def agent():
        leaf(1)
        await asyncio.sleep(0)
        leaf(2)

    async def main():
        with scope.serving():
            running = asyncio.create_task(agent())
            await asyncio.sleep(0)
        await running

    asyncio.run(main())
    assert [call.output for call in the_session().calls] == [1, 2]


def test_a_named_session():
    with scope.session("order-1"):
        leaf(1)
    track_agent(session="order-1")(lambda: leaf(2))()
    assert (the_session().name, len(the_session().calls)) == ("order-1", 2)


def test_an_agents_crash_is_recorded_once():
    ran = python("""
        import tachograph.auto
        from tachograph.capture.tools import track_agent
        track_agent(lambda: 1 / 0)()
    """)
    assert ran.status == 1
    assert [event.payload.raised.type for event in the_session().of(Error)] == ["ZeroDivisionError"]


def test_a_watcher_hears_once_of_a_call_that_two_layers_see():
    heard = []
    with scope.watching(heard.append):
        calls.ToolRun(scope.current(), "leaf", {"n": 1}, "a framework").run(lambda: leaf(1))
    leaf(2)
    assert [(run.name, run.result.output) for run in heard] == [("leaf", 1)]
    assert len(the_session().calls) == 2


def test_further_calls_inside_a_layer_are_calls_of_their_own():
    calls.ToolRun(scope.current(), "leaf", {"n": 1}, "a framework").run(lambda: [leaf(1), leaf(2)])
    assert [call.arguments["n"] for call in the_session().calls] == [1, 2]


def test_a_stand_in_answers_without_running_the_tool(monkeypatch):
    answers = iter([ToolResult("recorded"), KeyError("again")])
    monkeypatch.setattr(calls, "stand_in", lambda run: next(answers))
    tool = track_tool(name="pay")(lambda: pytest.fail("it ran"))
    assert tool() == "recorded"
    with pytest.raises(KeyError):
        tool()
    assert [bool(call.result.raised) for call in the_session().calls] == [False, True]
