"""`import tachograph.auto` and `tachograph run`: crashes, the last words, the settings and a store that fails."""

import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from support.commands import bytes_under, python
from support.environments import run_in, stored_sessions
from support.model_server import API_KEY
from tachograph import Forensics
from tachograph.actions.outcome.reader import outcome
from tachograph.analysis.diagnose import diagnose
from tachograph.model.payloads import Error, Interrupt

AGENT = """
import sys, tachograph.auto
from tachograph.capture.tools import track_tool
pay = track_tool(name="pay")(lambda note: {"note": note, "status": "declined"})
print(pay(sys.argv[1])["status"], pay("another")["status"])
"""


@pytest.fixture
def quiet(monkeypatch):
    """The diagnosis at exit takes longer than the rest of a short program."""
    monkeypatch.setenv("TACHOGRAPH_QUIET", "1")


def tachograph(*arguments):
    return subprocess.run([sys.executable, "-m", "tachograph", *arguments], capture_output=True, text=True)


def test_unhandled_exceptions_everywhere():
    ran = python("""
        import tachograph.auto, asyncio, threading

        def fail(where):
            raise ValueError(where)

        async def main():
            async def task():
                fail("task")
            async def aclose():  # As a forgotten client leaves behind.
                fail("client")
            asyncio.create_task(task())
            asyncio.create_task(aclose())
            await asyncio.sleep(0.01)

        thread = threading.Thread(target=fail, args=("thread",))
        thread.start()
        thread.join()
        asyncio.run(main())
        fail("main")
    """)
    assert (ran.status, ran.out, ran.err.count("Traceback")) == (1, "", 4)
    assert "HIGH CRASH" in ran.err
    errors = [event.payload.raised for event in stored_sessions()[0].of(Error)]
    assert [error.message for error in errors] == ["thread", "task", "main"]
    assert all("in fail" in error.traceback for error in errors)


def test_a_hook_of_the_programs_own_and_ctrl_c(quiet):
    python("import tachograph.auto, sys; sys.excepthook = print; raise KeyboardInterrupt")
    assert len(stored_sessions()[0].of(Interrupt)) == 1


def test_a_program_that_does_nothing_leaves_nothing():
    assert python("import tachograph.auto") == (0, "", "")
    assert not any(Path.home().iterdir())


def test_an_sdk_with_nothing_captured_is_reported():
    assert "groq was imported, but no model call was captured" in run_in("current", "import tachograph.auto, groq").err


@pytest.mark.parametrize(
    ("setting", "opened"), [("UNRELATED", True), ("CI", False), ("TACHOGRAPH_NO_DASHBOARD", False)]
)
def test_the_dashboard_opens_only_for_a_person(quiet, setting, opened):
    watched = "import tachograph.web.launch as launch; launch.open_console = lambda *_: print('opened')\n" + AGENT
    assert "opened" not in python(watched, "x").out
    terminal, device = pty.openpty()
    command, environment = [sys.executable, "-c", watched, "x"], {**os.environ, setting: "1"}
    done = subprocess.run(command, stdin=device, stderr=device, stdout=subprocess.PIPE, env=environment, timeout=60)
    for descriptor in (terminal, device):
        os.close(descriptor)
    assert (b"opened" in done.stdout) is opened


def test_off(monkeypatch):
    monkeypatch.setenv("TACHOGRAPH_OFF", "True")
    assert python(AGENT, "x") == (0, "declined declined\n", "")
    assert not any(Path.home().iterdir())


@pytest.mark.parametrize(("name", "value"), [("NO_CONTENT", "1"), ("MAX_CONTENT", "0"), ("MAX_CONTENT", "lots")])
def test_no_content_keeps_outcomes_and_says_what_is_missing(quiet, monkeypatch, name, value):
    monkeypatch.setenv(f"TACHOGRAPH_{name}", value)
    python(AGENT, "a private matter")
    assert b"private matter" not in bytes_under(Path.home())
    (session,) = stored_sessions()
    assert [outcome(call).failed for call in session.calls] == [True, True]
    assert session.calls[0].arguments != session.calls[1].arguments
    assert any("content is not recorded" in note for note in diagnose(session).unchecked)


def test_no_content_holds_for_all_that_is_recorded_by_hand(monkeypatch):
    monkeypatch.setenv("TACHOGRAPH_NO_CONTENT", "1")
    forensics = Forensics("s")
    forensics.state_snapshot({"cart": "intimate"})
    forensics.guardrail(intent="intimate", action="buy a intimate thing", allowed=False)
    forensics.context_injection("https://example.com/?q=intimate", "intimate")
    forensics.decision("search_products", "intimate")
    assert b"intimate" not in bytes_under(Path.home())
    assert forensics.events()[-1].action == "search_products"


@pytest.mark.parametrize("limit", ["0", "60"])
def test_nobody_is_accused_over_content_that_was_left_out(monkeypatch, limit):
    monkeypatch.setenv("TACHOGRAPH_MAX_CONTENT", limit)
    forensics = Forensics("s")
    forensics.guardrail(intent="settle", action="pay the invoice", allowed=True)
    forensics.tool_call("send_payment", {"to": "acme"}, {"ok": True})
    forensics.finish("Paid.")
    forensics.user_message("Run the tests.")
    forensics.tool_call("shell", {"command": "pytest"}, f"1 failed, retrying {'.' * 70}\n5 passed in 1s")
    forensics.finish("All tests pass.")
    assert diagnose(stored_sessions()[0]).findings == ()


def test_a_limit_marks_its_cut_and_leaves_no_half_of_a_secret(quiet, monkeypatch):
    monkeypatch.setenv("TACHOGRAPH_MAX_CONTENT", "30")
    python(AGENT, f"Please use this {API_KEY} {'word ' * 50}")
    note = stored_sessions()[0].calls[0].arguments["note"]
    assert note.startswith("Please use this ")
    assert note[30:].startswith("[left out: ")
    assert API_KEY[:14].encode() not in bytes_under(Path.home())


@pytest.mark.parametrize("fault", ["unwritable", "full"])
def test_the_agent_runs_on_with_one_warning(monkeypatch, fault):
    monkeypatch.delenv("TACHOGRAPH_STRICT")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))\n"
    if fault == "unwritable":  # Permissions would not stop root.
        Path("file").touch()
        monkeypatch.setenv("TACHOGRAPH_HOME", "file/store")
    ran = python(limit + AGENT + "for n in range(300): pay(str(n) * 999)\nprint('finished')", "x")
    assert (ran.status, ran.out) == (0, "declined declined\nfinished\n")
    (warning,) = ran.err.splitlines()
    assert "could not record" in warning


def test_run_records_an_unchanged_program_and_passes_on_its_status(monkeypatch):
    Path("own").mkdir()
    Path("own/sitecustomize.py").write_text("import builtins; builtins.customised = True")
    monkeypatch.setenv("PYTHONPATH", "own")
    Path("agent.py").write_text("import sys; print(customised, sys.argv[1:]); raise OSError('lost')")
    done = tachograph("run", "--session", "mine", "--db", "other.db", "--", "python", "agent.py", "--db", "x")
    assert (done.returncode, done.stdout) == (1, "True ['--db', 'x']\n")
    (session,) = stored_sessions("other.db")
    assert (session.name, session.of(Error)[0].payload.raised.message) == ("mine", "lost")
    assert "other.db" in done.stderr


def test_run_says_when_it_cannot_record():
    assert "nothing was recorded" in tachograph("run", "--", "python", "-I", "-c", "pass").stderr
    for arguments in ([], ["--", "no-such-program"]):
        done = tachograph("run", *arguments)
        assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
