"""Google's Agent Development Kit: runs with their user and session, tools as they run, and transfers between agents."""

from typing import Any

from tachograph.capture.agents import AgentRun, retell_call
from tachograph.capture.calls import ToolRun
from tachograph.capture.patching import when_imported
from tachograph.capture.recorder import program, scope
from tachograph.capture.recorder.identity import given_in
from tachograph.capture.recorder.runs import Run, follow
from tachograph.model.payloads import Handoff, ToolResult


class _Run(AgentRun):
    def end(self, output: Any, error: BaseException | None) -> None:
        super().end(None, error)  # Its output is the events that have been recorded already.


def _begin_run(runner: Any, /, *, user_id: str, session_id: str, **options: Any) -> AgentRun | None:
    if not (here := scope.tapped()):
        return None
    conversation = f"{runner.app_name}-{user_id}-{session_id}"  # A session's id is unique only for its user.
    in_memory = getattr(runner.session_service, "sessions", None)
    if isinstance(in_memory, dict) and not (here.chosen or here.in_agent):
        kept = in_memory.get(runner.app_name, {}).get(user_id, {}).get(session_id)
        if not (kept and kept.events):
            program.running().begin_anew(conversation)
    metadata = getattr(options.get("run_config"), "custom_metadata", None) or {}
    given = given_in(metadata | {"thread_id": conversation, "user_id": user_id}, metadata=metadata)
    return _Run(runner.agent.name, given=given)


def _begin_agent(agent: Any, /, *_: Any, **__: Any) -> Run | None:
    """Each has its own prompt, which must not look like a change to the last one's."""
    return Run(where.inside(None, actor=agent.name)) if (where := scope.tapped()) else None


def _begin_tool(tool: Any, args: dict[str, Any], tool_context: Any) -> ToolRun | None:
    if not (where := scope.tapped()):
        return None
    if tool.name == "transfer_to_agent":  # Its name would make it look like a payment.
        retell_call(where, tool.name, lambda _: Handoff(str(args.get("agent_name"))))
        return None
    call_id = tool_context.function_call_id
    return ToolRun(where, tool.name, args, "google-adk", call_id, ToolResult, lambda result: result.output, "args")


def _patch_runner(module: Any) -> None:
    follow(module.Runner, "run_async", _begin_run)


def _patch_agents(module: Any) -> None:
    follow(module.LlmAgent, "_run_async_impl", _begin_agent)


def _patch_tools(module: Any) -> None:
    follow(module, "_call_tool_async", _begin_tool)


when_imported("google.adk.runners", _patch_runner)
when_imported("google.adk.agents.llm_agent", _patch_agents)
when_imported("google.adk.flows.llm_flows.tools._caller", _patch_tools)
