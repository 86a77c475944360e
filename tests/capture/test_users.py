"""Finding, rating and erasing sessions by whom they served."""

import json
from pathlib import Path

import pytest

import tachograph
from support.commands import bytes_under
from support.environments import stored_sessions
from tachograph.model.payloads import Score, UserMessage


def record(*people):
    for number, (user, tags, version) in enumerate(people):
        with tachograph.session(f"s{number}", user=user, tags=tags, version=version) as recorder:
            recorder.record(UserMessage(f"words of number {number}"))


def listed(cli, *filters):
    return sorted(json.loads(line)["name"] for line in cli("sessions", "--json", *filters).out.splitlines())


def test_filters(cli):
    record(("ana", ["beta"], "1"), ("ana", [], 2), ("anabel", ["beta", "eu"], 2))
    assert listed(cli, "--user", "ana") == ["s0", "s1"]
    assert listed(cli, "--tag", "beta", "--version", "2") == ["s2"]


@pytest.mark.parametrize("personal", ["false", "true"])
def test_erasing_a_user(cli, monkeypatch, personal):
    monkeypatch.setenv("TACHOGRAPH_REDACTION__PERSONAL", personal)
    record(("ana@example.com", [], None), ("bo@example.com", [], None), ("ana@example.com", [], None))
    assert listed(cli, "--user", "ana@example.com") == ["s0", "s2"]
    assert cli("erase", "--user", "nobody").status == cli("erase", "--user", "").status == 2
    assert cli("erase", "--user", "ana@example.com").status == cli("verify").status == 0
    assert ["words of" in str(session.events) for session in stored_sessions()] == [False, True, False]
    assert b"ana@" not in bytes_under(Path.home())


def test_a_score_is_sealed_and_leaves_the_sessions_times_alone(cli):
    record(("ana", [], None))
    span = stored_sessions()[0].span
    tachograph.rate("s0", True)
    tachograph.rate("s0", 1, name="stars")
    assert cli("rate", "s0", "down", "--reason", "never paid").status == cli("verify").status == 0
    assert cli("rate", "s0", "nan").status == cli("rate", "other", "up").status == 2
    (session,) = stored_sessions()
    assert (session.scores, session.span) == ((Score("feedback", False, "never paid"), Score("stars", 1)), span)
