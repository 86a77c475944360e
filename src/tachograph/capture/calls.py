"""One tool call, by whatever route it runs: a decorator, a framework or an MCP client."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec.structs import replace

from tachograph.capture.ledger import Entry, same_name
from tachograph.capture.recorder import new_call_id
from tachograph.capture.runs import Run
from tachograph.capture.scope import Scope
from tachograph.model.payloads import Raised, ToolCall, ToolResult
from tachograph.model.values import Json, plain

stand_in: "Callable[[ToolRun], ToolResult | BaseException | None] | None" = None
"""The seam for answering from a record. Given a call that is about to run, it may return the result to give the
program instead, or the exception to raise. Either is recorded as the call's end."""


class ToolRun(Run):
    def __init__(
        self,
        scope: Scope,
        name: str,
        arguments: object,
        via: str = "decorator",
        call_id: str | None = None,
        read: Callable[[Any], ToolResult] = ToolResult,
        deliver: Callable[[ToolResult], Any] | None = None,
    ) -> None:
        """`read` makes a result of what the route returns, and `deliver` does the reverse."""
        self.scope = scope
        self.name = name
        self.arguments: Json = plain(arguments)
        self.via = via
        """The route: `decorator`, `mcp`, `langchain`, `openai-agents`, `crewai` and so on."""
        self.result: ToolResult | None = None
        self.end_id = ""
        self.beneath: ToolResult | None = None
        """The result before the framework had it, which may turn an exception into a sentence."""
        self._read, self._deliver = read, deliver
        around = scope.call
        self._same_as = around if around and around.is_reached_by(name, via) else None
        self.call_id: str
        self.id: str
        """The id of its start."""
        self.call_id, self.id = (self._same_as.call_id, self._same_as.id) if self._same_as else self._start(call_id)
        super().__init__(scope.inside(self.id, call=self))
        if not self._same_as and stand_in and (answer := stand_in(self)) is not None:
            self.substitute = partial(self._give, answer)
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

    def _give(self, answer: ToolResult | BaseException) -> Any:
        if isinstance(answer, BaseException):
            raise answer
        self.beneath = answer
        return self._deliver(answer) if self._deliver else answer.output

    def end(self, output: Any, error: BaseException | None) -> None:
        seconds = time.perf_counter() - self._began
        result = ToolResult(output, raised=Raised.of(error)) if error else self._read(output)
        if beneath := self.beneath:
            is_error = beneath.is_error or result.is_error
            result = replace(result, raised=beneath.raised or result.raised, is_error=is_error)
        # Watchers keep the result, and the program may go on to change its output.
        output = plain(result.output) if self.scope.watchers else result.output
        self.result = replace(result, output=output, seconds=seconds)
        told = self._same_as.scope.watchers if self._same_as else ()
        if self._same_as:
            self._same_as.beneath = self.result
        else:
            self.end_id = self.scope.record(self.result, self.call_id)
        for watcher in self.scope.watchers:
            if watcher not in told:
                watcher(self)
