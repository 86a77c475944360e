"""A real `tachograph serve`, over SQLite: its routes, its tokens and `push`."""

import gzip
import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from shutil import which

import pytest
from playwright.sync_api import expect, sync_playwright
from starlette.testclient import TestClient

from support.clickhouse import free_ports
from support.commands import bytes_under
from support.console import CHROMIUM, eventually
from support.fleet import Machine, Served, certificate, say
from support.spans import otlp, payment
from tachograph.config.paths import home
from tachograph.fleet import tokens
from tachograph.fleet.sender import Sender
from tachograph.fleet.shipping import Shipper
from tachograph.store import reading
from tachograph.store.opening import open_store, scratch_store
from tachograph.web import central
from tachograph.web.indexer import Indexer

OPEN = {"/": 200, "/healthz": 200, "/readyz": 200, "/static": 200}


@pytest.fixture
def rights(cli):
    return {right: cli("token", "add", f"{right}er", f"--{right}").out.strip() for right in ("send", "read")}


@pytest.fixture
def application(rights):
    store = open_store()
    return central.Server(store, Indexer(store))


def test_every_route_without_a_token_and_with_the_wrong_kind(rights, application):
    Machine("laptop").say("s", "hello")
    Machine("laptop").push(open_store())
    (event,) = reading.load(open_store(), "s").events
    routes = {route.path: "POST" in (getattr(route, "methods", None) or ()) for route in application.app.routes}
    assert len(routes) >= 17 and OPEN.keys() < routes.keys()
    with Served() as server:
        for route, sends in routes.items():
            path = route.replace("{id:path}", "s").replace("{event}", event.id).replace("/static", "/static/icon.svg")
            body = (b"\x90" if route == "/v1/events" else b"{}") if sends else None
            right, wrong = (rights["send"], rights["read"]) if sends else (rights["read"], rights["send"])
            statuses = [
                server.ask(f"{path}?q=hello&a=s&b=s", token, body, Content_Type="application/json").status
                for token in (None, "tacho_read_made_up", wrong, right)
            ]
            assert statuses == ([200] * 4 if route in OPEN else [401, 401, 403, 200]), route
        assert server.ask("/not-a-route").status == 401


def test_a_machine_and_a_tracer_send_and_a_reader_sees_both(cli, rights, monkeypatch):
    monkeypatch.setenv("TACHOGRAPH_STORE__TOKEN", f"{rights['send']}\r\n")
    cli("demo", "--db", "laptop.db")
    with Served() as server:
        pushed = cli("push", f"{server.url}/", "--db", "laptop.db", "--json").row
        assert pushed["added"] == reading.verify(open_store("laptop.db")).events and not pushed["refused"]
        assert "Pushed 0 new events" in cli("push", server.url, "--db", "laptop.db").out
        for token in (rights["send"], rights["send"], cli("token", "add", "other", "--send").out.strip()):
            spans = json.dumps(otlp(payment()))
            assert server.ask("/v1/traces", token, spans, Content_Type="application/json").status == 200
        eventually(lambda: server.ask("/api/traces", rights["read"]).json["total"] == 4 + 2)
        metrics = server.ask("/metrics", rights["read"]).body.decode().splitlines()
        assert f"tachograph_events_pushed_total {pushed['added']}" in metrics and "tachograph_store_up 1" in metrics
        assert 'tachograph_requests_total{route="traces",status="200"} 3' in metrics

        assert cli("token", "revoke", "Sender").status == 0
        refused = cli("push", server.url, "--db", "laptop.db", "--all")
        assert refused.status == 2 and "401" in refused.err
    assert [row["name"] for row in cli("token", "--json").rows] == ["reader", "other"]
    assert rights["read"].encode() not in bytes_under(home()) and cli("verify").status == 0


def test_senders_that_share_a_commit_each_get_their_own_answer(rights):
    def push(number):
        store = scratch_store()
        say(store, "contested", "mine")
        say(store, f"own-{number}", *["x"] * number)
        with closing(Sender(server.url, rights["send"])) as sender:
            shipper = Shipper(store, "central", sender.send)
            shipper.push()
        return shipper.added - number, list(shipper.refused)

    with Served("--no-work") as server, ThreadPoolExecutor(12) as pool:
        assert sorted(pool.map(push, range(1, 13))) == [(0, ["contested"])] * 11 + [(1, [])]


