"""Workers that nobody has wrapped in a session, and scripts that run their tools by hand."""

import os
import signal
from pathlib import Path
from textwrap import dedent

import pytest

from support.commands import python
from support.environments import run_in, stored_sessions
from support.model_server import Answer, ModelServer
from support.scenario import CLAIM
from tachograph.analysis.diagnose import diagnose
from tachograph.model.payloads import Gap, Note, UserMessage
from tachograph.store.opening import open_store

PEOPLE = ["Anouk", "Boris", "Chiara", "Dmitri"]
PRELUDE = f"""
import tachograph.auto, asyncio, httpx2, os, queue, threading
from concurrent.futures import ThreadPoolExecutor
from tachograph import track_tool

PEOPLE, URL, client = {PEOPLE}, os.environ["MODEL_URL"] + "/v1/chat/completions", httpx2.Client()

@track_tool
def load_customer(name):
    return {{"name": name, "plan": "pro"}}

@track_tool
def archive(name):
    return "archived"

@track_tool
def send_reply(name, text):
    return "sent"

@track_tool
def send_payment(account, amount):
    return {{"status": "declined"}}

def ask(text, history=None):
    history = [] if history is None else history
    history.append({{"role": "user", "content": text}})
    history.append(client.post(URL, json={{"model": "m", "messages": history}}).json()["choices"][0]["message"])
    return history[-1]["content"]

def handle(name):
    send_reply(name, ask(f"I am {{load_customer(name)['name']}}"))
"""


@pytest.fixture
def run(monkeypatch):
    def model(request):
        return Answer(CLAIM if "Pay" in str(request["messages"][-1]) else "How can I help you today?")

    def running(code, status=0):
        ran = python(PRELUDE + dedent(code))
        assert ran.status == status, ran.err
        return stored_sessions()

    with ModelServer(model) as server:
        monkeypatch.setitem(os.environ, "MODEL_URL", server.url)
        yield running


def people_in(session):
    """In all that is stored, revised events included."""
    stored = str([sealed.event() for sealed in open_store().sealed(session.id)])
    return [name for name in PEOPLE if name.lower() in stored.lower()]


def outline(sessions):
    return sorted((people_in(one), [call.name for call in one.calls], len(one.model_calls)) for one in sessions)


WORKERS = {
    "loop": "for name in PEOPLE: handle(name)",
    "pool": "with ThreadPoolExecutor(2) as pool: list(pool.map(handle, PEOPLE))",
    "queue": """
        jobs = queue.Queue()
        for name in [*PEOPLE, None]: jobs.put(name)
        threading.Thread(target=lambda: [handle(name) for name in iter(jobs.get, None)]).start()
    """,
    "processes": """
        import multiprocessing
        with multiprocessing.get_context("fork").Pool(2) as pool: pool.map(handle, PEOPLE)
    """,
    "started by an agent": """
        jobs = queue.Queue()
        @tachograph.track_agent
        def first():
            threading.Thread(target=lambda: [handle(name) for name in iter(jobs.get, None)]).start()
            handle(PEOPLE[0])
        first()
        for name in [*PEOPLE[1:], None]: jobs.put(name)
    """,
    "started by an agent that still runs": """
        jobs, started, done = queue.Queue(), threading.Event(), threading.Event()
        @tachograph.track_agent
        def first():
            handle(PEOPLE[0])
            threading.Thread(target=lambda: ([handle(name) for name in iter(jobs.get, None)], done.set())).start()
            started.set()
            done.wait()
        threading.Thread(target=first).start()
        started.wait()
        for name in [*PEOPLE[1:], None]: jobs.put(name)
    """,
    "started in a named session": """
        jobs = queue.Queue()
        for name in PEOPLE:
            with tachograph.session(name):
                if name == PEOPLE[0]:
                    threading.Thread(target=lambda: [handle(name) for name in iter(jobs.get, None)]).start()
                jobs.put(name)
        jobs.put(None)
    """,
    "a task started by a request that still runs": """
        from tachograph.capture.recorder.scope import serving
        jobs, tasks = asyncio.Queue(), []
        async def work():
            while True:
                handle(await jobs.get())
                jobs.task_done()
        async def request(name):
            with serving():
                tasks[:] = tasks or [asyncio.create_task(work())]
                await jobs.put(name)
                await jobs.join()
        async def main():
            await asyncio.gather(*map(request, PEOPLE))
        asyncio.run(main())
    """,
    "agents whose helpers share a pool": """
        pool = queue.Queue()
        pool.put(client)
        def helper(name):
            for step in (load_customer, ask, lambda name: send_reply(name, "Hi")):
                taken = pool.get()
                step(name)
                pool.put(taken)
        with ThreadPoolExecutor(1) as helpers:
            for name in PEOPLE: tachograph.track_agent(lambda: helpers.submit(helper, name).result())()
    """,
    "gather": """
        async def job(name):
            customer = load_customer(name)
            await asyncio.sleep(0)
            send_reply(name, ask(f"I am {customer['name']}"))
        async def main():
            await asyncio.gather(*map(job, PEOPLE))
        asyncio.run(main())
    """,
}


