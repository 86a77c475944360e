"""A session on a ruined page of the store's file is named and left out, and the others are still answered for."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support.coding import NOON, Agent
from tachograph.config.paths import home, store_path


@pytest.fixture(params=["after it was indexed", "before"])
def ruined(request, cli, branch, monkeypatch):
    agent = Agent("ruined", "Add a label", NOON + 9000).write("label.py", "LABEL = 'Value added tax'\n")
    agent.edit("tax.py", "RATE = 0.2", "RATE = 0.20")
    for n in range(120):
        agent.say(f"Reply number {n}.")
    agent.stored()
    if request.param != "before":
        cli("sessions", "--file", "tax.py")
    with closing(sqlite3.connect(store_path())) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (page,) = database.execute("PRAGMA page_size").fetchone()
        (link,) = database.execute("SELECT hash FROM events WHERE session = 'ruined' AND sequence = 150").fetchone()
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
    taught, is_indexed = cli("lessons"), ruined != "before"
    assert f"from {2 + is_indexed} sessions" in taught.out  # What it taught is kept in the index.
    for ran in (blamed, exported) if is_indexed else (blamed, exported, taught):
        assert ran.status == 1 and "session ruined was left out" in ran.err
    reviewed = cli("review")
    assert "2 sessions" in reviewed.out and "1 damaged session that may be behind it (ruined)" in reviewed.out
    assert cli("changes", "ruined").status == 2