def test_a_follower_waits_for_the_server_and_for_events(rights):
    machine, server = Machine("laptop"), Served("--no-work")
    machine.say("s", "before")
    with machine.command(rights["send"], "push", server.url, "--follow", "--every", "0.1") as follower:
        try:
            assert "nothing is lost" in follower.stderr.readline()
            with server:
                machine.say("s", "after")
                eventually(lambda: open_store().last_position() == 2)
        finally:
            follower.send_signal(signal.SIGINT)
    assert follower.returncode == 0


@pytest.mark.parametrize(
    ("body", "encoding", "status"),
    [
        (b"nonsense", "", 400),
        (b"\x91\x80", "", 400),
        (b"x", "gzip", 400),
        (b"x", "br", 415),
        (b"0" * 2001, "", 413),
        (gzip.compress(b"0" * 2001, mtime=0), "gzip", 413),
    ],
    ids=range(6),
)
def test_a_bad_body_gets_a_sentence(rights, application, monkeypatch, body, encoding, status):
    monkeypatch.setattr(central, "MAX_BODY_SIZE", 2000)
    headers = {"Authorization": f"Bearer {rights['send']}", "Content-Encoding": encoding}
    answer = TestClient(application).post("/v1/events", content=body, headers=headers)
    assert answer.status_code == status and answer.json()["error"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["serve", "--share", "3/2"], "2/4"),
        (["serve", "--port", "99999"], "cannot listen"),
        (["serve", "--tls", "no.pem", "no.key"], "as a certificate"),
        (["push"], "name the server"),
        (["push", "localhost:1"], "https://HOST:PORT"),
        (["push", "https://localhost:1"], "TACHOGRAPH_STORE__TOKEN"),
        (["token", "add", "x"], "--send or --read"),
        (["token", "add", "a b", "--read"], "a token's name"),
        (["token", "revoke", "nobody"], "no token named"),
        (["sessions", "--db", "postgres://ana:hunter2@localhost/x"], "has the form"),
        (["sessions", "--db", "clickhouse://localhost/x;y"], "has the form"),
        (["sessions", "--db", "clickhouse://localhost:1,localhost:2/x"], "name their cluster"),
    ],
)
def test_a_mistake_gets_a_sentence(cli, rights, arguments, cause):
    ran = cli(*arguments)
    assert (ran.status, ran.err.count("\n")) == (2, 1) and cause in ran.err and "hunter2" not in ran.err


def test_beyond_loopback_it_needs_a_token_to_start_and_tls_to_push(cli, monkeypatch):
    monkeypatch.setattr("tachograph.fleet.sender.is_loopback", lambda host: False)  # It stands for any other address.
    assert "needs authentication" in cli("serve", "--port", 0).err
    assert "travel in clear" in cli("push", f"http://127.0.0.1:{free_ports(1)[0]}").err


@pytest.mark.skipif(not which("openssl"), reason="needs openssl")
def test_over_tls_a_machine_pushes_only_to_a_server_that_it_trusts(cli, rights, monkeypatch):
    monkeypatch.setenv("TACHOGRAPH_STORE__TOKEN", rights["send"])
    cli("demo", "--db", "laptop.db")
    with Served("--tls", *certificate()) as server:
        push = ("push", server.url.replace("http", "https"), "--db", "laptop.db")
        assert "certificate" in cli(*push).err
        monkeypatch.setenv("SSL_CERT_FILE", "cert.pem")
        assert cli(*push).status == 0 and len(open_store().heads()) == 4


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_the_console_lets_in_only_a_reader(cli, rights):
    cli("demo")
    with Served() as server, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.goto(server.url)
        for token in (rights["send"], rights["read"]):
            page.get_by_label("Token").fill(token)
            with page.expect_navigation():
                page.get_by_role("button", name="Sign in").click()
        expect(page.locator(".sessions li")).to_have_count(4, timeout=30_000)
        tokens.revoke(open_store(), "reader")
        expect(page.get_by_role("button", name="Sign in")).to_be_visible(timeout=30_000)
