import json
from itertools import count
from pathlib import Path

import pytest

from support import SHARED
from support.commands import write_lines

_numbers = count()


def line(type, content=None, session="s1", message=(), **fields):
    number = next(_numbers) % 3600
    time = f"2026-03-01T10:{number // 60:02}:{number % 60:02}.000Z"
    envelope = {"type": type, "sessionId": session, "uuid": f"u{number}", "parentUuid": "p", "timestamp": time}
    return {**envelope, "message": {"content": content, **dict(message)}, **fields}


def answer(block, id="msg_1", output=9, **fields):
    usage = {"input_tokens": 5, "cache_read_input_tokens": 128955, "cache_creation_input_tokens": 1253}
    message = {"id": id, "model": "claude-opus-4-5", "usage": {**usage, "output_tokens": output}}
    return line("assistant", [block], message=message, **fields)


def text(words):
    return {"type": "text", "text": words}


def kinds(cli, path):
    return [event["kind"] for event in cli("show", path, "--json").rows]


@pytest.mark.parametrize("outputs", [(9, 9, 159), (159, 9, 9)])
def test_a_reply_on_three_lines_is_counted_once_at_its_largest(cli, outputs):
    row = cli("analyze", write_lines("a.jsonl", [answer(text("x"), output=n) for n in outputs]), "--json").row
    assert (row["usage"]["input_tokens"], row["usage"]["output_tokens"]) == (130213, 159)


def test_the_notice_beside_a_loaded_tool_is_not_the_user_speaking(cli):
    result = {"type": "tool_result", "tool_use_id": "t", "content": []}
    log = write_lines("a.jsonl", [line("user", "Go on."), line("user", [result, text("Tool loaded.")])])
    assert kinds(cli, log) == ["user_message", "tool_result"]


def test_a_reply_in_two_sessions_is_billed_once(cli):
    original = answer(text("x"))
    write_lines("logs/a.jsonl", [original])
    write_lines("logs/fork.jsonl", [{**original, "sessionId": "s2"}, answer(text("y"), "msg_2", session="s2")])
    cli("ingest", "logs")
    assert sorted(row["usage"]["output_tokens"] for row in cli("sessions", "--json").rows) == [9, 18]
    assert cli("stats", "--json").row["usage"]["output_tokens"] == 18


def test_replies_whose_ids_were_scrubbed_stay_apart(cli):
    lines = [answer(text("x"), "REDACTED", requestId=request) for request in ("req_1", "req_1", "req_2")]
    assert cli("analyze", write_lines("a.jsonl", lines), "--json").row["usage"]["output_tokens"] == 18


def test_only_the_person_is_the_user(cli):
    lines = [
        {"type": "file-history-snapshot"},
        line("user", "Fix it."),
        line("user", "Caveat", isMeta=True),
        line("user", "<command-name>/exit</command-name>\n<command-args></command-args>"),
        line("user", "<command-name>/review</command-name>\n<command-args>the diff</command-args>"),
        line("system", subtype="compact_boundary", compactMetadata={"preTokens": 9}),
        line("user", "Summary", isCompactSummary=True),
        line("from-the-future"),
        line("user", [text("[Request interrupted by user]")]),
    ]
    path = write_lines("a.jsonl", lines)
    expected = "note user_message context note user_message compaction context unknown interrupt"
    assert kinds(cli, path) == expected.split()
    row = cli("analyze", path, "--json").row
    assert (row["status"], row["counts"]["unknown_records"]) == ("interrupted", 1)


def test_a_subagents_file_joins_its_parent_inside_the_call(cli):
    side = {"isSidechain": True, "agentId": "a1"}
    start = answer({"type": "tool_use", "id": "t1", "name": "Task", "input": {}})
    child = [line("user", "Look.", **side, parentUuid=None), answer(text("Seen."), "msg_2", **side)]
    end = line("user", [{"type": "tool_result", "tool_use_id": "t1", "content": "Seen."}], toolUseResult=side)
    write_lines("s1/subagents/agent-a1.jsonl", child)
    path = write_lines("s1.jsonl", [start, end])
    assert kinds(cli, path) == ["model_response", "tool_call", "handoff", "model_response", "reply", "tool_result"]


def test_importing_again_adds_only_what_is_new_and_keeps_the_logs_times(cli):
    lines = [line("user", "Hi"), {"type": "mode"}, answer(text("Hello"))]
    path = write_lines("a.jsonl", lines)
    assert [cli("ingest", path, "--json").row["new_events"] for _ in range(2)] == [4, 0]
    moved = write_lines("moved/b.jsonl", [*lines, line("user", "Bye")])
    assert cli("ingest", moved, "--json").row["new_events"] == 1
    first = cli("show", "s1", "--json").rows[0]
    assert 1772359200 <= first["time"] < 1772359200 + 3600 < first["recorded"]
    assert cli("verify").status == 0


def test_evidence_stays_when_its_source_is_gone(cli):
    gone = write_lines("logs/a.jsonl", [line("user", "Remember me")])
    write_lines("logs/b.jsonl", [line("user", "Other", session="s2")])
    cli("ingest", "logs")
    gone.unlink()
    assert cli("ingest", "logs").status == 0
    assert "Remember me" in cli("show", "s1").out


def test_bad_lines_are_skipped_and_counted_and_a_half_written_one_comes_later(cli):
    first, second, last = (json.dumps(line("user", word)) for word in ("one", "two", "three"))
    Path("a.jsonl").write_text(f"{first}\n{{broken\n\n{second}\n{last[:30]}")
    ran = cli("ingest", "a.jsonl", "--json")
    assert ran.row["skipped_lines"] == 2
    assert "a.jsonl, line 2: not valid JSON" in ran.err
    assert "a.jsonl, line 5: half-written" in ran.err
    Path("a.jsonl").write_text(f"{first}\n{{broken\n\n{second}\n{last}\n")
    cli("ingest", "a.jsonl")
    assert kinds(cli, "s1") == ["user_message", "gap", "user_message", "user_message"]


@pytest.mark.shared
def test_real_logs_agree_with_counts_made_without_the_engine(cli):
    folder = SHARED / "logs/claude-code"
    expected = {}
    for path in folder.rglob("*.jsonl"):
        for record in map(json.loads, path.read_bytes().splitlines()):
            if record["type"] in ("user", "assistant"):
                calls, failures, usages = expected.setdefault(record["sessionId"], ([], [], {}))
                message = record["message"]
                blocks = message["content"] if isinstance(message["content"], list) else []
                calls += [block for block in blocks if block["type"] == "tool_use"]
                failures += [block for block in blocks if block.get("is_error")]
                if "usage" in message:
                    usages.setdefault(message["id"], []).append(message["usage"])
    rows = {row["session"]: row for row in cli("analyze", folder, "--json").rows}
    assert rows.keys() == expected.keys()
    for id, (calls, failures, usages) in expected.items():
        counts, usage = rows[id]["counts"], rows[id]["usage"]
        assert (counts["tool_calls"], counts["failed_tool_calls"], counts["unknown_records"]) == (
            len(calls),
            len(failures),
            0,
        )
        assert usage["output_tokens"] == sum(max(one["output_tokens"] for one in lines) for lines in usages.values())
    assert rows["1e0a84da-d36b-4e8a-925c-b32310479358"]["usage"]["input_tokens"] == 2_475_279
    assert rows["559081d6-534c-40b9-afeb-5eb72cd84309"]["usage"]["output_tokens"] == 3_281
    cli("ingest", folder)
    assert cli("ingest", folder, "--json").row["new_events"] == 0
