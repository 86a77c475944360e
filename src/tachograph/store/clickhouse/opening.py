"""Finding a store whole, or else making or migrating it. Any number of processes may do so at once."""

import logging

from msgspec import Struct

from tachograph.evidence.keys import Keyring
from tachograph.model.errors import TachographError
from tachograph.store.clickhouse import schema
from tachograph.store.clickhouse.migration import Migration
from tachograph.store.clickhouse.registers import ABOUT, SHARED, Value
from tachograph.store.clickhouse.snapshot import Record
from tachograph.store.clickhouse.values import decoded, value_of


class About(Struct, frozen=True):
    """It is written last, so it shows that the store is ready."""

    format: int = schema.FORMAT
    keys: tuple[str, ...] = ()
    """The ids of those that have sealed anything."""

    @staticmethod
    def of(value: Value) -> "About":
        about = decoded(value.text, About) or About()
        if about.format > schema.FORMAT:
            raise TachographError(f"the store has format {about.format}, which is newer than this Tachograph reads")
        return about

    def check(self, keys: Keyring) -> None:
        """A writer that lacks a key would take sound seals for broken ones, and mark them as doubted for good."""
        if missing := [id for id in self.keys if not keys.find(id)]:
            raise TachographError(f"the store is sealed with key {missing[0]}; copy its key file to this machine")


def prepare(record: Record, create: bool) -> None:
    client, registers = record.client, record.registers
    found = schema.survey(client)
    old = next((Migration(record, host) for host, server in enumerate(found) if "ledger" in server.tables), None)
    if old:
        About(keys=old.keys()).check(record.keys)
    if old or create:
        schema.create(client, found)
        registers.level(SHARED)
    elif not schema.is_whole(client, found):
        raise TachographError(f"there is no store {client.database} at {client.label(0)}")
    if not registers.read([ABOUT])[ABOUT].value.text:
        if (old or create) and not all(server.can_sync for server in found):
            logging.getLogger("tachograph").warning(
                "tachograph: this ClickHouse is too old to sync, so a power cut there can lose recent traces"
            )
        if old:
            old.copy()
            registers.begin({ABOUT: value_of(About(keys=old.keys()))})
        elif create and not registers.events():  # Or else the seals were deleted, which must show.
            record.roster.begin()
            registers.begin({ABOUT: value_of(About(keys=(record.keys.current.id,)))})
    if old:
        old.drop()
    about = About.of(registers.read([ABOUT])[ABOUT].value)
    if create:
        about.check(record.keys)
