"""What only a cluster can get wrong: writers that die or stall, shards that go away, and its own set-up."""

import json
import random
import re
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from support import clickhouse
from support.console import eventually
from support.fleet import Machine, Served, chain, say
from support.spans import otlp, payment
from tachograph.config.paths import key_path
from tachograph.evidence.keys import rotate
from tachograph.fleet import tokens
from tachograph.ingest.spans.envelopes import from_json
from tachograph.ingest.spans.receiver import Receiver
from tachograph.model.errors import TachographError
from tachograph.model.payloads import Reply
from tachograph.store import reading
from tachograph.store.checkpoints import check_growth, sign_checkpoint
from tachograph.store.clickhouse import Client
from tachograph.store.clickhouse.registers import Registers, Value
from tachograph.store.clickhouse.roster import PagedRoster
from tachograph.store.contention import Contended, retried
from tachograph.store.erasure import Unwanted, erase, hold
from tachograph.store.opening import open_store, scratch_store

pytestmark = pytest.mark.parametrize("db", ["cluster"], indirect=True)

FORMAT_1 = Path(__file__).with_name("format-1")


def rows_by_shard(db):
    return [Client(db).rows("SELECT count() FROM $chains_shard", host=host)[0][0] for host in (0, 1)]


def texts(store, session):
    return [event.payload.text for event in reading.load(store, session).of(Reply)]


def before_insert(store, monkeypatch, number, action):
    """Runs the action once, when the store is about to make its insert with that number. Returns the tables so far."""
    insert, tables = store._client.insert, []

    def counted(table, rows):
        if rows := list(rows):
            tables.append(table)
            if len(tables) == number:
                action()
            insert(table, rows)

    monkeypatch.setattr(store._client, "insert", counted)
    return tables


def die():
    raise KeyboardInterrupt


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
    slow, key = Registers(Client(db)), ("bookmark", "b")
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
        for span in random.Random(seed).sample(spans, len(spans)) * 2:
            receiver.receive([span])

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(send, range(3)))
    calls = [
        sorted((call.name, call.output) for head in one.heads() for call in reading.load(one, head.session).calls)
        for one in (store, alone)
    ]
    assert calls[0] == calls[1] and len(store.heads()) == len(alone.heads()) and reading.verify(store).intact


@pytest.mark.parametrize(
    ("change", "problem"),
    [("content = 'x'", "its content was changed"), ("recorded = 'soon'", "was changed or moved")],
)
def test_an_edit_on_a_shard_is_named(db, store, change, problem):
    _, id, _ = say(store, "s", "a", "b", "c")
    Client(db).mutate("chains", f"UPDATE {change} WHERE sequence = 1")
    assert [str(one) for one in eventually(lambda: reading.verify(store).problems)] == [
        f"session s, step 2 (event {id}): {problem}"
    ]


@pytest.mark.parametrize("lines", ["name != ''", "name = ''", "1"])
def test_a_session_that_is_removed_with_its_lines_on_the_list_is_noticed(db, store, delete, lines):
    say(store, "s", "a")
    Client(db).mutate("roster", f"DELETE WHERE {lines}")
    delete("events", "1")
    delete("heads", "'s'")
    say(open_store(db, create=True), "s", "in its place")
    assert any("lines were removed" in str(one) for one in reading.verify(store).problems)


def test_a_removed_session_is_not_hidden_by_a_new_one_of_its_id(store, delete):
    say(store, "s", "a")
    delete("heads", "'s'")
    say(store, "s", "in its place")
    assert list(map(str, reading.verify(store).problems)) == ["session s: was removed"]


def load_format_1(db):
    """As the first release wrote it, with an erased id, a hold and a turn that was never committed."""
    client = Client(db)
    key_path().parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(FORMAT_1 / "key", key_path())
    for table in map(json.loads, (FORMAT_1 / "tables.jsonl").read_text().splitlines()):
        client.run(f"CREATE DATABASE IF NOT EXISTS {client.database}", host=table["host"])
        client.run(re.sub(r"\bold\b", client.database, table["create"]), host=table["host"])
        shard = Client(f"clickhouse://{client.label(table['host'])}/{client.database}")
        shard.insert(table["table"], table["rows"])


