"""The tables. Each shard holds `NAME_shard`, and `NAME` reaches them all."""

from typing import NamedTuple

from tachograph.model.errors import TachographError
from tachograph.store.clickhouse.client import Client
from tachograph.store.clickhouse.sql import bind

FORMAT = 2

_SYNCING = {"fsync_after_insert": 1, "fsync_part_directory": 1, "min_rows_to_fsync_after_merge": 1}
"""With these, what was acknowledged survives a power cut. Old servers, such as 18, have none of them."""
_CLEANING = {"old_parts_lifetime": 0, "cleanup_delay_period": 1, "max_cleanup_delay_period": 1}
_CLEANING |= {"cleanup_delay_period_random_add": 0}
"""Files that were replaced are a safety net only where the new ones are not synced, and they hold what was erased."""
_NEWER_SETTINGS = {"async_insert": 0, "use_query_cache": 0}
"""A commit would wait for a timer at each insert, or check its claim against an old answer."""


class Server(NamedTuple):
    tables: dict[str, str]
    """Each with its engine and settings."""
    settings: set[str]
    """Which of ours it knows."""

    @property
    def can_sync(self) -> bool:
        return _SYNCING.keys() <= self.settings


class _Table(NamedTuple):
    columns: str
    order: str
    version: str = ""
    """Of the rows that are equal in that order, the one that is highest in this column stays."""
    spread: str = ", sipHash64(session)"
    """How ClickHouse picks a row's shard. Those of the record are sent to the shard that `Client.shard_of` names."""
    granule: int = 512
    """The fewest rows that a query reads from each part."""


_TABLES = {
    # Times are text, because a link covers their every digit and old servers round when they parse a float.
    "chains": _Table(
        """name String, edition UInt64, sequence Int64, id String, key String, supersedes String, kind String,
        time String, recorded String, commitment String, hash String, mark String, salt String, content String""",
        "name, edition, sequence, hash",
        spread="",
    ),
    "registers": _Table(
        """kind String, name String, is_claim UInt8, ballot UInt64, written UInt64, text String, session String,
        title String, length UInt64, edition UInt64""",
        "kind, name, is_claim",
        "ballot",
        spread="",
        granule=128,
    ),
    "roster": _Table(
        """name String, number UInt64, page String, place UInt64, session String, doubted UInt64, key_id String,
        mac String""",
        "name, number, page",
        "place",
        spread="",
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
    "bills": _Table("session String, written UInt64, edition UInt64, id String", "id, session", "written"),
}


def survey(client: Client) -> list[Server]:
    """Sorts the client's hosts by their places in the store, and refuses a URL that does not fit it."""
    found = {address: _server(client, host) for host, address in enumerate(client.hosts)}
    names = {name for server in found.values() for name in server.tables}
    if names and not any(name.startswith(("place_", "events_shard")) for name in names):
        raise TachographError(f"{client.database} is another program's database, not a Tachograph store")
    if "measures_shard" in names and ("entries" in names) != bool(client.cluster):
        raise TachographError(f"the store was made {'without' if client.cluster else 'with'} ?cluster=NAME in its URL")
    if client.cluster:
        _check_cluster(client)
    places = [_place(client, host) for host in client.shards]
    taken = {name: address for address, server in found.items() for name in server.tables if name.startswith("place_")}
    new = sorted((address for address in found if address not in taken.values()), reverse=True)
    if not taken.keys() <= {*places} or len(taken) + len(new) != len(places):
        raise TachographError("the store was made on another set of shards, and its sessions cannot move")
    client.hosts = [taken.get(place) or new.pop() for place in places]
    known_to_all = set.intersection(*(server.settings for server in found.values()))
    client.settings |= {name: value for name, value in _NEWER_SETTINGS.items() if name in known_to_all}
    return [found[address] for address in client.hosts]


def is_whole(client: Client, found: list[Server]) -> bool:
    return all(client.whole(name) in server.tables for name in _TABLES for server in found)


def create(client: Client, found: list[Server]) -> None:
    """What is missing. Tables that were made before their server could sync learn it."""
    for host, server in enumerate(found):
        ours = (_SYNCING | _CLEANING).items() if server.can_sync else ()
        settings = [f"{name} = {value}" for name, value in ours if name in server.settings]
        wanted = {_place(client, host): "(nothing UInt8) ENGINE = MergeTree ORDER BY nothing"}
        for name, (columns, order, version, spread, granule) in _TABLES.items():
            tuning = ", ".join([f"index_granularity = {granule}", *settings])
            shard = f"{name}_shard"
            wanted[shard] = f"({columns}) ENGINE = ReplacingMergeTree({version}) ORDER BY ({order}) SETTINGS {tuning}"
            if client.cluster:
                shards = bind("?, ?, ?", client.cluster, client.database, shard)
                wanted[name] = f"({columns}) ENGINE = Distributed({shards}{spread})"
            if settings and shard in server.tables and settings[0] not in server.tables[shard]:
                client.run(f"ALTER TABLE ${shard} MODIFY SETTING {', '.join(settings)}", host=host)
        if not server.tables:
            client.run(f"CREATE DATABASE IF NOT EXISTS {client.database}", host=host)
        for name, definition in wanted.items():
            if name not in server.tables:
                client.run(f"CREATE TABLE IF NOT EXISTS ${name} {definition}", host=host)


def _place(client: Client, host: int) -> str:
    """An empty table whose name says which shard this is, whatever the order in a URL or in ClickHouse's config."""
    return f"place_{host + 1}_of_{len(client.hosts)}"


def _server(client: Client, host: int) -> Server:
    tables = client.rows("SELECT name, engine_full FROM system.tables WHERE database = ?", client.database, host=host)
    known = "SELECT name FROM system.merge_tree_settings WHERE name IN (?) UNION ALL SELECT name FROM system.settings"
    settings = client.rows(f"{known} WHERE name IN (?)", _SYNCING | _CLEANING, _NEWER_SETTINGS, host=host)
    return Server(dict(tables), {name for (name,) in settings})


def _check_cluster(client: Client) -> None:
    """An erasure goes to each host in the URL, so one that is left out would keep what was erased."""
    query = "SELECT count(), uniqExact(shard_num) FROM system.clusters WHERE cluster = ?"
    ((servers, shards),) = client.rows(query, client.cluster or "")
    if servers != shards:
        raise TachographError(
            f"the cluster {client.cluster} has replicas, and the store needs one server for each shard"
        )
    if not servers == len(client.hosts) == len(set(client.hosts)):
        raise TachographError(
            f"the store's URL must name every server of the cluster {client.cluster}, which has {servers}"
        )