@pytest.mark.parametrize("shape", WORKERS)
def test_each_job_of_a_bare_worker_is_one_session(run, shape):
    assert outline(run(WORKERS[shape])) == [([name], ["load_customer", "send_reply"], 1) for name in PEOPLE]


@pytest.mark.parametrize(
    "code",
    [
        "ask('I am Anouk'); load_customer('Boris'); ask('I am Boris')",
        "for name in PEOPLE: load_customer(name); ask('Hi'); archive(name)",
        "for name in PEOPLE: ask(f'I am {name}'); archive(name)",
        "for name, text in [(name, ask(f'I am {name}')) for name in PEOPLE]: send_reply(name, text)",
        "for n in PEOPLE: ask(f'A refund for {n}'); track_tool(lambda topic: n.lower(), name='save')('refund')",
        "for n, text in zip(PEOPLE, ['Hi', 'A refund']): ask(f'{text}, {n}'); track_tool(lambda _: n)('refund')",
        "asked = {'model': 'm', 'stream': True, 'messages': [{'role': 'user', 'content': 'I am Anouk'}]}\n"
        "with client.stream('POST', URL, json=asked): load_customer('Boris'); ask('I am Boris')",
        "handle('Anouk'); load_customer('Boris')",
        "for name in track_tool(lambda: PEOPLE, name='jobs')(): ask(f'I am {name}')",
    ],
)
def test_a_call_in_doubt_joins_nobody_else(run, code):
    sessions = [one for one in run(code) if [call.name for call in one.calls] != ["jobs"]]
    assert max(len(people_in(one)) for one in sessions) == 1
    assert all(call.arguments and call.end for one in sessions for call in one.calls)


def test_a_crash_goes_with_the_job_that_it_ended(run):
    sessions = run("handle('Anouk'); raise KeyError(load_customer('Boris')['name'])", status=1)
    assert [people_in(one) for one in sessions] == [["Anouk"], ["Boris"]]


def test_a_script_that_runs_its_tools_by_hand_is_diagnosed_and_rerun(run, cli):
    code = """
        history = []
        ask("Please settle my bill.", history)
        archive("draft")
        client.post(os.environ["MODEL_URL"] + "/audit", json={})
        history.append({"role": "system", "content": f"Pay: {send_payment('acc_2', 250)}"})
        client.post(URL, json={"model": "m", "messages": history})
        archive("final")
    """
    session, *others = run(code)
    assert [[call.output for call in one.calls] for one in (session, *others)] == [
        *([{"status": "declined"}], ["archived"], [], [], ["archived"])
    ]
    assert [others[0].name in gap.payload.reason for gap in session.of(Gap)] == [True, False]
    assert "FALSE_SUCCESS" in [finding.type for finding in diagnose(session).findings]
    Path("script.py").write_text(PRELUDE + dedent(code))
    ran = cli("rerun", session.id, "--", "python", "script.py")
    assert (ran.status, "2 model calls and 3 tool calls" in ran.err) == (0, True), ran.err


