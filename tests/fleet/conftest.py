import re
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from support import clickhouse
from tachograph.config.paths import is_url
from tachograph.evidence.chain import pseudonym
from tachograph.store.clickhouse import Client
from tachograph.store.clickhouse.mutations import await_mutations, mutate
from tachograph.store.opening import open_store

_databases = (f"test_{number}" for number in count())


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    if not clickhouse.SERVER:
        pytest.skip("needs clickhouse-server")
    with clickhouse.cluster(tmp_path_factory.mktemp("cluster")) as engine:
        yield engine


@pytest.fixture(scope="session")
def chdb(tmp_path_factory):
    if not clickhouse.CHDB:
        pytest.skip("needs chdb, which has no build for Python 3.15")
    with clickhouse.chdb(tmp_path_factory.mktemp("chdb")) as engine:
        yield engine


@pytest.fixture(params=["sqlite", "cluster", "chdb"])
def db(request, project):
    """What `--db` takes, for a new store of each kind."""
    if request.param == "sqlite":
        return str(project / "central.db")
    return request.getfixturevalue(request.param).url(next(_databases))


@pytest.fixture
def store(db):
    return open_store(db, create=True)


@pytest.fixture
def kept_bytes(db):
    """All that the database holds: its files, or every row of every table on every shard, current or not."""

    def kept():
        if not is_url(db):
            return b"".join(path.read_bytes() for path in Path(db).parent.glob("central.db*"))
        client, found = Client(db), []
        for host in client.shards:
            own = f"database = '{client.database}'"
            for (table,) in client.rows(
                f"SELECT name FROM system.tables WHERE {own} AND engine != 'Distributed'", host=host
            ):
                found.append(client.run(f"SELECT * FROM ${table} FORMAT JSONCompact", host=host))
            found.append(client.run(f"SELECT command FROM system.mutations WHERE {own} FORMAT JSONCompact", host=host))
        return b"".join(found)

    return kept


@pytest.fixture
def delete(db):
    """Removes events that meet a condition, or the head of a session, behind the store's back."""

    def remove(table, which):
        if not is_url(db):
            rows = f"events WHERE {which}" if table == "events" else f"sessions WHERE session = {which}"
            with closing(sqlite3.connect(db)) as database, database:
                database.execute(f"DELETE FROM {rows}")
        else:
            which = which if table == "events" else f"session = {which}"
            by_name = re.sub(r"session = '(.*?)'", lambda id: f"name = '{pseudonym(id[1])}'", which)
            mutate(Client(db), "chains" if table == "events" else "registers", f"DELETE WHERE {by_name}")
            await_mutations(Client(db))

    return remove
