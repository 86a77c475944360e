"""The installed hook with its helper process."""

import json
import os
import shutil
import signal
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest

import tachograph
from support.hooks import decision, hook, policy, request
from tachograph.config.paths import home, store_path
from tachograph.model.payloads import Gap, Guardrail
from tachograph.store import reading
from tachograph.store.opening import open_store


def helpers():
    return [
        each
        for each in psutil.process_iter(["cmdline"])
        if (each.info["cmdline"] or [])[-2:] == ["--home", str(home())]
    ]


def until(condition):
    ends = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < ends
        time.sleep(0.05)


def ask(command, **more):
    return decision(command, "--home", str(home()), **more)[0]


def is_listening():
    return any(home().glob("gate/*.socket"))


@pytest.fixture
def helper(monkeypatch):
    """Starts one, and gives its process."""
    monkeypatch.delenv("TACHOGRAPH_NO_HELPER")

    def start():
        ask("ls")
        until(is_listening)
        until(lambda: len(helpers()) > 3)
        return next(each for each in helpers() if each.pid == os.getsid(each.pid))

    yield start
    for process in helpers():
        process.kill()


def test_the_helper_rules_as_the_hook_would_on_todays_policy(helper, cli):
    process = helper()
    assert (home() / "gate").stat().st_mode & 0o077 == 0
    assert (ask("ls"), ask("git reset --hard"), ask("rm -rf ~")) == (None, "ask", "deny")
    policy(checks=["mine.py:check"])
    (home() / "mine.py").write_text(
        "import os\ndef check(_):\n    return 'deny', f'{os.getsid(0)} {os.environ[\"A\"]}'"
    )
    ran = hook(request("ls"), command=f"A=mine tachograph gate --stdin --agent opencode --home '{home()}'")
    assert (ran.status, f"{process.pid} mine" in ran.err) == (2, True)
    assert len(reading.load(open_store(), "s1").of(Guardrail)) == 5
    assert cli("verify").status == 0
    assert json.loads(hook("oops", "--home", str(home())).out)["hookSpecificOutput"]["permissionDecision"] == "deny"

    next(home().glob("gate/*.socket")).unlink()
    until(lambda: not helpers())


def test_a_stalled_or_killed_helper_changes_no_answer_and_doubles_no_record(helper):
    process = helper()
    os.killpg(process.pid, signal.SIGSTOP)
    assert ask("rm -rf ~") == "deny"
    os.killpg(process.pid, signal.SIGCONT)
    assert ask("ls") is None
    os.killpg(process.pid, signal.SIGKILL)
    assert ask("rm -rf ~") == "deny"
    assert len(reading.load(open_store(), "s1").of(Guardrail)) == 4


def test_a_worker_that_stalls_fails_closed_and_one_that_cannot_record_leaves_a_gap(helper):
    helper()
    with closing(sqlite3.connect(store_path(), isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert ask("ls") is None
    policy(checks=["mine.py:check"], deadline_seconds=0.3)
    (home() / "mine.py").write_text("import re\ndef check(_):\n    re.match('(a*)*b', 'a' * 99)")
    assert ask("ls") == "deny"
    policy()
    assert ask("ls") is None
    until(lambda: len(reading.load(open_store(), "s1").of(Gap)) == 1)


def test_a_new_version_takes_over(helper, tmp_path, monkeypatch):
    copy = shutil.copytree(Path(tachograph.__file__).parent, tmp_path / "site/tachograph")
    monkeypatch.setenv("PYTHONPATH", str(copy.parent))
    old = helper()
    rules = copy / "actions/rules/commands.yaml"
    rules.write_text(rules.read_text() + "  - {run: ls, score: 95, why: New}\n")
    assert ask("ls") == "deny"
    until(lambda: old.pid not in [each.pid for each in helpers()])


def test_a_folder_that_others_can_reach_gets_no_helper(monkeypatch):
    monkeypatch.delenv("TACHOGRAPH_NO_HELPER")
    (home() / "gate").mkdir(parents=True)
    (home() / "gate").chmod(0o777)
    assert ask("rm -rf ~") == "deny"
    assert not helpers()


def test_the_client_imports_next_to_nothing(helper):
    helper()
    line = f"{sys.executable} -X importtime -m tachograph gate --stdin --home '{home()}'"
    imported = {row.rpartition("| ")[2].strip() for row in hook(request("ls"), command=line).err.split(os.linesep)}
    assert "tachograph.govern.hook.client" in imported
    assert imported.isdisjoint(("argparse", "json", "msgspec", "tachograph.cli.dispatch"))
