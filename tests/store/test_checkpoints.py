import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tachograph import Forensics
from tachograph.config.paths import key_path, store_path
from tachograph.store import reading
from tachograph.store.opening import open_store


def record(*actions, session="work"):
    forensics = Forensics(session)
    for action in actions:
        forensics.decision(action)
    forensics.recorder.writer.store.close()


def test_a_store_that_has_grown_agrees_with_its_checkpoint_however_that_was_saved(cli):
    record("a", "b", "c")
    note = cli("checkpoint").out
    assert note.split("\n")[1] == "3"
    Path("c.txt").write_text(note + "\n", encoding="utf-8-sig", newline="\r\n")
    record("d", session="more")
    cli("erase", "work")
    assert "only grown" in cli("verify", "--checkpoint", "c.txt").out


@pytest.mark.parametrize(("afterwards", "cause"), [([], "rolled back"), (["other", "c"], "rewritten")])
def test_a_checkpoint_catches_what_the_keys_holder_can_do(cli, afterwards, cause):
    record("a")
    shutil.copy(store_path(), "backup.db")
    record("b")
    cli("checkpoint", "-o", "c.txt")
    shutil.copy("backup.db", store_path())
    record(*afterwards)
    assert cli("verify").status == 0
    ran = cli("verify", "--checkpoint", "c.txt")
    assert ran.status == 1
    assert cause in ran.out


def test_a_changed_checkpoint_or_no_checkpoint_is_refused(cli):
    record("a", "b")
    Path("c.txt").write_text(cli("checkpoint").out.replace("\n2\n", "\n1\n"))
    assert "checkpoint was changed" in cli("verify", "--checkpoint", "c.txt").out
    Path("c.txt").write_text("notes")
    assert cli("verify", "--checkpoint", "c.txt").status == 2


def test_old_records_and_running_recorders_survive_a_rotation(cli):
    running = Forensics("work")
    running.decision("before")
    before = cli("key").out
    cli("checkpoint", "-o", "c.txt")
    keys = cli("key", "--rotate").out.splitlines()
    assert (len(keys), keys[1]) == (2, before.strip())
    record("under the new key")
    running.decision("after")
    assert len(running.events()) == 3
    assert cli("verify", "--checkpoint", "c.txt").status == 0
    assert keys[0].split("+")[0] in cli("checkpoint").out.splitlines()[-1]


def test_a_key_that_is_away_for_a_while_is_not_replaced(cli):
    record("old", session="old")
    away = key_path().rename("away")
    for command in (["demo"], ["erase", "old"], ["key"]):
        ran = cli(*command)
        assert (ran.status, "put it back" in ran.err, key_path().exists()) == (2, True, False)
    away.rename(key_path())
    record("later", session="old")
    assert cli("verify").status == 0


def test_a_lost_key_leaves_the_store_readable_and_writable(cli):
    record("old", session="old")
    key_path().unlink()
    assert cli("key", "--rotate").status == 0
    record("new")
    assert "old" in cli("show", "old").out
    assert cli("verify", "--session", "work").status == 0
    assert cli("verify", "--session", "old", "--json").row["integrity"] == "unverified"
    assert cli("bundle", "old", "-o", "b.zip").status == 2


def random_change(chance, rows, columns):
    """SQL, with its parameters, that edits, drops, inserts, reorders, truncates or swaps between sessions."""
    one, other = (dict(zip(columns, row, strict=True)) for row in chance.sample(rows, 2))
    column = chance.choice(columns[1:])
    setting = f"UPDATE events SET {column} = ? WHERE position = ?"
    rest = ", ".join(columns[1:])
    return chance.choice(
        [
            [(setting, (f"{one[column]}1", one["position"]))],
            [(setting, (other[column], one["position"])), (setting, (one[column], other["position"]))],
            [("DELETE FROM events WHERE position = ?", (one["position"],))],
            [(f"INSERT INTO events ({rest}) SELECT {rest} FROM events WHERE position = ?", (one["position"],))],
            [("UPDATE events SET position = -position WHERE position = ? AND sequence", (one["position"],))],
            [("UPDATE events SET salt = '', content = '' WHERE position = ?", (one["position"],))],
            [
                ("DELETE FROM events WHERE session = ? AND sequence >= ?", (one["session"], one["sequence"])),
                ("UPDATE sessions SET length = ? WHERE session = ?", (one["sequence"], one["session"])),
            ],
            [(f"DELETE FROM {table} WHERE session = ?", (one["session"],)) for table in ("events", "sessions")],
        ]
    )


def test_thousands_of_random_changes_to_a_store_are_all_detected(cli):
    for name in "abc":
        record("ana@example.com", "two", "three", session=name)
    cli("erase", "a", "--value", "ana@example.com")
    cli("erase", "b")
    with closing(sqlite3.connect(store_path())) as database:
        cursor = database.execute("SELECT * FROM events")
        rows, columns = cursor.fetchall(), [column for column, *_ in cursor.description]
    store, chance, changes = open_store(), random.Random(2), 0
    for _ in range(3000):
        with store.transaction() as database:
            for statement, parameters in random_change(chance, rows, columns):
                database.execute(statement, parameters)
            changed = database.execute("SELECT * FROM events").fetchall() != rows
            assert reading.verify(store).intact != changed, (statement, parameters)
            changes += changed
            database.rollback()
    assert changes > 2500
