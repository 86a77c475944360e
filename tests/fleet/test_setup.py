"""Setting a ClickHouse store up: its URL, its grants, its tables and the migration from format 1."""

import json
import random
import re
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from support import clickhouse
from support.fleet import Machine, certificate, die, say, texts
from tachograph.analysis.index import indexing
from tachograph.config.paths import key_path
from tachograph.evidence.keys import rotate
from tachograph.fleet import tokens
from tachograph.model.errors import TachographError
from tachograph.store import reading
from tachograph.store.clickhouse import Client, schema
from tachograph.store.clickhouse.mutations import await_mutations
from tachograph.store.clickhouse.roster import PagedRoster
from tachograph.store.erasure import Unwanted, erase
from tachograph.store.opening import open_store

FORMAT_1 = Path(__file__).with_name("format-1")
DOCS = Path(__file__).parents[2] / "docs" / "fleet.md"

on_cluster = pytest.mark.parametrize("db", ["cluster"], indirect=True)


def load_format_1(db):
    """As the first release wrote it, with an erased id, a hold and a turn that was never committed."""
    client = Client(db)
    key_path().parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(FORMAT_1 / "key", key_path())
    for table in map(json.loads, (FORMAT_1 / "tables.jsonl").read_text().splitlines()):
        host, create = table["host"] % len(client.hosts), table["create"].replace("TABLE", "TABLE IF NOT EXISTS")
        client.run(f"CREATE DATABASE IF NOT EXISTS {client.database}", host=host)
        client.run(re.sub(r"\bold\b", client.database, create), host=host)
        client.insert(table["table"], {host: table["rows"]})


@on_cluster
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


@on_cluster
def test_migrating_hides_no_removal(db):
    load_format_1(db)
    Client(db).run("ALTER TABLE $ledger DELETE WHERE kind = 'head' AND name = 'held'", host=0)
    await_mutations(Client(db))
    assert "session held: was removed" in map(str, reading.verify(open_store(db)).problems)


@on_cluster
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

    say(store, "s", "a")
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


@pytest.mark.skipif(not (clickhouse.SERVER and shutil.which("openssl")), reason="needs clickhouse-server and openssl")
def test_over_tls_only_a_trusted_clickhouse_is_used(cli, tmp_path, monkeypatch):
    (port,), (public, private) = clickhouse.free_ports(1), certificate()
    files = f"<certificateFile>{public}</certificateFile><privateKeyFile>{private}</privateKeyFile>"
    files += "<verificationMode>none</verificationMode>"  # Of its clients.
    tls = f"<https_port>{port}</https_port><openSSL><server>{files}</server></openSSL>"
    with clickhouse.cluster(tmp_path, 1, tls):
        db = f"clickhouses://127.0.0.1:{port}/tachograph"
        assert "certificate verify failed" in cli("verify", "--db", db).err
        monkeypatch.setenv("SSL_CERT_FILE", str(public))
        say(open_store(db, create=True), "s", "a")
        assert cli("verify", "--db", db, "--json").row["events"] == 1


@on_cluster
def test_a_cluster_that_has_changed_its_size_is_refused(db, store):
    Client(db).run(
        "RENAME TABLE $place_1_of_2 TO $place_1_of_3", host=Client(db).hosts.index(store._record.client.hosts[0])
    )
    with pytest.raises(TachographError, match="another set of shards"):
        open_store(db, create=True)


@pytest.mark.parametrize("db", ["cluster", "chdb"], indirect=True)
def test_any_text_is_bound_as_itself(db):
    signs = [*map(chr, range(128)), *"\\\\''??$$é東😀\u2028", "\\x27", "--", "/*", "{a:String}"]
    chance = random.Random(7)
    some = ["".join(chance.choices(signs, k=chance.randrange(12))) for _ in range(2000)]
    ((back,),) = Client(db).rows("SELECT arrayMap(text -> hex(text), [?])", some)
    assert [bytes.fromhex(one).decode() for one in back] == some


@pytest.mark.parametrize("db", ["chdb"], indirect=True)
def test_a_current_clickhouse_syncs_even_tables_from_before_its_upgrade(db):
    client = Client(db)
    schema.create(client, [server._replace(settings=set()) for server in schema.survey(client)])
    client = open_store(db, create=True)._record.client
    engines = [engine for name, engine in schema.survey(client)[0].tables.items() if name.endswith("_shard")]
    assert len(engines) == 7 and all("fsync_after_insert = 1" in engine for engine in engines)
    assert client.rows("SELECT getSetting('async_insert')") == [[False]]


@pytest.mark.parametrize("db", ["chdb"], indirect=True)
def test_a_current_clickhouse_keeps_no_file_with_what_was_erased(store, chdb):
    value = "qj7zx2wv9k"

    def on_disk():
        files = (path for path in chdb.nodes[0].folder.rglob("*") if path.is_file())
        with suppress(FileNotFoundError):
            return any(value.encode() in path.read_bytes() for path in files)
        return on_disk()

    say(store, "s", f"about {value}", name=value)
    indexing.refresh(store)
    assert on_disk()
    erase(store, None, Unwanted(value))
    assert not on_disk()


@pytest.mark.skipif(not clickhouse.CHDB, reason="needs chdb")
def test_the_documented_grants_are_enough_for_each_job(cli, tmp_path):
    documented = DOCS.read_text().partition("```sql")[2].partition("```")[0]
    reader, writer, maker = (re.findall(r"GRANT (.*) TO", part) for part in documented.split("--")[1:])
    with clickhouse.chdb(tmp_path, ["ALL ON *.*"]) as engine:
        load_format_1(engine.url("tachograph"))
    with clickhouse.chdb(tmp_path, [*reader, *writer, *maker]) as engine:
        db = engine.url("tachograph")
        assert cli("verify", "--db", db, "--checkpoint", FORMAT_1 / "checkpoint.txt").status == 0
        Client(db).run("CREATE DATABASE IF NOT EXISTS tachograph", host=0)
        open_store(db, create=True)
    with clickhouse.chdb(tmp_path, [*reader, *writer]) as engine:
        db, machine = engine.url("tachograph"), Machine("laptop")
        machine.say("about-qqzzy", "words")
        assert machine.push(open_store(db, create=True)).added == 1
        for command in ("token add bo --read", "work --once", "search words", "stats", "checkpoint"):
            assert cli(*command.split(), "--db", db).status == 0
        assert [change.events for change in erase(open_store(db), None, Unwanted("qqzzy"))] == [0]
    with clickhouse.chdb(tmp_path, reader) as engine:
        db = engine.url("tachograph")
        assert cli("verify", "--db", db).status == cli("show", "own", "--db", db).status == 0
        assert "Not enough privileges" in cli("token", "add", "cy", "--read", "--db", db).err


def test_a_clickhouse_that_cannot_sync_is_used_and_named_once(cli, cluster, caplog):
    for name in ("ana", "bo"):
        assert cli("token", "add", name, "--read", "--db", cluster.url("unsynced")).status == 0
    assert caplog.text.count("too old to sync") == 1
