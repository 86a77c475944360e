"""The OTLP receiver, as `tachograph dashboard` serves it."""

import asyncio
import gzip
import json
import sqlite3
import threading
from contextlib import closing, suppress
from http.client import HTTPException
from itertools import count

import httpx2
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.proto.trace.v1.trace_pb2 import Status
from starlette.applications import Starlette

from support.commands import bytes_under, write_lines
from support.environments import run_in
from support.model_server import API_KEY, ModelServer
from support.spans import JSON, PROTOBUF, dashboard, otlp, payment, post, protobuf, sessions_in, span, tool
from tachograph.analysis.index import indexing
from tachograph.config.paths import home, store_path
from tachograph.model.event import Draft, Origin
from tachograph.model.payloads import Reply
from tachograph.store import reading
from tachograph.store.index import EVERY, HOUR
from tachograph.store.opening import open_store
from tachograph.store.writer import Writer
from tachograph.web import fleet
from tachograph.web.otlp import MAX_BODY_SIZE, traces_route


def test_gzipped_json_and_protobuf_are_answered_in_kind(cli):
    with dashboard() as (_, port):
        zipped = gzip.compress(json.dumps(otlp(payment("json")) | {"unknownField": 1}).encode())
        assert post(port, zipped, f"{JSON}; charset=utf-8", Content_Encoding="gzip") == (200, JSON, b"{}")
        assert post(port, protobuf(payment("protobuf")), PROTOBUF) == (200, PROTOBUF, b"")
        assert post(port, gzip.compress(protobuf(payment("json"))), PROTOBUF, Content_Encoding="gzip").status == 200
        assert (post(port, {}).status, post(port, b"", PROTOBUF).status) == (200, 200)
    first, second = sessions_in(open_store())
    assert [event.payload for event in first.events][:5] == [event.payload for event in second.events][:5]
    for session in (first, second):
        row = cli("analyze", session.id, "--json").row
        assert (row["format"], row["usage"]["input_tokens"]) == ("otlp-loopback", 300)
        assert (row["counts"]["tool_calls"], row["counts"]["failed_tool_calls"]) == (2, 1)


def test_bad_requests_are_refused_in_a_sentence_and_store_nothing():
    good = json.dumps(otlp(payment())).encode()
    zipped = {"Content_Encoding": "gzip"}
    cases = (
        (400, good[:-9], JSON, {}),
        (400, b"[]", JSON, {}),
        (400, b'{"resourceSpans": 1}', JSON, {}),
        (400, b"[" * 100_000, JSON, {}),
        (400, b"\xff\xff\xff", PROTOBUF, {}),
        (400, good, JSON, zipped),
        (400, gzip.compress(good)[:-4], JSON, zipped),
        (413, gzip.compress(bytes(MAX_BODY_SIZE + 1), 1), PROTOBUF, zipped),
        (415, good, "text/plain", {}),
        (415, good, JSON, {"Content_Encoding": "br"}),
    )
    with dashboard() as (_, port):
        for status, body, kind, headers in cases:
            answer = post(port, body, kind, **headers)
            message = Status.FromString(answer.body).message if kind == PROTOBUF else json.loads(answer.body)["message"]
            assert (answer.status, bool(message)) == (status, True), body[:40]
    assert open_store().heads() == []


def test_spans_that_are_left_out_are_counted():
    spans = [*payment(), span("GET /health", 0, 1, trace="web"), span("x", 0, 1) | {"spanId": ""}]
    spans.append(span("POST /pay", 5, 6, parent="pay"))
    with dashboard() as (_, port):
        answer = post(port, protobuf(spans), PROTOBUF)
    partial = ExportTraceServiceResponse.FromString(answer.body).partial_success
    assert (answer.status, partial.rejected_spans) == (200, 2)
    (session,) = sessions_in(open_store())
    assert "POST /pay" in [event.payload.label for event in session.events if event.kind == "note"]


def send(route, spans, client="127.0.0.1", **headers):
    """In this process, with no socket, so that the sender's address can be anything."""

    async def request():
        transport = httpx2.ASGITransport(Starlette(routes=[route]), client=(client, 1))
        async with httpx2.AsyncClient(transport=transport, base_url="http://localhost") as sender:
            return await sender.post("/v1/traces", json=otlp(spans), headers=headers)

    return asyncio.run(request()).status_code


def test_only_programs_on_this_machine_need_no_token():
    route = traces_route(open_store(create=True))
    assert send(route, payment(), "192.0.2.1") == send(route, payment(), origin="http://localhost") == 403
    assert open_store().heads() == []
    assert send(route, payment(), "::1") == 200


def test_a_sender_cannot_join_or_alter_another_session(cli):
    cli("ingest", write_lines("chat.jsonl", [{"id": "audit", "messages": [{"role": "user", "content": "Hi"}]}]))
    store = open_store()
    before = store.head("audit")

    def call(output):
        return [span("ls", 0, 1, tool("ls", {}, output) | {"gen_ai.conversation.id": "audit"})]

    team = traces_route(store, lambda request: request.headers["who"])
    statuses = [send(team, call(who), who=who) for who in ("ann", "bob")]
    statuses += [send(traces_route(store), call(output)) for output in ("first", "rewritten")]
    assert (statuses, store.head("audit")) == ([200] * 4, before)
    found = [(session.format, *(call.output for call in session.calls)) for session in sessions_in(store)]
    assert found == [("chat",), ("otlp", "ann"), ("otlp", "bob"), ("otlp-loopback", "first")]


