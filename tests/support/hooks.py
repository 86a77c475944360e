"""Calls the gate as an agent would."""

import json
import subprocess
from pathlib import Path

from support.commands import Ran, write_lines
from tachograph.config.paths import home
from tachograph.govern.agents.dialects import read_request
from tachograph.govern.hook.gate import Gate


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


def run(asked, agent="claude-code"):
    """The hook's answer, without a process of its own."""
    *_, ((answer, _), _) = Gate(agent, read_request(json.dumps(asked).encode(), None)).steps(None)
    return answer.out


def call(command, **more):
    return run(request(command, **more))


def ended(command, output="", **more):
    run(request(command, event="PostToolUse", tool_response=output, **more))


class Transcript:
    """In Claude Code's form."""

    def __init__(self, path="log.jsonl"):
        self.path, self.count = str(write_lines(path, []).absolute()), 0

    def add(self, role, content, **more):
        self.count += 1
        record = {"type": role, "sessionId": "s1", "parentUuid": None, "uuid": f"u{self.count}", **more}
        with Path(self.path).open("a") as file:
            print(json.dumps(record | {"message": {"role": role, "content": content}}), file=file)

    def reply(self, text):
        self.add("assistant", [{"type": "text", "text": text}])

    def ran(self, command, output, **more):
        id = f"t{self.count}"
        self.add("assistant", [{"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}], **more)
        self.add("user", [{"type": "tool_result", "tool_use_id": id, "content": output}])