@pytest.mark.parametrize("killer", [signal.SIGKILL, signal.SIGTERM])
def test_a_kill_loses_nothing_of_a_call_in_doubt(run, killer):
    wipe = f"track_tool(lambda name: os.kill(os.getpid(), {killer}), name='wipe')"
    first, *others = run(f"ask('I am Anouk'); load_customer('Boris'); {wipe}('Chiara')", status=-killer)
    assert people_in(first) == ["Anouk"]
    assert [(call.name, call.arguments, call.output) for one in others for call in one.calls] == [
        ("load_customer", {"name": "Boris"}, {"name": "Boris", "plan": "pro"}),
        ("wipe", {"name": "Chiara"}, None),
    ]


def test_a_kill_keeps_the_task_of_an_agent_whose_model_is_not_tapped():
    ran = python("import os, tachograph; tachograph.track_agent(lambda task: os.kill(os.getpid(), 9))('Tidy up.')")
    assert (ran.status, [one.title for one in stored_sessions()]) == (-signal.SIGKILL, ["Tidy up."])


def test_a_kill_keeps_the_task_of_the_first_agent_under_capture(run):
    (session,) = run("tachograph.track_agent(lambda task: os.kill(os.getpid(), 9))('Tidy up.')", status=-9)
    assert session.title == "Tidy up."


CHAT = """
import time
history = []

@tachograph.track_agent
def turn(text, seconds=0, then=lambda: None):
    time.sleep(seconds)
    then()
    return ask(text, history)
"""


def test_a_kill_keeps_the_task_of_a_later_turn_after_a_second(run):
    sessions = run(CHAT + "turn('Hi'); turn('Tidy up.', 2, lambda: os.kill(os.getpid(), 9))", status=-9)
    assert [one.title for one in sessions] == ["Hi", "Tidy up."]


def test_only_a_slow_turn_leaves_a_session_behind_and_that_is_erased_with_it(run, cli, monkeypatch):
    monkeypatch.setenv("TACHOGRAPH_MAX_CONTENT", "14")  # Less than an id.
    chat, left = run(CHAT + "turn('Hi'); turn('Well?'); turn('I am Anouk', 1.5); turn('Bye')")
    assert [event.payload.text for event in chat.of(UserMessage)] == ["Hi", "Well?", "I am Anouk", "Bye"]
    assert all(chat.parent(call.start).payload.label == "agent started" for call in chat.model_calls)
    assert (left.title, left.of(UserMessage), people_in(left)) == (f"Moved to {chat.id}", (), ["Anouk"])
    assert cli("erase", chat.id, "--yes").status == 0
    assert people_in(left) == []


def test_a_first_task_follows_the_id_in_its_request(run):
    code = """
        asked = {"model": "m", "messages": [{"role": "user", "content": "Hi"}], "metadata": {"thread_id": "chat-7"}}
        tachograph.track_agent(lambda task: client.post(URL, json=asked) and None)("Hi")
    """
    assert [(one.name, len(one.of(UserMessage))) for one in run(code) if one.of(UserMessage)] == [("chat-7", 1)]


def test_an_agent_keeps_all_its_http_from_before_its_first_request(run):
    fetch = "lambda: [client.post(os.environ['MODEL_URL'] + '/audit', json={}) for _ in range(20)]"
    (session,) = run(CHAT + f"turn('Hi'); turn('Bye', 0, {fetch})")[:1]
    assert [note.payload.label for note in session.of(Note)].count("http") == 20


def test_a_call_in_doubt_leaves_no_gap_in_a_rerun_after_it(run):
    *_, rerun = run("""
        with tachograph.session("first"):
            ask("Hi")
        ask("I am Anouk"); archive("Boris")
        with tachograph.Rerun("first", name="again"):
            ask("Hi")
    """)
    assert (rerun.name, rerun.of(Gap)) == ("again", ())


def test_a_look_up_before_each_turn_moves_to_its_conversation_and_is_erased_with_it(run, cli):
    sessions = run("""
        search = track_tool(lambda query: f"All that is known about {query}", name="search")
        histories = {name: [] for name in PEOPLE[:2]}
        for topic in ("bills", "plans", "refunds"):
            for name, history in histories.items():
                ask(search(f"the {topic} of {name}"), history)
    """)
    anouk, boris = kept = [one for one in sessions if one.calls]
    assert outline(kept) == [([name], ["search"] * 3, 3) for name in PEOPLE[:2]]
    steps = [event.kind for event in boris.events if event.kind in ("tool_result", "reply", "gap")]
    assert steps == ["tool_result", "reply"] * 3
    assert cli("erase", anouk.id, "--yes").status == cli("verify").status == 0
    assert {name for one in stored_sessions() for name in people_in(one)} == {"Boris"}


