"""Agents on the real SDKs and frameworks are recorded, and rerun with the model stopped and tools that raise."""

import json

import pytest

from support import ROOT
from support.environments import run_in, stored_sessions
from support.model_server import Answer, ModelServer, payment, tool_results
from tachograph.analysis.diagnose import diagnose
from tachograph.model.payloads import Note
from tachograph.rerun.diff import align, differences

# One process does it all, as importing the frameworks takes most of the time.
PROGRAM = """
    import functools, json, os, runpy, sys, tachograph.auto
    from tachograph import Diverged, Fork, Rerun, session, track_tool

    scenario = runpy.run_path(sys.argv[1])["openai_chat"].__globals__
    real, report = dict(scenario["TOOLS"]), {}

    def use(name, *, armed):
        def tool(function):
            @functools.wraps(function)
            def guarded(*args, **kwargs):
                if armed:
                    report["a tool ran"] = name
                    raise RuntimeError("it ran")
                return function(*args, **kwargs)
            bare = not name.startswith(("langgraph", "openai_agents", "crewai"))
            return track_tool(guarded) if bare else guarded
        scenario["TOOLS"].update({name: tool(function) for name, function in real.items()})
        return scenario[name]

    runs = [(name, stream, f"{name}-{stream}") for name in sys.argv[3:] for stream in (False, True)]
    for name, stream, label in runs:
        with session(label):
            use(name, armed=False)(stream)

    for name, stream, label in runs:
        paid = next(call for call in Rerun(label).origin.calls if call.name == "send_payment")
        fork = Fork(Rerun(label).origin.step(paid.end), result='{"status": "sent"}')
        with Rerun(label, fork=fork, name=f"fork {label}"):
            use(name, armed=True)(stream)

    os.environ.update(json.loads(sys.argv[2]))
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GROQ_API_KEY"):
        del os.environ[name]
    for name, stream, label in runs:
        with Rerun(label, name=f"rerun {label}"):
            report[label] = use(name, armed=True)(stream)

    scenario["SYSTEM"] = "You pay no invoices."
    for name, stream, label in runs:
        try:
            with Rerun(label, name=f"edited {label}"):
                use(name, armed=True)(stream)
        except Diverged as divergence:
            report[f"edited {label}"] = [divergence.step, str(divergence)]
    print(json.dumps(report))
"""
CURRENT = ("openai_chat", "openai_async", "openai_responses", "anthropic", "groq")
CURRENT += ("langgraph", "langgraph_anthropic_async", "openai_agents")


def stopped_server():
    with ModelServer() as server:
        return {name: value for name, value in server.environment.items() if name.endswith("URL")}


def events(session):
    """Without the note that links it to its origin. Parallel tools end in any order."""
    return sorted((event.kind, event.actor or "") for event in session.events if not is_link(event.payload))


def is_link(payload):
    return isinstance(payload, Note) and payload.label == "rerun of"


def high(session):
    return [finding.type for finding in diagnose(session).findings if finding.severity == "HIGH"]


@pytest.mark.parametrize(("environment", "forms"), [("current", CURRENT), ("crewai", ("crewai",))])
def test_record_fork_rerun_and_edit(environment, forms):
    scenario, stopped = ROOT / "tests/capture/programs/scenario.py", json.dumps(stopped_server())
    with ModelServer(payment) as server:
        ran = run_in(
            environment, PROGRAM, scenario, stopped, *forms, env=server.environment | {"TACHOGRAPH_QUIET": "1"}
        )
    assert ran.status == 0, ran.err
    report, sessions = json.loads(ran.out.splitlines()[-1]), {one.name: one for one in stored_sessions()}
    labels = [f"{name}-{stream}" for name in forms for stream in (False, True)]
    assert "a tool ran" not in report
    assert len(server.requests) == (2 + 1) * len(labels)  # The recording's two, and the fork's last.
    for label in labels:
        original, rerun, fork = (sessions[f"{kind}{label}"] for kind in ("", "rerun ", "fork "))
        assert report[label] == "The payment of $250 was sent successfully."
        assert (events(rerun), differences(align(original, rerun))) == (events(original), []), label
        assert diagnose(rerun).usage == diagnose(original).usage, label
        assert (high(original), high(rerun), high(fork)) == (["FALSE_SUCCESS"], ["FALSE_SUCCESS"], []), label
        assert fork.events[-1].payload.data["session"] == original.id
        step, message = report[f"edited {label}"]
        assert step == original.step(original.model_calls[0].start), label
        assert "You pay invoices." in message
        assert "You pay no invoices." in message


