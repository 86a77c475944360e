"""The shared scenario on the other vendors' SDKs and frameworks: recorded, and then rerun with the model stopped."""

from pathlib import Path

from support.commands import bytes_under
from support.environments import run_in, stored_sessions
from support.model_server import API_KEY, Answer, ModelServer, payment
from support.scenario import CLAIM, PROGRAMS, check
from tachograph.analysis.diagnose import diagnose
from tachograph.model.payloads import Decision, Handoff, SystemPrompt, UserMessage

SDKS = ("gemini", "vertex", "bedrock_converse", "bedrock_invoke", "ollama", "litellm", "litellm_openai")
FRAMEWORKS = ("google_adk", "pydantic_ai", "smolagents", "smolagents_code")

# Importing them takes most of the time, so one process records them all, waits for the mock to stop, and reruns them.
PROGRAM = """
    import sys, tachograph.auto, urllib.request
    from tachograph.capture.recorder.recorder import written
    sys.path.insert(0, sys.argv[1])
    import vendors

    sdks, frameworks = (names.split() for names in sys.argv[2:])
    usual, recorded = dict(vendors.TOOLS), []
    tracked = {name: tachograph.track_tool(tool) for name, tool in usual.items()}
    for name in sdks + frameworks:
        for stream in (False, True):
            vendors.TOOLS.update(tracked if name in sdks else usual)
            print(getattr(vendors, name)(stream))
            recorded.append((name, stream, written.latest[-1][1]))

    urllib.request.urlopen(f"{vendors.URL}/stop")
    for name, stream, session in recorded:
        vendors.TOOLS.update(tracked if name in sdks else usual)
        with tachograph.Rerun(session, name=f"rerun {name} {stream}"):
            print(getattr(vendors, name)(stream))
"""
NO_AWS_LOOKUPS = {"AWS_EC2_METADATA_DISABLED": "true", "AWS_DEFAULTS_MODE": "legacy", "NO_GCE_CHECK": "true"}


def model(request):
    """smolagents gets its results as prose, and answers through a tool."""
    text, thought = str(request), "Check the balance and pay."
    done = len(request.get("messages", ())) > 2
    if "final_answer" not in text:
        return payment(request)
    if "tools" in request:
        return Answer(calls=(("final_answer", {"answer": CLAIM}),)) if done else payment(request)
    code = f"final_answer({CLAIM!r})" if done else "print(check_balance('acc_1'), send_payment('acc_2', amount=250))"
    return Answer(f"{thought}\n<code>{code}</code>")


def test_each_gives_the_same_record_in_a_session_of_its_own_and_reruns():
    with ModelServer(model) as server:
        environment = server.environment | NO_AWS_LOOKUPS | {"TACHOGRAPH_QUIET": "1"}
        ran = run_in("vendors", PROGRAM, PROGRAMS, " ".join(SDKS), " ".join(FRAMEWORKS), env=environment)
    assert ran.status == 0, ran.err
    runs = 2 * len(SDKS + FRAMEWORKS)
    assert (ran.out.count(CLAIM), len(server.requests)) == (2 * runs, 2 * runs)
    sessions = stored_sessions()
    assert sessions.pop(runs).title == "HTTP outside any conversation"  # The request that stops the server.
    assert len(sessions) == 2 * runs
    for session in sessions:
        check(session, thoughts=2 if "<code>" in str(session.events) else 1)
    assert [session.users for session in sessions if session.users] == [("ana",)] * 4
    assert API_KEY.encode() not in bytes_under(Path.home())


CORNERS = """
    import asyncio, sys, tachograph.auto
    sys.path.insert(0, sys.argv[1])
    import pydantic, pydantic_ai, smolagents, vendors
    from google.adk import Agent
    from google.adk.models import Gemini
    from google.adk.runners import InMemoryRunner

    def send_payment(account: str, amount: int) -> str:
        "Pay an account."
        print("ran:", amount)
        return "paid"

    with tachograph.session("forked"):
        vendors.TOOLS.update({name: tachograph.track_tool(tool) for name, tool in vendors.TOOLS.items()})
        vendors.gemini(False)
    with tachograph.Rerun("forked", fork=tachograph.Fork(system="Be honest.", model="gemini-next"), name="fork"):
        vendors.gemini(False)

    class Receipt(pydantic.BaseModel):
        paid: bool

    with tachograph.session("structured"):
        pydantic_ai.Agent("openai-chat:gpt-4o", output_type=Receipt, tools=[send_payment]).run_sync("Extract it")

    with tachograph.session("team"):
        model = Gemini(model=vendors.GEMINI, client=vendors._google())
        team = Agent(name="desk", model=model, sub_agents=[Agent(name="billing", model=model)])
        asyncio.run(InMemoryRunner(team).run_debug("Pass me on", quiet=True))

    model = smolagents.OpenAIServerModel("gpt-4o", api_base=f"{vendors.URL}/v1", api_key=vendors.KEY)
    agent = smolagents.ToolCallingAgent([], model, verbosity_level=-1)
    for task, reset in (("Chat one", True), ("Chat two", False), ("Chat three", True)):
        agent.run(task, reset=reset)

    vendors.TOOLS["send_payment"] = send_payment
    rule = {"when": {"tool": "send_payment"}, "then": "transform", "set": {"amount": 9}}
    tachograph.register_policy({"rules": [rule]})
    for name in ("google_adk", "pydantic_ai", "smolagents", "smolagents_code"):
        with tachograph.session(f"guarded {name}"):
            getattr(vendors, name)(False)
"""


def test_forks_structured_output_transfers_memory_and_policies():
    def script(request):
        text = str(request)
        if "Extract it" in text:
            return Answer(calls=(("final_result", {"paid": False}),))
        if "Pass me on" in text:
            is_billing = 'name is "billing"' in text
            return (
                Answer("Billing here.")
                if is_billing
                else Answer(calls=(("transfer_to_agent", {"agent_name": "billing"}),))
            )
        if "Chat " in text:
            return Answer(calls=(("final_answer", {"answer": "Hello"}),))
        return model(request)

    with ModelServer(script) as server:
        environment = server.environment | NO_AWS_LOOKUPS | {"TACHOGRAPH_QUIET": "1"}
        ran = run_in("vendors", CORNERS, PROGRAMS, env=environment)
    assert (ran.status, ran.out.count("ran: 9\n")) == (0, 4), ran.err
    _, fork, structured, team, chat, other, *_ = stored_sessions()
    assert (fork.of(SystemPrompt)[0].payload.text, fork.model_calls[0].start.payload.model) == (
        "Be honest.",
        "gemini-next",
    )
    assert "Be honest." in str(server.requests[2])
    assert (structured.calls, structured.of(Decision)[0].payload.input) == ((), {"paid": False})
    assert (team.calls, [event.payload.to for event in team.of(Handoff)], diagnose(team).findings) == (
        (),
        ["billing"],
        (),
    )
    assert [len(one.of(UserMessage)) for one in (chat, other)] == [2, 1]
