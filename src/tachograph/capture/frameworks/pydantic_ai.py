"""PydanticAI: runs, and function tools as they run."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import wraps
from typing import Any

import pydantic_ai
from pydantic_ai.toolsets.function import FunctionToolset

from tachograph.capture.agents import AgentRun, retell_call
from tachograph.capture.calls import ToolRun
from tachograph.capture.recorder import scope
from tachograph.capture.recorder.harmless import harmless
from tachograph.capture.recorder.identity import given_in
from tachograph.capture.recorder.runs import follow
from tachograph.model.payloads import Decision, ToolResult

_DEFERRING = ("ApprovalRequired", "CallDeferred")


def _patch_runs() -> None:
    iterate = pydantic_ai.Agent.iter  # All the ways to run an agent end in this.

    @wraps(iterate)
    @asynccontextmanager
    async def followed(agent: Any, *args: Any, **options: Any) -> AsyncIterator[Any]:
        run, error = _begin(agent, options), None
        before = scope.switch(run.inner) if run else None
        try:
            async with iterate(agent, *args, **options) as theirs:
                yield theirs
        except BaseException as raised:
            error = raised
            raise
        finally:
            if run:
                scope.switch(before)
                with harmless:
                    run.end(None, None if isinstance(error, GeneratorExit) else error)
                    # Structured output comes as a call of a tool that does not exist.
                    retell_call(run.inner, "final_result", lambda output: Decision("structured output", output))

    pydantic_ai.Agent.iter = followed


def _begin(agent: Any, options: dict[str, Any]) -> AgentRun | None:
    with harmless:
        if scope.tapped():
            metadata = options["metadata"] if isinstance(options.get("metadata"), dict) else {}
            ids = {
                name: id for name in ("conversation_id", "user_id") if (id := options.get(name)) not in (None, "new")
            }
            return AgentRun(agent.name, given=given_in(metadata | ids, metadata=metadata))
    return None


class _ToolRun(ToolRun):
    def end(self, output: Any, error: BaseException | None) -> None:
        if type(error).__name__ in _DEFERRING:
            output, error = {"status": "pending", "reason": type(error).__name__}, None
        super().end(output, error)


def _begin_tool(_: Any, /, name: str, tool_args: Any, ctx: Any, *__: Any, **___: Any) -> ToolRun | None:
    if not (where := scope.tapped()):
        return None
    return _ToolRun(where, name, tool_args, "pydantic-ai", ctx.tool_call_id, ToolResult, _deliver, "tool_args")


def _deliver(result: ToolResult) -> object:
    return result.output


_patch_runs()
follow(FunctionToolset, "call_tool", _begin_tool)
