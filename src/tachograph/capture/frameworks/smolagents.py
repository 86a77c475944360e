"""smolagents. It shows its model calls and results as prose, and answers through a tool, so the steps are read here."""

from typing import Any
from weakref import WeakKeyDictionary

import smolagents

from tachograph.capture.agents import AgentRun, record_answer
from tachograph.capture.calls import ToolRun
from tachograph.capture.recorder import scope
from tachograph.capture.recorder.identity import Given
from tachograph.capture.recorder.recorder import Recorder
from tachograph.capture.recorder.runs import follow
from tachograph.model.payloads import Context, Error, Raised
from tachograph.model.values import plain, text_of

_recorders: WeakKeyDictionary[Any, Recorder] = WeakKeyDictionary()
"""Where each agent's last run was recorded. A run that does not reset the agent's memory goes on there."""


class _Run(AgentRun):
    def end(self, output: Any, error: BaseException | None) -> None:
        super().end(None, error)
        if output and isinstance(output[-1], smolagents.FinalAnswerStep):
            answer = output[-1].output
            record_answer(self.inner, str(answer) if isinstance(answer, str) else text_of(plain(answer)))


def _begin_agent(agent: Any, /, task: str, *_: Any, **__: Any) -> AgentRun | None:
    if not scope.tapped():
        return None
    earlier = _recorders.get(agent) if len(agent.memory.steps) > 1 else None
    run = _Run(agent.name or agent.agent_name, task, given=Given(earlier.name) if earlier else None)
    run.inner.narrated, _recorders[agent] = True, run.inner.recorder
    return run


def _begin_tool(tool: Any, /, *args: Any, sanitize_inputs_outputs: bool = False, **kwargs: Any) -> ToolRun | None:
    if not (where := scope.tapped()) or tool.name == "final_answer":
        return None
    together = len(args) == 1 and isinstance(args[0], dict) and not kwargs and args[0].keys() <= tool.inputs.keys()
    arguments = args[0] if together else dict(zip(tool.inputs, args, strict=False)) | kwargs
    run = ToolRun(where, tool.name, arguments, "smolagents", function=tool.forward)
    if run.rewrite:  # A policy changed arguments that the agent's code may have given by position.
        own = {"sanitize_inputs_outputs": sanitize_inputs_outputs}
        run.rewrite = lambda *_: ((tool,), run.arguments | own)
    return run


def _note_step(agent: Any, /, memory_step: Any) -> None:
    if (where := scope.tapped()) and isinstance(memory_step, smolagents.ActionStep):
        if memory_step.code_action and memory_step.observations:
            where.record(Context("what its code printed", memory_step.observations))
        if memory_step.error:
            where.record(Error("step", raised=Raised.of(memory_step.error), fatal=False))


follow(smolagents.MultiStepAgent, "_run_stream", _begin_agent)
follow(smolagents.MultiStepAgent, "_finalize_step", _note_step)
follow(smolagents.Tool, "__call__", _begin_tool)
