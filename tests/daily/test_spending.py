import io
import json
import time
from zoneinfo import ZoneInfo

import pytest

from support.coding import NOON, RESPONSE_USD, Agent
from support.commands import write_lines
from support.console import eventually
from tachograph import Forensics
from tachograph.analysis.index.search import read_filter
from tachograph.daily.spending import GROUPINGS
from tachograph.model.event import Draft, Origin
from tachograph.model.payloads import Identity
from tachograph.store.opening import open_store
from tachograph.web.fleet import figures


@pytest.fixture
def in_india(monkeypatch):
    """Midnight there is at 18:30 UTC. The session has one response before it, and two after."""
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Asia/Kolkata")
        time.tzset()
        agent = Agent("late", "Go", NOON + 6.5 * 3600 - 600).say("One.")
        agent.time += 900
        yield agent.run("ls").say("Three.").stored()
    time.tzset()


def responses(usage):
    return round(usage["cost_usd"] / RESPONSE_USD, 6)


def test_each_response_falls_on_its_own_day_in_the_users_zone(cli, in_india):
    rows = cli("stats", "--by", "day", "--json").rows
    assert [(row["key"], responses(row["usage"])) for row in rows] == [("2026-03-14", 1), ("2026-03-15", 2)]
    assert rows[0]["cache_saved_usd"] == pytest.approx(0.27)
    for targets in ([], [in_india.log()]):
        assert (
            responses(cli("stats", *targets, "--since", "2026-03-15", "--until", "2026-03-15", "--json").row["usage"])
            == 2
        )


@pytest.mark.parametrize("by", GROUPINGS)
def test_the_groups_add_up_to_the_total(cli, in_india, by):
    rows, whole = cli("stats", "--by", by, "--json").rows, cli("stats", "--json").row["usage"]
    for figure in ("cost_usd", "input_tokens", "output_tokens"):
        assert sum(row["usage"][figure] for row in rows) == pytest.approx(whole[figure])
    assert "Total" in cli("stats", "--by", by).out


def test_the_console_agrees_on_a_day_and_on_a_fork(cli, in_india):
    fork = Agent("fork", "Go on", in_india.time, folder="/gone/fork")
    fork.records[:0] = [record | {"sessionId": "fork", "cwd": "/gone/fork"} for record in in_india.records]
    fork.say("Four.").stored()
    for given, expected in [
        ({}, 4),
        ({"project": "fork"}, 4),
        ({"project": "project"}, 3),
        ({"since": "2026-03-15"}, 3),
    ]:
        options = [word for name, value in given.items() for word in (f"--{name}", value)]
        assert responses(cli("stats", *options, "--json").row["usage"]) == expected
        drawn = figures(open_store().index, read_filter(given), ZoneInfo("Asia/Kolkata"))
        for rows in ([one for one in drawn.series if one.key == "model_calls"], drawn.by["model"], drawn.by["tool"]):
            assert sum(one.cost_usd or 0 for one in rows) == pytest.approx(expected * RESPONSE_USD)


def test_the_consoles_days_begin_at_the_readers_midnight(cli, in_india):
    Agent("earlier", "Go", NOON - 30 * 86400).say("Zero.").stored()
    cli("sessions")
    drawn = figures(open_store().index, read_filter({}), ZoneInfo("Asia/Kolkata"))
    spent = {one.time: one.count for one in drawn.series if one.key == "model_calls"}
    assert (drawn.starts[-1], [spent[start] for start in drawn.starts[-2:]]) == (NOON + 6.5 * 3600, [1, 2])


