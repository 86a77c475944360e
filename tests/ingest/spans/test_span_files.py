"""Importing traces from files, and our own export."""

import json
from base64 import b64encode
from pathlib import Path

import pytest
from msgspec.structs import replace

from support import SHARED
from support.commands import write_lines
from support.spans import BEGAN, otlp, payment, sessions_in, span
from tachograph.ingest.importer import import_paths
from tachograph.ingest.spans.encode import otlp_json, to_otlp
from tachograph.ingest.spans.envelopes import from_protobuf
from tachograph.ingest.spans.receiver import Receiver
from tachograph.model.event import Draft, Origin
from tachograph.model.payloads import ModelRequest, ModelResponse
from tachograph.model.usage import Usage
from tachograph.store.opening import scratch_store
from tachograph.store.writer import Writer

FIXTURES = Path(__file__).parent / "fixtures"

# Calls, failed calls, input and output tokens: from the tool spans, and the innermost spans with usage.
SAMPLES = {
    "otel-genai/adk_live_spans.json": (1, 0, 379, 84),
    "otel-genai/any-agent-google.json": (3, 0, 2251, 86),
    "otel-genai/any-agent-langchain.json": (2, 0, 1262, 125),
    "otel-genai/any-agent-openai.json": (2, 0, 1020, 76),
    "otel-genai/jaeger-helm.json": (1, 0, 3776, 130),
    "otel-genai/jaeger-k8s.json": (0, 0, 2203, 139),
    "otel-genai/openai_agents_genai_live_spans.json": (5, 0, 1870, 253),
    "otel-genai/otlp-tempo-batches.json": (1, 0, 4648, 129),
    "otel-genai/pydantic_ai_live_spans.json": (1, 0, 1251, 78),
    "otel-openinference/claude_live_spans.json": (6, 0, 132, 850),
    "otel-openinference/openai_agents_openinference_live_spans.json": (4, 0, 1228, 194),
    "otel-openinference/otlp-rag_earnings_agent.json": (0, 0, 629, 19),
    "otel-openinference/otlp-smol_deep_research_agent.json": (2, 0, 17952, 7122),  # Calls only in messages.
    "otel-openinference/smolagents_live_spans.json": (2, 0, 6256, 163),
    "langfuse/agent-prism-1.json": (0, 0, 1115, 101),
    "langfuse/claude-agent-2025-12-22.json": (2, 0, 34, 232),
    "langfuse/crewai-2025-07-11.json": (0, 0, 190, 164),
    "langfuse/langgraph-python-2025-08-22.json": (1, 0, 168, 66),  # Its search is a plain SPAN.
    "langfuse/microsoft-agent-2025-12-17.json": (1, 0, 293, 106),
    "langfuse/openai-agents-2025-09-30.json": (1, 0, 140, 44),
    "langfuse/pydantic-ai-tools-2025-12-04.json": (3, 0, 1315, 209),
    "langsmith/trace_albums_tracks.jsonl": (3, 1, 6907, 406),
    "langsmith/trace_genres_revenue.jsonl": (3, 1, 3327, 302),
    "langsmith/trace_revenue_by_country.jsonl": (3, 1, 3392, 455),
}


def figures(row):
    counts, usage = row["counts"], row["usage"]
    return counts["tool_calls"], counts["failed_tool_calls"], usage["input_tokens"], usage["output_tokens"]


@pytest.mark.shared
@pytest.mark.parametrize("name", SAMPLES)
def test_real_traces(cli, name):
    row = cli("analyze", SHARED / "logs" / name, "--json").row
    assert figures(row) == SAMPLES[name]
    assert row["format"] == name.partition("/")[0].partition("-")[0]
    assert "HIGH" not in [finding["severity"] for finding in row["findings"]]


@pytest.mark.parametrize(("name", "calls"), [("otel.json", 2), ("langfuse.json", 1), ("langsmith.jsonl", 1)])
def test_each_format(cli, name, calls):
    row = cli("analyze", FIXTURES / name, "--json").row
    assert (row["format"], figures(row)) == (Path(name).stem, (calls, 1, 300, 30))
    assert [finding["type"] for finding in row["findings"]].count("FALSE_SUCCESS") == 1
    store = scratch_store()
    assert [bool(import_paths(store, [FIXTURES / name]).events) for _ in range(2)] == [True, False]
    assert sessions_in(store)[0].calls[-1].arguments == {"amount": 250}


def attributes_of(span):
    return {pair["key"]: next(iter(pair["value"].values())) for pair in span["attributes"]}


def as_tempo(spans):
    for each in spans:
        each |= {name: b64encode(bytes.fromhex(each[name])).decode() for name in each if name.endswith("Id")}
        each["status"] = {"code": "STATUS_CODE_ERROR" if "status" in each else "STATUS_CODE_OK"}
    return [{"batches": [{"instrumentationLibrarySpans": [{"spans": spans}]}]}]


