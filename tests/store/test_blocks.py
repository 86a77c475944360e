"""Events that arrive together are compressed together."""

import random
import sqlite3
from contextlib import closing

import pytest

from support.commands import bytes_under
from tachograph.config.paths import home, store_path
from tachograph.model.event import Draft, Origin
from tachograph.model.payloads import Reply, ToolResult
from tachograph.store import reading
from tachograph.store.opening import open_store
from tachograph.store.sqlite import contents
from tachograph.store.writer import Writer

STEPS = 40


@pytest.fixture(autouse=True)
def sessions(monkeypatch):
    monkeypatch.setattr(contents, "_BLOCK_SIZE", 1000)
    with closing(open_store(create=True)) as store:
        for name in ("one", "two"):
            Writer(store, name).append([Draft(Reply(f"{name}{step}x"), Origin("log")) for step in range(STEPS)])


def sql(statement, *parameters):
    with closing(sqlite3.connect(store_path())) as database, database:
        return database.execute(statement, parameters).fetchall()


def said(session):
    return [event.payload.text for event in reading.load(open_store(), session).of(Reply)]


def test_a_file_that_is_shown_again_and_again_takes_its_room_once(monkeypatch):
    monkeypatch.setattr(contents, "_BLOCK_SIZE", 2**20)
    text = " ".join(map(str, random.Random(1).choices(range(10**6), k=3000)))
    shown = [f"{text[:step]}!{text[step:]}" for step in range(STEPS)]
    Writer(store := open_store(), "edits").append([Draft(ToolResult(one), Origin("log")) for one in shown])
    assert [event.payload.output for event in reading.load(store, "edits").events] == shown
    assert sql("SELECT sum(length(data)) FROM blocks")[0][0] < len(text)


def test_erasing_a_value_keeps_its_neighbours(cli):
    assert b"one17x" in bytes_under(home())
    assert cli("erase", "--value", "one17x").status == cli("verify").status == 0
    assert b"one17x" not in bytes_under(home())
    assert said("one") == ["[erased]" if step == 17 else f"one{step}x" for step in range(STEPS)]


def test_erasing_a_session_drops_its_blocks(cli):
    ((before,),) = sql("SELECT count(*) FROM blocks")
    assert cli("erase", "one").status == cli("verify").status == 0
    assert sql("SELECT count(*) FROM blocks") == [(before / 2,)] and before > 2
    assert b"one17x" not in bytes_under(home()) and len(said("two")) == STEPS


@pytest.mark.parametrize("what", [["one"], ["--value", "one17x"]])
def test_what_a_deleted_row_left_in_a_block_is_erased(cli, what):
    sql("DELETE FROM events WHERE session = 'one' AND sequence = 17")
    assert cli("erase", *what).status == 0
    assert b"one17x" not in bytes_under(home()) and cli("verify").status == 1


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM blocks",
        "UPDATE blocks SET data = substr(data, 1, 40)",
        "UPDATE blocks SET data = 7",
        "UPDATE blocks SET data = (SELECT data FROM blocks WHERE number = 2)",
    ],
)
def test_a_spoilt_block_is_reported_and_costs_only_its_events(cli, change):
    sql(f"{change} WHERE number = 1")
    verified = cli("verify", "--json")
    assert (verified.status, {one["session"] for one in verified.row["problems"]}) == (1, {"one"})
    assert said("one")[-1] == f"one{STEPS - 1}x" and len(said("two")) == STEPS


@pytest.mark.parametrize("query", ['"alpha7 beta7"', "gamma7", "src/gamma7.py", "originalFile"])
def test_what_a_detail_repeats_or_adds_is_found(cli, query):
    lines = [f"    alpha{number} beta{number}" for number in range(200)]
    listing = "\n".join(f"{number:6}→{line}" for number, line in enumerate(lines, 1))
    detail = {"content": "\n".join(lines), "originalFile": " ".join(f"src/gamma{n}.py" for n in range(200))}
    Writer(open_store(), "read").append([Draft(ToolResult(listing, detail=detail), Origin("log"))])
    assert len(cli("search", query, "--json").rows) == 1


@pytest.mark.parametrize("query", ["src/cart.py", "lodash", "retries", "owner", "logo"])
@pytest.mark.parametrize("place", ["output", "detail"])
def test_a_name_is_found_whatever_stands_under_it(cli, place, query):
    listed = {"src/cart.py": {"version": 2}, "lodash": [{"major": 4}], "retries": [], "owner": None, "logo": "A" * 3000}
    result = ToolResult(**{"output": "Done", place: listed})
    Writer(open_store(), "listed").append([Draft(result, Origin("log"))])
    assert [hit["snippet"][1] for hit in cli("search", query, "--json").rows] == [query]
