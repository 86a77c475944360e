"""Real logs against counts worked out here, in plain Python that shares nothing with the mappings.

Each counter gives calls, the failures that the log itself marks, and input and output tokens.
"""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from support import SHARED
from support.commands import write_lines
from support.logs import sessions_in
from tachograph.analysis.cost import charges, total
from tachograph.model.payloads import Unknown

pytestmark = pytest.mark.shared
LOGS = SHARED / "logs"


def load(path):
    text = path.read_text()
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in text.split("\n") if line]
    return json.loads(text)


def every(value):
    """Each object at any depth."""
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
    return ([value] if isinstance(value, dict) else []) + [one for member in members for one in every(member)]


def where(objects, **fields):
    return [one for one in objects if all(one.get(name) == value for name, value in fields.items())]


def sums(objects, inputs, outputs):
    return tuple(sum(one.get(name) or 0 for one in objects for name in names.split()) for names in (inputs, outputs))


def query(path, sql):
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
        return [json.loads(value) for (value,) in database.execute(sql)]


def aider(path):
    if path.suffix == ".jsonl":
        return 0, 0, *sums([line["properties"] for line in load(path)], "prompt_tokens", "completion_tokens")
    text = path.read_text()
    failed = len(re.findall(r"(?m)^(?:> )?## SearchReplaceNoExactMatch", text))
    pairs = re.findall(r"(?m)^> Tokens: (\S+) sent, (\S+) received", text)
    tokens = [sum(round(float(pair[n].replace(",", "").replace("k", "e3"))) for pair in pairs) for n in (0, 1)]
    return text.count("\n> Applied edit to ") + text.count("\n> Running ") + failed, failed, *tokens


def amazon_q(path):
    objects = every([json.loads(row["value"]) for row in load(path)])
    return sum(len(one.get("tool_uses", ())) for one in objects), len(where(objects, status="Error")), 0, 0


def antigravity(path):
    steps = load(path)
    failed = [step for step in steps if "error" in step or "The command failed" in step.get("content", "")]
    return sum(len(step.get("tool_calls", ())) for step in steps), len(failed), 0, 0


def atif(path):
    steps = [step for step in load(path)["steps"] if not step.get("is_copied_context")]
    tokens = sums([step.get("metrics", {}) for step in steps], "prompt_tokens", "completion_tokens")
    return sum(len(step.get("tool_calls", ())) for step in steps), 0, *tokens


def cline(path):
    if path.suffix == ".jsonl":
        lines = load(path)
        requests = [json.loads(line["text"]) for line in where(lines, say="api_req_started")]
        return len(where(lines, say="tool")), 0, *sums(requests, "tokensIn cacheReads cacheWrites", "tokensOut")
    objects = every(load(path))
    failed = [one for one in where(objects, type="tool_result") if re.search(r"success\W+[Ff]alse", str(one))]
    return len(where(objects, type="tool_use")), len(failed), *sums(objects, "inputTokens", "outputTokens")


def codex(path):
    items = [line["payload"] for line in load(path)]
    copied = 683 if "forked" in path.name else 0
    totals = [(n, item["info"]["total_token_usage"]) for n, item in enumerate(items) if item.get("info")]
    before = sums([total for n, total in totals if n < copied][-1:], "input_tokens", "output_tokens")
    after = sums([total for _, total in totals][-1:], "input_tokens", "output_tokens")
    failure = re.compile(
        r'exited with code [1-9]|^Exit code: [1-9]|"exit_code":[1-9]|^apply_patch verif|^collab spawn f|^Full-history'
    )
    own = items[copied:]
    failed = [one for one in own if one.get("type", "").endswith("_output") and failure.search(one["output"])]
    calls = [one for one in own if one.get("type", "").endswith("_call")]
    return len(calls), len(failed), after[0] - before[0], after[1] - before[1]


def continue_(path):
    session = load(path)
    states = [state for item in session["history"] for state in item.get("toolCallStates", ())]
    tokens = sums(every(session["usage"]), "promptTokens cachedTokens cacheWriteTokens", "completionTokens")
    return len(states), len(where(states, status="errored")), *tokens


