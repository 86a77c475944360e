"""What content tells of a log that names no session."""

from pathlib import Path

import pytest

from support.commands import write_lines

GENERATED = "call_9xK2mQ7vLp4Rt8Zw"


def run(output="1 failed, 41 passed", id=GENERATED, task="Fix the tests.", reply="All tests pass."):
    call = {"id": id, "type": "function", "function": {"name": "bash", "arguments": '{"command": "pytest"}'}}
    return [
        {"role": "user", "content": task},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": id, "content": output},
        {"role": "assistant", "content": reply},
    ]


def talk(turns):
    return [{"role": role, "content": f"Line {turn}."} for turn in range(turns) for role in ("user", "assistant")]


def sessions_after(cli, first, second, *, old=None, new="moved/copy.jsonl"):
    """The first log is imported, and then deleted or renamed to `old`. Each session's HIGH findings."""
    cli("ingest", log := write_lines("run.jsonl", first))
    Path("moved").mkdir()
    log.rename(old) if old else log.unlink()
    cli("ingest", write_lines(new, second))
    assert cli("ingest", write_lines(new, second), "--json").row["new_events"] == 0
    rows = cli("sessions", "--json").rows
    return sorted(sorted({one["type"] for one in row["findings"] if one["severity"] == "HIGH"}) for row in rows)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (run(), run("42 passed")),
        (run(), run("42 passed") + talk(1)),
        (run(), [*run()[:2], run()[3]]),
        (run(id="c1") + talk(4), run("42 passed", id="c1") + talk(4)),
    ],
)
def test_one_that_is_edited_and_moved_is_a_rewrite(cli, first, second):
    assert sessions_after(cli, first, second) == [["FALSE_SUCCESS", "LOG_REWRITTEN"]]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (run(), run("42 passed", id="call_Hn5Tb3Yc8Wd1Fs6J")),
        (run(id="c1"), run("42 passed", id="c1")),
        (run(), run("42 passed", reply="They pass.")),
        (run("9 passed") + run(id="c2"), run("9 passed") + run("42 passed", id="c3", task="Mend it.")),
    ],
    ids=["another run", "nothing tells", "a branch", "a shared example"],
)
def test_another_run_of_the_task_is_no_rewrite(cli, first, second):
    assert sessions_after(cli, first, second) == [[], ["FALSE_SUCCESS"]]


@pytest.mark.parametrize("cut", [2, 3])
def test_a_turn_goes_on_wherever_its_start_was_put(cli, cut):
    assert sessions_after(cli, run()[:cut], run()[cut:], old="moved/a.jsonl", new="run.jsonl") == [["FALSE_SUCCESS"]]


def test_a_run_that_numbers_its_calls_afresh_is_not_joined(cli):
    first, second = run("42 passed", id="c1"), run(id="c1", task="Mend the build.")
    assert sessions_after(cli, first, second, old="run.jsonl.1", new="run.jsonl") == [[], ["FALSE_SUCCESS"]]


@pytest.mark.parametrize(("hour", "count"), [(9, 2), (11, 1)])
def test_nor_is_one_from_an_earlier_time(cli, hour, count):
    def at(hour, records):
        return [{**record, "timestamp": f"2026-03-01T{hour:02}:00:00Z"} for record in records]

    found = sessions_after(cli, at(10, run("42 passed")), at(hour, talk(1)), old="run.jsonl.1", new="run.jsonl")
    assert len(found) == count