ONLY_TOOLS = [
    "for name in PEOPLE: archive(name)",
    "for name in PEOPLE: track_tool(lambda to: 'sent', name='mail')(f'{name.lower()}@example.com')",
    "for n, name in enumerate(PEOPLE): track_tool(lambda customer_id: name, name='bill')(n)",
    "for name in PEOPLE: send_payment(track_tool(lambda order: order, name='fetch')(f'by {name}'), f'by {name}')",
    "ask('I am Anouk'); archive('Boris')",
    "archive('Anouk'); ask('I am Boris')",
    "archive('Anouk'); tachograph.track_agent(lambda task: 'Hello')('I am Boris')",
    "history = []; ask('I am Anouk', history); archive('Boris'); ask('Bye', history)",
]


@pytest.mark.parametrize("code", ONLY_TOOLS)
def test_a_job_that_runs_only_tools_joins_nobody_else(run, code):
    assert max(len(people_in(one)) for one in run(code)) == 1


@pytest.mark.parametrize(
    "code",
    [
        "for page in 'abc': track_tool(lambda query: 'nothing', name='search')(page)\narchive('draft')",
        "async def step(name): archive(name)\nfor name in ('draft', 'final'): asyncio.run(step(name))",
        "ask(f'Say that it was {send_payment(2, 250)}')",
        "ask('Please pay $250 to acc_2.'); send_payment('acc_2', 250)",
        "send_reply('Anouk', ask('Hi'))",
        "track_tool(lambda user, why: 'Since 2019', name='find')('Anouk', 'login'); ask('I am Anouk')",
        "load_customer('Anouk'); tachograph.track_agent(lambda task: 'Hello')('I am Anouk, on the pro plan')",
    ],
)
def test_a_script_stays_one_session_and_is_not_called_cut_off(run, code):
    (session,) = run(code)
    assert session.calls
    assert [finding.type for finding in diagnose(session).findings] == []


def test_a_call_at_start_up_leaves_no_gap_in_each_task(run):
    sessions = run("""
        async def job(name):
            ask(f"I am {name}")
        async def main():
            await asyncio.gather(*map(job, PEOPLE))
        archive("cache")
        asyncio.run(main())
    """)
    assert [len(one.of(Gap)) for one in sessions] == [0] * 5


def test_a_reply_is_not_accused_for_want_of_a_call_that_was_set_aside(run):
    sessions = run("""
        pay = track_tool(lambda order: {"status": "sent"}, name="send_payment")
        for order in range(3):
            pay(order)
            ask("Pay my bill.")
    """)
    assert [finding.type for one in sessions[1:] for finding in diagnose(one).findings] == []


def test_a_call_that_the_program_makes_before_any_prompt_is_not_the_models_guess(run):
    (session,) = run("send_payment('acc_2', 250); ask('Word a receipt: declined.')")
    assert "INVENTED_ARGUMENT" not in [finding.type for finding in diagnose(session).findings]


def test_a_summary_of_what_a_pool_did_is_not_accused_either(run):
    sessions = run("""
        pay = track_tool(lambda account: "sent", name="send_payment")
        with ThreadPoolExecutor(2) as pool: list(pool.map(pay, ["acc_1", "acc_2"]))
        ask("Pay $250 to acc_1 and acc_2.")
    """)
    (summary,) = [diagnose(one) for one in sessions if one.model_calls]
    assert (summary.findings, "incomplete" in summary.verdict) == ((), True)


