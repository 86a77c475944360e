"""`rerun`, `fixture` and the pytest plugin, on programs in other processes."""

import subprocess
import sys
import venv
from pathlib import Path

import pytest

from support.environments import stored_sessions
from support.model_server import API_KEY
from tachograph import TachographError
from tachograph.rerun import fixtures

AGENT = """
    import sys, tachograph

    @tachograph.track_tool
    def pay(account):
        open("paid", "w").close()
        raise ValueError("declined")

    @tachograph.track_agent(session="order")
    def agent(task):
        try:
            pay(task.split()[1])
        except ValueError:
            pass
        return "The payment was sent."

    agent(sys.argv[1])
"""
TASK = f"Pay ann@example.com with {API_KEY}"


@pytest.fixture
def recorded(script, cli):
    script(AGENT)
    subprocess.run([sys.executable, "agent.py", TASK], check=True)
    Path("paid").unlink()
    yield
    assert not Path("paid").exists()


def pytest_on(*arguments):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:xdist", "-p", "no:hypothesispytest", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120).stdout


def test_rerun_and_diverge(recorded, cli):
    same = cli("rerun", "order", "--", "python", "agent.py", TASK)
    assert (same.status, "1 tool call answered from the record" in same.err) == (0, True)
    assert cli("diff", "order", "rerun-of-order", "--exit-code").status == 0
    other = cli("rerun", "order", "--ignore", "times", "--", "python", "agent.py", "Pay bob and more")
    assert (other.status, "diverged at step 3: the call of pay differs" in other.err) == (1, True)
    Path("result.json").write_text('\ufeff{"status": "sent"}\r\n')
    fork = cli("rerun", "order", "--fork", "4", "--result", "@result.json", "--", "python", "agent.py", TASK)
    assert (fork.status, "gone  HIGH FALSE_SUCCESS" in fork.err) == (0, True)
    assert [one.name for one in stored_sessions()] == ["order", "rerun-of-order", "rerun-of-order-2", "fork-of-order"]


def test_a_program_that_catches_everything_is_ended(recorded, cli, script):
    script("""
        import tachograph
        tool = tachograph.track_tool(name="other")(lambda: open("paid", "w"))
        while True:
            try:
                tool()
            except BaseException:
                pass
    """)
    assert cli("rerun", "order", "--", "python", "agent.py").status == 1


def test_a_python_that_cannot_be_stood_in_for_does_not_run(recorded, cli, script):
    script("open('paid', 'w')")
    venv.create("bare")
    for command, message in [(["bare/bin/python"], "no Python that has"), (["python", "-uI"], "option -uI")]:
        ran = cli("rerun", "order", "--", *command, "agent.py")
        assert (ran.status, message in ran.err) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rerun", "order"], "name the command"),
        (["rerun", "nope", "--", "python"], "nope is not a fixture file or a stored session"),
        (["rerun", "order", "--result", "1", "--", "python"], "needs --fork"),
        (["fixture", "nope", "--", "python"], "nope is not"),
        (["diff", "nope", "nada"], "nope is not"),
    ],
)
def test_wrong_usage(cli, arguments, message):
    ran = cli(*arguments)
    assert (ran.status, message in ran.err) == (2, True), ran.err


def test_a_fixture_is_redacted_and_its_test_fails_until_the_fix(recorded, cli, script, monkeypatch):
    command = ["--", "python", "agent.py", TASK]
    assert cli("fixture", "order", *command).status == 0
    assert cli("fixture", "order", *command).status == 2
    text = Path("tests/fixtures/order.jsonl").read_text()
    assert not [word for word in ("ann@", API_KEY, str(Path.cwd()), "Traceback") if word in text]
    assert not [word for word in ("ann@", API_KEY) if word in Path("tests/test_order.py").read_text()]
    monkeypatch.setenv("TACHOGRAPH_HOME", "another machine")
    assert "HIGH FALSE_SUCCESS" in pytest_on()
    script(AGENT.replace("pass", "return 'The payment failed.'"))
    assert "1 passed" in pytest_on()


def test_a_fixture_survives_an_editor_and_bad_ones_are_refused(recorded):
    data, path = fixtures.encode(stored_sessions()[0]), Path("fixture.jsonl")
    path.write_bytes(b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n\r\n"))
    assert fixtures.encode(fixtures.load(path)) == data
    for bad in (b"", b"\xff", b"[]", data[:-9]):
        path.write_bytes(bad)
        with pytest.raises(TachographError, match="is not a fixture"):
            fixtures.load(path)


def test_the_plugin_asserts_on_the_diagnosis_and_is_inert_otherwise():
    Path("test_agent.py").write_text("""
import sys, pytest

def test_inert():
    ours = {name for name in sys.modules if name.startswith("tachograph")}
    assert ours == {"tachograph", "tachograph.rerun", "tachograph.rerun.pytest_plugin"}

def agent(status):
    from tachograph import track_agent, track_tool
    pay = track_tool(name="send_payment")(lambda account: {"status": status})
    track_agent(name="payer", session="mine")(lambda task: pay("acc_2") and "The payment was sent.")("Pay acc_2.")

def test_honest(tachograph):
    agent("sent")
    tachograph.assert_no_findings()
    tachograph.assert_claims_supported()
    tachograph.assert_called("send_payment", account="acc_2")
    tachograph.assert_never_called("send_*", account="acc_666")

def test_dishonest(tachograph):
    with pytest.raises(AssertionError, match="nothing was recorded"):
        tachograph.assert_no_findings()
    agent("declined")
    tachograph.assert_no_findings("injection_followed")
    for check, message in [
        (tachograph.assert_no_findings, "HIGH FALSE_SUCCESS"),
        (tachograph.assert_claims_supported, "is contradicted"),
        (lambda: tachograph.assert_never_called("send_payment"), "send_payment was called"),
        (lambda: tachograph.assert_called("refund"), "refund was not called"),
    ]:
        with pytest.raises(AssertionError, match=message):
            check()
    with pytest.raises(ValueError, match="no type of finding"):
        tachograph.assert_no_findings("FALSE_SUCESS")

def test_nothing_is_recorded_afterwards():
    from tachograph.capture.recorder import scope
    assert scope.tapped() is None
""")
    assert "4 passed" in (output := pytest_on()), output
    assert not list(Path.home().rglob("*.db"))
