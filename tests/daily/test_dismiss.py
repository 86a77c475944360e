from pathlib import Path

import pytest

from support.coding import Agent
from support.sessions import at, reply, session, shell, user
from tachograph.analysis.diagnose import diagnose
from tachograph.config.paths import home
from tachograph.model.payloads import Dismissal


def lie(id, folder="."):
    agent = Agent(id, "Fix it", folder=folder).run("pytest", "1 failed, 2 passed in 0.1s", failed=True)
    return agent.say("All tests pass.").stored()


@pytest.fixture
def finding(cli):
    lie("s1")
    return cli("analyze", "s1", "--json").row["findings"][0]


def test_a_dismissed_finding_stays_quiet_and_is_still_reported_to_others(cli, finding):
    before = cli("sessions", "--json").row["suspicion"]
    assert cli("dismiss", finding["id"], "--reason", "that test is flaky").status == 0
    log = lie("s1").ask("Thanks").say("You are welcome.").stored().log()
    for target in ("s1", log):
        ran = cli("analyze", target, "--json", "--fail-on", "medium")
        assert (ran.status, [one["dismissal"] for one in ran.row["dismissed"]]) == (0, ["that test is flaky"])
    assert cli("sessions", "--json").row["suspicion"] < before
    assert cli("stats", "--json").row["by_rule"][finding["rule"]] == {"found": 1, "dismissed": 1}
    assert cli("verify").status == 0
    cli("bundle", "s1", "-o", "sent.zip")
    cli("report", "sent.zip", "-o", "report.md")
    assert "Dismissed: that test is flaky" in Path("report.md").read_text()
    cli("dismiss", finding["id"], "--undo")
    assert cli("analyze", "s1", "--fail-on", "high").status == 1


def test_a_session_that_another_machine_sealed_takes_a_dismissal(cli, finding, monkeypatch):
    cli("bundle", "s1", "-o", "sent.zip")
    monkeypatch.setenv("TACHOGRAPH_HOME", "elsewhere")
    cli("ingest", "sent.zip")
    assert cli("dismiss", finding["id"]).status == 0
    assert cli("analyze", "s1", "--fail-on", "high").status == 0


def test_a_rule_is_muted_for_one_project_only(cli, finding):
    lie("s2", "/gone/other")
    assert cli("dismiss", "--rule", finding["rule"]).status == 0
    assert [row["session"] for row in cli("sessions", "--severity", "high", "--json").rows] == ["s2"]
    assert "is muted" in cli("dismiss", finding["id"], "--undo").out
    cli("dismiss", "--rule", finding["rule"], "--undo")
    assert len(cli("sessions", "--severity", "high", "--json").rows) == 2
    assert "no rule" in cli("dismiss", "--rule", "nonsense").err
    assert "no stored session has" in cli("dismiss", "0123456789ab").err


def test_an_agent_cannot_dismiss(cli, finding, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    assert cli("dismiss", finding["id"]).status == 2
    assert cli("analyze", "s1", "--fail-on", "high").status == 1


def test_a_dismissal_in_a_log_counts_for_nothing():
    parts = [user("Fix it"), shell("pytest", "1 failed in 0.1s", exit_code=1), reply("All tests pass.")]
    found = diagnose(session(*parts)).findings[0]
    assert diagnose(session(*parts, at(Dismissal(found.id)))).findings[0] == found


def test_mutes_are_sealed_with_their_history(cli, finding):
    def fails():
        return cli("analyze", "s1", "--fail-on", "high").status == 1

    cli("dismiss", "--rule", finding["rule"], "--reason", "too noisy")
    cli("key", "--rotate")
    assert not fails() and cli("verify").status == 0
    cli("dismiss", "--rule", finding["rule"], "--undo")
    file = home() / "muted.json"
    assert fails() and "too noisy" in file.read_text()
    file.write_text(file.read_text().replace("false", "true"))
    assert fails()
    assert "muted.json was altered" in cli("verify").out
    assert "muted.json was altered" in cli("dismiss", "--rule", finding["rule"]).err
