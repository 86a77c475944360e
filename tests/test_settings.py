"""Settings as people really type them."""

import pytest

from support.commands import python
from tachograph.config import central


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("gate:\n\tprotected: [a]", "line 2: not valid YAML (found character that cannot start any token; indent with"),
        ("```yaml\ngate: {}\n```", "take out the ``` lines"),
        ("retention:\n  days:\N{NO-BREAK SPACE}9\n  other: 1", "no-break space"),
        ("gate:\n  protected: [*.lock]", "starts with * in quotes"),
        ('plugins: ["C:\\Users\\ana\\checks.py"]', "Windows path in single quotes"),
        ("redaction:\n  personal:", "redaction.personal: it has no value"),
    ],
)
def test_a_slip_in_the_config_is_named(cli, project, monkeypatch, text, cause):
    (project / "mine.yaml").write_text(text)
    monkeypatch.setenv("TACHOGRAPH_CONFIG", "mine.yaml")
    ran = cli("config", "check")
    assert ran.status == 2 and cause in ran.err


@pytest.mark.parametrize(
    ("typed", "meant"), [("NO_CONTENTS", "NO_CONTENT"), ("NOCONTENT", "NO_CONTENT"), ("STORE_TOKEN", "STORE__TOKEN")]
)
def test_a_misspelt_variable_is_answered(cli, monkeypatch, typed, meant):
    monkeypatch.setenv(f"TACHOGRAPH_{typed}", "1")
    assert f"TACHOGRAPH_{typed} is not read; did you mean TACHOGRAPH_{meant}?" in cli("detect").err


def test_our_variables_and_the_users_own_pass_in_silence(cli, monkeypatch):
    for name in ("NO_CONTENT", "RETENTION__DAYS", "WEBHOOK_SECRET", "STARTUP", "RECEIPT", "REQUIRED", "RERUN"):
        monkeypatch.setenv(f"TACHOGRAPH_{name}", "1")
    assert not cli("detect").err


def test_a_variable_with_no_section_is_refused(cli, monkeypatch):
    monkeypatch.setenv("TACHOGRAPH__HOME", "1")
    assert "TACHOGRAPH__HOME: there is no section" in cli("config", "check").err


@pytest.mark.parametrize("password", ["[x9: #", "{a", "007"])
def test_a_password_is_taken_as_typed(monkeypatch, password):
    monkeypatch.setenv("TACHOGRAPH_STORE__PASSWORD", password)
    assert central.configured().password == password


def test_strict_can_be_switched_off(monkeypatch):
    monkeypatch.setenv("TACHOGRAPH_STRICT", "0")
    ran = python("from tachograph.cli import dispatch as d; d._run = None; raise SystemExit(d.dispatch(['detect']))")
    assert ran.status == 2 and "a fault in Tachograph itself" in ran.err
