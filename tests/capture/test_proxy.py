"""`tachograph proxy`, between programs and a mock of the model."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx2
import pytest

from support.commands import bytes_under
from support.environments import stored_sessions
from support.model_server import API_KEY, Answer, ModelServer
from support.scenario import CLAIM, PROGRAMS, check
from tachograph.capture.proxy import Proxy
from tachograph.model.payloads import Identity, ModelResponse, UserMessage

COMMAND = [sys.executable, "-m", "tachograph", "proxy"]
HI = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}


def proxy(*arguments):
    environment = os.environ | {"OPENAI_API_KEY": API_KEY}
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, env=environment)


@pytest.mark.skipif(not shutil.which("node"), reason="Node is missing")
@pytest.mark.parametrize("form", ["plain", "streamed"])
def test_a_node_agent_is_recorded_and_reruns_with_its_model_stopped(form):
    agent = ("--", "node", PROGRAMS / "agent.mjs", form)
    with ModelServer() as server:
        done = proxy("--upstream", f"openai={server.url}/v1", *agent)
    assert (done.returncode, done.stdout.strip()) == (0, CLAIM), done.stderr
    (recorded,) = stored_sessions()
    done = proxy("--rerun", recorded.id, "--allow-untracked", *agent)
    assert (done.returncode, done.stdout.strip()) == (0, CLAIM), done.stderr
    for session in stored_sessions():
        check(session)
    assert (recorded.users, API_KEY.encode() in bytes_under(Path.home())) == (("ana",), False)
    if form == "plain":
        assert "would really run: check_balance" in proxy("--rerun", recorded.id, *agent).stderr
        done = proxy("--rerun", recorded.id, "--allow-untracked", *agent, "Pay someone else.")
        assert (done.returncode, "Pay someone else." in done.stderr.partition("diverged at")[2]) == (1, True)


def test_it_prints_its_address_and_stops_when_told():
    with (
        ModelServer([Answer("Hello")]) as server,
        subprocess.Popen([*COMMAND, "--upstream", server.url], stdout=subprocess.PIPE, text=True) as running,
    ):
        try:
            base = re.match(r"http://127.0.0.1:\d+", running.stdout.readline())[0]
            named = {"Session": "chat-1", "User": "an%C3%A1", "Tags": "beta, eu", "Version": "2"}
            httpx2.post(f"{base}/v1/messages", json=HI, headers={f"Tachograph-{k}": v for k, v in named.items()})
        finally:
            running.terminate()
    (session,) = stored_sessions()
    assert (running.returncode, session.name) == (0, "chat-1")
    assert session.identity == Identity("aná", ("beta", "eu"), None, "2")


def test_many_at_once_who_stop_reading_at_the_last_event():
    def customer(number):
        messages = []
        for text in ("Hi", f"I am {number}"):
            messages.append({"role": "user", "content": text})
            body = json.dumps({"model": "m", "messages": messages, "stream": True}).encode()
            with client.stream("POST", f"{front.url}/v1/chat/completions", content=iter([body[:9], body[9:]])) as sent:
                next(line for line in sent.iter_lines() if "[DONE]" in line)
            messages.append({"role": "assistant", "content": "Hello!"})

    with (
        ModelServer(lambda _: Answer("Hello!")) as server,
        Proxy({"": f"{server.url}/v1"}) as front,
        httpx2.Client() as client,
        ThreadPoolExecutor(10) as pool,
    ):
        list(pool.map(customer, range(20)))
    heard = [[event.payload.text for event in session.of(UserMessage)] for session in stored_sessions()]
    assert sorted(heard) == sorted(["Hi", f"I am {number}"] for number in range(20))


def test_a_stream_is_passed_on_as_it_comes():
    has_come = threading.Event()

    class Slow(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.wfile.write(b"HTTP/1.0 200 OK\r\ncontent-type: text/event-stream\r\n\r\ndata: first\n\n")
            self.wfile.write(b"data: %r\n\n" % has_come.wait(20))

    with HTTPServer(("127.0.0.1", 0), Slow) as slow, Proxy({"": f"http://127.0.0.1:{slow.server_port}"}) as front:
        threading.Thread(target=slow.handle_request).start()
        with httpx2.stream("POST", f"{front.url}/v1/chat/completions", json=HI, timeout=30) as response:
            lines = [has_come.set() or line for line in response.iter_lines() if line]
    assert lines == ["data: first", "data: True"]


def test_failures_reach_the_program_and_the_record_without_the_key():
    key = "plain-words-for-a-key"
    answers = [Answer(f"We do not know {key}", status=401), Answer("0123456789" * 9, cut_after=2)]
    with ModelServer(answers) as server, Proxy({"a": server.url}) as front:
        url = f"{front.url}/a/v1/chat/completions"
        refused = httpx2.post(url, json=HI, headers={"authorization": f"Bearer {key}"})
        assert (refused.status_code, key in refused.text) == (401, True)
        with pytest.raises(httpx2.RemoteProtocolError):
            httpx2.post(url, json=HI | {"stream": True})
        server.stopped = True
        assert httpx2.post(url, json=HI).status_code == 502
    ends = [event.payload for session in stored_sessions() for event in session.of(ModelResponse)]
    assert [(bool(end.raised), end.stop_reason) for end in ends] == [(True, None), (True, "dropped"), (True, None)]
    assert key.encode() not in bytes_under(Path.home())


def test_what_it_refuses(cli):
    with ModelServer() as server, Proxy({"a": f"{server.url}/v1"}) as front:
        url = f"{front.url}/a/chat/completions"
        assert httpx2.post(f"{front.url}/b/chat/completions", json=HI).status_code == 404
        assert httpx2.post(f"{front.url}/a/%2e%2e/chat/completions", json=HI).status_code == 400
        for header in ({"origin": "https://example.com"}, {"host": "example.com"}):
            assert httpx2.post(url, json=HI, headers=header).status_code == 403
        assert "cannot listen" in cli("proxy", "--upstream", server.url, "--port", front.server_port).err
        for upstreams in ([], ["no url"], [server.url.replace("//", "//me:secret@")], [server.url, server.url]):
            ran = cli("proxy", *(word for one in upstreams for word in ("--upstream", one)))
            assert (ran.status, "secret" in ran.err) == (2, False)
    assert server.requests == []
