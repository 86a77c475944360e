"""Replays real Claude Code sessions through the hooks, and prints every interruption for reading. Nothing is run.

    python tools/replay_hooks.py [--calls-only] LOG... > interruptions.jsonl

Each session gets a scratch home folder, with as much of its workspace as its log shows (see replay_workspace.py).
"""

import argparse
import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from replay_workspace import Call, Workspace, local

from tachograph.govern.agents.dialects import read_request
from tachograph.govern.hook.gate import Gate
from tachograph.ingest.containers import json_or_text

counts = Counter()


def hook(event, about, place):
    request = read_request(json.dumps(about | {"hook_event_name": event}).encode(), None)
    *_, ((answer, _), _) = Gate("claude-code", request).steps(None)
    counts[event] += 1
    given = json.loads(answer.out or "{}")
    decided = given.get("hookSpecificOutput", {})
    if kind := decided.get("permissionDecision") or given.get("decision") or ("warn" if given else None):
        counts[kind] += 1
        reason = decided.get("permissionDecisionReason") or given.get("reason") or given["systemMessage"]
        subject = about.get("tool_input") or about.get("last_assistant_message")
        print(json.dumps(place | {"kind": kind, "reason": reason, "subject": subject}), flush=True)


def spoken(record):
    """A subagent's messages come wrapped in reports of its progress."""
    progress = record.get("data") or {}
    return progress.get("message", {}) if progress.get("type") == "agent_progress" else record


def blocks(record, kind):
    content = (spoken(record).get("message") or {}).get("content")
    return [block for block in content if block.get("type") == kind] if isinstance(content, list) else []


def calls_of(records):
    calls = {}
    for record in records:
        for use in blocks(record, "tool_use"):
            calls.setdefault(use["id"], Call(use, record["cwd"]))
        for result in (each for each in blocks(record, "tool_result") if each["tool_use_id"] in calls):
            calls[result["tool_use_id"]].end(result, spoken(record).get("toolUseResult"))
    return calls


def last_replies(records):
    """A turn ends at a reply after which the agent does nothing more."""
    said = [(at, record) for at, record in enumerate(records) if record.get("type") in ("user", "assistant")]
    for (at, record), (_, after) in zip(said, [*said[1:], (None, {})], strict=False):
        is_last = after.get("type") != "assistant" and not blocks(after, "tool_result")
        if record["type"] == "assistant" and is_last and (texts := blocks(record, "text")):
            yield at, texts[-1]["text"]


def replay(log, transcript, *, stops):
    lines = log.read_text().split("\n")
    records = [record if isinstance(record := json_or_text(line), dict) else {} for line in lines]
    calls, replies = calls_of(records), dict(last_replies(records) if stops else ())
    workspace = Workspace([*calls.values()])
    for at, (line, record) in enumerate(zip(lines, records, strict=True)):
        with transcript.open("a") as file:
            print(line, file=file)
        place, cwd = {"log": str(log), "line": at + 1}, record.get("cwd") or "/"
        about = {"session_id": record.get("sessionId"), "transcript_path": str(transcript)}
        about |= {"cwd": str(local(cwd) or cwd), "agent_id": (record.get("data") or {}).get("agentId")}
        # Calls that the agent makes together are taken one after the other, as their effects must fall within them.
        for id in (use["id"] for use in blocks(record, "tool_use") if use["id"] in calls):
            call = calls.pop(id)
            made = about | {"tool_name": call.name, "tool_input": call.input, "tool_use_id": id}
            workspace.before(call)
            hook("PreToolUse", made, place)
            workspace.during(call)
            if call.ran or call.name != "Bash":
                hook("PostToolUse", made | {"error" if call.failed else "tool_response": call.output}, place)
            workspace.after(call)
        if at in replies:
            hook("Stop", about | {"last_assistant_message": replies[at]}, place)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", type=Path)
    parser.add_argument("--calls-only", action="store_true", help="leave out the stop hook")
    options, programs = parser.parse_args(), os.environ["PATH"]
    for log in map(Path.resolve, options.logs):
        with tempfile.TemporaryDirectory() as folder:
            os.environ.clear()
            os.environ.update(HOME=f"{folder}/home", TACHOGRAPH_HOME=f"{folder}/data", PATH=programs)
            os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
            replay(log, Path(folder, log.name), stops=not options.calls_only)
    print(dict(counts), file=sys.stderr)


if __name__ == "__main__":
    main()