def copilot_cli(path):
    lines = load(path)
    ends = [line["data"] for line in where(lines, type="tool.execution_complete")]
    failed = [end for end in ends if not end["success"] or re.search(r"exit code [1-9]\d*>", str(end.get("result")))]
    tokens = sums(every(where(lines, type="session.shutdown")), "inputTokens", "outputTokens")
    return len(where(lines, type="tool.execution_start")), len(failed), *tokens


def copilot_vscode(path):
    if path.name.startswith("hook"):
        return copilot_cli(path)
    records = load(path)
    objects = every(records)
    calls = {one["toolCallId"]: one for one in objects if not one.get("toolId", "_internal").endswith("_internal")}
    failed = [call for call in calls.values() if any(one.get("exitCode") for one in every(call))]
    last = {one["k"][-1]: one["v"] for one in objects if one.get("kind") == 1}
    usages = [last, *(one["usage"] for one in objects if "usage" in one)]
    return len(calls), len(failed), *sums(usages, "promptTokens", "completionTokens")


def crewai(path):
    lines = load(path)
    return len(where(lines, type="tool_usage_started")), len(where(lines, type="tool_usage_error")), 0, 0


def cursor(path):
    if path.suffix == ".jsonl":
        return len(where(every(load(path)), type="tool_use")), 0, 0, 0
    bubbles = query(path, "SELECT value FROM cursorDiskKV WHERE key LIKE 'bubbleId:%'")
    calls = [bubble["toolFormerData"] for bubble in bubbles if bubble.get("toolFormerData", {}).get("name")]
    tokens = sums([bubble["tokenCount"] for bubble in bubbles], "inputTokens", "outputTokens")
    return len(calls), len(where(calls, status="error")), *tokens


def gemini_cli(path):
    messages = where(every(load(path)), type="gemini")
    calls = [call for message in messages for call in message.get("toolCalls", ())]
    failed = [call for call in calls if call.get("status") == "error" or re.search("Exit Code: [1-9]", str(call))]
    tokens = sums([message.get("tokens", {}) for message in messages], "input tool", "output thoughts")
    return len(calls), len(failed), *tokens


def goose(path):
    objects = every([json.loads(row["content_json"]) for row in load(path)])
    failed = [one for one in objects if one.get("isError") or one.get("exit_code") or one.get("status") == "error"]
    return len(where(objects, type="toolRequest")), len(failed), 0, 0


def maf_transcript(path):
    return len(where(load(path), type="invoke")), 0, 0, 0


def mini_swe_agent(path):
    run = load(path)
    messages = run["messages"] if isinstance(run, dict) else run
    calls = sum(len(one.get("tool_calls") or [1]) for one in where(messages, role="assistant"))
    failed = [one for one in messages if re.search(r"<returncode>-?[1-9]", one["content"] or "")]
    return calls, len(failed), *sums(every(messages), "prompt_tokens", "completion_tokens")


def openai_agents(path):
    calls = [line for line in load(path) if line.get("span_data", {}).get("type") == "function"]
    return len(calls), sum(bool(call["error"]) for call in calls), 0, 0


def opencode(path):
    if path.suffix == ".db":
        parts = query(path, "SELECT data FROM part")
        spent = where(query(path, "SELECT data FROM message"), role="assistant")
    else:
        parts = list({one["id"]: one for one in every(load(path)) if one.get("id", "").startswith("prt_")}.values())
        spent = where(parts, type="step-finish")
    calls = [part["state"] for part in where(parts, type="tool")]
    failed = [call for call in calls if call["status"] == "error" or call["metadata"].get("exit")]
    return (
        len(calls),
        len(failed),
        *sums(every([one["tokens"] for one in spent]), "input read write", "output reasoning"),
    )


