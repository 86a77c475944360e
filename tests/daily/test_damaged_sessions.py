"""A session on a ruined page of the store's file is named and left out, and the others are still answered for."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support.coding import NOON, Agent
from tachograph.config.paths import home, store_path


@pytest.fixture(params=["before it was indexed", "after, at its edit", "after, elsewhere"])
def ruined(request, cli, branch, monkeypatch):
    agent = Agent("ruined", "Add a label", NOON + 9000).write("label.py", "LABEL = 'Value added tax'\n")
    for n in range(240):
        agent.edit("tax.py", "RATE = 0.2", "RATE = 0.20") if n == 160 else agent.say(f"Reply number {n}.")
    agent.stored()
    if request.param.startswith("after"):
        cli("sessions", "--file", "tax.py")
    with closing(sqlite3.connect(store_path())) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (page,) = database.execute("PRAGMA page_size").fetchone()
        place = "kind = 'tool_call' ORDER BY sequence DESC" if "edit" in request.param else "sequence = 150"
        (link,) = database.execute(f"SELECT hash FROM events WHERE session = 'ruined' AND {place}").fetchone()
    monkeypatch.setenv("TACHOGRAPH_HOME", str(shutil.copytree(home(), home().with_name("copy"))))
    data = bytearray(store_path().read_bytes())
    start = data.index(link) // page * page
    data[start : start + page] = bytes(page)
    store_path().write_bytes(data)
    return request.param


def test_the_others_are_still_answered_for(cli, ruined):
    blamed = cli("blame", "tax.py", "--json")
    assert blamed.rows[-1]["session"] == "second-session"
    exported = cli("export", "-o", "events.jsonl")
    assert "first-session" in Path("events.jsonl").read_text()
    taught = cli("lessons")
    # The index keeps what a session taught, and where its edits are, so only damage to those matters to these two.
    assert f"from {3 if ruined.startswith('after') else 2} sessions" in taught.out
    assert (blamed.rows[0]["session"] == "ruined") == ("elsewhere" in ruined)
    for ran, is_left_out in ((exported, True), (blamed, "elsewhere" not in ruined), (taught, "before" in ruined)):
        assert (ran.status, "session ruined was left out" in ran.err) == (int(is_left_out), is_left_out)
    reviewed = cli("review")
    assert "2 sessions" in reviewed.out
    assert ("1 damaged session that may be behind it (ruined)" in reviewed.out) == ("elsewhere" not in ruined)
    assert cli("changes", "ruined").status == (0 if "elsewhere" in ruined else 2)
