"""`audit_tool`, `MCPClientProxy` and `HonestyAuditor`: recording tool calls, and collecting their receipts."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from typing import Any, Self, overload

import msgspec

from tachograph.capture import mcp
from tachograph.capture.calls import ToolRun
from tachograph.capture.recorder import scope
from tachograph.capture.recorder.runs import F, followed
from tachograph.capture.tools import track_tool
from tachograph.config.paths import key_path
from tachograph.evidence.keys import Key, Keyring
from tachograph.honesty.receipts import Receipt, stored_receipts
from tachograph.model.payloads import ToolCall, ToolResult
from tachograph.model.values import plain
from tachograph.store.opening import open_store

_signed_with: dict[str, Key] = {}
"""The keys that this process has signed with. Some, like that of a store in memory, are in no file."""


@overload
def audit_tool(function: F, /, *, name: str | None = None) -> F: ...
@overload
def audit_tool(function: str | None = None, /, *, name: str | None = None) -> Callable[[F], F]: ...
def audit_tool(function: Any = None, /, *, name: str | None = None) -> Any:
    """`track_tool` by another name. Inside a `HonestyAuditor`, any recorded call gives a receipt."""
    return track_tool(function, name=name)


class MCPClientProxy:
    """Stands in for any client with a `call_tool(name, arguments)` method, and records what goes through it."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self.call_tool = followed(client.call_tool, _begin)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._client, name)

    async def __aenter__(self) -> Self:
        await self._client.__aenter__()
        return self

    async def __aexit__(self, *error: object) -> Any:
        return await self._client.__aexit__(*error)


def _begin(name: str, arguments: object = None, *_: object, **__: object) -> ToolRun:
    return ToolRun(scope.current(), name, arguments or {}, "proxy", read=_result_of, holder="arguments")


def _result_of(answer: object) -> ToolResult:
    """A client may return any value. Unless it is the protocol's own object, a rerun needs it as it was."""
    result = mcp.result_of(answer)
    if hasattr(answer, "content"):
        return result
    return msgspec.structs.replace(result, detail={mcp.RETURNED: plain(answer)})


class Receipts(list[Receipt]):
    """An auditor's receipts at one moment."""

    def __init__(self, issued: list[Receipt]) -> None:
        super().__init__(issued)
        self._issued, self._count = issued, len(issued)

    def since(self) -> list[Receipt]:
        """Those that it has issued after that."""
        return self._issued[self._count :]


class HonestyAuditor:
    """Collects a receipt for each tool call that starts inside its block, in any task or thread."""

    def __init__(self, session: str | None = None, *, db_path: str | os.PathLike[str] | None = None) -> None:
        """Without a name the calls go to the current session."""
        self._session, self._db_path = session, db_path
        self._receipts: list[Receipt] = []
        self._blocks: list[ExitStack] = []

    @property
    def receipts(self) -> Receipts:
        """In the order in which the calls ended."""
        return Receipts(self._receipts)

    @staticmethod
    def load(session: str, *, db_path: str | os.PathLike[str] | None = None) -> list[Receipt]:
        """The receipts of a stored session, by its name or id."""
        return stored_receipts(open_store(db_path), session)

    def __enter__(self) -> Self:
        block = ExitStack()
        if self._session or self._db_path:
            block.enter_context(scope.session(self._session or scope.current().recorder.name, db_path=self._db_path))
        block.enter_context(scope.watching(self._issue))
        self._blocks.append(block)
        return self

    def __exit__(self, *_: object) -> None:
        self._blocks.pop().close()

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, *_: object) -> None:
        self.__exit__()

    def _issue(self, run: scope.RunningCall) -> None:
        call, result = ToolCall(run.name, run.arguments), run.result or ToolResult()
        if run.id:
            writer = run.scope.recorder.writer
            key, session = writer.store.keys.current, writer.session
            # A receipt shows what was sealed, and so no secret either.
            call, result = msgspec.json.decode(
                writer.redactor.encode(plain((call, result))), type=tuple[ToolCall, ToolResult]
            )
        else:
            key, session = _spare_key(), ""
        _signed_with[key.id] = key
        self._receipts.append(Receipt.issue(key, session, (run.id, run.end_id), call, result))


def open_auditors() -> list[HonestyAuditor]:
    """Those whose blocks the running code is in."""
    entered = scope.entered()
    owners = (getattr(watcher, "__self__", None) for watcher in (entered.watchers if entered else ()))
    return [owner for owner in owners if isinstance(owner, HonestyAuditor)]


@cache
def _spare_key() -> Key:
    """A reply can still be checked while the store cannot be written."""
    return Keyring.scratch().current


def is_genuine(receipt: object) -> bool:
    """Whether this is a receipt that this machine's key signed, with nothing changed since."""
    if not isinstance(receipt, Receipt):
        return False
    key = _signed_with.get(receipt.key_id)
    return receipt.holds([key] if key else Keyring.load(key_path()))
