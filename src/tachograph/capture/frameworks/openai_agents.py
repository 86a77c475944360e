"""The OpenAI Agents SDK: runs, handoffs, function tools and guardrails. It does not rely on the SDK's tracing."""

import asyncio
from functools import partial, wraps
from typing import Any

import agents
from agents.run import AgentRunner
from agents.run_internal import tool_execution

from tachograph.capture.agents import AgentRun, retell_call
from tachograph.capture.calls import ToolRun
from tachograph.capture.frameworks.untapped import ModelWatch
from tachograph.capture.recorder import scope
from tachograph.capture.recorder.harmless import contained, harmless
from tachograph.capture.recorder.identity import Given, given_in
from tachograph.capture.recorder.recorder import Recorder
from tachograph.capture.recorder.runs import Observed, follow
from tachograph.capture.recorder.scope import Scope
from tachograph.ingest.containers import json_or_text
from tachograph.model.payloads import Guardrail, Handoff, Raised, ToolResult
from tachograph.model.values import Json, plain, text_of


class Hooks(agents.AgentHooks):  # type: ignore[misc]
    """Marks an agent: a run that starts with it, or is handed to it, is recorded by this recorder."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder

    def __deepcopy__(self, _: object) -> "Hooks":
        return self


class _Run(AgentRun):
    """Follows one run through the SDK's run hooks."""

    model: ModelWatch | None = None

    def end(self, output: Any, error: BaseException | None) -> None:
        if error and "Tripwire" in type(error).__name__:
            return  # A guardrail did its job, and has been recorded.
        super().end(None, error)

    @contained
    def on_agent_start(self, context: Any, agent: Any) -> None:
        self.inner.actor = agent.name

    @contained
    def on_handoff(self, context: Any, from_agent: Any, to_agent: Any) -> None:
        """The model asked for it as a tool call, which a name like `transfer_to_billing` makes look like a payment."""
        declared = (one.tool_name for one in from_agent.handoffs if getattr(one, "agent_name", None) == to_agent.name)
        name = next(declared, None) or agents.Handoff.default_tool_name(to_agent)
        if not retell_call(self.inner, name, lambda arguments: Handoff(to_agent.name, text_of(arguments or None))):
            self.inner.record(Handoff(to_agent.name))

    @contained
    def on_llm_start(self, context: Any, agent: Any, system_prompt: str | None, input_items: Any) -> None:
        def request() -> dict[str, Json]:
            settings = {name: value for name, value in plain(agent.model_settings).items() if value is not None}
            model = agent.model if isinstance(agent.model, str) else getattr(agent.model, "model", None)
            return {**settings, "model": model, "instructions": system_prompt, "input": input_items}

        self.model = ModelWatch(self.inner, request)

    @contained
    def on_llm_end(self, context: Any, agent: Any, response: Any) -> None:
        if self.model:
            usage = response.usage if response.usage.total_tokens else None
            self.model.end(lambda: {"id": response.response_id, "output": response.output, "usage": usage})


class _BothHooks(agents.RunHooks):  # type: ignore[misc]
    """Calls ours, and then the program's own."""

    def __init__(self, run: _Run, theirs: Any) -> None:
        theirs = theirs or agents.RunHooks()
        for name in dir(agents.RunHooks):
            if name.startswith("on_"):
                hook = getattr(theirs, name)
                setattr(self, name, partial(_both, getattr(run, name), hook) if hasattr(run, name) else hook)


async def _both(ours: Any, theirs: Any, /, *args: Any, **kwargs: Any) -> None:
    ours(*args, **kwargs)
    await theirs(*args, **kwargs)


def _begin(agent: Any, options: dict[str, Any]) -> _Run | None:
    with harmless:
        team = [agent, *getattr(agent, "handoffs", ())]
        recorder = next((one.hooks.recorder for one in team if isinstance(getattr(one, "hooks", None), Hooks)), None)
        theirs = options.get("hooks")
        if (recorder or scope.tapped()) and (theirs is None or isinstance(theirs, agents.lifecycle.RunHooksBase)):
            run = _Run(agent.name, recorder=recorder, given=_given_in(options))
            options["hooks"] = _BothHooks(run, theirs)
            return run
    return None


