"""Spans that the program emits itself."""

from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from support.commands import python
from support.environments import run_in, stored_sessions
from support.model_server import ModelServer
from support.spans import agent
from tachograph.analysis.diagnose import diagnose
from tachograph.capture.recorder.scope import session
from tachograph.capture.spans import SpanRecorder
from tachograph.capture.tools import track_tool
from tachograph.model.payloads import Reply, UserMessage
from tachograph.store.opening import open_store

TOOL = {"gen_ai.operation.name": "execute_tool"}


def traced():
    provider, exporter = TracerProvider(shutdown_on_exit=False), InMemorySpanExporter()
    provider.add_span_processor(SpanRecorder())
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    return provider.get_tracer("test"), exporter


def test_a_span_is_recorded_in_the_session_where_it_began():
    tracer, _ = traced()
    with session("first"), tracer.start_as_current_span("run", attributes=agent("payer")):
        late = tracer.start_span("execute_tool pay", attributes=TOOL)
    with session("second"), tracer.start_as_current_span("GET /health"):
        late.set_attribute("error.type", "Declined")
        late.end()
    (recorded,) = stored_sessions()
    assert [(call.name, call.start.actor, call.result.raised.type) for call in recorded.calls] == [
        ("pay", "payer", "Declined")
    ]


def test_a_tracked_tool_that_also_has_a_span_is_one_call():
    tracer, _ = traced()

    @track_tool
    def pay(amount):
        with tracer.start_as_current_span("execute_tool pay", attributes=TOOL):
            return amount

    with session("both"):
        pay(1)
        pay(2)
        tracer.start_span("execute_tool refund", attributes=TOOL).end()
    assert [(call.name, call.output) for call in stored_sessions()[0].calls] == [
        ("pay", 1),
        ("pay", 2),
        ("refund", None),
    ]


def test_a_store_that_cannot_be_written_stops_neither_the_program_nor_its_exporter(monkeypatch, project):
    monkeypatch.delenv("TACHOGRAPH_STRICT")
    (project / "file").touch()
    tracer, exporter = traced()
    with session("lost", db_path=project / "file" / "store.db"):
        tracer.start_span("pay", attributes=TOOL).end()
    assert [span.name for span in exporter.get_finished_spans()] == ["pay"]


def test_installing_sees_every_provider_once_and_leaves_their_exporters_working():
    ran = python("""
        from opentelemetry import trace
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
        from tachograph.capture.recorder import scope
        from tachograph.capture import spans

        before = TracerProvider()
        spans.install()
        spans.install()
        after = TracerProvider()
        after.add_span_processor(spans.SpanRecorder())
        trace.set_tracer_provider(after)
        assert trace.get_tracer_provider() is after
        for name, provider in {"before": before, "after": after}.items():
            provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(formatter=lambda span: span.name)))
            with scope.session("s"):
                provider.get_tracer("t").start_span(name, attributes={"openinference.span.kind": "TOOL"}).end()
    """)
    assert ran == (0, "beforeafter", "")
    assert [call.name for call in stored_sessions()[0].calls] == ["before", "after"]


def test_a_model_call_seen_by_the_tap_and_by_an_instrumentor_counts_once():
    program = """
        import tachograph.auto
        from openai import OpenAI
        from openinference.instrumentation.openai import OpenAIInstrumentor
        from opentelemetry.sdk.trace import TracerProvider

        OpenAIInstrumentor().instrument(tracer_provider=TracerProvider())
        messages = [{"role": "system", "content": "Pay."}, {"role": "user", "content": "Pay acc_2 $250."}]
        for _ in range(2):
            message = OpenAI().chat.completions.create(model="gpt-4o", messages=messages).choices[0].message
            messages.append(message.model_dump(exclude_none=True))
            for call, result in zip(message.tool_calls or (), ("900", "Error: card declined")):
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    """
    with ModelServer() as model:
        ran = run_in("current", program, env=model.environment)
    assert ran.status == 0, ran.err
    (recorded,) = stored_sessions()
    assert any(sealed.event().origin.trace for sealed in open_store().sealed(recorded.id))
    assert [len(each) for each in (recorded.model_calls, recorded.calls, *map(recorded.of, (UserMessage, Reply)))] == [
        2,
        2,
        1,
        1,
    ]
    assert diagnose(recorded).usage.input_tokens == 240


def test_an_instrumentors_spans_follow_their_calls_into_each_conversations_session():
    program = """
        import tachograph.auto
        from openai import OpenAI
        from openinference.instrumentation import using_attributes
        from openinference.instrumentation.openai import OpenAIInstrumentor
        from opentelemetry.sdk.trace import TracerProvider

        OpenAIInstrumentor().instrument(tracer_provider=TracerProvider())
        def ask(text):
            OpenAI().chat.completions.create(model="gpt-4o", messages=[{"role": "user", "content": text}])
        ask("I am Ana")
        ask("I am Bob")
        for _ in range(2):
            with using_attributes(session_id="chat-3", user_id="cy"):
                ask("I am Cyd")
    """
    with ModelServer() as model:
        ran = run_in("current", program, env=model.environment)
    assert ran.status == 0, ran.err
    store, sessions = open_store(), stored_sessions()
    stored = [str([sealed.event() for sealed in store.sealed(one.id)]) for one in sessions]
    assert [[name for name in ("Ana", "Bob", "Cyd") if f"I am {name}" in text] for text in stored] == [
        ["Ana"],
        ["Bob"],
        ["Cyd"],
    ]
    assert (sessions[2].name, sessions[2].users, len(sessions[2].model_calls)) == ("chat-3", ("cy",), 2)
