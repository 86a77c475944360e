"""Who may add what to a central store. None of it depends on the kind of store."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from support.fleet import Machine, chain, say
from tachograph.evidence.keys import rotate
from tachograph.fleet import shipping
from tachograph.fleet.shipping import Shipper
from tachograph.model.errors import TachographError
from tachograph.store import reading
from tachograph.store.adoption import adopt
from tachograph.store.erasure import Unwanted, erase, hold
from tachograph.store.opening import scratch_store


@pytest.fixture
def central():
    return scratch_store()


@pytest.fixture
def machine():
    return Machine("laptop")


def texts(store, session):
    return [getattr(event.payload, "text", event.kind) for event in reading.load(store, session).events]


def test_only_the_tail_travels_and_a_lost_answer_costs_nothing(central, machine, monkeypatch):
    monkeypatch.setattr(shipping, "BATCH_SIZE", 1100)
    sent = []

    def flaky(parts):
        sent.append([event.sequence for part in parts for event in part.events])
        receipts = adopt(central, parts)
        if len(sent) == 2:
            raise TachographError("the answer was lost")
        return receipts

    machine.say("s", *"abcdef")
    with pytest.raises(TachographError):
        Shipper(machine.store, "central", flaky).push()
    Shipper(machine.store, "central", flaky).push()
    machine.say("s", "g")
    for _ in range(2):
        Shipper(machine.store, "central", flaky).push()
    assert sent == [[0, 1], [2, 3], [2, 3], [4, 5], [6]]
    assert chain(central, "s") == chain(machine.store, "s") and reading.verify(central).intact


def test_a_store_that_lost_events_gets_them_again(central, machine):
    machine.say("grows", "a")
    machine.say("ended", "a")
    machine.push(scratch_store())
    machine.say("grows", "b")
    assert machine.push(central).added == 2 and machine.push(central, again=True).added == 1


def test_one_sender_cannot_touch_anothers_session(central, machine):
    machine.say("s", "true")
    machine.push(central)
    say(central, "traced", "sealed centrally")
    rival, copier = Machine("rival"), Machine("copier")
    for session in ("s", "traced", "own"):
        rival.say(session, "false", "false")
    machine.push(copier.store, again=True)
    copier.say("s", "links onto the true chain")
    assert rival.push(central).refused == dict.fromkeys(
        ("s", "traced"), "another record with that id is already stored"
    )
    assert "another signer" in copier.push(central).refused["s"]
    assert [texts(central, id) for id in ("s", "traced", "own")] == [["true"], ["sealed centrally"], ["false"] * 2]
    assert reading.verify(central).intact and len(rival.push(central).refused) == 2


def test_a_new_key_takes_a_session_over_from_the_old_one(central, machine):
    machine.say("s", "a")
    machine.push(central)
    thief = Machine("thief")
    shutil.copy(machine.home / "key", thief.home)
    rotate(machine.home / "key")
    for each in (machine, thief):
        each.open()
    machine.say("s", "b")
    assert machine.push(central).added == 1
    machine.push(thief.store, again=True)
    thief.say("s", "by the old key alone")
    assert "another signer" in thief.push(central).refused["s"] and texts(central, "s") == ["a", "b"]


@pytest.mark.parametrize(
    "change",
    [
        lambda part: replace(part, attestation=part.attestation.replace('"length": 3', '"length": 4')),
        lambda part: replace(part, events=[]),
        lambda part: replace(part, events=part.events[:-1]),
        lambda part: replace(part, events=[part.events[1], part.events[0], part.events[2]]),
        lambda part: replace(part, events=[replace(part.events[0], kind="error"), *part.events[1:]]),
        lambda part: replace(part, events=[replace(part.events[0], salt="", content=""), *part.events[1:]]),
    ],
)
def test_what_was_changed_on_the_way_is_refused_and_writes_nothing(central, machine, change):
    machine.say("s", "a", "b", "c")
    shipper = Shipper(machine.store, "central", lambda parts: adopt(central, list(map(change, parts))))
    shipper.push()
    assert list(shipper.refused) == ["s"] and central.heads() == []


@pytest.mark.parametrize(
    "edit",
    [
        "DELETE FROM events WHERE sequence = 0",
        "DELETE FROM events WHERE sequence = 1",
        "DELETE FROM events WHERE sequence = 2",
        "UPDATE events SET content = replace(content, 'true', 'false')",
        "UPDATE sessions SET name = 'other'",
    ],
)
def test_what_was_altered_on_the_machine_is_not_taken(central, machine, edit):
    machine.say("s", "true", "b", "c")
    with closing(sqlite3.connect(machine.home / "tachograph.db")) as database, database:
        database.execute(edit)
    assert list(machine.push(central).refused) == ["s"] and central.heads() == []


def test_a_central_hold_outlasts_the_machines_erasure(central, machine):
    machine.say("s", "evidence")
    machine.push(central)
    hold(central, "s")
    hold(machine.store, "s", active=False)
    assert machine.push(central).added == 1 and erase(central, ["s"])[0].held
    erase(machine.store, ["s"])
    assert "on hold" in machine.push(central).refused["s"] and texts(central, "s")[0] == "evidence"
    hold(central, "s", active=False)
    assert machine.push(central).added == 1 and "evidence" not in texts(central, "s")
    assert reading.verify(central).intact


def test_a_remark_cannot_be_forged(central, machine):
    machine.say("s", "evidence")
    machine.push(central)
    hold(central, "s")
    central.append([], replace(central.head("s"), margin=""))
    assert [str(problem) for problem in reading.verify(central).problems] == ["session s: its seal was changed"]


WORDS = ["alpha", "bravo", "reply"]


@settings(max_examples=150)
@given(st.lists(st.tuples(st.sampled_from(["say", "push", "here", "there"]), st.sampled_from([*WORDS, None]))))
def test_erasures_on_both_sides_in_any_order_verify_and_nothing_returns(steps):
    there, here, gone = scratch_store(), scratch_store(), set()
    say(there, "s", " ".join(WORDS))
    for action, word in [("push", None), *steps, ("push", None)]:
        if action == "say":
            say(there, "s", " ".join(WORDS))
        elif action == "push":
            shipper = Shipper(there, "central", lambda parts: adopt(here, parts))
            shipper.push()
            assert not shipper.refused
        else:
            store = here if action == "here" else there
            erase(store, ["s"], word and Unwanted(word), reason=" ".join(WORDS))
            gone |= {(number, each) for number in range(store.head("s").length) for each in ([word] if word else WORDS)}
        assert reading.verify(here).intact
    said = {event.sequence: getattr(event.event().payload, "text", "") for event in here.sealed("s")}
    assert len(said) == there.head("s").length and not [word for number, word in gone if word in said[number]]
