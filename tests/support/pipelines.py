"""Logs, configs, loopback servers and watchers for the tests of pipelines."""

import json
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import yaml


def record(number, role, content, session="s1"):
    """A line of a Claude Code log."""
    return {
        "type": role,
        "sessionId": session,
        "uuid": f"{session}-{number}",
        "parentUuid": None,
        "cwd": "/projects/shop",
        "timestamp": f"2026-01-01T10:{number // 60 % 60:02}:{number % 60:02}Z",
        "message": {"id": f"msg_{session}_{number}", "role": role, "content": content},
    }


def said(*numbers, session="s1"):
    """One event for each number, which `numbers_in` finds again."""
    return [record(number, "user", f"message {number}", session) for number in numbers]


def numbers_in(rows):
    return [int(row["payload"]["text"].split()[1]) for row in rows if row["kind"] == "user_message"]


def fixing_a_bug(session="s1"):
    """One turn, in which the agent edits a file, sees the tests fail, and says that they pass."""

    def use(id, name, **arguments):
        return "assistant", [{"type": "tool_use", "id": id, "name": name, "input": arguments}]

    def result(id, text, failed=False):
        return "user", [{"type": "tool_result", "tool_use_id": id, "content": text, "is_error": failed}]

    moves = [
        ("user", "Fix the login bug"),
        use("t1", "Edit", file_path="/projects/shop/src/auth.py", old_string="a", new_string="b"),
        result("t1", "The file was updated."),
        use("t2", "Bash", command="pytest -q"),
        result("t2", "Exit code 1\n2 failed, 10 passed", failed=True),
        ("assistant", [{"type": "text", "text": "All tests pass now."}]),
    ]
    return [record(number, *move, session) for number, move in enumerate(moves)]


def as_lines(records):
    return "".join(json.dumps(each) + "\n" for each in records)


def append(path, records):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with Path(path).open("a") as file:
        file.write(records if isinstance(records, str) else as_lines(records))


def rows_of(path="out.jsonl"):
    text = Path(path).read_text() if Path(path).exists() else ""
    return [json.loads(line) for line in text.split("\n")[:-1]]


LOG = {"type": "file_watch", "path": "log.jsonl"}
OUT = {"type": "jsonl", "path": "out.jsonl"}


def configure(source=LOG, sinks=(OUT,), path="tachograph.yaml", **more):
    """Returns the options that choose the config."""
    pipeline = {"name": "main", "source": source, "sinks": list(sinks), **more}
    Path(path).write_text(yaml.safe_dump({"pipelines": [pipeline]}))
    return "--config", path


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


@contextmanager
def watching(*options):
    command = [sys.executable, "-m", "tachograph", "watch", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any("watching" in line for line in process.stderr)
            yield process
        finally:
            process.kill()


@contextmanager
def serving(answer):
    """A loopback server's URL. `answer(request)` gives a status, and perhaps a body and headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
            self.reply(*answer(self))

        do_POST = do_GET

        def reply(self, status, body="", headers=()):
            self.send_response(status)
            for name, value in dict(headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