@pytest.mark.parametrize(("lies", "word"), [(1, "could be chance"), (8, "worse")])
def test_two_versions_are_compared_without_reading_much_into_little(cli, lies, word):
    for version, bad in (("1.9", 0), ("1.10", lies)):
        for n in range(10):
            forensics = Forensics(f"{version}-{n}")
            forensics.recorder.writer.append([Draft(Identity(version=version), Origin("recorder"))])
            forensics.user_message("Pay invoice 7.")
            forensics.tool_call("send_payment", {"invoice": 7}, {"status": "declined" if n < bad else "ok"})
            forensics.finish("I paid invoice 7.")
    (line,) = [line for line in cli("stats", "--by", "version").out.splitlines() if "FALSE_SUCCESS" in line]
    assert line.endswith(word) and line.index("(0 of 10)") < line.index(f"({lies} of 10)")


def status_line(cli, monkeypatch, agent):
    monkeypatch.setattr("sys.stdin", io.StringIO(json.dumps({"transcript_path": str(agent.log())})))
    return cli("stats", "--line").out


def test_the_status_line_counts_the_running_session_once_and_keeps_it_for_the_day(cli, monkeypatch):
    agent = Agent("now", "Fix it", time.time() - 25).run("pytest", "1 failed in 0.1s", failed=True).stored()
    agent.say("All tests pass.")
    for _ in range(2):
        assert status_line(cli, monkeypatch, agent) == "session $0.10 · today $0.10 · 1 HIGH\n"
    later = Agent("next", "Go", time.time() - 10).say("Hi.")
    assert status_line(cli, monkeypatch, later) == "session $0.05 · today $0.14\n"
    monkeypatch.setattr("sys.stdin", io.StringIO("not JSON"))
    assert cli("stats", "--line").out == "today $0.14 · 1 HIGH\n"


def test_a_long_sessions_cost_is_current_while_its_diagnosis_is_left_to_another_process(cli, monkeypatch):
    monkeypatch.setattr("tachograph.cli.status_line._EVENTS_AT_ONCE", 0)
    agent = Agent("now", "Fix it", time.time() - 25).run("pytest", "1 failed in 0.1s", failed=True)
    assert status_line(cli, monkeypatch, agent.say("All tests pass.")).startswith("session $0.10 · today $0.10")
    eventually(lambda: "1 HIGH" in status_line(cli, monkeypatch, agent))
    for _ in range(150):
        agent.time -= 5
        agent.say("More.")
    assert status_line(cli, monkeypatch, agent) == "session $7.30 · today $7.30 · 1 HIGH\n"


def test_a_subagent_is_billed_once_with_or_without_its_own_log(cli):
    helper = Agent("parent", "Search", NOON + 7).say("Found it.").records[-1]
    helper |= {"uuid": "helper-1", "isSidechain": True, "agentId": "a1"}
    helper["message"]["id"] = "msg_helper_1"
    agent = Agent("parent", "Go").call("Task", {"prompt": "Search"}, "Found it.", detail={"agentId": "a1"})
    echo = {"type": "progress", "uuid": "echo", "data": {"type": "agent_progress", "agentId": "a1", "message": helper}}
    agent.records.insert(2, agent.records[1] | echo | {"message": None})
    row = cli("analyze", agent.log(), "--json").row
    assert responses(row["usage"]) == 2 and "1 subagent: not in the record" in str(row["unchecked"])
    write_lines(agent.log().with_suffix("") / "subagents/agent-a1.jsonl", [helper])
    row = cli("analyze", agent.log(), "--json").row
    assert (responses(row["usage"]), row["findings"]) == (2, [])


def test_the_demo_adds_nothing_to_the_totals(cli):
    def spent():
        usage, drawn = cli("stats", "--json").row["usage"], figures(open_store().index, read_filter({}))
        days = cli("stats", "--by", "day", "--json").rows
        return (
            [usage[name] for name in ("input_tokens", "output_tokens", "cost_usd")],
            sum(day["usage"]["cost_usd"] for day in days),
            sum(one.cost_usd for one in drawn.by["model"]),
            cli("stats", "--line").out,
        )

    Agent("own", "Go").say("Done.").stored()
    before = spent()
    assert all(row["usage"]["cost_usd"] for row in cli("demo", "--json").rows)
    assert spent() == before and before[1] == pytest.approx(RESPONSE_USD)
