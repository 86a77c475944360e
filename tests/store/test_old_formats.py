"""Each folder in `formats` holds one record as that format wrote it. The key was made for it. Never change one."""

import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import msgspec
import pytest

from support.commands import bytes_under
from tachograph.config.paths import home, key_path, store_path
from tachograph.fleet import tokens
from tachograph.model.event import Draft, Origin
from tachograph.model.payloads import Reply
from tachograph.store.opening import open_store
from tachograph.store.sqlite.schema import MIGRATIONS
from tachograph.store.writer import Writer

FORMATS = Path(__file__).parent / "formats"


def holds(value, then):
    """Whether all that was there is still there. A later format may add fields."""
    if isinstance(then, dict):
        return isinstance(value, dict) and all(name in value and holds(value[name], then[name]) for name in then)
    return value == then


@pytest.mark.parametrize("format", range(1, len(MIGRATIONS) + 1))
def test_a_store_of_every_format_opens_whole_verifies_and_grows(cli, format):
    folder = FORMATS / "1"
    home().mkdir(parents=True)
    shutil.copy(folder / "key", key_path())
    with closing(sqlite3.connect(store_path())) as database:
        database.executescript((FORMATS / str(format) / "store.sql").read_text(encoding="utf-8"))

    store = open_store()
    events = [sealed.event() for head in store.heads() for sealed in store.sealed(head.session)]
    for event, line in zip(events, (folder / "events.jsonl").read_bytes().splitlines(), strict=True):
        assert holds(json.loads(msgspec.json.encode(event)), json.loads(line))
    Writer(store, "every-kind").append([Draft(Reply("Later"), Origin("recorder"))])
    assert cli("verify", "--checkpoint", folder / "checkpoint.txt").status == 0
    assert cli("verify", folder / "bundle.zip").status == 0
    assert len(cli("sessions", "--json").rows) == 2


@pytest.fixture
def released():
    """What the release wrote: it imported `logs`, then erased one session and one value."""
    folder = FORMATS / "released"
    home().mkdir(parents=True)
    shutil.copy(folder / "key", key_path())
    with closing(sqlite3.connect(store_path())) as database:
        database.executescript((folder / "store.sql").read_text(encoding="utf-8"))
    return folder


@pytest.mark.parametrize("first_key", ["own", "none", "another"])
def test_the_release_s_tokens_keep_working_whoever_opens_the_store_first(cli, released, caplog, first_key):
    grant = {"name": "ana", "right": "read", "created": 1e9, "digest": sha256(b"tacho_read_0").hexdigest()}
    with closing(sqlite3.connect(store_path())) as database, database:
        database.execute("INSERT INTO tokens VALUES (?)", (json.dumps([grant]),))
    if first_key != "own":
        key_path().unlink()
        if first_key == "another":
            key_path().write_text("ab" * 32)
        assert cli("sessions", "--json").rows
        assert "copy its key file" in cli("token", "revoke", "ana").err
        shutil.copy(released / "key", key_path())
    assert tokens.find(tokens.grants(open_store()), "tacho_read_0").name == "ana"
    assert "keeps these tokens: 'ana' (read)" in caplog.text
    open_store().set_tokens(json.dumps([grant]))
    assert tokens.grants(open_store()) == []


def test_the_release_s_store_takes_the_same_logs_again_and_doubles_nothing(cli, released):
    for _ in range(2):
        assert cli("ingest", released / "logs", "--json").row["new_events"] == 0
        assert cli("verify", "--checkpoint", released / "checkpoint.txt").status == 0
    counts = {
        row["session"]: [row["counts"]["tool_calls"], row["counts"]["model_calls"], row["usage"]["output_tokens"]]
        for row in cli("sessions", "--json").rows
    }
    assert counts == json.loads((released / "counts.json").read_text())
    assert cli("verify", released / "bundle.zip").status == cli("ingest", released / "bundle.zip").status == 0
    Writer(open_store(), "erased").append([Draft(Reply("Private words"), Origin("hook"), time=1e9)])
    assert [text for text in (b"Private words", b"ana@example.com", b"Zq8xT2") if text in bytes_under(home())] == []
    with closing(sqlite3.connect(store_path())) as database:
        assert database.execute("SELECT DISTINCT typeof(hash) FROM events").fetchall() == [("blob",)]


def test_the_release_s_fixture_reruns(cli, released):
    ran = cli("rerun", released / "fixture.jsonl", "--", sys.executable, released / "agent.py")
    assert (ran.status, "as before" in ran.out + ran.err) == (0, True), ran


def test_a_store_of_format_1_is_read_where_it_cannot_be_migrated(cli, released, monkeypatch):
    before = bytes_under(home())
    monkeypatch.setattr(os, "access", lambda path, mode: not (mode & os.W_OK))  # Permissions do not bind root.
    assert cli("verify").status == cli("search", "Noted").status == 0
    assert len(cli("sessions", "--json").rows) == 5
    assert "read-only" in cli("hold", "secret").err
    assert bytes_under(home()) == before
