"""The tables. Each shard holds `NAME_shard`, and `NAME` spreads over them by the hash of one column."""

from typing import NamedTuple

from tachograph.model.errors import TachographError
from tachograph.store.clickhouse.client import Client, bind

FORMAT = 2

_RECORD = ("chains", "registers", "roster")
_SYNCING = ("fsync_after_insert", "fsync_part_directory", "min_rows_to_fsync_after_merge")
"""With these, what was acknowledged survives a power cut. Old servers, such as 18, have none of them."""


class _Table(NamedTuple):
    columns: str
    order: str
    version: str = ""
    """Of the rows that are equal in that order, the one that is highest in this column stays."""
    spread: str = "session"
    granule: int = 512
    """The fewest rows that a query reads from each part."""


_TABLES = {
    # Times are text, because a link covers their every digit and old servers round when they parse a float.
    "chains": _Table(
        """name String, edition UInt64, sequence Int64, id String, key String, supersedes String, kind String,
        time String, recorded String, commitment String, hash String, mark String, salt String, content String""",
        "name, edition, sequence, hash",
        spread="name",
    ),
    "registers": _Table(
        """kind String, name String, is_claim UInt8, ballot UInt64, written UInt64, text String, session String,
        title String, length UInt64, edition UInt64""",
        "kind, name, is_claim",
        "ballot",
        spread="name",
        granule=128,
    ),
    "roster": _Table(
        """name String, number UInt64, page String, place UInt64, session String, doubted UInt64, key_id String,
        mac String""",
        "name, number, page",
        "place",
        spread="page",
    ),
    # Of the rows below, only those of the edition in a session's latest entry count.
    "entries": _Table(
        """session String, written UInt64, edition UInt64, stamp String, suspicion Int64, started Nullable(Int64),
        ended Nullable(Int64), labels String, listing String, summary String, mac String""",
        "session",
        "written",
        granule=16,
    ),
    "measures": _Table(
        """session String, written UInt64, edition UInt64, dimension String, key String, time Int64, sessions Int64,
        count Int64, failed Int64, input_tokens Nullable(Int64), output_tokens Nullable(Int64),
        cost_usd Nullable(Float64), unpriced Int64, seconds Nullable(Float64), timed Int64""",
        "dimension, session, key, time",
        "written",
    ),
    "passages": _Table(
        """session String, written UInt64, edition UInt64, number UInt64, event String, kind String, text String,
        words String""",
        "session, number",
        "written",
    ),
    "responses": _Table("session String, id String", "id, session"),
}


def tables(client: Client) -> list[set[str]]:
    """Those on each host. It refuses a URL that does not fit them."""
    query = "SELECT name FROM system.tables WHERE database = ?"
    found = [{name for (name,) in client.rows(query, client.database, host=host)} for host in range(len(client.hosts))]
    names = set().union(*found)
    if names and not names & {"chains_shard", "events_shard"}:
        raise TachographError(f"{client.database} is another program's database, not a Tachograph store")
    if "responses_shard" in names and ("entries" in names) != bool(client.cluster):
        raise TachographError(f"the store was made {'without' if client.cluster else 'with'} ?cluster=NAME in its URL")
    if client.cluster:
        _check_cluster(client)
    return found


def is_whole(client: Client, found: list[set[str]]) -> bool:
    return all(table(client, name) in names for name in _TABLES for names in found)


def create(client: Client) -> None:
    for host in range(len(client.hosts)):
        client.run(f"CREATE DATABASE IF NOT EXISTS {client.database}", host=host)
        known = client.rows("SELECT name FROM system.merge_tree_settings WHERE name IN (?)", _SYNCING, host=host)
        syncing = "".join(f", {setting} = 1" for (setting,) in known)
        for name, (columns, order, version, spread, granule) in _TABLES.items():
            engine = f"ReplacingMergeTree({version}) ORDER BY ({order}) SETTINGS index_granularity = {granule}"
            engine += syncing if name in _RECORD else ""
            client.run(f"CREATE TABLE IF NOT EXISTS ${name}_shard ({columns}) ENGINE = {engine}", host=host)
            if client.cluster:
                shards = bind("?, ?, ?", client.cluster, client.database, f"{name}_shard")
                engine = f"Distributed({shards}, sipHash64({spread}))"
                client.run(f"CREATE TABLE IF NOT EXISTS ${name} AS ${name}_shard ENGINE = {engine}", host=host)


def table(client: Client, name: str) -> str:
    """The table through which all shards are reached."""
    return name if client.cluster else f"{name}_shard"


def _check_cluster(client: Client) -> None:
    """An erasure goes to each host in the URL, so one that is left out would keep what was erased."""
    ((servers,),) = client.rows("SELECT count() FROM system.clusters WHERE cluster = ?", client.cluster or "")
    if servers != len(set(client.hosts)):
        raise TachographError(
            f"the store's URL must name every server of the cluster {client.cluster}, which has {servers}"
        )
