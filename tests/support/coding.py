"""Writes Claude Code logs of work that really happens in a real git repository."""

import subprocess
from datetime import UTC, datetime
from pathlib import Path

from support.commands import write_lines

NOON = datetime(2026, 3, 14, 12, tzinfo=UTC).timestamp()
USAGE = {"input_tokens": 1000, "cache_read_input_tokens": 100_000, "output_tokens": 1000}
RESPONSE_USD = 0.048


def git(*arguments, folder="."):
    who = ["-c", "user.name=Ana", "-c", "user.email=ana@example.com"]
    return subprocess.run(["git", *who, *arguments], cwd=folder, capture_output=True, text=True, check=True).stdout


def commit(message="Work"):
    git("add", "-A")
    return git("commit", "-m", message)


class Agent:
    def __init__(self, id, request, start=NOON, folder="."):
        self.id, self.time, self.folder, self.records = id, start, Path(folder).absolute(), []
        self.ask(request)

    def _add(self, type, message, **more):
        self.time += 5
        stamp = datetime.fromtimestamp(self.time, UTC).isoformat()
        place = {"sessionId": self.id, "uuid": f"{self.id}-{len(self.records)}", "parentUuid": None}
        self.records.append(
            {"type": type, "message": message, "cwd": str(self.folder), "timestamp": stamp} | place | more
        )
        return self

    def _respond(self, block):
        id = f"msg_{self.id}_{len(self.records)}"
        return self._add("assistant", {"id": id, "model": "claude-sonnet-4-5", "usage": USAGE, "content": [block]})

    def ask(self, text):
        return self._add("user", {"role": "user", "content": text})

    def say(self, text):
        return self._respond({"type": "text", "text": text})

    def start(self, name, arguments):
        return self._respond(
            {"type": "tool_use", "id": f"{self.id}-call-{len(self.records)}", "name": name, "input": arguments}
        )

    def call(self, name, arguments, output="ok", failed=False, detail=None):
        id = self.start(name, arguments).records[-1]["message"]["content"][0]["id"]
        result = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}
        return self._add("user", {"role": "user", "content": [result]}, toolUseResult=detail)

    def run(self, command, output="", failed=False):
        """It only says so: no command is run."""
        return self.call("Bash", {"command": command}, f"Exit code 1\n{output}" if failed else output, failed)

    def write(self, path, content):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(content)
        return self.call("Write", {"file_path": str(self.folder / path), "content": content})

    def edit(self, path, old, new):
        file = self.folder / path
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new, 1))
        return self.call("Edit", {"file_path": str(file), "old_string": old, "new_string": new})

    def delegate(self, work):
        """A subagent that has no log of its own: its records are only echoed into this one."""
        helper = Agent("helper", "Help", self.time + 5, self.folder)
        work(helper)
        self.call("Task", {"prompt": "Help"}, "Done.", detail={"agentId": "a1"})
        for place, record in enumerate(helper.records[1:]):
            echo = {"type": "agent_progress", "agentId": "a1", "message": record}
            self.records.insert(-1, self.records[-1] | {"type": "progress", "uuid": f"echo-{place}", "data": echo})
        return self

    def log(self):
        return write_lines(Path.home() / "logs" / f"{self.id}.jsonl", self.records)

    def stored(self):
        from tachograph.ingest.importer import import_paths
        from tachograph.store.opening import open_store

        store = open_store(create=True)
        import_paths(store, [self.log()])
        store.close()
        return self
