import subprocess
from pathlib import Path

import pytest

from support.commands import write_lines
from tachograph.cli.dispatch import command_names


def test_the_demo_finds_its_incidents_and_repeats_itself(cli):
    rows = cli("demo", "--json").rows
    assert {row["name"]: bool(row["findings"]) for row in rows} == {
        row["name"]: row["name"] != "demo-clean" for row in rows
    }
    assert cli("demo", "--json").rows == rows
    assert [row["name"] for row in cli("sessions", "--json").rows][-1] == "demo-clean"


def test_the_json_of_a_diagnosis(cli):
    cli("demo")
    row = cli("analyze", "demo-pay", "--json").row
    assert {
        "session",
        "format",
        "status",
        "counts",
        "usage",
        "suspicion",
        "findings",
        "root_cause",
        "unchecked",
    } <= set(row)
    assert {"events", "tool_calls", "failed_tool_calls"} <= set(row["counts"])
    assert {"input_tokens", "output_tokens", "cost_usd"} <= set(row["usage"])
    assert {"type", "severity", "confidence", "description", "events", "position"} <= set(row["findings"][0])
    assert {"event", "position", "agent", "confidence", "explanation"} <= set(row["root_cause"])
    assert set(row["findings"][0]["events"]) <= {event["id"] for event in cli("show", row["session"], "--json").rows}


@pytest.mark.parametrize(
    ("session", "least", "status"), [("loop", "high", 0), ("loop", "MEDIUM", 1), ("clean", "low", 0)]
)
def test_fail_on(cli, session, least, status):
    cli("demo")
    assert cli("analyze", f"demo-{session}", "--fail-on", least).status == status


def test_analyzing_a_file_stores_nothing(cli):
    assert cli("analyze", write_lines("a.jsonl", [{"role": "user", "content": "Hi"}])).status == 0
    assert not list(Path.home().iterdir())


def test_a_kept_diagnosis_is_refreshed_when_the_session_grows(cli):
    for messages in (1, 2):
        cli("ingest", write_lines("a.jsonl", [{"id": "a", "messages": [{"role": "user", "content": "Hi"}] * messages}]))
        assert cli("sessions", "--json").row["counts"]["events"] == messages


@pytest.mark.parametrize("command", ["sessions", "stats"])
def test_an_empty_store_says_what_to_type(cli, command):
    assert "tachograph demo" in cli(command).out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["analyse", "x"], "did you mean `analyze`"),
        (["analyze"], "required: TARGET"),
        (["analyze", "missing.jsonl"], "missing.jsonl is not a file"),
        (["analyze", "."], "no log was found"),
        (["ingest", "missing"], "missing does not exist"),
        (["verify"], "no store at"),
    ],
)
def test_wrong_usage_gets_exit_2_and_one_sentence(cli, arguments, cause):
    ran = cli(*arguments)
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert cause in ran.err


@pytest.mark.parametrize("command", command_names())
def test_every_command_has_help_with_an_example(cli, capsys, command):
    assert f"\n  {command} " in cli("--help").out
    with pytest.raises(SystemExit):
        cli(command, "--help")
    assert f"tachograph {command}" in capsys.readouterr().out.partition("examples:")[2]


def test_a_reader_that_stops_early_causes_no_traceback():
    write_lines("a.jsonl", [{"role": "user", "content": "Hi " * 99}] * 2000)
    done = subprocess.run("tachograph show a.jsonl --json | head -c 1", shell=True, capture_output=True)
    assert (done.stdout, done.stderr) == (b"{", b"")


def test_bash_completes_commands_and_their_options(cli):
    Path("complete.sh").write_text(cli("completion", "bash").out)
    asking = 'source complete.sh; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _shtab_tachograph; echo "${COMPREPLY[@]}"'
    for words, completed in [(["ana"], "analyze"), (["verify", "--ch"], "--checkpoint")]:
        done = subprocess.run(["bash", "-c", asking, "bash", "tachograph", *words], capture_output=True, text=True)
        assert done.stdout.split() == [completed]
