"""What the disk or the machine does to one part of the store costs only that part."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support.console import eventually
from tachograph import Forensics, register_policy, session, track_tool, unregister_policy
from tachograph.config.paths import store_path
from tachograph.model.event import Draft, Origin
from tachograph.model.payloads import End, Reply
from tachograph.store import reading
from tachograph.store.opening import open_store
from tachograph.store.sqlite import connection
from tachograph.store.writer import Writer


@pytest.fixture
def synced(monkeypatch):
    """For each wait for the store's log, how many events another process could read by then."""
    counts, fsync = [], os.fsync

    def spy(descriptor):
        log = Path(f"{store_path()}-wal")
        if log.exists() and os.path.samestat(os.fstat(descriptor), log.stat()):
            with closing(sqlite3.connect(store_path())) as database:
                counts.append(database.execute("SELECT count(*) FROM events").fetchone()[0])
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", spy)
    return counts


def test_many_commits_share_one_wait_for_the_disk_soon_after(synced):
    forensics = Forensics("s")
    for step in range(200):
        forensics.decision(f"step {step}")
    eventually(lambda: 200 in synced)
    assert len(synced) < 20


def test_an_end_and_a_request_to_sync_wait_for_the_disk_after_their_commit(synced, monkeypatch):
    monkeypatch.setattr(connection, "SYNC_SECONDS", 600)
    store = open_store(create=True)
    writer = Writer(store, "s")
    writer.append([Draft(Reply("one"), Origin("recorder"))])
    assert synced == []
    with store.transaction():
        store.sync()
        writer.append([Draft(Reply("two"), Origin("recorder"))])
    writer.append([Draft(End(), Origin("recorder"))])
    assert synced == [2, 3]


def test_a_policy_waits_for_the_disk_before_a_call_that_changes_something(synced, monkeypatch):
    monkeypatch.setattr(connection, "SYNC_SECONDS", 600)
    bash = track_tool(name="bash")(lambda command: len(synced))
    register_policy()
    try:
        with session("s"):
            assert [bash("ls"), bash("touch notes.txt")] == [0, 1]
    finally:
        unregister_policy()


def test_a_read_only_copy_is_read_with_what_was_still_in_its_log(cli, monkeypatch):
    forensics = Forensics("s")
    forensics.decision("pay")
    shutil.copytree(store_path().parent, "copy", ignore=shutil.ignore_patterns("*-shm"))
    before = sorted(Path("copy").iterdir())
    monkeypatch.setattr(os, "access", lambda path, mode: not (mode & os.W_OK))  # Permissions do not bind root.
    assert cli("verify", "--db", "copy/tachograph.db", "--json").row["events"] == 1
    assert sorted(Path("copy").iterdir()) == before


@pytest.fixture
def sessions():
    with closing(open_store(create=True)) as store:
        for name in ("first", "middle", "last"):
            Writer(store, name).append([Draft(Reply(f"{name} says {step}"), Origin("log")) for step in range(100)])


def test_a_zeroed_page_costs_only_its_session(cli, sessions):
    data = bytearray(store_path().read_bytes())
    page = data.index(bytes.fromhex(list(open_store().sealed("middle"))[50].salt)) // 4096 * 4096
    data[page : page + 4096] = bytes(4096)
    store_path().write_bytes(data)
    listed = {row["session"]: row for row in cli("sessions", "--json").rows}
    assert ("damaged" in listed["middle"]["verdict"], listed["last"]["counts"]["events"]) == (True, 100)
    verified = cli("verify", "--json")
    assert (verified.status, [one["session"] for one in verified.row["problems"]]) == (1, ["middle"])
    assert {row["session"] for row in cli("search", "says", "--limit", 500, "--json").rows} == {"first", "last"}
    exported = cli("export", "-o", "all.jsonl")
    assert (exported.status, "middle" in exported.err) == (1, True)
    assert len(Path("all.jsonl").read_text().splitlines()) == 200


def test_a_session_too_large_for_memory_costs_only_itself(cli, sessions, monkeypatch):
    class Session(reading.Session):
        def __init__(self, id, *rest):
            if id == "middle":
                raise MemoryError
            super().__init__(id, *rest)

    monkeypatch.setattr(reading, "Session", Session)
    listed = {row["session"]: row for row in cli("sessions", "--json").rows}
    assert ("too large" in listed["middle"]["verdict"], listed["last"]["counts"]["events"]) == (True, 100)
    assert cli("verify").status == 0
    assert len(cli("search", "middle", "--limit", 500, "--json").rows) == 100
    assert cli("export", "-o", "all.jsonl").status == 1
    assert len(Path("all.jsonl").read_text().splitlines()) == 200