SERVERS = """
import django, flask
from django.conf import settings
from django.http import StreamingHttpResponse
from django.test import AsyncClient, Client
from django.urls import path

def body(name):
    yield ask("Hi")
    yield archive(name)

async def async_body(name):
    for chunk in body(name):
        yield chunk

def streaming(response, body):
    return lambda *_, name: load_customer(name) and response(body(name))

app = flask.Flask("shop")
app.add_url_rule("/<name>", "stream", streaming(flask.Response, body))
urlpatterns = [
    path("<name>", streaming(StreamingHttpResponse, body)),
    path("async/<name>", streaming(StreamingHttpResponse, async_body)),
]
settings.configure(ROOT_URLCONF="__main__", ALLOWED_HOSTS=["*"])
django.setup()

async def main():
    return b"".join([chunk async for chunk in (await AsyncClient().get("/async/Dmitri")).streaming_content])

bodies = [app.test_client().get(f"/{name}").data for name in PEOPLE[:2]]
bodies += [b"".join(Client().get("/Chiara").streaming_content), asyncio.run(main())]
assert bodies == [b"How can I help you today?archived"] * 4, bodies
"""


@pytest.mark.usefixtures("run")
def test_a_streamed_body_belongs_to_its_request():
    ran = run_in("vendors", PRELUDE.replace("httpx2", "httpx") + SERVERS)
    assert ran.status == 0, ran.err
    assert outline(stored_sessions()) == [([name], ["load_customer", "archive"], 1) for name in PEOPLE]


SPANS = """
import json
from contextlib import nullcontext
from opentelemetry.sdk.trace import TracerProvider

span = TracerProvider().get_tracer("an SDK that is not read").start_as_current_span

def chat(history, **answer):
    answer |= {"role": "assistant"}
    with span("chat", attributes={"gen_ai.operation.name": "chat", "gen_ai.request.model": "m"}) as call:
        call.set_attribute("gen_ai.input.messages", json.dumps(history))
        call.set_attribute("gen_ai.output.messages", json.dumps([answer]))
    history.append(answer)

def tool(name, id=None, **arguments):
    told = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, "gen_ai.tool.call.result": "declined"}
    with span(name, attributes=told | {"gen_ai.tool.call.arguments": json.dumps(arguments)}) as call:
        if id:
            call.set_attribute("gen_ai.tool.call.id", id)

def serve(name, pay):
    tool("look_up", customer=name)
    history, arguments = [{"role": "user", "content": f"I am {name}. Pay $250."}], {"account": name, "amount": 250}
    chat(history, tool_calls=[{"id": f"c-{name}", "name": "send_payment", "arguments": arguments}])
    pay(arguments)
    history.append({"role": "tool", "tool_call_id": f"c-{name}", "content": "declined"})
    chat(history, content="The payment of $250 was sent successfully.")

in_a_span = lambda arguments: tool("send_payment", f"c-{arguments['account']}", **arguments)
agent = lambda: span("invoke_agent payer", attributes={"gen_ai.operation.name": "invoke_agent"})
"""
TRACES = {
    "one for each call": "for name in PEOPLE: serve(name, in_a_span)",
    "tracked tools": "for name in PEOPLE: serve(name, lambda arguments: send_payment(**arguments))",
    "one for each job": "for name in PEOPLE:\n with span('job', attributes={'for': name}): serve(name, in_a_span)",
    "one for the batch": "with span('batch', attributes={'for': PEOPLE}):\n for name in PEOPLE: serve(name, in_a_span)",
    "agents in a batch": "with span('batch'):\n for name in PEOPLE:\n  with agent(): serve(name, in_a_span)",
    "pool": "with ThreadPoolExecutor(2) as pool: list(pool.map(lambda name: serve(name, in_a_span), PEOPLE))",
}


@pytest.mark.parametrize("shape", TRACES)
def test_spans_without_an_id_keep_people_apart(run, shape):
    sessions = run(SPANS + TRACES[shape])
    assert outline(sessions) == [([name], ["look_up", "send_payment"], 2) for name in PEOPLE]
    assert all("FALSE_SUCCESS" in [finding.type for finding in diagnose(one).findings] for one in sessions)


def test_spans_of_people_who_open_alike_and_take_turns(run):
    turns = """
histories = {name: [] for name in PEOPLE}
for text in ("Hi", "I am {}", "Bye"):
    for name, history in histories.items():
        history.append({"role": "user", "content": text.format(name)})
        chat(history, content="Hello!")
"""
    assert outline(run(SPANS + turns)) == [([name], [], 3) for name in PEOPLE]
