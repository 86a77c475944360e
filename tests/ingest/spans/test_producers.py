"""Coding agents' own spans, as Claude Code 2.1 and Gemini CLI 0.72 send them; whose they are; and what they lack."""

import pytest

from support.spans import otlp, payment, sessions_in, span
from tachograph.actions.outcome.reader import outcome
from tachograph.analysis.diagnose import diagnose
from tachograph.ingest.spans.envelopes import from_json
from tachograph.ingest.spans.receiver import Receiver
from tachograph.model.payloads import Gap, Identity, Reply, ToolResult, UserMessage
from tachograph.store.opening import scratch_store


def received(*batches):
    store = scratch_store()
    receiver = Receiver(store)
    for batch in batches:
        receiver.receive(from_json([batch]))
    (session,) = sessions_in(store)
    return session


def calls(session):
    return [(call.name, call.arguments, call.output, outcome(call).state.value) for call in session.calls]


@pytest.mark.parametrize("with_ids", [True, False])
def test_claude_code(with_ids):
    def own(id, kind, start, end, attributes, parent="turn"):
        ids = {"tool_use_id": id.partition("/")[0]} if with_ids and kind.startswith("tool") else {}
        made = span(id, start, end, {"session.id": "s", "user.id": "u", **ids, **attributes}, parent=parent)
        return made | {"name": f"claude_code.{kind}"}

    counts = {"input_tokens": 20, "cache_read_tokens": 100, "output_tokens": 30}
    output = [{"name": "tool.output", "attributes": {"output": "hi"}}]
    spans = [
        own("ask", "llm_request", 1, 2, {"model": "claude-opus-4-6", **counts}),
        own("a/run", "tool.execution", 4, 5, {"success": "false", "error": "Shell command failed"}, "a"),
        own("a", "tool", 3, 5, {"tool_name": "Bash", "full_command": "pytest"}),
        own("b", "tool", 6, 7, {"tool_name": "Bash", "full_command": "echo hi"}) | {"events": output},
        own("c/ask", "tool.blocked_on_user", 9, 10, {"decision": "reject"}, "c"),
        own("c", "tool", 8, 10, {"tool_name": "Write", "file_path": "a.txt"}),
        own("turn", "interaction", 0, 11, {"user_prompt": "Run the tests"}, None),
    ]
    session = received(*(otlp([one]) for one in spans))
    assert [call[:3] for call in calls(session)] == [
        ("Bash", {"command": "pytest"}, None),
        ("Bash", {"command": "echo hi"}, "hi"),
        ("Write", {"file_path": "a.txt"}, None),
    ]
    assert [call[3] == "ok" for call in calls(session)] == [False, True, False]
    diagnosis = diagnose(session)
    assert (session.title, session.users, diagnosis.usage.input_tokens) == ("Run the tests", ("u",), 120)
    assert "hold no messages" in diagnosis.verdict


def test_gemini_cli():
    def own(id, kind, start, sent, got, **more):
        attributes = {"gen_ai.operation.name": kind, "gen_ai.conversation.id": "s", **more}
        texts = {"gen_ai.input.messages": sent, "gen_ai.output.messages": got}
        return span(id, start, start + 1, attributes | texts, trace=id)

    def model(*parts):
        return {"role": "model", "parts": list(parts)}

    name, arguments = "run_shell_command", {"command": "pytest"}
    call, result = (
        {"name": name, "args": arguments},
        {"name": name, "id": "1", "response": {"output": "1 failed in 2s"}},
    )
    history = [{"role": "user", "parts": [{"text": "<session_context>…"}, {"text": "Run the tests"}]}]
    later = [
        *history,
        model({"functionCall": call | {"id": "1"}}),
        {"role": "user", "parts": [{"functionResponse": result}]},
    ]
    done = {
        "status": "success",
        "response": {"responseParts": [{"functionResponse": result}], "data": {"isError": True}},
    }
    spans = [
        own("ask", "llm_call", 0, history, [model({"functionCall": call | {"id": f"{name}__1"}})]),
        own("run", "tool_call", 2, call, done, **{"gen_ai.tool.name": name, "gen_ai.tool.call_id": f"{name}__1"}),
        own("all", "schedule_tool_calls", 2, [call], [done]),
        own("tell", "llm_call", 4, later, [model({"text": "All tests p"}), model({"text": "ass."})]),
    ]
    session = received(otlp(spans))
    assert calls(session) == [(name, arguments, "1 failed in 2s", "failed")]
    said = [event.payload.text for kind in (UserMessage, Reply) for event in session.of(kind)]
    assert (said, len(session.of(ToolResult)), session.of(Gap)) == (["Run the tests", "All tests pass."], 1, ())
    assert "FALSE_SUCCESS" in [finding.type for finding in diagnose(session).findings]
    cut = received(otlp([own("long", "llm_call", 0, '[{"role":"us...[TRUNCATED]', [model({"text": "Hi"})])]))
    assert (cut.of(UserMessage), len(cut.of(Gap))) == ((), 1)


def test_user_tags_metadata_and_version_are_stored_once():
    given = {"user.id": "ana", "tag.tags": ["beta"], "metadata": {"plan": "pro"}, "openinference.span.kind": "AGENT"}
    batch = otlp([span(name, 0, 1, given | {"session.id": "s"}, trace=name) for name in "ab"])
    batch["resourceSpans"][0]["resource"] = {"attributes": [{"key": "service.version", "value": {"stringValue": "2"}}]}
    assert [event.payload for event in received(batch).of(Identity)] == [
        Identity("ana", ("beta",), {"plan": "pro"}, "2")
    ]


def test_spans_with_content_leave_no_gap():
    assert received(otlp(payment())).of(Gap) == ()
