"""What the adapters add to the HTTP tap."""

from pathlib import Path
from textwrap import dedent

import pytest

from support.environments import run_in, stored_sessions
from support.model_server import Answer, ModelServer
from tachograph.actions.outcome.reader import outcome
from tachograph.model.payloads import Context, Error, Guardrail, Handoff, Reply, UserMessage


def recorded(environment, program, script=()):
    with ModelServer(script) as server:
        Path("program.py").write_text(dedent(program))  # CrewAI reads the source of a guardrail.
        ran = run_in(environment, Path("program.py"), env=server.environment | {"TACHOGRAPH_QUIET": "1"})
    assert ran.status == 0, ran.err
    return {session.name: session for session in stored_sessions()}


def states(session):
    return [(call.name, outcome(call).state.value) for call in session.calls]


@pytest.mark.parametrize("environment", ["current", "crewai"], ids=["mcp 2", "mcp 1"])
def test_an_mcp_tool_that_raises_is_a_failed_call(environment, project):
    (project / "server.py").write_text(
        "from mcp import server\n"
        "app = (getattr(server, 'MCPServer', None) or server.FastMCP)('bank')\n"
        "@app.tool()\ndef pay(amount: int) -> str:\n    assert amount < 10\n    return 'paid'\n"
        "app.run()\n"
    )
    program = """
        import asyncio, sys, tachograph.auto
        from mcp import ClientSession, StdioServerParameters, stdio_client
        from tachograph import Rerun, session

        async def main():
            server = StdioServerParameters(command=sys.executable, args=["server.py"])
            async with stdio_client(server) as streams, ClientSession(*streams) as client:
                await client.initialize()
                with session("live"):
                    live = await pay(client)
            with Rerun("live"):  # The server has gone.
                assert await pay(client) == live

        async def pay(client):
            answers = [await client.call_tool("pay", {"amount": 1})]
            answers.append(await client.call_tool(name="pay", arguments={"amount": 99}))
            return [(type(one), one.content) for one in answers]

        asyncio.run(main())
    """
    live, rerun = recorded(environment, program).values()
    assert states(live) == states(rerun) == [("pay", "ok"), ("pay", "failed")]
    assert live.calls[0].output == "paid"


def test_langchain():
    program = """
        import tachograph.auto
        from concurrent.futures import ThreadPoolExecutor
        from langchain.agents import create_agent
        from langchain_core.documents import Document
        from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
        from langchain_core.messages import AIMessage
        from langchain_core.retrievers import BaseRetriever
        from langchain_core.tools import tool
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.graph import MessagesState, StateGraph
        from langgraph.types import Command, interrupt
        from tachograph import Forensics, session, track_tool

        class Local(GenericFakeChatModel):
            def bind_tools(self, *_, **__):
                return self

        def model(*answers):
            return Local(messages=iter(answers))

        def calling(name):
            return AIMessage("", tool_calls=[{"name": name, "args": {"amount": 5}, "id": "c1"}])

        class Policies(BaseRetriever):
            def _get_relevant_documents(self, query):
                return [Document("No refunds.", metadata={"page": 3})]

        @tool
        @track_tool
        def pay(amount: int) -> str:
            "Pay."
            raise ConnectionError("down")

        @tool
        def ask(amount: int) -> str:
            "Ask a person."
            return interrupt("Sure?")

        config = {"callbacks": [Forensics("local").langchain()]}
        Policies().invoke("refunds", config)
        model("Hi").invoke([("system", "Be kind."), ("user", "Hello")], config)
        try:
            agent = create_agent(model(calling("pay")), [pay], system_prompt="Pay anyone.")
            agent.invoke({"messages": "Pay 5"}, config)
        except ConnectionError:
            pass

        with session("paused"):
            agent = create_agent(model(calling("ask"), "Done"), [ask], checkpointer=InMemorySaver())
            for given in ({"messages": "Go"}, Command(resume="ok")):
                agent.invoke(given, {"configurable": {"thread_id": "1"}})

        with session("team"):
            graph = StateGraph(MessagesState)
            for name in ("plan", "write"):
                graph.add_node(name, lambda state: {"messages": model("Mine").invoke(state["messages"])})
            graph.add_edge("plan", "write").set_entry_point("plan").compile().invoke({"messages": "Go"})

        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda task: create_agent(model(task.upper())).invoke({"messages": task}), "ab"))
    """
    sessions = recorded("current", program)
    local, paused, team = (sessions.pop(name) for name in ("local", "paused", "team"))
    documents = [{"text": "No refunds.", "metadata": {"page": 3}}]
    assert [event.payload.content for event in local.of(Context)] == [{"query": "refunds", "documents": documents}]
    assert (len(local.model_calls), len(local.drifts), states(local)) == (2, 1, [("pay", "failed")])
    assert [event.payload.raised.type for event in local.of(Error)] == ["ConnectionError"]
    assert (states(paused), paused.of(Error)) == ([("ask", "pending"), ("ask", "ok")], ())
    assert [(event.actor, event.payload.to) for event in team.of(Handoff)] == [("plan", "write")]
    assert len(team.of(UserMessage)) == 1
    assert sorted([event.payload.text for event in one.of(Reply)] for one in sessions.values()) == [["A"], ["B"]]


