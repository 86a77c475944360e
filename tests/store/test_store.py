import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest

from tachograph import Forensics, TachographError
from tachograph.config.paths import home, store_path
from tachograph.model.event import Draft, Origin
from tachograph.model.payloads import Reply
from tachograph.store import reading
from tachograph.store import writer as writing
from tachograph.store.opening import open_store, scratch_store
from tachograph.store.sqlite import schema
from tachograph.store.writer import Writer


def execute(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


def test_only_the_owner_can_read_the_store_and_the_key():
    forensics = Forensics()
    forensics.decision("x")
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in [home(), *home().iterdir()]}
    files = ("key", "tachograph.db", "tachograph.db-wal", "tachograph.db-shm")
    assert modes.pop("cache", 0o700) == 0o700  # Only a process's first redactor makes it.
    assert modes == {"tachograph": 0o700, **dict.fromkeys(files, 0o600)}


def test_looking_up_a_record_s_versions_does_not_read_its_session():
    store, steps = open_store(create=True), []
    ids = Writer(store, "s").append([Draft(Reply("x"), Origin("log"), str(key)) for key in range(3000)])
    with store.snapshot() as database:
        database.set_progress_handler(lambda: steps.append(1), 1)
        assert [event.id for event in store.versions("s", ids[7:9])] == ids[7:9]
    assert len(steps) < 1000


def test_the_home_setting_moves_store_and_key_together(monkeypatch, project):
    monkeypatch.setenv("TACHOGRAPH_HOME", "elsewhere")
    Forensics().decision("x")
    assert {"key", "tachograph.db"} <= {path.name for path in (project / "elsewhere").iterdir()}
    assert not list(Path.home().iterdir())


def test_a_newer_format_is_refused(cli):
    Forensics().decision("x")
    execute(store_path(), "PRAGMA user_version = 99")
    ran = cli("sessions")
    assert ran.status == 2
    assert "format 99, which is newer" in ran.err


def test_an_older_format_is_migrated(monkeypatch):
    Forensics().decision("x")
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, ("CREATE TABLE later (x)",)])
    assert reading.verify(open_store()).events == 1
    assert execute(store_path(), "SELECT count(*) FROM later") == [(0,)]
    assert execute(store_path(), "PRAGMA user_version") == [(len(schema.MIGRATIONS),)]


def test_a_migration_that_fails_changes_nothing(monkeypatch):
    Forensics().decision("x")
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, ("DELETE FROM events", "NONSENSE")])
    with pytest.raises(TachographError):
        open_store()
    assert execute(store_path(), "SELECT count(*) FROM events") == [(1,)]


def test_another_programs_database_is_left_untouched():
    execute("theirs.db", "CREATE TABLE events (x)")
    before = Path("theirs.db").read_bytes()
    with pytest.raises(TachographError, match="another program's"):
        open_store("theirs.db", create=True)
    assert Path("theirs.db").read_bytes() == before


@pytest.mark.parametrize("command", ["verify", "sessions", "stats"])
def test_a_store_that_is_missing_or_is_no_database_is_an_error(cli, command):
    Path("notes.txt").write_text("not a database, but long enough to have a header" * 9)
    assert "no store at" in cli(command, "--db", "typo.db").err
    assert "not a database" in cli(command, "--db", "notes.txt").err
    assert not Path("typo.db").exists()


def test_a_keyed_draft_is_added_once_and_a_changed_one_supersedes_it():
    writer = Writer(scratch_store(), "s")
    drafts = [Draft(Reply(text), Origin("log", file), "k") for text, file in [("a", "x"), ("a", "moved"), ("ab", "x")]]
    first, again, revised = writer.append(drafts)
    assert first == again != revised
    assert writer.append(drafts) == [first, again, revised]
    assert writer.added == 2
    (event,) = reading.load(writer.store, "s").events
    assert (event.payload.text, event.supersedes) == ("ab", first)


def test_too_large_an_event_is_refused_with_its_batch(monkeypatch):
    monkeypatch.setattr(writing, "MAX_EVENT_SIZE", 1000)
    writer = Writer(scratch_store(), "s")
    with pytest.raises(TachographError, match="larger than the limit"):
        writer.append([Draft(Reply(text), Origin("log")) for text in ("small", "x" * 1000)])
    assert writer.store.heads() == []


def test_text_that_looks_like_a_reference_to_stored_content_stays_text():
    forensics = Forensics()
    texts = ["/" + "a" * 64, '"\\/' + "a" * 64 + '"', "\\/" + "a" * 64, 'x"\\' * 1000]
    forensics.decision("x", texts)
    assert forensics.events()[0].input_data == texts


def test_a_session_is_found_by_id_name_or_unique_start():
    for name in ("order-1", "order-12"):
        Forensics(name).decision("x")
    store = open_store()
    head = reading.find(store, "order-1")
    assert head.name == "order-1"
    assert reading.find(store, head.session[:8]) == head
    with pytest.raises(TachographError, match="fits 2 sessions"):
        reading.find(store, "order")
    with pytest.raises(LookupError):
        reading.find(store, "%")


def test_a_reader_follows_the_store_by_position_and_keeps_its_place():
    store = scratch_store()
    for session in "aba":
        Writer(store, session).append([Draft(Reply("x"), Origin("log"))])
    (position, _), *_ = store.since(0, 1)
    store.set_bookmark("sink", str(position))
    rest = store.since(int(store.bookmark("sink")), 10)
    assert [(event.session, event.sequence) for _, event in rest] == [("b", 0), ("a", 1)]
    assert rest[-1][0] == store.last_position()
