"""What a person asks of a store that is new to them."""

import json
import subprocess
import zipfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from support.commands import write_lines


@pytest.fixture
def week(cli, project):
    """Claude Code worked here yesterday, and in another project a month ago."""
    for name, days, folder in (("recent", 1, project), ("old", 30, "/home/ana/shop")):
        time = (datetime.now(UTC) - timedelta(days)).isoformat()
        call = {"type": "tool_use", "id": name, "name": "Bash", "input": {"command": "ls"}}
        messages = [{"role": "user", "content": "List the files, " * 20}, {"role": "assistant", "content": [call]}]
        common = {"sessionId": name, "cwd": str(folder), "timestamp": time, "parentUuid": None}
        lines = [{**common, "type": one["role"], "uuid": name + one["role"], "message": one} for one in messages]
        assert cli("ingest", write_lines(f"{name}.jsonl", lines)).status == 0


@pytest.mark.parametrize(
    ("options", "found"),
    [
        (["--since", "last week"], ["recent"]),
        (["--since", "Yesterday", "--until", "yesterday"], ["recent"]),
        (["--since", "today"], []),
        (["--until", "3 days ago"], ["old"]),
        (["--project", "."], ["recent"]),
        (["--project", "shop"], ["old"]),
    ],
)
def test_sessions_and_stats_take_filters_as_people_say_them(cli, week, options, found):
    assert [row["session"] for row in cli("sessions", *options, "--json").rows] == found
    assert cli("stats", *options, "--json").row["sessions"] == len(found)


def test_a_value_that_no_session_has_brings_those_that_some_have(cli, week):
    assert "--agent: claude-code" in cli("sessions", "--agent", "claude").out
    assert cli("stats", "old.jsonl", "--agent", "x").status == 2


def test_each_session_is_one_line_of_a_narrow_screen(cli, week, monkeypatch):
    monkeypatch.setattr("tachograph.report.lines.width", lambda: 80)
    lines = cli("sessions", "--newest").out.splitlines()
    assert [line.split()[0] for line in lines] == ["Session", "recent", "old"]
    assert max(map(len, lines)) <= 80


def test_the_gate_shows_in_the_status_and_what_it_denied_is_said_not_to_have_run(cli):
    assert cli("status", "--json").row["gates"] == []
    cli("init", "claude-code")
    assert [gate["agent"] for gate in cli("status", "--json").row["gates"]] == ["claude-code"]
    request = {"session_id": "s", "tool_use_id": "t", "tool_name": "Bash", "tool_input": {"command": "rm -rf ~"}}
    subprocess.run(["tachograph", "gate", "--stdin"], input=json.dumps(request), text=True, capture_output=True)
    (finding,) = cli("analyze", "s", "--json").row["findings"]
    assert "The gate denied it" in finding["description"] and "did not run" in finding["fix"]


def test_a_bundle_that_was_unpacked_and_packed_again_is_still_read(cli):
    cli("demo")
    cli("bundle", "demo-tests", "-o", "sent.zip")
    with zipfile.ZipFile("sent.zip") as sent, zipfile.ZipFile("again.zip", "w") as again:
        for name in sorted(sent.namelist()):
            again.writestr(name, sent.read(name))
    assert cli("analyze", "again.zip", "--json").row["integrity"] == "intact"
    assert "signer.pub is not a file" in cli("verify", "again.zip", "--key", "signer.pub").err
    assert "give the ZIP file" in cli("verify", Path.cwd()).err
