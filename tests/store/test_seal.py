"""Someone can write to the database, and has no key."""

import json
import random
import re
import sqlite3
from contextlib import closing

import pytest
from msgspec.structs import astuple

from tachograph import Forensics
from tachograph.config.paths import key_path, store_path
from tachograph.evidence.chain import GENESIS, commit_to
from tachograph.model.event import Draft, Origin
from tachograph.model.payloads import Reply
from tachograph.store import reading
from tachograph.store.opening import open_store
from tachograph.store.sqlite.compression import packed
from tachograph.store.writer import Writer


@pytest.fixture
def sessions():
    recorded = [Forensics(name) for name in ("first", "second", "third")]
    for step in range(5):
        for forensics in recorded:
            forensics.decision(f"step {step}", {"amount": 250, "terms": "long " * 1000 * (step == 4)})
    return [forensics.recorder.writer.session for forensics in recorded]


def sql(*statements, parameters=()):
    with closing(sqlite3.connect(store_path())) as database, database:
        return [database.execute(statement, parameters).fetchall() for statement in statements][-1]


def problems():
    return reading.verify(open_store()).problems


def test_an_untouched_store_verifies(sessions, cli):
    assert cli("verify") == (0, "Intact: the seal holds for 15 events in 3 sessions.\n", "")


@pytest.mark.parametrize(
    ("statements", "place", "reason"),
    [
        (
            ["UPDATE events SET content = replace(content, '250', '25') WHERE {} AND sequence = 2"],
            "step 3 (",
            "content was",
        ),
        (["UPDATE events SET time = time + 1 WHERE {} AND sequence = 2"], "step 3 (", "changed"),
        (["DELETE FROM events WHERE {} AND sequence = 0"], "before step 1", "1 event deleted"),
        (["DELETE FROM events WHERE {} AND sequence = 2"], "after step 2", "1 event deleted"),
        (["DELETE FROM events WHERE {} AND sequence >= 3"], "after step 3", "2 events deleted from the end"),
        (["DELETE FROM events WHERE {}"], "before step 1", "5 events deleted"),
        (["UPDATE events SET position = 99 WHERE {} AND sequence = 1"], "step 5 (", "out of order"),
        (["UPDATE events SET sequence = 5 - sequence WHERE {} AND sequence IN (2, 3)"], "step 4 (", "out of order"),
        (
            [
                "CREATE TEMP TABLE copy AS SELECT * FROM events WHERE {} AND sequence = 4",
                "UPDATE copy SET position = 99, sequence = 5",
                "INSERT INTO events SELECT * FROM copy",
            ],
            "step 5 (",
            "inserted",
        ),
    ],
)
def test_verify_names_the_session_and_the_step(sessions, cli, statements, place, reason):
    sql(*(statement.format(f"session = '{sessions[1]}'") for statement in statements))
    assert {problem.session for problem in problems()} == {sessions[1]}
    assert reason in problems()[0].reason
    ran = cli("verify")
    assert ran.status == 1
    assert f"session {sessions[1]}, {place}" in ran.out


def test_the_step_is_the_report_s_even_where_the_chain_has_another_order(cli):
    drafts = [
        Draft(Reply("third"), Origin("log", "a"), time=3),
        Draft(Reply("fir"), Origin("log", "b"), "k", time=1),
        Draft(Reply("first"), Origin("log", "b"), "k", time=1),
        Draft(Reply("second"), Origin("log", "b"), time=2),
    ]
    Writer(open_store(create=True), "s").append(drafts)
    sql("UPDATE events SET content = replace(content, 'second', 'forged')")
    (problem,) = cli("verify", "--json").row["problems"]
    assert (problem["sequence"], problem["step"]) == (3, 2)
    assert re.search(r"\b2\b.*forged", cli("show", "s").out)


def test_editing_a_long_text_names_every_event_that_holds_it(sessions):
    assert sql("SELECT count(*) FROM contents") == [(1,)]
    sql("UPDATE contents SET text = ?", parameters=[packed(json.dumps("lung " * 1000))])
    assert [(problem.session, problem.sequence) for problem in problems()] == [(session, 4) for session in sessions]


