"""How heads and conclusions are filed in registers. No name holds a session's id, which may have to be erased."""

from typing import Any, TypeVar

import msgspec

from tachograph.evidence.chain import Head, pseudonym
from tachograph.store.clickhouse.registers import Key, Value

T = TypeVar("T")


def head_key(session: str) -> Key:
    return "head", pseudonym(session)


def conclusion_key(session: str, name: str) -> Key:
    return "conclusion", f"{pseudonym(session)}/{name}"


def value_of(fields: msgspec.Struct | list[Any]) -> Value:
    return Value(msgspec.json.encode(fields).decode())


def head_value(head: Head, edition: int = 0) -> Value:
    return Value(value_of(head).text, head.session, head.name, head.length, edition)


def head_in(key: Key, value: Value) -> Head | None:
    head = decoded(value.text, Head)
    return head if head and head_key(head.session) == key else None


def decoded(text: str | None, kind: type[T]) -> T | None:
    try:
        return msgspec.json.decode(text or "", type=kind)
    except msgspec.DecodeError:
        return None
