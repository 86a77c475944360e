"""What only a cluster can get wrong: shards and servers that go away, and rows that are tampered with."""

import signal
import threading
import time
from contextlib import ExitStack

import msgspec
import pytest
from starlette.testclient import TestClient

from support import clickhouse
from support.console import eventually
from support.fleet import Machine, Served, chain, rows_by_shard, say, texts
from tachograph.evidence.chain import pseudonym
from tachograph.fleet import tokens
from tachograph.fleet.shipping import Shipper
from tachograph.model.errors import TachographError
from tachograph.store import reading
from tachograph.store.adoption import Receipt
from tachograph.store.clickhouse import Client, registers
from tachograph.store.clickhouse.mutations import mutate
from tachograph.store.erasure import Unwanted, erase
from tachograph.store.opening import open_store
from tachograph.web.central import Server
from tachograph.web.indexer import Indexer

pytestmark = pytest.mark.parametrize("db", ["cluster"], indirect=True)


@pytest.mark.parametrize(
    ("change", "problem"),
    [("content = 'x'", "its content was changed"), ("recorded = 'soon'", "was changed or moved")],
)
def test_an_edit_on_a_shard_is_named(db, store, change, problem):
    _, id, _ = say(store, "s", "a", "b", "c")
    mutate(Client(db), "chains", f"UPDATE {change} WHERE sequence = 1")
    assert [str(one) for one in eventually(lambda: reading.verify(store).problems)] == [
        f"session s, step 2 (event {id}): {problem}"
    ]


@pytest.mark.parametrize("lines", ["name != ''", "name = ''", "1"])
def test_a_session_that_is_removed_with_its_lines_on_the_list_is_noticed(db, store, delete, lines):
    say(store, "s", "a")
    mutate(Client(db), "roster", f"DELETE WHERE {lines}")
    delete("events", "1")
    delete("heads", "'s'")
    say(open_store(db, create=True), "s", "in its place")
    assert any("lines were removed" in str(one) for one in reading.verify(store).problems)


def test_a_removed_session_is_not_hidden_by_a_new_one_of_its_id(store, delete):
    say(store, "s", "a")
    delete("heads", "'s'")
    say(store, "s", "in its place")
    assert list(map(str, reading.verify(store).problems)) == ["session s: was removed"]


@pytest.mark.parametrize("shard", [0, 1])
def test_a_shared_value_that_a_dying_writer_left_on_one_shard_can_be_changed_from_either(db, store, monkeypatch, shard):
    client, insert = store._record.client, store._record.client.insert
    with monkeypatch.context() as patch:
        patch.setattr(client, "insert", lambda table, rows: insert(table, {shard: rows.get(shard, [])}))
        store.set_tokens("half")
    monkeypatch.setattr(registers.random, "sample", lambda *_: [1 - shard, shard])
    assert store.tokens() == ""
    store.set_tokens("whole")
    assert [store._record.registers.where("kind = 'tokens'", host)[registers.TOKENS].value.text for host in (0, 1)] == [
        "whole"
    ] * 2


@pytest.mark.parametrize("shard", [0, 1])
def test_a_shard_that_hangs_holds_up_only_its_own_sessions(db, store, cluster, monkeypatch, shard):
    machine, token = Machine("laptop"), tokens.issue(store, "laptop", "send")
    erase(store, None, Unwanted("zzyzxqv"))
    for number in range(12):
        machine.say(f"s{number}", "one", "two")
    client, server = store._record.client, TestClient(Server(store, Indexer(store)))
    others = {head.session for head in machine.store.heads() if client.shard_of(pseudonym(head.session)) != shard}
    (node,) = (node for node in cluster.nodes if node.port == client.hosts[shard][1])

    def send(parts):
        body, headers = msgspec.msgpack.encode(parts), {"Authorization": f"Bearer {token}"}
        return msgspec.json.decode(server.post("/v1/events", content=body, headers=headers).content, type=list[Receipt])

    shipper = Shipper(machine.store, "central", send)
    with monkeypatch.context() as patch, ExitStack() as stack:
        patch.setattr("tachograph.store.clickhouse.client.LOOKUP_SECONDS", 3)
        node.process.send_signal(signal.SIGSTOP)
        stack.callback(node.process.send_signal, signal.SIGCONT)
        with pytest.raises(TachographError, match=f"{12 - len(others)} sessions must wait"):
            shipper.push()
        assert shipper.added == 2 * len(others) > 0 and server.get("/readyz").status_code == 200
        assert all(chain(store, session) == chain(machine.store, session) for session in others)
    client._shunned_until.clear()
    shipper.push()
    assert (shipper.added, shipper.refused) == (24, {}) and reading.verify(store).events == 24


def test_a_shard_that_was_emptied_is_noticed_and_lets_nothing_erased_back(db, store):
    client = store._record.client
    say(store, "s", "a")
    erase(store, None, Unwanted("zzyzxqv"))
    client.run(f"DROP DATABASE {client.database}", host=client.shard_of(pseudonym("s")))
    store = open_store(db, create=True)
    say(store, "s", "zzyzxqv")
    assert texts(store, "s") == ["[erased]"] and not reading.verify(store).intact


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
        assert any("for a shard that is away" in follower.stderr.read() for follower in followers)
        for machine in machines:
            for head in machine.store.heads():
                assert chain(store, head.session) == chain(machine.store, head.session)
        seal = cli("verify", "--db", db, "--json", *(f"--key={machine.public_keys[0]}" for machine in machines)).row
        assert (seal["integrity"], seal["events"], len(seal["signers"])) == ("intact", recorded, 4)
        assert store.last_position() == len(set(store.hashes())) == recorded and all(rows_by_shard(db))
        page = "/api/traces?limit=5000"
        eventually(lambda: sum(one["events"] for one in servers[0].ask(page, reader).json["traces"]) == recorded)
