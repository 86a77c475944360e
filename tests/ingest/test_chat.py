import json
from pathlib import Path

import pytest

from support.commands import write_lines

OPENAI = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Pay Zoë."},
    {
        "role": "assistant",
        "name": "payer",
        "content": None,
        "tool_calls": [{"id": "c1", "type": "function", "function": {"name": "pay", "arguments": '{"amount": 5}'}}],
    },
    {"role": "tool", "tool_call_id": "c1", "content": "Error: card declined"},
    {"role": "assistant", "name": "payer", "content": "It has been paid."},
]
ANTHROPIC = {
    "system": [{"type": "text", "text": "Be brief."}],
    "messages": [
        {"role": "user", "content": [{"type": "text", "text": "Pay Zoë."}]},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "c1", "name": "pay", "input": {"amount": 5}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "Error: card declined"}]},
        {"role": "assistant", "content": [{"type": "text", "text": "It has been paid."}]},
    ],
}
RESPONSES = [
    *OPENAI[:2],
    {"type": "function_call", "call_id": "c1", "name": "pay", "arguments": '{"amount": 5}'},
    {"type": "function_call_output", "call_id": "c1", "output": "Error: card declined"},
    OPENAI[4],
]
PAYLOADS = [
    {"kind": "system_prompt", "text": "Be brief."},
    {"kind": "user_message", "text": "Pay Zoë."},
    {"kind": "tool_call", "name": "pay", "arguments": {"amount": 5}},
    {"kind": "tool_result", "output": "Error: card declined"},
    {"kind": "reply", "text": "It has been paid."},
]


def dumps(value, **options):
    return json.dumps(value, ensure_ascii=False, **options)


LINES = "".join(dumps(message) + "\n" for message in OPENAI)
FILES = {
    "list": dumps(OPENAI).encode(),
    "pretty list": dumps(OPENAI, indent=2).encode(),
    "list with a message a line": ("[\n" + ",\n".join(map(dumps, OPENAI)) + "\n]").encode(),
    "object": dumps({"messages": OPENAI}, indent=1).encode(),
    "list of objects": dumps([{"messages": OPENAI}]).encode(),
    "lines": LINES.encode(),
    "lines from jq": "\n".join(dumps(message, indent=2) for message in OPENAI).encode(),
    "byte-order mark and CRLF": LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "UTF-16": LINES.encode("utf-16"),
    "capitals": dumps([{**message, "role": message["role"].title()} for message in OPENAI]).encode(),
    "request and response": dumps({"messages": OPENAI[:4], "response": {"choices": [{"message": OPENAI[4]}]}}).encode(),
    "anthropic": dumps(ANTHROPIC).encode(),
    "responses": dumps(RESPONSES).encode(),
}


@pytest.mark.parametrize("form", FILES)
def test_every_form_of_one_conversation_gives_the_same_events(cli, form):
    Path("chat.txt").write_bytes(FILES[form])
    ran = cli("show", "chat.txt", "--json")
    assert ([event["payload"] for event in ran.rows], ran.err) == (PAYLOADS, "")
    assert cli("analyze", "chat.txt", "--json").row["counts"]["failed_tool_calls"] == 1


def test_a_line_is_a_session_and_positions_are_messages(cli):
    path = write_lines("a.jsonl", [{"id": "x", "messages": OPENAI}, {"id": 7, "messages": OPENAI[:2]}, OPENAI])
    first, second, third = cli("analyze", path, "--json").rows
    assert (first["session"], second["session"], third["session"][:2]) == ("x", "7", "a-")
    assert first["findings"][0]["position"] == 4
    assert (first["root_cause"]["position"], first["root_cause"]["agent"]) == (2, "payer")


def test_another_conversation_under_a_taken_id_hides_nothing(cli):
    write_lines("a.jsonl", [{"id": "1", "messages": OPENAI[:2]}])
    write_lines("b.jsonl", [{"id": "1", "messages": [{"role": "system", "content": "Other."}, OPENAI[1]]}])
    assert [cli("ingest", "a.jsonl", "b.jsonl", "--json").row["new_events"] for _ in range(2)] == [4, 0]
    write_lines("a.jsonl", [{"id": "1", "messages": OPENAI}])
    assert cli("ingest", "a.jsonl", "--json").row["new_events"] == 3
    assert sorted(row["counts"]["events"] for row in cli("sessions", "--json").rows) == [2, 5]


def test_usage_is_read_from_messages_or_else_from_the_conversation(cli):
    usage = {"prompt_tokens": 100, "completion_tokens": 7}
    answered = [OPENAI[1], {**OPENAI[4], "usage": usage}]
    path = write_lines(
        "a.jsonl", [{"messages": messages, "model": "gpt-4o", "usage": usage} for messages in (answered, OPENAI)]
    )
    assert [(row["usage"]["input_tokens"], row["models"]) for row in cli("analyze", path, "--json").rows] == [
        (100, ["gpt-4o"])
    ] * 2


def test_what_strict_json_forbids_and_real_logs_hold_is_read(cli):
    Path("a.json").write_text('[{"role": "user", "content": "lone \\ud83d"}, {"role": "tool", "content": {"x": NaN}}]')
    payloads = [event["payload"] for event in cli("show", "a.json", "--json").rows]
    assert (payloads[0]["text"], payloads[1]["output"]) == ("lone \\ud83d", {"x": "nan"})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"just some notes\n", "in no known format"),
        (b'{"some": "config"}', "in no known format"),
        (bytes(range(256)), "in no known format"),
        (b'{\n "messages": [\n  {"role": "user",', "line 3: not valid JSON"),
        (b"[" * 100_000, "nested too deeply"),
        ('[{"role": "user", "content": "Zoë"}]'.encode("cp1252"), "not UTF-8"),
    ],
    ids=range(7),
)
@pytest.mark.parametrize("command", ["analyze", "ingest"])
def test_an_unreadable_file_gets_exit_2_and_one_sentence(cli, command, content, cause):
    Path("a.json").write_bytes(content)
    ran = cli(command, "a.json")
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert cause in ran.err


def test_a_file_of_no_known_format_gets_the_list_of_known_ones(cli):
    Path("a.json").write_text('{"some": "config"}')
    listed = cli("analyze", "a.json").err.strip().partition("the known formats are ")[2].split(", ")
    assert {"claude-code", "codex", "aider"} <= set(listed)


def test_in_a_folder_other_files_are_passed_over_and_a_broken_one_is_named(cli):
    write_lines("logs/a.jsonl", OPENAI)
    Path("logs/notes.md").write_text("# Notes")
    Path("logs/broken.json").write_text('{"messages": [')
    ran = cli("ingest", "logs", "--json")
    assert (ran.status, ran.row["sessions"], ran.row["other_files"]) == (0, 1, 1)
    assert "broken.json" in ran.err
