"""The store for a fleet, on one ClickHouse server or a sharded cluster."""

from tachograph.store.clickhouse.client import Away, Client
from tachograph.store.clickhouse.store import ClickHouseStore

__all__ = ["Away", "ClickHouseStore", "Client"]
