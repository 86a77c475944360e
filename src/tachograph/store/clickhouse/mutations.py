"""Having ClickHouse take rows off its disks, which it does in the background."""

import time
from collections.abc import Callable
from functools import partial

from tachograph.model.errors import TachographError
from tachograph.store.clickhouse.client import Client, Refused
from tachograph.store.clickhouse.sql import bind

_NOTHING_MERGED = 388
_PATIENCE_SECONDS = 3600


def mutate(client: Client, table: str, change: str) -> None:
    """Have each shard start to write this table anew. ClickHouse keeps the text of the change."""
    for host in client.shards:
        client.run(f"ALTER TABLE ${table}_shard {change}", host=host)


def await_mutations(client: Client) -> None:
    running = "SELECT 1 FROM system.mutations WHERE database = ? AND NOT is_done"
    for host in client.shards:
        _wait_while(partial(client.rows, running, client.database, host=host))


def await_old_files(client: Client) -> None:
    """Those that merges and mutations have replaced by now. A server that cannot sync keeps them for minutes."""
    syncing = "SELECT name FROM system.tables WHERE database = ? AND position(engine_full, 'fsync_after_insert') > 0"
    parts = "SELECT concat(table, name) AS part FROM system.parts WHERE database = ? AND NOT active"
    replaced = bind(f"{parts} AND table IN ({syncing})", client.database, client.database)
    for host in client.shards:
        if old := [part for (part,) in client.rows(replaced, host=host)]:
            _wait_while(partial(client.rows, f"{replaced} AND part IN (?)", old, host=host))


def merge(client: Client, table: str) -> None:
    """Have each shard drop the rows that later ones replaced."""
    for host in client.shards:
        _wait_while(partial(_declines_to_merge, client, table, host))


def _declines_to_merge(client: Client, table: str, host: int) -> bool:
    """As it does while other work holds a part."""
    try:
        client.run(f"OPTIMIZE TABLE ${table}_shard PARTITION tuple() FINAL", host=host, optimize_throw_if_noop=1)
    except Refused as error:
        if error.code != _NOTHING_MERGED:
            raise
        return bool(client.rows(f"SELECT 1 FROM ${table}_shard LIMIT 1", host=host))
    return False


def _wait_while(is_busy: Callable[[], object]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while is_busy():
        if time.monotonic() > deadline:
            raise TachographError("ClickHouse is still deleting (see system.mutations); run the command again")
        time.sleep(0.05)
