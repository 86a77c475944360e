"""One scenario on each real SDK and framework: two tools at once, a declined payment, and a claim of success."""

from pathlib import Path

import pytest

from support.commands import bytes_under
from support.environments import run_in, stored_sessions
from support.model_server import API_KEY, ModelServer, tool_results
from support.scenario import CLAIM, PROGRAMS, check
from tachograph.actions.outcome.reader import outcome
from tachograph.analysis.diagnose import diagnose
from tachograph.model.payloads import Guardrail

# Importing the frameworks takes most of the time, so one process goes through every way of recording them.
PROGRAM = """
    import runpy, sys, tachograph
    from concurrent.futures import ThreadPoolExecutor
    from tachograph.govern.guard import register_policy, unregister_policy

    forms = runpy.run_path(sys.argv[1])
    frameworks, sdks = (names.split() for names in sys.argv[2:])
    for name in frameworks:
        forms[name](False)  # Nobody asked for this one to be recorded.
        with ThreadPoolExecutor() as pool:
            run = lambda stream: forms[name](stream, tachograph.Forensics(f"explicit {name} {stream}"))
            for answer in pool.map(run, (False, True)):
                print(answer)

    def send_payment(account: str, amount: int) -> str:
        "Pay an account."
        print("ran:", account, amount)
        return "paid"

    def check_balance(account: str) -> str:
        "Look up a balance."
        print("ran: check_balance")

    register_policy({"rules": [
        {"when": {"tool": "check_balance"}, "then": "deny", "reason": "no peeking"},
        {"when": {"tool": "send_payment"}, "then": "transform", "set": {"amount": 100}},
    ]})
    usual = dict(forms["TOOLS"])
    forms["TOOLS"].update(send_payment=send_payment, check_balance=check_balance)
    for name in frameworks:
        forms[name](False, tachograph.Forensics(f"guarded {name}"))
    forms["TOOLS"].update(usual)
    unregister_policy()

    import tachograph.auto
    for name in frameworks + sdks:
        for stream in (False, True):
            with tachograph.session(f"auto {name} {stream}"):
                print(forms[name](stream))
"""
SDKS = ("openai_chat", "openai_async", "openai_responses", "anthropic", "groq")
FRAMEWORKS = ("langgraph", "langgraph_anthropic_async", "openai_agents")


def check_guarded(session):
    """The refused tool did not run, and the changed one ran changed."""
    calls = [(call.arguments.get("amount"), outcome(call).failed) for call in session.calls]
    assert calls == [(None, True), (100, False)], session.name
    assert sorted(event.payload.allowed for event in session.of(Guardrail)) == [False, True], session.name
    assert "GUARDRAIL_IGNORED" not in [finding.type for finding in diagnose(session).findings], session.name


@pytest.mark.parametrize(
    ("environment", "frameworks", "sdks"),
    [("current", FRAMEWORKS, SDKS), ("crewai", ("crewai",), ("openai_chat", "openai_responses"))],
    ids=["current", "crewai"],
)
def test_every_route_gives_the_same_record_and_obeys_a_policy(environment, frameworks, sdks):
    with ModelServer() as server:
        arguments = (PROGRAMS / "scenario.py", " ".join(frameworks), " ".join(sdks))
        ran = run_in(environment, PROGRAM, *arguments, env=server.environment | {"TACHOGRAPH_QUIET": "1"})
    assert ran.status == 0, ran.err
    ways = {"explicit": frameworks, "auto": frameworks + sdks}
    usual = [f"{way} {name} {stream}" for way, names in ways.items() for name in names for stream in (False, True)]
    guarded = [f"guarded {name}" for name in frameworks]
    sessions = {session.name: session for session in stored_sessions()}
    assert sessions.keys() == {*usual, *guarded}
    assert ran.out.count(CLAIM) == len(usual)
    for name in usual:
        check(sessions[name])
    for name in guarded:
        check_guarded(sessions[name])
    assert [line for line in ran.out.splitlines() if "ran:" in line] == ["ran: acc_2 100"] * len(frameworks)
    assert sum(str(tool_results(request)).count("no peeking") for request in server.requests) == len(frameworks)
    assert API_KEY.encode() not in bytes_under(Path.home())


def test_libraries_imported_before_us_and_spans_about_the_same_calls():
    program = """
        import runpy, sys, openai
        from openinference.instrumentation.openai import OpenAIInstrumentor
        from opentelemetry.sdk.trace import TracerProvider, export
        from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

        provider, theirs = TracerProvider(), InMemorySpanExporter()
        provider.add_span_processor(export.SimpleSpanProcessor(theirs))
        OpenAIInstrumentor().instrument(tracer_provider=provider)
        import tachograph.auto

        forms = runpy.run_path(sys.argv[1])
        forms["TOOLS"]["send_payment"] = tachograph.track_tool(forms["send_payment"])
        forms["openai_chat"](True)
        assert len(theirs.get_finished_spans()) == 2
    """
    with ModelServer() as server:
        ran = run_in("current", program, PROGRAMS / "scenario.py", env=server.environment)
    assert ran.status == 0, ran.err
    (session,) = stored_sessions()
    check(session)
    assert "HIGH FALSE_SUCCESS" in ran.err
    assert f"tachograph show {session.id}" in ran.err