def openhands(path):
    events = load(path)
    if path.suffix == ".jsonl":
        seen = [event["observation"] for event in where(events, kind="ObservationEvent")]
        asked = {event["tool_call_id"] for event in where(events, kind="ActionEvent")}
        ended = [event["tool_call_id"] for event in where(events, kind="ObservationEvent")]
        failed = [
            one
            for id, one in zip(ended, seen, strict=True)
            if id in asked and (one["is_error"] or one.get("exit_code"))
        ]
        return (
            len(asked),
            len(failed),
            *sums(every(where(events, key="stats")[-1:]), "prompt_tokens", "completion_tokens"),
        )
    calls = [event["tool_call_metadata"] for event in events if "action" in event and "tool_call_metadata" in event]
    usages = {call["model_response"]["id"]: call["model_response"]["usage"] for call in calls}
    failed = [one for one in every(events) if one.get("exit_code", 0) > 0 or one.get("observation") == "error"]
    return len(calls), len(failed), *sums(usages.values(), "prompt_tokens", "completion_tokens")


def pydantic_ai(path):
    messages = [line for line in load(path) if "kind" in line]
    parts = [part for message in messages for part in message["parts"]]
    tokens = sums([message.get("usage", {}) for message in messages], "input_tokens", "output_tokens")
    return len(where(parts, part_kind="tool-call")), len(where(parts, part_kind="retry-prompt")), *tokens


def smolagents(path):
    steps = load(path)[1:]
    tokens = sums([step["token_usage"] for step in steps], "input_tokens", "output_tokens")
    return sum(len(step["tool_calls"]) for step in steps), sum(bool(step["error"]) for step in steps), *tokens


def swe_agent(path):
    run = load(path)
    if path.suffix == ".jsonl":
        return len(where(run, role="assistant")), 0, 0, 0
    failed = [step for step in run["trajectory"] if step["observation"].startswith("Your proposed edit has")]
    return len(run["trajectory"]), len(failed), *sums([run["info"]["model_stats"]], "tokens_sent", "tokens_received")


COUNTERS = {
    counter.__name__.strip("_").replace("_", "-"): counter
    for counter in (
        *(aider, amazon_q, antigravity, atif, cline, codex, continue_, copilot_cli, copilot_vscode, crewai, cursor),
        *(gemini_cli, goose, maf_transcript, mini_swe_agent, openai_agents, opencode, openhands, pydantic_ai),
        *(smolagents, swe_agent),
    )
}
FILES = [path for folder in COUNTERS for path in sorted(LOGS.glob(f"{folder}/*")) if path.name != "SOURCE.md"]


def counts(sessions):
    calls = [call for session in sessions for call in session.calls]
    failed = [call for call in calls if call.result and (call.result.is_error or call.result.exit_code)]
    spend = total(charge for session in sessions for charge in charges(session))
    return len(calls), len(failed), spend.input_tokens or 0, spend.output_tokens or 0


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_calls_failures_and_tokens(path):
    sessions = sessions_in(path)
    assert counts(sessions) == COUNTERS[path.parent.name](path)
    assert not any(session.of(Unknown) for session in sessions)


def test_calls_in_real_chats():
    path = write_lines("chats.jsonl", load(SHARED / "corpora/claims.jsonl")[::10])
    expected = [sum(len(message.get("tool_calls") or ()) for message in chat["messages"]) for chat in load(path)]
    assert [len(session.calls) for session in sessions_in(path)] == expected
    assert any(expected)


def test_two_states_of_one_gemini_session_are_not_added_together():
    earlier, later = (LOGS / f"gemini-cli/session-{number}.json" for number in (2, 3))
    assert counts(sessions_in(earlier, later)) == counts(sessions_in(later, earlier)) == gemini_cli(later)


def test_every_file_is_detected_and_a_second_import_adds_nothing(cli):
    files = [path for path in LOGS.glob("*/**/*") if path.is_file() and path.name != "SOURCE.md"]
    first = cli("ingest", LOGS, "--json")
    assert (first.row["files"], first.row["skipped_lines"], first.err) == (len(files), 0, "")
    assert cli("ingest", LOGS, "--json").row["new_events"] == 0