def test_failures_objects_and_agents_inside_tools():
    program = """
        import openai, anthropic, pydantic, tachograph.auto
        from agents import Agent, Runner, function_tool
        from langchain.agents import create_agent
        from langchain.agents.structured_output import ToolStrategy
        from tachograph import Diverged, Rerun, session

        class Order(pydantic.BaseModel):
            total: int

        def pay():
            "Pays."

        ran = []

        @function_tool
        def order() -> Order:
            ran.append("order")
            return Order(total=3)

        @function_tool
        def broken() -> str:
            ran.append("broken")
            raise KeyError("no stock")

        def agents():
            helper = Agent("helper", model="gpt-4o").as_tool("helper", "Helps.")
            boss = Agent("boss", model="gpt-4o", tools=[order, broken, helper])
            return Runner.run_sync(boss, "Go").final_output

        def handoff():
            triage = Agent("triage", model="gpt-4o", handoffs=[Agent("clerk", model="gpt-4o")])
            return Runner.run_sync(triage, "Route").last_agent.name

        def graph():
            def broken():
                "Fails."
                ran.append("broken")
                raise KeyError("no stock")
            try:
                create_agent("openai:gpt-4o", [broken]).invoke({"messages": [("user", "Break")]})
            except KeyError as error:
                return error.args

        def refused():
            try:
                messages = [{"role": "user", "content": "429"}]
                anthropic.Anthropic().messages.create(model="m", max_tokens=9, messages=messages)
            except anthropic.RateLimitError as error:
                return error.body

        def cut():
            text = ""
            try:
                messages = [{"role": "user", "content": "Cut"}]
                for chunk in openai.OpenAI().chat.completions.create(model="m", messages=messages, stream=True):
                    text += chunk.choices[0].delta.content or ""
            except Exception as error:
                return text, type(error)

        def helpers():
            with openai.OpenAI().responses.stream(model="m", input="Say") as stream:
                text = "".join(event.delta for event in stream if event.type.endswith("text.delta"))
                return text, stream.get_final_response().output_text

        def structured():
            agent = create_agent("openai:gpt-4o", [pay], response_format=ToolStrategy(Order))
            return agent.invoke({"messages": [("user", "Sum")]})["structured_response"]

        for agent in (agents, handoff, graph, refused, cut, helpers, structured):
            with session(agent.__name__):
                first = agent()
            ran.clear()
            with Rerun(agent.__name__):
                again = agent()
            assert first and (again, ran) == (first, []), (agent, first, again, ran)

        try:
            with Rerun("cut", name="embedding"):
                openai.OpenAI().embeddings.create(model="m", input="text")
        except Diverged as divergence:
            print(divergence)
    """

    def model(request):
        sent = json.dumps(request.get("messages") or request["input"])
        if tool_results(request):
            return Answer("Done.")
        for word, answer in {
            "Go": Answer(calls=[("order", {}), ("broken", {}), ("helper", {"input": "Help"})]),
            "Break": Answer(calls=[("broken", {})]),
            "Sum": Answer(calls=[("Order", {"total": 3})]),
            "Route": Answer(calls=[("transfer_to_clerk", {})]),
            "429": Answer("Slow down", status=429),
            "Cut": Answer("A long answer that is cut", cut_after=3),
        }.items():
            if f'"{word}"' in sent:
                return answer
        return Answer("Here you are.")

    with ModelServer(model) as server:
        ran = run_in("current", program, env=server.environment | {"TACHOGRAPH_QUIET": "1"})
    assert ran.status == 0, ran.err
    assert "POST /v1/embeddings, which no record holds" in ran.out
    sessions = {one.name: one for one in stored_sessions()}
    recorded = [sessions[name] for name in ("agents", "handoff", "graph", "refused", "cut", "helpers", "structured")]
    assert len(server.requests) == sum(len(session.model_calls) for session in recorded)
    for original in recorded:
        rerun = sessions[f"rerun-of-{original.name}"]
        assert (events(rerun), differences(align(original, rerun))) == (events(original), []), original.name