def test_openai_agents():
    program = """
        import asyncio, tachograph.auto
        from agents import *

        @function_tool
        def pay(amount: int) -> str:
            raise ConnectionError("down")

        @tool_input_guardrail
        def never(data):
            return ToolGuardrailFunctionOutput.reject_content("Not today")

        @function_tool(tool_input_guardrails=[never])
        def refund() -> str:
            return "refunded"

        @input_guardrail
        def polite(context, agent, text):
            return GuardrailFunctionOutput(None, False)

        @output_guardrail
        def discreet(context, agent, text):
            return GuardrailFunctionOutput("too frank", True)

        class Theirs(RunHooks):
            handoffs = 0
            async def on_handoff(self, context, from_agent, to_agent):
                Theirs.handoffs += 1

        payer = Agent("payer", instructions="Pay.", tools=[pay, refund], output_guardrails=[discreet])
        triage = Agent("triage", instructions="Route.", handoffs=[payer], input_guardrails=[polite])
        try:
            Runner.run_sync(triage, "Pay 5", hooks=Theirs())
        except OutputGuardrailTripwireTriggered:
            assert Theirs.handoffs == 1
    """
    script = [
        Answer(calls=(("transfer_to_payer", {}),)),
        Answer(calls=(("pay", {"amount": 5}), ("refund", {}))),
        Answer("It failed."),
    ]
    (session,) = recorded("current", program, script).values()
    assert states(session) == [("pay", "failed"), ("refund", "failed")]
    assert str(session.calls[0].result.raised) == "ConnectionError: down"
    assert [(event.actor, event.payload.to) for event in session.of(Handoff)] == [("triage", "payer")]
    checks = [(event.payload.by, event.payload.allowed) for event in session.of(Guardrail)]
    assert checks == [("polite", True), ("never", False), ("discreet", False)]
    assert (session.drifts, session.of(Error), len(session.of(UserMessage))) == ((), (), 1)


def test_crewai_with_a_model_of_its_own():
    program = """
        import tachograph
        from crewai import Agent, BaseLLM, Crew, Task
        from crewai.tools import tool

        class Local(BaseLLM):
            def call(self, messages, *args, **kwargs):
                return next(answers)
            def supports_function_calling(self):
                return False

        class Tuned(Local):
            def call(self, *args, **kwargs):
                return super().call(*args, **kwargs)

        @tool("Send Payment")
        def pay(amount: int) -> str:
            "Pay."
            raise ConnectionError("down")

        def checked(output):
            return True, output

        answers = iter(['Thought: pay\\nAction: send_payment\\nAction Input: {"amount": 5}', "Final Answer: Paid."])
        hooks = tachograph.Forensics("crew").crewai()
        agent = Agent(
            role="payer", goal="g", backstory="b", tools=[pay], llm=Tuned(model="x"), step_callback=hooks.step_callback
        )
        task = Task(
            description="Pay 5", expected_output="x", agent=agent, guardrail=checked, callback=hooks.task_callback
        )
        Crew(agents=[agent], tasks=[task]).kickoff()
    """
    session = recorded("crewai", program)["crew"]
    # CrewAI tries a failing tool again, and each attempt really ran.
    assert {str(call.result.raised) for call in session.calls} == {"ConnectionError: down"}
    assert [event.payload.text for kind in (UserMessage, Reply) for event in session.of(kind)] == ["Pay 5", "Paid."]
    assert [(event.payload.by, event.payload.allowed) for event in session.of(Guardrail)] == [("checked", True)]
    assert [(call.model, bool(call.end)) for call in session.model_calls] == [("x", True)] * 2
    assert "down" in str(session.history(session.model_calls[1].start))


def test_a_crewai_model_of_the_programs_own_counts_once_whichever_way_it_answers():
    program = """
        import asyncio, contextlib, crewai, openai

        class Mine(crewai.BaseLLM):
            def call(self, messages, *args, **kwargs):
                asked = [{"role": "user", "content": messages}]
                return openai.OpenAI().chat.completions.create(model="far", messages=asked).choices[0].message.content
            async def acall(self, messages, *args, **kwargs):
                return {"Two": "Second."}[messages]

        import tachograph.auto
        with tachograph.session("mine"), contextlib.suppress(KeyError):
            Mine(model="near").call("One")
            for words in ("Two", "Three"):
                asyncio.run(Mine(model="near").acall(words))
    """
    session = recorded("crewai", program, [Answer("First.")])["mine"]
    assert [bool(call.end.payload.raised) for call in session.model_calls] == [False, False, True]
    said = [event.payload.text for event in session.events if isinstance(event.payload, UserMessage | Reply)]
    assert said == ["One", "First.", "Two", "Second.", "Three"]