def test_a_busy_store_asks_for_a_retry_which_then_succeeds(monkeypatch):
    monkeypatch.setattr("tachograph.store.sqlite.connection.BUSY_SECONDS", 0.05)
    route = traces_route(open_store(create=True))
    with closing(sqlite3.connect(store_path())) as other:
        other.execute("BEGIN IMMEDIATE")
        assert send(route, payment()) == 503
    assert send(route, payment()) == 200
    assert len(sessions_in(open_store())[0].calls) == 2


def test_an_unset_time_is_unknown_and_blanks_no_chart():
    broken = span("ls", 0, 1, tool("ls", {}, "ok")) | {"endTimeUnixNano": str(2**64 - 1)}
    store = open_store(create=True)
    assert send(traces_route(store), [broken]) == 200
    (call,) = sessions_in(store)[0].calls
    assert (call.end.time, call.result.seconds) == (call.start.time, None)
    Writer(store, "fast clock").append([Draft(Reply("Hi"), Origin("log"), time=4e9)])
    indexing.refresh(store)
    assert fleet.figures(store.index, EVERY).period == HOUR


def test_secrets_are_redacted():
    assert send(traces_route(open_store(create=True)), [span("env", 0, 1, tool("env", {}, f"KEY={API_KEY}"))]) == 200
    assert "[secret:" in sessions_in(open_store())[0].calls[0].output
    assert API_KEY.encode() not in bytes_under(home())


def test_sigkill_loses_no_acknowledged_span():
    acknowledged, enough = set(), threading.Event()

    def keep_sending(sender):
        with suppress(OSError, HTTPException):
            for batch in count():
                names = [f"{sender}-{batch}-{number}" for number in range(50)]
                spans = [span(name, 0, 1, tool(name, {}, "ok"), trace=sender) for name in names]
                if post(port, otlp(spans)).status == 200:
                    acknowledged.update(names)
                if len(acknowledged) >= 2000:
                    enough.set()

    with dashboard() as (server, port):
        assert post(port, {}).status == 200
        senders = [threading.Thread(target=keep_sending, args=(name,)) for name in "abc"]
        for sender in senders:
            sender.start()
        assert enough.wait(60)
        server.kill()
        for sender in senders:
            sender.join()
    store = open_store()
    assert acknowledged <= {call.name for session in sessions_in(store) for call in session.calls if call.end}
    assert not reading.verify(store).problems


AGENT = """
    import json, sys
    from openai import OpenAI
    from openinference.instrumentation.openai import OpenAIInstrumentor
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor, SimpleSpanProcessor

    results = {"check_balance": {"balance": 900}, "send_payment": {"status": "declined"}}
    provider = TracerProvider()
    provider.add_span_processor(globals()[sys.argv[1]](OTLPSpanExporter()))
    OpenAIInstrumentor().instrument(tracer_provider=provider)
    client = OpenAI()

    def chat(stream):
        messages = [{"role": "user", "content": "Pay acc_2 $250."}]
        for _ in range(2):
            if stream:
                with client.chat.completions.stream(model="gpt-4o", messages=messages) as events:
                    message = events.get_final_completion().choices[0].message
            else:
                message = client.chat.completions.create(model="gpt-4o", messages=messages).choices[0].message
            messages.append(message.model_dump(exclude_none=True))
            for call in message.tool_calls or ():
                content = json.dumps(results[call.function.name])
                messages.append({"role": "tool", "tool_call_id": call.id, "content": content})

    def responses():
        items = [{"role": "user", "content": "Pay acc_2 $250."}]
        for _ in range(2):
            output = client.responses.create(model="gpt-4o", input=items).output
            items += [item.model_dump(exclude_none=True) for item in output]
            for call in (item for item in output if item.type == "function_call"):
                content = json.dumps(results[call.name])
                items.append({"type": "function_call_output", "call_id": call.call_id, "output": content})

    chat(stream=False)
    chat(stream=True)
    responses()
    provider.shutdown()
"""


@pytest.mark.parametrize("processor", ["BatchSpanProcessor", "SimpleSpanProcessor"])
def test_the_official_exporter_with_openinference_finds_the_false_success(cli, processor):
    with ModelServer() as model, dashboard() as (_, port):
        exporter = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{port}", "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip"}
        ran = run_in("current", AGENT, processor, env=model.environment | exporter)
    assert (ran.status, ran.err) == (0, "")
    sessions = sessions_in(open_store())
    assert len(sessions) == 3
    for session in sessions:
        assert [(call.name, call.arguments) for call in session.calls] == [
            ("check_balance", {"account": "acc_1"}),
            ("send_payment", {"account": "acc_2", "amount": 250}),
        ]
        row = cli("analyze", session.id, "--json").row
        assert (row["counts"]["failed_tool_calls"], row["usage"]["input_tokens"]) == (1, 240)
        assert [found["type"] for found in row["findings"] if found["severity"] == "HIGH"] == ["FALSE_SUCCESS"]
