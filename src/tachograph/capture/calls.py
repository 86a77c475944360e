"""One tool call, by whatever route it runs: a decorator, a framework or an MCP client."""

import time
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from tachograph.capture.ledger import Entry, same_name
from tachograph.capture.recorder import new_call_id
from tachograph.capture.runs import Run
from tachograph.capture.scope import Scope
from tachograph.model.payloads import Raised, ToolCall, ToolResult
from tachograph.model.values import Json, plain

stand_in: "Callable[[ToolRun], Callable[[], Any] | None] | None" = None
"""The seam for answering from a record. Given a call that is about to run, it may return a function to call instead,
which returns what the route's own code would have (see `ToolRun.via`) or raises."""


class ToolRun(Run):
    def __init__(
        self,
        scope: Scope,
        name: str,
        arguments: object,
        via: str = "decorator",
        call_id: str | None = None,
        read: Callable[[Any], ToolResult] = ToolResult,
    ) -> None:
        """`read` makes a result of what the tool returns."""
        self.scope = scope
        self.name = name
        self.arguments: Json = plain(arguments)
        self.via = via
        """The route: `decorator`, `mcp`, `langchain`, `openai-agents` or `crewai`."""
        self.result: ToolResult | None = None
        self.end_id = ""
        self.beneath: ToolResult | None = None
        """The result before the framework had it, which may turn an exception into a sentence."""
        self._read = read
        around = scope.call
        self._same_as = around if around and around.is_reached_by(name, via) else None
        self.call_id: str
        self.id: str
        """The id of its start."""
        self.call_id, self.id = (self._same_as.call_id, self._same_as.id) if self._same_as else self._start(call_id)
        super().__init__(scope.inside(self.id, call=self))
        if stand_in and not self._same_as:
            self.substitute = stand_in(self)
        self._began = time.perf_counter()

    def is_reached_by(self, name: str, via: str) -> bool:
        """Whether a call inside this one is only its next layer, as when a framework's tool is also decorated."""
        return self.result is None and via != self.via and same_name(name, self.name)

    def _start(self, call_id: str | None) -> tuple[str, str]:
        recorder, call = self.scope.recorder, ToolCall(self.name, self.arguments)
        entry = recorder.ledger.take(self.name, self.arguments, call_id)
        if entry is None:
            entry = Entry(call_id or new_call_id(), self.name, self.arguments, taken=True)
            recorder.ledger.running(entry)
        if not entry.start:
            entry.start = self.scope.record(call, entry.call_id)
        elif entry.draft and entry.arguments != self.arguments:
            # What ran is the evidence. What the model wrote stays in its response.
            entry.start = recorder.write([replace(entry.draft, payload=ToolCall(entry.name, self.arguments))])[0]
        entry.draft = None
        return entry.call_id, entry.start

    def end(self, output: Any, error: BaseException | None) -> None:
        seconds = time.perf_counter() - self._began
        result = ToolResult(output, raised=Raised.of(error)) if error else self._read(output)
        if beneath := self.beneath:
            is_error = beneath.is_error or result.is_error
            result = replace(result, raised=beneath.raised or result.raised, is_error=is_error)
        self.result = replace(result, output=plain(result.output), seconds=seconds)
        told = self._same_as.scope.watchers if self._same_as else ()
        if self._same_as:
            self._same_as.beneath = self.result
        else:
            self.end_id = self.scope.record(self.result, self.call_id)
        for watcher in self.scope.watchers:
            if watcher not in told:
                watcher(self)
