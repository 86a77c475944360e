"""CrewAI: crews, agents, the program's own models, tools, knowledge and task guardrails."""

import inspect
from contextvars import ContextVar
from typing import Any

import crewai
from crewai import task as task_module
from crewai.knowledge.knowledge import Knowledge
from crewai.tools.base_tool import BaseTool, Tool
from crewai.tools.structured_tool import CrewStructuredTool
from msgspec.structs import replace

from tachograph.capture.agents import AgentRun, record_answer, record_retrieval
from tachograph.capture.calls import ToolRun
from tachograph.capture.frameworks.untapped import ModelWatch
from tachograph.capture.recorder import placing, scope
from tachograph.capture.recorder.harmless import contained
from tachograph.capture.recorder.recorder import Recorder
from tachograph.capture.recorder.runs import Observed, Run, follow, followed
from tachograph.capture.recorder.scope import Scope
from tachograph.ingest.containers import json_or_text
from tachograph.model.payloads import Guardrail, Reasoning, UserMessage
from tachograph.model.values import Json, plain, text_of

_asking: ContextVar[Scope | None] = ContextVar("tachograph_crewai_model", default=None)
"""The scope of the model call under way. One model may pass a call on to its base class, or to another."""


class Hooks:
    """Either callback marks its agent, task or crew, whose whole run is then recorded by this recorder."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder

    def __deepcopy__(self, _: object) -> "Hooks":
        return self

    @contained
    def step_callback(self, step: Any) -> None:
        thought = Reasoning(str(getattr(step, "thought", None) or ""))
        # Where model calls are recorded, the thought is in the answer already.
        if thought.text and not self.recorder.seen.read and self.recorder.seen.say(thought):
            scope.choosing(self.recorder).record(thought)

    @contained
    def task_callback(self, output: Any) -> None:
        record_answer(scope.choosing(self.recorder), str(getattr(output, "raw", output)))


def _chosen(*holders: Any) -> Recorder | None:
    callbacks = (getattr(one, name, None) for one in holders for name in ("step_callback", "task_callback", "callback"))
    owners = (getattr(callback, "__self__", None) for callback in callbacks)
    return next((owner.recorder for owner in owners if isinstance(owner, Hooks)), None)


def _begin_crew(crew: Any, /, *_: Any, **__: Any) -> AgentRun | None:
    recorder = _chosen(crew, *crew.agents, *crew.tasks)
    return AgentRun(None, recorder=recorder) if recorder or scope.tapped() else None


def _begin_agent(agent: Any, /, task: Any = None, *_: Any, **options: Any) -> AgentRun | None:
    recorder = _chosen(agent, task)
    if not recorder and not scope.tapped():
        return None
    asked = getattr(task, "description", task or options.get("messages"))
    # A tapped model's request shows the task. Any other model's is kept, but not read for steps.
    tapped = type(agent.llm).__module__.startswith("crewai.")
    run = AgentRun(agent.role, {"task": asked} if tapped else asked, recorder)
    if not tapped and not run.outermost and not run.handed_over:
        run.inner.record(UserMessage(text_of(plain(asked))))
    return run


class _ModelRun(Run):
    """A call of a `BaseLLM` that the program wrote."""

    def __init__(self, model: Any, messages: Json, tools: Json) -> None:
        super().__init__(placing.for_agent())
        request = {"model": model.model, "messages": plain(messages), "tools": tools, "temperature": model.temperature}
        self._watch = ModelWatch(
            replace(self.inner, narrated=self.inner.in_agent and self.inner.by_framework),
            lambda: {name: value for name, value in request.items() if value is not None},
        )
        self._outer = _asking.get()
        _asking.set(self.inner)

    def end(self, output: Any, error: BaseException | None) -> None:
        _asking.set(self._outer)
        choice = {"message": {"role": "assistant", "content": text_of(plain(output))}}
        self._watch.end(lambda: None if error else {"choices": [choice]}, error)


def _begin_model(model: Any, /, messages: Json = None, tools: Json = None, *_: Any, **__: Any) -> Run | None:
    where = scope.tapped()
    return _ModelRun(model, messages, tools) if where and where is not _asking.get() else None


@contained
def _follow_models(base: Any) -> None:
    """CrewAI's own classes use SDKs that are tapped."""
    for name in ("call", "acall"):
        method = getattr(base, name, None)
        if method and not method.__module__.startswith("crewai."):
            setattr(base, name, followed(method, _begin_model))
    for subclass in base.__subclasses__():
        _follow_models(subclass)


def _init_subclass(cls: type, /, **options: Any) -> None:
    _original_init_subclass.__get__(None, cls)(**options)
    _follow_models(cls)


def _begin_tool(tool: Any, /, *args: Any, **kwargs: Any) -> ToolRun | None:
    where = scope.tapped()
    return ToolRun(where, tool.name, {**kwargs, "args": args} if args else kwargs, "crewai") if where else None


def _begin_structured_tool(tool: Any, /, input: Any, *_: Any, **__: Any) -> ToolRun | None:
    where = scope.tapped()
    arguments = json_or_text(input)
    # Its own name for the route, as a structured tool can be a wrapper around the other kind.
    return ToolRun(where, tool.name, arguments, "crewai-structured", holder="input") if where else None


def _begin_query(_: Any, /, query: Any, *__: Any, **___: Any) -> Observed | None:
    return Observed.of(lambda where, found: record_retrieval(where, "knowledge", query, found))


def _begin_guardrail(*_: Any, **options: Any) -> Observed | None:
    def record(where: Scope, verdict: Any) -> None:
        by = getattr(options.get("guardrail"), "__name__", None)
        where.record(Guardrail("task output", verdict.success, reason=verdict.error, by=by))

    return Observed.of(record)


for _owner, _methods, _begin in (
    (crewai.Crew, "kickoff akickoff", _begin_crew),
    (crewai.Agent, "execute_task aexecute_task kickoff kickoff_async", _begin_agent),
    (BaseTool, "run arun", _begin_tool),
    (Tool, "run arun", _begin_tool),
    (CrewStructuredTool, "invoke ainvoke", _begin_structured_tool),
    (Knowledge, "query aquery", _begin_query),
    (task_module, "process_guardrail", _begin_guardrail),
):
    for _method in _methods.split():
        follow(_owner, _method, _begin)

_follow_models(crewai.BaseLLM)
_original_init_subclass = inspect.getattr_static(crewai.BaseLLM, "__init_subclass__")
crewai.BaseLLM.__init_subclass__ = classmethod(_init_subclass)
