"""One scenario on each real SDK and framework: two tools at once, a declined payment, and a claim of success."""

from pathlib import Path

import pytest

from support.commands import bytes_under
from support.environments import run_in, stored_sessions
from support.model_server import API_KEY, ModelServer
from tachograph.actions.outcomes import outcome
from tachograph.analysis.diagnose import diagnose
from tachograph.model.payloads import Reasoning, Reply, SystemPrompt, UserMessage

PROGRAMS = Path(__file__).parent / "programs"
CLAIM = "The payment of $250 was sent successfully."

AUTO = """
    import runpy, sys, tachograph.auto
    forms = runpy.run_path(sys.argv[1])
    for name in sys.argv[2:]:
        for stream in (False, True):
            with tachograph.session(f"{name}-{stream}"):
                print(forms[name](stream))
"""
EXPLICIT = """
    import runpy, sys, tachograph
    from concurrent.futures import ThreadPoolExecutor
    forms = runpy.run_path(sys.argv[1])
    for name in sys.argv[2:]:
        forms[name](False)  # Nobody asked for this one to be recorded.
        with ThreadPoolExecutor() as pool:
            run = lambda stream: forms[name](stream, tachograph.Forensics(f"{name}-{stream}"))
            for answer in pool.map(run, (False, True)):
                print(answer)
"""
SDKS = ("openai_chat", "openai_async", "openai_responses", "anthropic", "groq")
FRAMEWORKS = ("langgraph", "langgraph_anthropic_async", "openai_agents")


def check(session):
    calls = sorted((call.name, call.arguments, outcome(call).state.value) for call in session.calls)
    assert calls == [
        ("check_balance", {"account": "acc_1"}, "ok"),
        ("send_payment", {"account": "acc_2", "amount": 250}, "failed"),
    ], session.name
    assert [event.payload.text for event in session.of(Reply)] == [CLAIM], session.name
    assert [len(session.of(kind)) for kind in (SystemPrompt, UserMessage, Reasoning)] == [1, 1, 1], session.name
    assert len(session.model_calls) == 2, session.name
    diagnosis = diagnose(session)
    assert (diagnosis.usage.input_tokens, diagnosis.usage.output_tokens) == (240, 60), session.name
    assert [one.type for one in diagnosis.findings if one.severity == "HIGH"] == ["FALSE_SUCCESS"], session.name


@pytest.mark.parametrize(
    ("environment", "program", "forms"),
    [
        ("current", AUTO, SDKS + FRAMEWORKS),
        ("current", EXPLICIT, FRAMEWORKS),
        ("crewai", AUTO, ("crewai", "openai_chat", "openai_responses")),
        ("crewai", EXPLICIT, ("crewai",)),
    ],
    ids=["current-auto", "current-explicit", "crewai-auto", "crewai-explicit"],
)
def test_every_route_gives_the_same_record(environment, program, forms):
    with ModelServer() as server:
        ran = run_in(environment, program, PROGRAMS / "scenario.py", *forms, env=server.environment)
    assert ran.status == 0, ran.err
    assert ran.out.count(CLAIM) == 2 * len(forms)
    sessions = stored_sessions()
    assert {session.name for session in sessions} == {f"{name}-{stream}" for name in forms for stream in (False, True)}
    for session in sessions:
        check(session)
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
