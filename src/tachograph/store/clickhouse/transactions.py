"""Transactions, which ClickHouse does not have.

Heads, the roster and other small things are rows of one table on the first server, beside a row that says whose turn it
is to write. That table changes only by an insert that depends on its version. A server runs one query with a given id
at a time, which makes that insert an atomic compare-and-swap.

A writer takes a turn, sends its events to the shards under the turn's number, and commits with one such insert. Events
of a turn that was never committed do not count. A turn that is taken from a silent writer can no longer be committed,
so safety depends on no clock.
"""

import os
import random
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tachograph.model.errors import TachographError
from tachograph.store.clickhouse.client import Client, Refused, literal, literals
from tachograph.store.clickhouse.schema import FORMAT

BUSY_SECONDS = 30
SILENT_SECONDS = 5.0
"""How long a writer may show no sign of life before another takes its turn."""

_ALREADY_RUNNING = 216


class State(Struct, frozen=True):
    format: int = FORMAT
    version: int = 0
    holder: str = ""
    turn: int = 0
    committed: int = 0
    """The last turn that was."""
    void: tuple[tuple[int, int], ...] = ()
    """The turns strictly between each pair were never committed."""
    position: int = 0
    """That of the last event."""
    keys: tuple[str, ...] = ()
    """The ids of the keys that have sealed anything."""

    def counts(self, turn: int) -> bool:
        return turn <= self.committed and not any(low < turn < high for low, high in self.void)


class Row(NamedTuple):
    text: str
    """Empty for a row that was removed."""
    label: str = ""


Rows = dict[tuple[str, str], Row]
"""By kind and name."""


class Transactions:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._seen = (-1, 0.0)
        """The version of a turn that we found taken, and since when."""

    def read(self, condition: str = "0") -> tuple[State, Rows]:
        """Rows, with the state as it was at the same moment."""
        latest = "SELECT kind, name, argMax(text, version), argMax(label, version) FROM $ledger"
        found = self._client.rows(f"{latest} WHERE kind = 'state' OR ({condition}) GROUP BY kind, name")
        rows = {(kind, name): Row(text, label) for kind, name, text, label in found}
        try:
            state = msgspec.json.decode(rows.pop(("state", ""), Row("{}")).text, type=State)
        except msgspec.DecodeError:
            raise TachographError("the store's ledger was altered: its state cannot be read") from None
        if state.format > FORMAT:
            raise TachographError(f"the store has format {state.format}, which is newer than this Tachograph reads")
        return state, {key: row for key, row in rows.items() if row.text}

    def superseded(self, condition: str) -> str:
        """A condition for some rows' old versions, and for removed rows. ClickHouse keeps it, so it names none."""
        id = "hex(sipHash128(concat(kind, name)))"
        removed = "(kind, name) IN (SELECT kind, name FROM $ledger WHERE text = '')"
        below = "max(version) + (argMax(text, version) = '')"
        rows = self._client.rows(f"SELECT {id} AS id, {below} FROM $ledger WHERE {removed} OR {condition} GROUP BY id")
        return before("version", id, dict(rows))

    def take_turn(self) -> "Turn":
        holder, deadline = os.urandom(8).hex(), time.monotonic() + BUSY_SECONDS
        state, _ = self.read()
        while state.holder != holder:
            if time.monotonic() > deadline:
                raise TachographError("cannot write to the store: other writers keep it busy")
            if state.holder and not self._is_silent(state):
                time.sleep(random.uniform(0.005, 0.04))
            else:
                self.swap(replace(state, holder=holder, turn=state.turn + 1))
            state, _ = self.read()
        return Turn(self, state)

    def _is_silent(self, state: State) -> bool:
        if self._seen[0] != state.version:
            self._seen = (state.version, time.monotonic())
        return time.monotonic() - self._seen[1] > SILENT_SECONDS

    def swap(self, state: State, rows: Mapping[tuple[str, str], Row] = {}) -> None:
        """Store these, if the ledger is still at the state's version. Only a later read tells whether it was."""
        following = replace(state, version=state.version + 1)
        rows = {**rows, ("state", ""): Row(msgspec.json.encode(following).decode())}
        columns = zip(*((*key, row.label, row.text) for key, row in rows.items()), strict=True)
        arrays = ", ".join(f"[{literals(values)}] AS {name}" for name, values in zip("abcd", columns, strict=True))
        statement = (
            f"INSERT INTO $ledger SELECT a, b, c, d, {following.version} FROM (SELECT {arrays}) ARRAY JOIN a, b, c, d "
            f"WHERE (SELECT max(version) FROM $ledger WHERE kind = 'state') = {state.version}"
        )
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self._client.run(statement, query_id=f"tachograph-{self._client.database}", replace_running_query=0)
                return
            except Refused as error:
                if error.code != _ALREADY_RUNNING or time.monotonic() > deadline:
                    raise
                time.sleep(random.uniform(0.002, 0.02))


class Turn:
    """The right to write. A thread shows signs of life for as long as it lasts."""

    def __init__(self, ledger: Transactions, state: State) -> None:
        self.state = state
        self.used = False
        """Whether any shard may have rows under its number."""
        self._ledger = ledger
        self._over = threading.Event()
        self._pulse = threading.Thread(target=self._renew, name="tachograph-turn", daemon=True)
        self._pulse.start()

    def commit(self, rows: Rows, added: int, key: str) -> None:
        state = self._end()
        void = state.void + (((state.committed, state.turn),) if state.turn > state.committed + 1 else ())
        keys, position = tuple(sorted({*state.keys, key})), state.position + added
        self._ledger.swap(
            replace(state, holder="", committed=state.turn, void=void, position=position, keys=keys), rows
        )
        if not self._ledger.read()[0].counts(state.turn):
            raise TachographError("cannot write to the store: this writer fell silent, and another went ahead")

    def give_up(self) -> None:
        """An unused number is handed back, which keeps the list of void turns short."""
        state = self._end()
        with suppress(TachographError):  # Then the next writer waits a little, and takes it.
            self._ledger.swap(replace(state, holder="", turn=state.turn if self.used else state.turn - 1))

    def _end(self) -> State:
        self._over.set()
        self._pulse.join()
        return self.state

    def _renew(self) -> None:
        while not self._over.wait(SILENT_SECONDS / 5):
            with suppress(TachographError):
                self._ledger.swap(self.state)
                if (latest := self._ledger.read()[0]).holder == self.state.holder:
                    self.state = latest


def before(column: str, id: str, bounds: Mapping[str, int]) -> str:
    """The condition that a column is below the bound for its row's id."""
    if not bounds:
        return "0"
    ids = literals(bounds)
    return f"({id} IN ({ids}) AND {column} < transform({id}, [{ids}], {list(bounds.values())}, 0))"


def named(kind: str, name: str) -> str:
    """The condition for one row."""
    return f"kind = '{kind}' AND name = {literal(name)}"
