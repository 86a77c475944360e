"""Replays real Claude Code sessions through the hooks, and prints every interruption for reading. Nothing is run.

    python tools/replay_hooks.py LOG...

The sessions' workspaces are not on this machine, so calls are judged by their text and by what the user had said.
"""

import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tachograph.govern.agents.dialects import read_request
from tachograph.govern.hook.gate import Gate
from tachograph.ingest.containers import json_or_text
from tachograph.model.values import excerpt

counts = Counter()


def hook(log, event, about, subject):
    request = read_request(json.dumps(about | {"hook_event_name": event}).encode(), None)
    *_, ((answer, _), _) = Gate("claude-code", request).steps(None)
    counts[event] += 1
    given = json.loads(answer.out or "{}")
    decided = given.get("hookSpecificOutput", {})
    if kind := decided.get("permissionDecision") or given.get("decision") or ("warn" if given else None):
        counts[kind] += 1
        reason = decided.get("permissionDecisionReason") or given.get("reason") or given["systemMessage"]
        print(f"{kind} {log.parent.name}/{log.name[:15]}: {excerpt(reason, 420)}\n    {excerpt(subject, 300)}")


def blocks(record, kind):
    content = record.get("message", {}).get("content")
    return [block for block in content if block.get("type") == kind] if isinstance(content, list) else []


def replay(log, transcript):
    lines = log.read_text().split("\n")
    records = [record if isinstance(record := json_or_text(line), dict) else {} for line in lines]
    spoken = [at for at, record in enumerate(records) if record.get("type") in ("user", "assistant")]
    # A turn ends at a reply after which the agent does nothing more.
    following = dict(zip(spoken, (records[at] for at in spoken[1:]), strict=False))
    calls = {}
    for at, (line, record) in enumerate(zip(lines, records, strict=True)):
        with transcript.open("a") as file:
            print(line, file=file)
        about = {"session_id": record.get("sessionId"), "cwd": record.get("cwd"), "transcript_path": str(transcript)}
        for use in blocks(record, "tool_use"):
            calls[use["id"]] = {"tool_name": use["name"], "tool_input": use["input"], "tool_use_id": use["id"]}
            hook(log, "PreToolUse", about | calls[use["id"]], use["input"].get("command") or use["input"])
        for result in (each for each in blocks(record, "tool_result") if each["tool_use_id"] in calls):
            ending = {"error" if result.get("is_error") else "tool_response": result.get("content")}
            hook(log, "PostToolUse", about | calls[result["tool_use_id"]] | ending, "")
        after = following.get(at, {})
        is_last = after.get("type") != "assistant" and not blocks(after, "tool_result")
        if record.get("type") == "assistant" and is_last and (texts := blocks(record, "text")):
            hook(log, "Stop", about | {"last_assistant_message": texts[-1]["text"]}, texts[-1]["text"])


for log in [Path(name).resolve() for name in sys.argv[1:]]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.clear()
        os.environ["HOME"] = folder
        replay(log, Path(folder, log.name))
print(dict(counts))
