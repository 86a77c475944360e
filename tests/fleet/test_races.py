"""Writers that stall, die or meet on ClickHouse, which has no lock."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from support.console import eventually
from support.fleet import Machine, before_insert, chain, die, rows_by_shard, say, texts
from support.spans import otlp, payment, span, tool
from tachograph.analysis.index import indexing
from tachograph.ingest.spans.envelopes import from_json
from tachograph.ingest.spans.receiver import Receiver
from tachograph.model.event import Draft, Origin
from tachograph.model.payloads import ModelResponse
from tachograph.model.usage import Usage
from tachograph.store import reading
from tachograph.store.checkpoints import check_growth, sign_checkpoint
from tachograph.store.clickhouse.registers import Value
from tachograph.store.contention import Contended, retried
from tachograph.store.erasure import Unwanted, erase, hold
from tachograph.store.index import EVERY
from tachograph.store.opening import open_store, scratch_store
from tachograph.store.writer import Writer

pytestmark = pytest.mark.parametrize("db", ["cluster", "chdb"], indirect=True)


@pytest.mark.parametrize("step", [1, 2, 3])
def test_a_stalled_writer_delays_nobody_and_overwrites_nothing(db, store, monkeypatch, step):
    """The others write while it stands still, on its own thread: before its claim, its events, and its head."""
    other = open_store(db)
    say(store, "s", "first")
    before_insert(store, monkeypatch, step, lambda: [say(other, id, "acknowledged") for id in "st"])
    with pytest.raises(Contended):
        say(store, "s", "never acknowledged", "nor this")
    checkpoint = sign_checkpoint(store)
    say(store, "s", "last")
    assert texts(store, "s") == ["first", "acknowledged", "last"] and reading.verify(store).intact
    erase(store, None, Unwanted("never acknowledged"))
    assert sum(rows_by_shard(db)) == store.size() == 4 and not list(check_growth(store, checkpoint))


@pytest.mark.parametrize("step", range(1, 7))
def test_a_push_that_is_killed_at_any_insert_accuses_nobody_and_counts_once(db, store, delete, monkeypatch, step):
    machine, other = Machine("laptop"), open_store(db)
    machine.say("s", "one", "two")
    before_insert(store, monkeypatch, step, die)
    with pytest.raises(KeyboardInterrupt):
        machine.push(store)
    assert reading.verify(other).intact
    machine.push(other)
    assert chain(other, "s") == chain(machine.store, "s") and reading.verify(other).events == 2
    delete("heads", "'s'")
    assert "session s: was removed" in map(str, reading.verify(other).problems)


@pytest.mark.parametrize("step", [1, 2, 3, 4])
def test_of_two_senders_that_race_for_an_id_one_keeps_it_and_the_other_is_told(db, store, monkeypatch, step):
    machines, pushes = [Machine("first"), Machine("second")], []
    for machine in machines:
        machine.say("s", f"from {machine.home.name}")
    before_insert(store, monkeypatch, step, lambda: pushes.append(machines[1].push(open_store(db))))
    pushes.insert(0, machines[0].push(store))
    (kept,) = (machine for machine, push in zip(machines, pushes, strict=True) if not push.refused)
    assert chain(store, "s") == chain(kept.store, "s") and reading.verify(store).intact


@pytest.mark.parametrize("step", [1, 2, 3])
def test_a_hold_that_lands_during_an_erasure_stops_it(db, store, monkeypatch, step):
    machine = Machine("laptop")
    machine.say("s", "evidence")
    machine.push(store)
    erase(machine.store, ["s"])
    before_insert(store, monkeypatch, step, lambda: hold(open_store(db), "s"))
    assert "on hold" in machine.push(store).refused["s"]
    store.scrub([])
    assert texts(store, "s") == ["evidence"] and reading.verify(store).intact


def test_a_value_that_may_yet_be_replaced_is_settled_before_it_is_acknowledged(db, store, monkeypatch):
    """A slow writer's head lands after a rival has checked that there is none, and a third writer sees it."""
    slow, key = open_store(db)._record.registers, ("bookmark", "b")
    ballots = slow.claim(slow.read([key]))

    def land_and_rely():
        slow.insert({key: Value("slow")}, ballots)
        with (third := open_store(db)).transaction():
            assert third.bookmark("b") == "slow"

    before_insert(store, monkeypatch, 2, land_and_rely)
    with pytest.raises(Contended), store.transaction():
        store.set_bookmark("b", "rival")
    assert store.bookmark("b") == "slow"


