"""Deleting what erasures have left behind: earlier editions and heads, and the rows of writers that failed."""

from collections.abc import Callable, Mapping, Sequence

from tachograph.evidence.chain import pseudonym
from tachograph.store.clickhouse.mutations import await_mutations, await_old_files, merge, mutate
from tachograph.store.clickhouse.registers import Value
from tachograph.store.clickhouse.snapshot import Record
from tachograph.store.clickhouse.sql import digest_among
from tachograph.store.clickhouse.transaction import Transaction
from tachograph.store.clickhouse.values import head_key
from tachograph.store.contention import retried
from tachograph.store.index import EVERY, Index

_KEPT_TEXTS = "kind IN ('conclusion', 'bookmark')"


def scrub(record: Record, index: Index, sessions: Sequence[str], leaks: Callable[[str], object] | None) -> None:
    """It also finishes an erasure that was killed.

    What a killed writer left beside a chain may hold the value too. Clearing that away makes any writer that is busy
    with the session begin again, so it is done only when a value must go.
    """
    registers, strays = record.registers, sorted(record.chains.strays())
    if leaks:
        heads = {name: _past_edition(record, name, edition) for name, edition in dict(strays).items()}
    else:
        seen = registers.read(head_key(name) for name, _ in strays)
        outdated = {name for name, edition in strays if edition < seen[head_key(name)].value.edition}
        heads = {name: registers.settled(head_key(name)) for name in outdated}
    ids = {*sessions, *(head.session for head in heads.values() if head.session)}
    renamed = {id for id in ids if pseudonym(id) == id}
    old_ids = [id for id in index.stamps(EVERY) if pseudonym(id) in renamed] if renamed else []
    index.forget([*ids, *old_ids])
    record.roster.forget_ids(renamed)
    if leaks:
        kept = registers.where(_KEPT_TEXTS)
        leaking = [name for (_, name), register in kept.items() if leaks(f"{name} {register.value.text}")]
        drop_registers(record, f"{_KEPT_TEXTS} AND {digest_among('name', leaking)}")
    _delete_before(record, heads)


def withdraw(record: Record, editions: Mapping[str, int]) -> None:
    """What a commit inserted in vain, after an erasure had cleared up."""
    _delete_before(record, {name: _past_edition(record, name, edition) for name, edition in editions.items()})


def drop_registers(record: Record, condition: str) -> None:
    if record.registers.where(f"{condition} LIMIT 1"):
        mutate(record.client, "registers", f"DELETE WHERE {condition}")


def _delete_before(record: Record, heads: Mapping[str, Value]) -> None:
    merge(record.client, "registers")  # Earlier heads and conclusions go with it.
    record.chains.delete_before({name: head.edition for name, head in heads.items()})
    await_mutations(record.client)
    await_old_files(record.client)


@retried
def _past_edition(record: Record, name: str, stray: int) -> Value:
    """The session's settled head, in a later edition than this. Of a removed session, all that is left stays."""
    key, transaction = head_key(name), Transaction(record)
    head = transaction.head(key)
    if stray >= transaction.get(key).edition and (head or not record.roster.numbers([name])):
        transaction.rewrite(head.session if head else name, [])
    transaction.commit()
    return record.registers.settled(key)
