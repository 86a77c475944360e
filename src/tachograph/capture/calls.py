"""One tool call, by whatever route it runs: a decorator, a framework or an MCP client."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec.structs import replace

from tachograph.capture import policy
from tachograph.capture.recorder.placing import for_tool
from tachograph.capture.recorder.recorder import new_call_id
from tachograph.capture.recorder.runs import Run
from tachograph.capture.recorder.scope import Scope
from tachograph.capture.recorder.seen import Entry, holds, same_name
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
        holder: str | None = None,
        function: Any = None,
    ) -> None:
        """`read` makes a result of what the route returns, and `deliver` does the reverse.

        `holder` is the parameter of the route's function that holds the arguments, for a policy that changes them.
        """
        self.name = name
        self.arguments: Json = plain(arguments)
        self.scope = scope = for_tool(scope, name, self.arguments)
        self.via = via
        """The route: `decorator`, `mcp`, `langchain`, `openai-agents`, `crewai` and so on."""
        self.function = function
        """The program's own, where the route knows it."""
        self.result: ToolResult | None = None
        self.end_id = ""
        self.beneath: ToolResult | None = None
        """The result before the framework had it, which may turn an exception into a sentence."""
        self._read, self._deliver = read, deliver
        self._has_next_layer = False
        self._same_as = scope.call if isinstance(scope.call, ToolRun) and scope.call._adopts(self) else None
        super().__init__(scope)
        self.call_id: str
        self.id: str
        """The id of its start."""
        if self._same_as:
            self.call_id, self.id = self._same_as.call_id, self._same_as.id
        else:
            self._start(call_id, holder)
        self.inner = scope.inside(self.id, call=self, narrated=False)
        self._began = time.perf_counter()

    def _adopts(self, inner: "ToolRun") -> bool:
        """Whether a call inside this one is only its next layer, as when a framework's tool is also decorated."""
        if self.result or self._has_next_layer or inner.via == self.via or not same_name(inner.name, self.name):
            return False
        # Frameworks convert arguments on the way, which is harmless unless a policy has to see them.
        self._has_next_layer = not policy.guard() or holds(inner.arguments, self.arguments)
        return self._has_next_layer

    def _start(self, call_id: str | None, holder: str | None) -> None:
        recorder = self.scope.recorder
        entry = recorder.seen.take(self.name, self.arguments, call_id)
        if entry is None:
            entry = Entry(call_id or new_call_id(), self.name, self.arguments, taken=True)
            recorder.seen.running(entry)
        self.call_id = entry.call_id
        self._changes_something = False
        answer = self._ask_policy(guard, holder) if (guard := policy.guard()) else None
        if not entry.start:
            entry.start = self.scope.record(ToolCall(self.name, self.arguments), entry.call_id)
        elif entry.draft and entry.arguments != self.arguments:
            # What ran is the evidence. What the model wrote stays in its response.
            entry.start = recorder.write([replace(entry.draft, payload=ToolCall(entry.name, self.arguments))])[0]
        self.id, entry.draft = entry.start, None
        if answer is None and self._changes_something:
            recorder.sync()
        if answer is None and stand_in:
            answer = stand_in(self)
        if answer is not None:
            self.substitute = partial(self._give, answer)

    def _ask_policy(self, guard: Any, holder: str | None) -> ToolResult | BaseException | None:
        """What to answer in the tool's place, if it may not run."""
        try:
            ruling = guard.check_call(self.name, self.arguments, session=policy.session_of(self.scope.recorder))
        except Exception as error:  # Unlike a fault in recording, this must not let the call through.
            return error
        if ruling is None:
            return None
        self.scope.record(ruling.guardrail(), self.call_id)
        if not ruling.allowed:
            blocked: Exception = guard.Blocked(ruling)
            # Where a framework can tell the model, the agent goes on without the tool.
            return ToolResult(str(blocked), is_error=True) if self._deliver else blocked
        self._changes_something = ruling.classification.effect != "read_only"
        if ruling.arguments != self.arguments:
            self.rewrite = partial(policy.rewritten, self.arguments, ruling.arguments, holder)
            self.arguments = ruling.arguments
        return None

    def _give(self, answer: ToolResult | BaseException) -> Any:
        if isinstance(answer, BaseException):
            raise answer
        self.beneath = answer
        if not self._deliver:
            return answer.output
        self._read = lambda _: answer  # The way through the route's own type and back can lose something.
        return self._deliver(answer)

    def end(self, output: Any, error: BaseException | None) -> None:
        seconds = time.perf_counter() - self._began
        result = ToolResult(output, raised=Raised.of(error)) if error else self._read(output)
        if beneath := self.beneath:
            is_error = beneath.is_error or result.is_error
            result = replace(result, raised=beneath.raised or result.raised, is_error=is_error)
        # Watchers keep the result, and the program may go on to change its output.
        output = plain(result.output) if self.scope.watchers or policy.guard() else result.output
        self.result = replace(result, output=output, seconds=seconds, via=self.via)
        told = self._same_as.scope.watchers if self._same_as else ()
        if self._same_as:
            self._same_as.beneath = self.result
        else:
            self.end_id = self.scope.record(self.result, self.call_id)
            policy.tell(self.scope.recorder, "saw_result", self.name, self.arguments, output)
        for watcher in self.scope.watchers:
            if watcher not in told:
                watcher(self)