def test_no_update_is_lost_among_writers_that_all_want_one_value(db, store):
    def add(number):
        own = open_store(db)

        @retried
        def update(word):
            with own.transaction():
                if word not in (words := own.bookmark("words") or "").split():
                    own.set_bookmark("words", f"{words} {word}")

        for turn in range(6):
            update(f"{number}/{turn}")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(4)))
    assert sorted(store.bookmark("words").split()) == [f"{number}/{turn}" for number in range(4) for turn in range(6)]


def test_erasing_checkpoints_and_verifying_amid_pushes_lose_nothing_and_accuse_nobody(db, store, kept_bytes):
    machines, done = [Machine(f"machine-{number}") for number in range(2)], threading.Event()

    def push(machine):
        own, turn = open_store(db), 0
        while not done.is_set():
            machine.say(f"{machine.home.name}/{(turn := turn + 1) % 3}", f"{turn}: zzyzxqv" if turn < 9 else f"{turn}")
            assert not machine.push(own).refused

    with ThreadPoolExecutor() as pool:
        pushes = [pool.submit(push, machine) for machine in machines]
        try:
            eventually(lambda: store.size() > 4)
            checkpoints = [sign_checkpoint(store)]
            erase(store, None, Unwanted("zzyzxqv"))
            for _ in range(2):
                checkpoints.append(sign_checkpoint(store))
                assert reading.verify(store).intact
        finally:
            done.set()
    assert [each.result() for each in pushes] == [None, None]
    assert reading.verify(store).intact and store.size() == sum(machine.store.size() for machine in machines)
    assert not any(list(check_growth(store, note)) for note in checkpoints) and b"zzyzxqv" not in kept_bytes()


def test_spans_of_the_same_traces_through_several_servers_at_once_count_once(db, store):
    spans = [span for trace in "ab" for span in from_json(otlp(payment(trace))["resourceSpans"])]
    Receiver(alone := scratch_store(), "app").receive(spans)

    def send(seed):
        receiver = Receiver(open_store(db), "app")
        for one in random.Random(seed).sample(spans, len(spans)) * 2:
            receiver.receive([one])

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(send, range(3)))
    calls = [
        sorted((call.name, call.output) for head in one.heads() for call in reading.load(one, head.session).calls)
        for one in (store, alone)
    ]
    assert calls[0] == calls[1] and len(store.heads()) == len(alone.heads()) and reading.verify(store).intact


@pytest.mark.parametrize(("step", "is_new"), [(1, True), (2, True), (4, False)])
def test_a_trace_that_is_being_stored_as_a_value_is_erased_does_not_keep_it(
    db, store, kept_bytes, monkeypatch, step, is_new
):
    def send(name, output):
        spans = [span(name, 0, 1, tool(name, {}, output) | {"session.id": "order"}, trace=name)]
        Receiver(store, "app").receive(list(from_json(otlp(spans)["resourceSpans"])))

    if not is_new:
        send("earlier", "harmless")
    before_insert(store, monkeypatch, step, lambda: erase(open_store(db), None, Unwanted("zzyzxqv")))
    send("lookup", "about zzyzxqv")
    (head,) = store.heads()
    assert reading.load(store, head.session).calls[-1].output == "about [erased]"
    assert b"zzyzxqv" not in kept_bytes() and reading.verify(store).intact


@pytest.mark.parametrize("killed", [False, True])
@pytest.mark.parametrize("step", [1, 3, 4])
def test_two_workers_bill_what_a_fork_shares_once(db, store, monkeypatch, step, killed):
    """The other diagnoses the fork before this one has put its measures, its entry, or its entry's stamp."""

    def work(own, session):
        list(indexing.update(own, [own.head(session)]))

    def meanwhile():
        work(open_store(db), "fork")
        if killed:
            die()

    def spent():
        return [one.cost_usd for one in store.index.measures(["model"], EVERY)]

    for session, ids in (("parent", "a"), ("fork", "ab")):
        responses = (ModelResponse("m", response_id=id, usage=Usage(10, 1, cost_usd=1.0)) for id in ids)
        Writer(store, session).append([Draft(response, Origin("log"), time=1e9) for response in responses])
    before_insert(store, monkeypatch, step, meanwhile)
    with suppress(KeyboardInterrupt):
        work(store, "parent")
    indexing.refresh(store)
    assert spent() == [2]
    for session in ("parent", "fork"):
        say(store, session, "more")
        indexing.refresh(store)
        assert spent() == [2]
