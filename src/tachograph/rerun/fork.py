"""The one thing that a fork changes."""

from collections.abc import Mapping
from typing import Any

from msgspec import UNSET, Struct

from tachograph.capture.models.bodies import with_system_prompt
from tachograph.model.errors import TachographError
from tachograph.model.payloads import ToolResult
from tachograph.model.values import Json, leaves
from tachograph.rerun.tape import Entry, Tape


class Fork(Struct, frozen=True, omit_defaults=True):
    """The record answers the model calls that ended before step `at`. The rest are live."""

    at: int = 1
    result: Any = UNSET
    """What the tool call at that step returns instead."""
    replace: Mapping[str, str] = {}
    """Texts to exchange: in that tool's result if `at` is a tool call's step, or else in each live request."""
    system: str | None = None
    model: str | None = None

    def call_on(self, tape: Tape) -> Entry | None:
        """The tool call whose result is changed. Raises if the change would do nothing."""
        steps = len(tape.session.events)
        if not 1 <= self.at <= steps:
            raise TachographError(f"there is no step {self.at} to fork at: the session has steps 1 to {steps}")
        calls = [entry for entry in tape.entries if entry.tool is not None]
        call = next((one for one in calls if self.at in (one.step, one.end_step)), None)
        if self.result is not UNSET and not call:
            near = sorted(calls, key=lambda one: abs(one.step - self.at))[:3]
            hint = "".join(f"; {one.tool} is step {one.step}" for one in sorted(near, key=lambda one: one.step))
            raise TachographError(f"step {self.at} is not a tool call, so it has no result to change{hint}")
        if self.result is UNSET and not self.replace:
            return None
        if call and call.tool not in tape.tracked:
            raise TachographError(f"{call.tool} was not tracked, so its result cannot be changed")
        held = [call.answer.output] if call and call.answer else [one.request for one in tape.entries]
        for old in self.replace:
            if not old or not any(old in text for _, text in leaves(held) if isinstance(text, str)):
                where = f"the result of step {self.at}" if call else "any recorded request"
                raise TachographError(f"the text {old!r} is not in {where}")
        return call

    def changed_result(self, recorded: ToolResult | None) -> ToolResult:
        if self.result is not UNSET or not recorded:
            return ToolResult(None if self.result is UNSET else self.result)
        return ToolResult(self._replaced(recorded.output), recorded.is_error, detail=self._replaced(recorded.detail))

    def changed_request(self, body: dict[str, Json], api: str, *, replacing: bool) -> dict[str, Json]:
        body = self._replaced(body) if replacing else dict(body)
        if self.model and "model" in body:
            body["model"] = self.model
        return body if self.system is None else with_system_prompt(body, api, self.system)

    def _replaced(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {name: self._replaced(member) for name, member in value.items()}
        if isinstance(value, list):
            return [self._replaced(member) for member in value]
        if isinstance(value, str):
            for old, new in self.replace.items():
                value = value.replace(old, new)
        return value
