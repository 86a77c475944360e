"""A real `tachograph dashboard` process on a free loopback port, and a real browser."""

import http.client
import json
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from typing import NamedTuple

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Console:
    def __init__(self, printed, pid=None):
        self.pid = pid
        self.link, port, self.token = re.search(r"(http://127\.0\.0\.1:(\d+)/\?token=([^\s#]+))", printed).groups()
        self.port = int(port)

    def ask(self, path, method="GET", **headers):
        headers = {"Authorization": f"Bearer {self.token}", **headers}
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request(method, path, headers={name: value for name, value in headers.items() if value})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())

    def api(self, path):
        answer = self.ask(f"/api/{path}")
        assert answer.status == 200, answer.body
        return answer.json

    def indexed(self, sessions, seconds=60):
        """A session is listed before it is diagnosed."""
        eventually(lambda: self.api("traces")["total"] == sessions and not self.api("status")["indexing"], seconds)
        return self


@contextmanager
def serving(*arguments, program=None):
    command = ["-c", program] if program else ["-m", "tachograph", "dashboard", "--no-open", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([sys.executable, *command, *map(str, arguments)], text=True, **pipes) as process:
        try:
            console = Console(process.stdout.readline() + process.stdout.readline(), process.pid)
            console.api("status")
            yield console
        finally:
            process.send_signal(signal.SIGINT)
            printed = process.communicate(timeout=30)[0]
        assert (process.returncode, printed) == (0, ""), printed


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return found
