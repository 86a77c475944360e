"""Whatever has become of its files, every command answers with an exit code and never a traceback."""

import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support.commands import bytes_under
from support.hooks import decision
from support.load import log_line
from tachograph.config.paths import home

STORE, INDEX = "tachograph.db", "tachograph.db-index"
COMMANDS = """
    sessions
    search payment
    stats
    analyze demo-payment
    show demo-payment
    report demo-payment -o report.html
    export demo-payment -o events.jsonl
    bundle demo-payment -o case.zip
    verify
    checkpoint -o checkpoint.txt
    status
    config show
    key
    token list
    score ls
    approve 1234
    ingest log.jsonl
    watch log.jsonl --once
    replay log.jsonl
    hold demo-payment --release
    prune --days 400
    erase demo-payment --yes
    demo
""".strip().splitlines()


def noise(path, chance):
    path.write_bytes(chance.randbytes(5000))


def emptied(path, _):
    path.write_bytes(b"")


def cut_short(path, _):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])


def flipped(path, chance):
    data = bytearray(path.read_bytes())
    for _ in range(len(data) // 3000 + 1):
        data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
    path.write_bytes(data)


def removed(path, _):
    path.unlink()


def a_folder(path, _):
    path.unlink()
    path.mkdir()


def scribbled(path, chance):
    """A sound database, with a wrong value somewhere in each column."""
    with closing(sqlite3.connect(path)) as database, database:
        for (table,) in database.execute("SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE TABLE %'").fetchall():
            for _, column, *_, in_key in database.execute(f"PRAGMA table_info({table})").fetchall():
                values = database.execute(f"SELECT {column} FROM {table}").fetchall()
                if values and not in_key and chance.random() < 0.5:
                    wrong = chance.choice([b"\xff", "x", "{}", "[1]", -1, 1e300, None])
                    query = f"UPDATE OR IGNORE {table} SET {column} = ? WHERE {column} = ?"
                    database.execute(query, (wrong, *chance.choice(values)))


CASES = [
    *((STORE, damage) for damage in (noise, cut_short, flipped, scribbled)),
    *((INDEX, damage) for damage in (cut_short, flipped, scribbled)),
    *(("key", damage) for damage in (emptied, removed, a_folder)),
    *(("tachograph.yaml", damage) for damage in (noise, flipped)),
]


@pytest.fixture
def folder(cli, project, monkeypatch):
    """A copy of a used home folder, of which no file is open."""
    Path("log.jsonl").write_text(log_line("Pay the invoice."))
    assert cli("demo").status == cli("sessions").status == 0
    (home() / "tachograph.yaml").write_text("retention:\n  days: 400\nredaction:\n  personal: false\n")
    for name in (STORE, INDEX):
        with closing(sqlite3.connect(home() / name)) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    shutil.copytree(home(), project / "copy", ignore=shutil.ignore_patterns("*-wal", "*-shm"))
    monkeypatch.setenv("TACHOGRAPH_HOME", str(project / "copy"))
    return project / "copy"


@pytest.mark.parametrize(("file", "damage"), CASES)
def test_every_command_answers(cli, folder, file, damage):
    """Under the tests an unforeseen fault is raised, so none can pass for an answer."""
    damage(folder / file, random.Random(1))
    if file in (STORE, "key"):
        assert cli("verify").status != 0 or damage is flipped  # A flip may fall in unused space.
    for command in COMMANDS:
        ran = cli(*command.split())
        assert ran.status in (0, 1) or ran.err.startswith("tachograph: "), command


def test_the_gate_still_stops_harm_on_a_ruined_store(folder):
    noise(folder / STORE, random.Random(1))
    assert decision("rm -rf /")[0] == "deny"


def test_content_is_erased_from_a_session_whose_sequence_was_spoilt(cli, folder):
    with closing(sqlite3.connect(folder / STORE)) as database, database:
        database.execute("UPDATE events SET sequence = 'x'")
    assert cli("erase", "--value", "Harbour Freight", "--yes").status == 0
    assert b"Harbour Freight" not in bytes_under(folder)


@pytest.mark.parametrize(("fault", "cause"), [(MemoryError, "not enough memory"), (KeyError, "TACHOGRAPH_STRICT")])
def test_an_unforeseen_fault_is_one_sentence(cli, monkeypatch, fault, cause):
    def run(_):
        raise fault

    monkeypatch.delenv("TACHOGRAPH_STRICT")
    monkeypatch.setattr("tachograph.cli.commands.sessions.run", run)
    ran = cli("sessions")
    assert (ran.status, ran.err.count("\n")) == (2, 1)
    assert cause in ran.err