def _given_in(options: dict[str, Any]) -> Given:
    config = options.get("run_config")
    metadata = getattr(config, "trace_metadata", None) or {}
    ids = (options.get("conversation_id"), getattr(options.get("session"), "session_id", None))
    conversation = next(filter(None, ids), getattr(config, "group_id", None))
    return given_in({**metadata, "thread_id": conversation}, metadata=metadata)


def _patch_runner() -> None:
    run, run_streamed = AgentRunner.run, AgentRunner.run_streamed

    @wraps(run)
    async def followed_run(runner: Any, starting_agent: Any, input: Any, **options: Any) -> Any:
        ours = _begin(starting_agent, options)
        action = partial(run, runner, starting_agent, input, **options)
        return await (ours.run_async(action) if ours else action())

    @wraps(run_streamed)
    def followed_stream(runner: Any, starting_agent: Any, input: Any, **options: Any) -> Any:
        if not (ours := _begin(starting_agent, options)):
            return run_streamed(runner, starting_agent, input, **options)
        with scope.within(ours.inner):  # The task that it starts inherits the scope.
            result = run_streamed(runner, starting_agent, input, **options)
        with harmless:
            result.run_loop_task.add_done_callback(partial(_stream_ended, ours))
        return result

    AgentRunner.run, AgentRunner.run_streamed = followed_run, followed_stream


@contained
def _stream_ended(run: _Run, task: "asyncio.Task[Any]") -> None:
    run.end(None, asyncio.CancelledError() if task.cancelled() else task.exception())


def _begin_tool(*, function_tool: Any, context: Any, arguments: str, **_: Any) -> ToolRun | None:
    def read(answer: Any) -> ToolResult:
        # The SDK shows the model `str` of an object of the program's, which its fields would not give again.
        output = answer.output
        members = output if isinstance(output, list) and output else [output]
        as_fields = type(members[0]).__module__.startswith("agents.") or plain(output) == output
        detail = None if as_fields else {"shown": str(output)}
        return ToolResult(output, is_error=answer.is_sdk_generated_error or None, detail=detail)

    def deliver(result: ToolResult) -> object:
        output = (result.detail or {}).get("shown", result.output)
        return agents.tool._FunctionToolInvocationResult(output, bool(result.is_error))

    if where := scope.tapped():
        call_id = getattr(context, "tool_call_id", None)
        return ToolRun(
            where,
            function_tool.name,
            json_or_text(arguments or "{}"),
            "openai-agents",
            call_id,
            read,
            deliver,
            "arguments",
        )
    return None


def _note_exception(*, error: BaseException, **_: Any) -> None:
    """The SDK is about to turn a tool's exception into a sentence for the model."""
    if (where := scope.tapped()) and where.call:
        where.call.beneath = ToolResult(raised=Raised.of(error))


def _begin_guardrail(stage: str, guardrail: Any, /, *args: Any, **kwargs: Any) -> Observed | None:
    def record(where: Scope, verdict: Any) -> None:
        verdict = getattr(verdict, "output", verdict)
        behaviour = getattr(verdict, "behavior", None) or {}
        allowed = behaviour["type"] == "allow" if behaviour else not verdict.tripwire_triggered
        call = (kwargs.get("data") or args[0]).context if stage == "tool" else None
        check = Guardrail(
            call.tool_name if call else stage,
            allowed,
            reason=behaviour.get("message"),
            by=guardrail.get_name(),
            detail=verdict.output_info,
        )
        where.record(check, call and call.tool_call_id)
        if call and not allowed and where.recorder.seen.take("", None, call.tool_call_id):
            where.record(ToolResult(check.reason or "Blocked by a guardrail", is_error=True), call.tool_call_id)

    return Observed.of(record)


_patch_runner()
follow(tool_execution, "_invoke_function_tool_with_metadata", _begin_tool)
follow(agents.tool, "maybe_invoke_function_tool_failure_error_function", _note_exception)
follow(agents.InputGuardrail, "run", partial(_begin_guardrail, "input"))
follow(agents.OutputGuardrail, "run", partial(_begin_guardrail, "output"))
follow(agents.ToolInputGuardrail, "run", partial(_begin_guardrail, "tool"))
follow(agents.ToolOutputGuardrail, "run", partial(_begin_guardrail, "tool output"))
