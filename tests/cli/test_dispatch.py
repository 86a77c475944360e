"""What every command shares: its arguments, its usage line and its exit status."""

import os
import subprocess
import sys

import pytest

from tachograph import Forensics


def test_an_option_may_stand_between_arguments(cli):
    for name in ("one", "two"):
        Forensics(name).user_message("Hello.")
    assert [row["name"] for row in cli("analyze", "one", "--json", "two").rows] == ["one", "two"]
    assert cli("token", "add", "--send", "build-7").status == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sessions --sinse=7d", "there is no option --sinse; did you mean --since?"),
        ("erase --value ana@example.com --all", "there is no option --all"),
        ("key one", "unrecognized arguments: one"),
    ],
)
def test_an_unknown_word_is_named_and_never_guessed(cli, arguments, message):
    ran = cli(*arguments.split())
    assert ran.status == 2 and message in ran.err


@pytest.mark.parametrize("usage", ["report [options] -o FILE TARGET [TARGET ...]", "run [options] -- COMMAND"])
def test_the_usage_shows_only_what_must_be_given(cli, capsys, usage):
    with pytest.raises(SystemExit):
        cli(usage.split()[0], "--help")
    assert capsys.readouterr().out.splitlines()[0] == f"usage: tachograph {usage}"


@pytest.mark.parametrize(("arguments", "status"), [("sessions", 0), ("analyze demo-tests --fail-on high", 141)])
def test_a_closed_pipe_is_no_error_and_passes_no_check(cli, arguments, status):
    cli("demo")
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "tachograph", *arguments.split()]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (status, b"")


def test_a_start_that_fits_several_sessions_is_answered_with_their_names(cli):
    for name in ("order-1", "order-2"):
        Forensics(name).user_message("Hello.")
    said = cli("show", "order").err
    assert "(order-1)" in said and "(order-2)" in said