@pytest.mark.parametrize("which", [0, 1, 2])
def test_a_session_removed_whole_is_named(sessions, which):
    sql("DELETE FROM events WHERE session = ?", "DELETE FROM sessions WHERE session = ?", parameters=[sessions[which]])
    assert [str(problem) for problem in problems()] == [f"session {sessions[which]}: was removed"]


def test_a_chain_recomputed_with_care_is_caught_where_it_leaves_the_true_one(sessions):
    previous = GENESIS
    for event in list(open_store().sealed(sessions[0])):
        if event.sequence == 2:
            event.content = event.content.replace("250", "25")
            event.commitment = commit_to(event.salt, event.content)
        previous = event.hash = event.link(previous)
        update = "UPDATE events SET commitment = ?, hash = ?, mark = ?, salt = ?, content = ? WHERE id = ?"
        sql(update, parameters=[*astuple(event)[8:], event.id])
    sql("UPDATE sessions SET hash = ? WHERE session = ?", parameters=[previous, sessions[0]])
    assert [(problem.sequence, problem.reason) for problem in problems()] == [
        (2, "the chain was rewritten from here on"),
        (None, "its seal was changed"),
    ]


def test_recording_on_does_not_launder_a_cut_tail(sessions):
    sql(
        "DELETE FROM events WHERE session = ?1 AND sequence > 2",
        "UPDATE sessions SET length = 3, hash = (SELECT hash FROM events WHERE session = ?1 AND sequence = 2) "
        "WHERE session = ?1",
        parameters=[sessions[0]],
    )
    Forensics("first").decision("later")
    Forensics("first").decision("later still")
    assert "was broken" in str(problems()[0])
    assert [event.action for event in Forensics("first").events()][-2:] == ["later", "later still"]


@pytest.mark.parametrize("name", ["third", "fourth"])
def test_a_new_session_does_not_launder_a_removed_one(sessions, name):
    sql("DELETE FROM events WHERE session = ?", "DELETE FROM sessions WHERE session = ?", parameters=[sessions[2]])
    sql("UPDATE roster SET statement = replace(statement, '[3,', '[2,')")
    Forensics(name).decision("later")
    assert "list of sessions was broken" in str(problems()[0])


def test_any_change_to_any_column_is_detected_and_crashes_nothing(sessions, cli):
    chance = random.Random(7)
    for table in ("events", "sessions", "contents", "roster"):
        columns = [column for _, column, *_ in sql(f"PRAGMA table_info({table})")]
        for column in set(columns) - {"position"}:
            for value in ("x", 7, b"\xff\x00"):
                row = dict(zip(columns, chance.choice(sql(f"SELECT * FROM {table}")), strict=True))
                where = f"WHERE {columns[0]} = ?"
                sql(f"UPDATE {table} SET {column} = ? {where}", parameters=[value, row[columns[0]]])
                assert cli("verify").status == 1, (table, column, value)
                assert cli("sessions").status == 0
                sql(
                    f"UPDATE {table} SET {column} = ? {where}",
                    parameters=[row[column], value if column == columns[0] else row[columns[0]]],
                )
    assert cli("verify").status == 0


def test_without_the_key_the_record_is_readable_and_never_called_intact(sessions, cli):
    key_path().unlink()
    ran = cli("verify")
    assert (ran.status, ran.out.split(":")[0]) == (1, "UNVERIFIED")
    assert "step 3" in cli("show", "first").out
    assert not key_path().exists()


def test_a_report_opens_with_a_broken_seal(sessions, cli):
    sql("UPDATE events SET content = 'nonsense' WHERE session = ? AND sequence = 1", parameters=[sessions[0]])
    assert cli("show", "first").out.startswith("ALTERED")
    assert "Do not rely on this record" in Forensics("first").report()
    assert cli("analyze", "first", "--json").row["integrity"] == "altered"
    assert cli("analyze", "second", "--json").row["integrity"] == "intact"
