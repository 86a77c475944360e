"""Calls the gate as an agent would."""

import json
import subprocess
from pathlib import Path

from support.commands import Ran
from tachograph.config.paths import home


def policy(**gate):
    home().mkdir(parents=True, exist_ok=True)
    (home() / "tachograph.yaml").write_text(json.dumps({"gate": gate}))


def hook(request, *options, command=None):
    """`command` is a hook's text from an agent's config."""
    data = request if isinstance(request, str) else json.dumps(request)
    program = ["sh", "-c", command] if command else ["tachograph", "gate", "--stdin", *options]
    done = subprocess.run(program, input=data, capture_output=True, text=True, timeout=60)
    return Ran(done.returncode, done.stdout, done.stderr)


def request(given, tool="Bash", event="PreToolUse", **more):
    """In the form of Claude Code and Codex."""
    arguments = {"command": given} if isinstance(given, str) else given
    fields = {"session_id": "s1", "cwd": str(Path.cwd()), "hook_event_name": event}
    return fields | {"tool_name": tool, "tool_input": arguments} | more


def decision(given, *options, **more):
    """The decision and its reason, or a pair of None for no objection."""
    ran = hook(request(given, **more), *options)
    assert (ran.status, ran.err) == (0, "")
    answer = json.loads(ran.out or "{}").get("hookSpecificOutput", {})
    return answer.get("permissionDecision"), answer.get("permissionDecisionReason")
