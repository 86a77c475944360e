"""The tables. Each shard holds `NAME_shard`, and `NAME` spreads over them by session."""

from tachograph.model.errors import TachographError
from tachograph.store.clickhouse.client import Client, literal

FORMAT = 1

# Times are text, because a link covers their every digit and old servers round when they parse a float.
_SHARDED = {
    "events": """(
        position UInt64, turn UInt64, session String, sequence Int64, id String, key String, supersedes String,
        kind String, time String, recorded String, commitment String, hash String, mark String, salt String,
        content String
    ) ENGINE = MergeTree PARTITION BY intDiv(position, 50000000) ORDER BY (session, position)""",
    # Of the rows below, only those of the edition in a session's latest entry count.
    "entries": """(
        session String, written UInt64, edition UInt64, stamp String, suspicion Int64, started Nullable(Int64),
        ended Nullable(Int64), labels String, listing String, summary String, mac String
    ) ENGINE = ReplacingMergeTree(written) ORDER BY session""",
    "measures": """(
        session String, written UInt64, edition UInt64, dimension String, key String, time Int64, sessions Int64,
        count Int64, failed Int64, input_tokens Nullable(Int64), output_tokens Nullable(Int64),
        cost_usd Nullable(Float64), unpriced Int64, seconds Nullable(Float64), timed Int64
    ) ENGINE = ReplacingMergeTree(written) ORDER BY (dimension, session, key, time)""",
    "passages": """(
        session String, written UInt64, edition UInt64, number UInt64, event String, kind String, text String,
        words String
    ) ENGINE = ReplacingMergeTree(written) ORDER BY (session, number)""",
    "responses": "(session String, id String) ENGINE = ReplacingMergeTree ORDER BY (id, session)",
}
_GRANULES = {"entries": 16}
"""The fewest rows that a query reads from each part. An entry is large, and opening a session wants only one."""
_LEDGER = """ledger (kind String, name String, label String, text String, version UInt64)
    ENGINE = ReplacingMergeTree(version) ORDER BY (kind, name) SETTINGS index_granularity = 128"""


def exists(client: Client) -> bool:
    """The ledger is made last, and on the first server only."""
    tables = _tables(client, 0)
    if "ledger" not in tables and any("ledger" in _tables(client, host) for host in range(1, len(client.hosts))):
        raise TachographError("the store was made with another server first in its URL; keep the hosts in that order")
    if tables - {"ledger", *_SHARDED, *(f"{name}_shard" for name in _SHARDED)} and "events_shard" not in tables:
        raise TachographError(f"{client.database} is another program's database, not a Tachograph store")
    if "ledger" in tables or "events" in tables:
        _check_shards(client)
    return "ledger" in tables


def create(client: Client) -> None:
    if client.cluster:
        _check_cluster(client)
    for host in range(len(client.hosts)):
        client.run(f"CREATE DATABASE IF NOT EXISTS {client.database}", host=host)
        for name, definition in _SHARDED.items():
            local = f"${name}_shard {definition} SETTINGS index_granularity = {_GRANULES.get(name, 512)}"
            client.run(f"CREATE TABLE IF NOT EXISTS {local}", host=host)
            if client.cluster:
                engine = f"Distributed('{client.cluster}', '{client.database}', '{name}_shard', sipHash64(session))"
                client.run(f"CREATE TABLE IF NOT EXISTS ${name} AS ${name}_shard ENGINE = {engine}", host=host)
    client.run(f"CREATE TABLE IF NOT EXISTS ${_LEDGER}")


def table(client: Client, name: str) -> str:
    """The table through which all shards are reached."""
    return name if client.cluster else f"{name}_shard"


def _tables(client: Client, host: int) -> set[str]:
    query = f"SELECT name FROM system.tables WHERE database = {literal(client.database)}"
    return {name for (name,) in client.rows(query, host=host)}


def _check_shards(client: Client) -> None:
    if ("events" in _tables(client, 0)) != bool(client.cluster):
        raise TachographError(f"the store was made {'without' if client.cluster else 'with'} ?cluster=NAME in its URL")
    if client.cluster:
        _check_cluster(client)


def _check_cluster(client: Client) -> None:
    """An erasure goes to each host in the URL, so one that is left out would keep what was erased."""
    ((servers,),) = client.rows(f"SELECT count() FROM system.clusters WHERE cluster = '{client.cluster}'")
    if servers != len(set(client.hosts)):
        raise TachographError(
            f"the store's URL must name every server of the cluster {client.cluster}, which has {servers}"
        )
