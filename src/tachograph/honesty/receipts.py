"""A receipt is a signed view of one tool call's two sealed events, to carry to wherever a reply is checked."""

import hashlib
import hmac
from collections.abc import Iterable
from typing import Self

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from tachograph.actions.outcome.reader import result_outcome
from tachograph.actions.outcome.states import Outcome, State
from tachograph.claims.record import Record
from tachograph.evidence.keys import Key
from tachograph.model.errors import TachographError
from tachograph.model.event import Event, Origin
from tachograph.model.payloads import Payload, ToolCall, ToolResult, UserMessage
from tachograph.model.session import Session
from tachograph.model.values import Json, excerpt, leaves
from tachograph.store import reading
from tachograph.store.protocol import Store


class Receipt(Struct, frozen=True, forbid_unknown_fields=True):
    tool_name: str
    arguments: Json
    result: ToolResult
    outcome: Outcome
    is_error: bool
    """Also true for a failure inside a successful response."""
    status_code: int | None
    records_mutated: int | None
    is_empty: bool
    session: str
    events: tuple[str, str]
    """The call's start and end. Both are empty if the store could not be written."""
    key_id: str
    signature: str = ""
    """HMAC-SHA256 of all the other fields."""

    @classmethod
    def issue(cls, key: Key, session: str, events: tuple[str, str], call: ToolCall, result: ToolResult) -> Self:
        ended = result_outcome(call.name, call.arguments, result)
        state = (ended.failed, ended.status_code, ended.records_changed, ended.state is State.EMPTY)
        receipt = cls(call.name, call.arguments, result, ended, *state, session, events, key.id)
        return replace(receipt, signature=receipt._sign(key))

    @property
    def output(self) -> Json:
        return self.result.output

    def holds(self, keys: Iterable[Key]) -> bool:
        signatures = (self._sign(key).encode() for key in keys if key.id == self.key_id)
        return any(hmac.compare_digest(each, self.signature.encode()) for each in signatures)

    def _sign(self, key: Key) -> str:
        signed = asdict(self)
        del signed["signature"]
        fields = msgspec.json.encode([*signed.values()], order="deterministic")
        return hmac.new(bytes.fromhex(key.mac("receipt", b"")), fields, hashlib.sha256).hexdigest()

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        try:
            return msgspec.json.decode(text, type=cls)
        except msgspec.DecodeError as error:
            raise TachographError(f"this is not a receipt: {error}") from None

    def __str__(self) -> str:
        """What happened, for a log. It quotes the tool, and so is not for a customer."""
        ended = self.outcome
        how = {
            State.FAILED: f"failed: {ended.reason}",
            State.PENDING: f"has not taken effect yet: {ended.reason}",
            State.EMPTY: "changed nothing" if ended.records_changed == 0 else "returned nothing",
        }.get(ended.state, "succeeded" if self.output is None else f"succeeded: {excerpt(self.output)}")
        given = excerpt(", ".join(f"{name} {value}".strip() for name, value in leaves(self.arguments)))
        return f"{self.tool_name} ({given}) {how}" if given else f"{self.tool_name} {how}"


def stored_receipts(store: Store, session: str) -> list[Receipt]:
    """The receipts of a stored session, as they were first issued. Its seal must hold, or they would launder it."""
    with store.snapshot():
        id = reading.find(store, session).session
        if reading.verify(store, id).problems:
            raise TachographError(f"session {id} fails verification, so no receipts are issued for it")
        calls = reading.load(store, id).calls
    return [
        Receipt.issue(store.keys.current, id, (call.start.id, call.end.id), call.start.payload, call.end.payload)
        for call in calls
        if call.end
    ]


def record_of(prompt: str, receipts: Iterable[Receipt]) -> Record:
    """The receipts as the session that they tell of."""
    steps: list[tuple[str, Payload]] = [("", UserMessage(prompt))] if prompt else []
    for receipt in receipts:
        steps += zip(receipt.events, (ToolCall(receipt.tool_name, receipt.arguments), receipt.result), strict=True)
    once = {id or f"unsealed {place}": payload for place, (id, payload) in enumerate(steps)}
    events = (Event(id, "", place, payload, Origin("receipt"), 0) for place, (id, payload) in enumerate(once.items()))
    return Record.of(Session("", events))
