import json
import socket
import sys
from pathlib import Path

import psutil
import pytest

from support.console import Console, eventually, serving
from tachograph import Forensics
from tachograph.config.paths import home
from tachograph.web import server
from tachograph.web.launch import open_console


@pytest.fixture
def taken():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def test_a_port_that_was_asked_for_and_is_in_use_gets_a_sentence(cli, taken):
    ran = cli("dashboard", "--no-open", "--port", taken)
    assert (ran.status, ran.out) == (2, "") and f"port {taken} is in use" in ran.err
    assert "from 0 to 65535" in cli("dashboard", "--no-open", "--port", 70000).err


def test_otherwise_the_next_free_one_is_taken_on_loopback(taken, monkeypatch):
    monkeypatch.setattr(server, "DEFAULT_PORT", taken)
    with server.listen(None) as listener:
        host, port = listener.getsockname()
    assert host == "127.0.0.1" and port > taken


def test_the_token_is_new_at_each_launch_unless_it_is_set(monkeypatch):
    with serving() as first, serving() as second:
        assert first.token != second.token and len(first.token) >= 32
    monkeypatch.setenv("TACHOGRAPH_TOKEN", "chosen")
    with serving() as console:
        assert console.token == "chosen" and console.api("traces")["total"] == 0


def test_forensics_serves_its_own_store_even_inside_an_event_loop():
    program = """from tachograph import Forensics
forensics = Forensics("mine", db_path=":memory:")
forensics.finish("Done.")
async def cell():
    forensics.dashboard(port=0, open_browser=False)
import asyncio
asyncio.new_event_loop().run_until_complete(cell())"""
    with serving(program=program) as console:
        assert console.indexed(1).api("traces")["traces"][0]["name"] == "mine"


def test_programs_that_end_share_one_server_which_ends_when_idle(monkeypatch):
    opened, browser = Path("opened").absolute(), Path("browser").absolute()
    opened.touch()
    browser.write_text(f"#!{sys.executable}\nimport sys\nprint(sys.argv[1], file=open({str(opened)!r}, 'a'))")
    browser.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(browser))
    Forensics("run").finish("Done.")

    def links(count):
        """Asking keeps the server busy while a slow machine starts the other programs."""
        found = opened.read_text().splitlines()
        return found and Console(found[0]).api("status") and len(found) == count and found

    for session in ("one", "two"):
        open_console(None, session, idle=2)
    eventually(lambda: links(2))
    open_console(None, "three", idle=2)
    servers, sessions = zip(*(link.split("#/session/") for link in eventually(lambda: links(3))), strict=True)
    assert len(set(servers)) == 1 and set(sessions) == {"one", "two", "three"}
    (notice,) = home().glob("console-*")
    assert notice.stat().st_mode & 0o077 == 0
    psutil.Process(json.loads(notice.read_text())["pid"]).wait(60)
    assert not notice.exists()
