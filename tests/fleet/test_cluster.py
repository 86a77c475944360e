"""What only a cluster can get wrong: writers that die or stall, shards that go away, and its own set-up."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from support import clickhouse
from support.console import eventually
from support.fleet import Machine, Served, chain, say
from tachograph.config.paths import key_path
from tachograph.evidence.keys import rotate
from tachograph.fleet import tokens
from tachograph.model.errors import TachographError
from tachograph.store import reading
from tachograph.store.clickhouse import Client, transactions
from tachograph.store.opening import open_store

pytestmark = pytest.mark.parametrize("db", ["cluster"], indirect=True)


def rows_by_shard(db):
    return [Client(db).rows("SELECT count() FROM $events_shard", host=host)[0][0] for host in (0, 1)]


def test_a_writer_that_stalls_loses_its_turn_and_its_events_never_count(db, store, monkeypatch):
    monkeypatch.setattr(transactions, "SILENT_SECONDS", 0.3)
    commit = transactions.Turn.commit

    def stalled(turn, *arguments):
        monkeypatch.setattr(transactions.Turn, "commit", commit)
        turn._end()  # No sign of life, with its events already on a shard.
        say(open_store(db), "s", "from the next writer")
        commit(turn, *arguments)

    monkeypatch.setattr(transactions.Turn, "commit", stalled)
    with pytest.raises(TachographError, match="another went ahead"), store.transaction():
        say(store, "s", "never acknowledged", "nor this")
        say(store, "t", "nor this")
    assert [event.payload.text for event in reading.load(store, "s").events] == ["from the next writer"]
    assert reading.verify(store).intact and store.grown(0) == {"s": 0} and len(list(store.hashes())) == 1
    assert sum(rows_by_shard(db)) == 4
    store.scrub([])
    assert sum(rows_by_shard(db)) == 1


def test_a_slow_writer_keeps_its_turn(db, store, monkeypatch):
    monkeypatch.setattr(transactions, "SILENT_SECONDS", 1.5)
    with ThreadPoolExecutor() as pool, store.transaction():
        waiting = pool.submit(say, open_store(db), "s", "second")
        time.sleep(2.5)
        say(store, "s", "first")
    waiting.result()
    assert [event.payload.text for event in reading.load(store, "s").events] == ["first", "second"]


def test_of_many_swaps_from_one_version_exactly_one_is_stored(db, store):
    book = transactions.Transactions(Client(db))
    with ThreadPoolExecutor(6) as pool:
        for round in range(8):
            state, _ = book.read()
            list(
                pool.map(book.swap, [state] * 6, ({(f"round{round}", str(n)): transactions.Row("x")} for n in range(6)))
            )
            assert len(book.read(f"kind = 'round{round}'")[1]) == 1


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("ALTER TABLE $events_shard UPDATE content = 'x' WHERE sequence = 1", "its content was changed"),
        ("ALTER TABLE $events_shard UPDATE recorded = 'soon' WHERE sequence = 1", "was changed or moved"),
        ("INSERT INTO $events_shard SELECT * FROM $events_shard WHERE sequence = 1", "was inserted"),
    ],
)
def test_an_edit_on_a_shard_is_named(db, store, statement, problem):
    _, id, _ = say(store, "s", "a", "b", "c")
    Client(db).run(statement, host=rows_by_shard(db).index(3))
    assert [str(one) for one in eventually(lambda: reading.verify(store).problems)] == [
        f"session s, step 2 (event {id}): {problem}"
    ]


def test_a_wrong_url_or_key_is_refused_before_it_can_do_harm(cli, db, store, cluster):
    first, second = (f"127.0.0.1:{node.port}" for node in cluster.nodes)
    for url, cause in {
        db.replace(f"{first},{second}", f"{second},{first}"): "keep the hosts in that order",
        db.replace(f",{second}", ""): "every server of the cluster",
        db.replace(f",{second}", "").partition("?")[0]: "made with ?cluster",
        cluster.url("typo"): "there is no store typo",
        cluster.url("system"): "another program's",
        db.replace("//", "//default:hunter2@"): "refused",
    }.items():
        ran = cli("verify", "--db", url)
        assert ran.status == 2 and cause in ran.err and "hunter2" not in ran.err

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

        def flowing():
            before = store.last_position()
            eventually(lambda: len({id.partition("/")[0] for id in store.grown(before)}) == 4, 90)

        (recorder := threading.Thread(target=record)).start()
        flowing()
        eventually(
            lambda: transactions.Transactions(Client(db)).read()[0].holder
        )  # Most likely in the middle of a commit.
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