@pytest.mark.parametrize("killed", [False, True])
def test_a_store_of_format_1_opens_whole_verifies_and_grows(cli, db, kept_bytes, monkeypatch, killed):
    load_format_1(db)
    if killed:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(PagedRoster, "write", lambda *_: die())
            open_store(db)
    verify = ("verify", "--db", db, "--checkpoint", FORMAT_1 / "checkpoint.txt", "--json")
    seal, store = cli(*verify).row, open_store(db)
    assert (seal["integrity"], seal["events"], len(cli("sessions", "--db", db, "--json").rows)) == ("intact", 15, 4)
    assert texts(store, "for-zzyzxqv") == ["for 1", "about [erased] 1", "for 2", "about [erased] 2"]
    assert (store.bookmark("place"), store.conclusion("own", "judge")) == ("7", "fine")
    assert [grant.name for grant in tokens.grants(store)] == ["ana"]

    say(store, "own", "own 4")
    say(store, "new", "new")
    assert texts(store, "own") == ["own 1", "own 2", "own 3", "own 4"]
    assert [(one.session, one.held) for one in erase(store, ["held", "own"])] == [("held", True), ("own", False)]
    assert cli(*verify).status == 0 and not re.search(b"own 1|never committed|zzyzxqv", kept_bytes())


def test_migrating_hides_no_removal(db):
    load_format_1(db)
    Client(db).run("ALTER TABLE $ledger DELETE WHERE kind = 'head' AND name = 'held'")
    Client(db).await_mutations()
    assert "session held: was removed" in map(str, reading.verify(open_store(db)).problems)


def test_a_wrong_url_or_key_is_refused_before_it_can_do_harm(cli, db, store, cluster):
    first, second = (f"127.0.0.1:{node.port}" for node in cluster.nodes)
    for url, cause in {
        db.replace(f",{second}", ""): "every server of the cluster",
        db.replace(f",{second}", "").partition("?")[0]: "made with ?cluster",
        cluster.url("typo"): "there is no store typo",
        cluster.url("system"): "another program's",
        db.replace("//", "//default:hunter2@"): "refused",
    }.items():
        ran = cli("verify", "--db", url)
        assert ran.status == 2 and cause in ran.err and "hunter2" not in ran.err

    assert cli("verify", "--db", db.replace(f"{first},{second}", f"{second},{first}")).status == 0

    old = key_path().read_text()
    rotate(key_path())
    say(open_store(db), "s", "under the new key")
    new = key_path().read_text()
    key_path().write_text(old)
    with pytest.raises(TachographError, match="copy its key file"):
        say(store, "s", "would doubt the seal")
    key_path().write_text(new)
    say(store, "s", "needs no restart")
    assert reading.verify(store).intact


def test_nothing_is_lost_or_doubled_while_a_server_and_then_each_shard_is_killed(cli, db, tmp_path):
    with ExitStack() as stack:
        engine = stack.enter_context(clickhouse.cluster(tmp_path))
        db = engine.url("fleet")
        store = open_store(db, create=True)
        servers = [stack.enter_context(Served("--db", db, "--share", f"{number}/2")) for number in (1, 2)]
        reader, machines = tokens.issue(store, "ana", "read"), [Machine(f"machine-{number}") for number in range(4)]
        followers = []
        for number, machine in enumerate(machines):
            token = tokens.issue(store, machine.home.name, "send")
            followers.append(machine.command(token, "push", servers[number % 2].url, "--follow", "--every", "0.1"))
            stack.callback(followers[-1].communicate)
            stack.callback(followers[-1].kill)

        stop = threading.Event()
        stack.callback(stop.set)

        def record():
            number = 0
            while not stop.wait(0.05):
                for machine in machines:
                    machine.say(f"{machine.home.name}/{number // 40}/{number % 3}", f"reply {number}")
                number += 1

        def flowing(senders=4):
            before = store.last_position()
            eventually(lambda: len({id.partition("/")[0] for id in store.grown(before)}) >= senders, 90)

        (recorder := threading.Thread(target=record)).start()
        flowing()
        servers[0].process.send_signal(signal.SIGSTOP)  # The other server's machines go on.
        flowing(2)
        servers[0].kill()
        servers[0].start()
        flowing()
        for node in reversed(engine.nodes):
            node.kill()
            assert servers[1].ask("/healthz").status == servers[1].ask("/api/traces", reader).status == 503
            time.sleep(1)
            node.start()
            node.wait()
            flowing()
        stop.set()
        recorder.join()

        recorded = sum(machine.store.last_position() for machine in machines)
        eventually(lambda: store.last_position() >= recorded, 90)
        for follower in followers:
            follower.send_signal(signal.SIGINT)
        assert [follower.wait(30) for follower in followers] == [0] * 4
        assert any("answered 503" in follower.stderr.read() for follower in followers)
        for machine in machines:
            for head in machine.store.heads():
                assert chain(store, head.session) == chain(machine.store, head.session)
        seal = cli("verify", "--db", db, "--json", *(f"--key={machine.public_keys[0]}" for machine in machines)).row
        assert (seal["integrity"], seal["events"], len(seal["signers"])) == ("intact", recorded, 4)
        assert store.last_position() == len(set(store.hashes())) == recorded and all(rows_by_shard(db))
        page = "/api/traces?limit=5000"
        eventually(lambda: sum(one["events"] for one in servers[0].ask(page, reader).json["traces"]) == recorded)