def as_jaeger(spans):
    def convert(each):
        start, end = (int(each[name]) // 1000 for name in ("startTimeUnixNano", "endTimeUnixNano"))
        tags = attributes_of(each) | {"error": "status" in each}
        return {
            "traceID": each["traceId"],
            "spanID": each["spanId"],
            "operationName": each["name"],
            "references": [{"refType": "CHILD_OF", "spanID": each["parentSpanId"]}] if "parentSpanId" in each else [],
            "startTime": start,
            "duration": end - start,
            "tags": [{"key": key, "value": value} for key, value in tags.items()],
        }

    return [{"data": [{"spans": [convert(each) for each in spans]}]}]


def as_sdk_dump(spans):
    return [
        {
            "name": each["name"],
            "context": {"trace_id": int(each["traceId"], 16), "span_id": f"0x{each['spanId']}"},
            "parent": {"span_id": int(each.get("parentSpanId", "0"), 16)},
            "start_time": int(each["startTimeUnixNano"]),
            "end_time": int(each["endTimeUnixNano"]),
            "status": {"status_code": "ERROR" if "status" in each else "UNSET"},
            "attributes": attributes_of(each),
        }
        for each in spans
    ]


def as_collector_lines(spans):
    return [otlp([each]) for each in reversed(spans)]


@pytest.mark.parametrize("envelope", [as_tempo, as_jaeger, as_sdk_dump, as_collector_lines])
def test_every_envelope_gives_the_same_session(cli, envelope):
    row = cli("analyze", write_lines("trace.jsonl", envelope(payment())), "--json").row
    assert (row["session"], figures(row)) == (payment()[0]["traceId"], (2, 1, 300, 30))


@pytest.mark.parametrize("name", ["otel.json", "langsmith.jsonl"])
def test_a_long_file_is_read_in_windows_to_the_same_result(cli, monkeypatch, name):
    path = write_lines("lines.jsonl", as_collector_lines(payment())) if name == "otel.json" else FIXTURES / name
    whole = figures(cli("analyze", path, "--json").row)
    monkeypatch.setattr("tachograph.ingest.spans.files._WINDOW_SIZE", 1)
    monkeypatch.setattr("tachograph.ingest.spans.platforms._RUNS_HELD", 2)
    assert figures(cli("analyze", path, "--json").row) == whole


def test_times_that_cannot_be_read_are_reported(cli):
    Path("runs.jsonl").write_text((FIXTURES / "langsmith.jsonl").read_text().replace("2025-06-15T", "15.06.2025 "))
    assert "the times of 4 spans are missing or not ISO 8601" in cli("analyze", "runs.jsonl").err


def test_a_file_with_no_agents_trace_says_so(cli):
    ran = cli("analyze", write_lines("web.json", [otlp([span("GET /", 0, 1)])]))
    assert "no GenAI or OpenInference span" in ran.err


def test_a_run_that_was_posted_and_not_yet_patched_is_open_until_it_is():
    lines, path, store = (
        (FIXTURES / "langsmith.jsonl").read_text().splitlines(True),
        Path("runs.jsonl"),
        scratch_store(),
    )
    outcomes = []
    for length in (4, len(lines)):
        path.write_text("".join(lines[:length]))
        import_paths(store, [path])
        outcomes.append([call.result and call.result.is_error for call in sessions_in(store)[0].calls])
    assert outcomes == [[None], [True]]


def stored_events(store):
    return [sealed.event() for _, sealed in store.since(0, 10**6)]


def outline(session):
    def content(event):
        request = isinstance(event.payload, ModelRequest)
        return (replace(event.payload, continues=None), session.history(event)) if request else event.payload

    steps = [(event, session.parent(event)) for event in session.events]
    return [(content(e), e.time, e.actor, e.call_id, above and session.step(above)) for e, above in steps]


def assert_round_trip(path, size):
    source, target = scratch_store(), scratch_store()
    import_paths(source, [path])
    events = stored_events(source)
    for start in [*range(0, len(events), size)] * 2:
        request = to_otlp(events[start : start + size], {head.session: head.name for head in source.heads()})
        assert Receiver(target).receive(from_protobuf(request)) == 0
    assert [(each.name, outline(each)) for each in sessions_in(target)] == [
        (each.name, outline(each)) for each in sessions_in(source)
    ]


@pytest.mark.parametrize("size", [1, 3, 1000])
def test_an_export_comes_back_whole_through_the_receiver(size):
    assert_round_trip(FIXTURES / "otel.json", size)


@pytest.mark.shared
def test_a_real_log_with_revisions_comes_back_whole():
    assert_round_trip(SHARED / "logs/claude-code/v2.1.3-task-errors.jsonl", 7)


def test_an_export_is_a_log_and_leaves_its_source_alone():
    store = scratch_store()
    import_paths(store, [FIXTURES / "langsmith.jsonl"])
    before = outline(*sessions_in(store))
    import_paths(store, [write_lines("export.json", [otlp_json(to_otlp(stored_events(store)))])])
    assert [outline(session) for session in sessions_in(store)] == [before, before]


def test_another_backend_reads_calls_and_usage_once_from_an_export(cli):
    """Without our own attribute, only the GenAI conventions are left."""
    store = scratch_store()
    import_paths(store, [FIXTURES / "otel.json"])
    (session,) = sessions_in(store)
    growing = [Draft(ModelResponse(usage=Usage(5, count)), Origin("log"), "reply", BEGAN + 20) for count in (1, 2)]
    Writer(store, session.id).append(growing)
    document = otlp_json(to_otlp([*session.events, *stored_events(store)[-2:]]))
    for each in document["resourceSpans"][0]["scopeSpans"][0]["spans"]:
        assert (len(bytes.fromhex(each["traceId"])), len(bytes.fromhex(each["spanId"])), each["kind"]) == (16, 8, 1)
        each["attributes"] = [pair for pair in each["attributes"] if not pair["key"].startswith("tachograph.")]
    Path("plain.json").write_text(json.dumps(document))
    assert figures(cli("analyze", "plain.json", "--json").row) == (2, 1, 305, 32)
