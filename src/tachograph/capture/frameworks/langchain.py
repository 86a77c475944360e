"""LangChain and LangGraph: a callback handler for chains, models and retrievers, and a wrapper around running tools."""

from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import ToolMessage, convert_to_openai_messages

from tachograph.capture.agents import AgentRun, record_failure, record_retrieval
from tachograph.capture.calls import ToolRun
from tachograph.capture.frameworks import langgraph
from tachograph.capture.frameworks.untapped import ModelWatch
from tachograph.capture.patching import when_imported
from tachograph.capture.recorder import placing, scope
from tachograph.capture.recorder.harmless import contained
from tachograph.capture.recorder.identity import Given, given_in
from tachograph.capture.recorder.recorder import Recorder
from tachograph.capture.recorder.runs import follow
from tachograph.capture.recorder.scope import Scope
from tachograph.model.payloads import Handoff, ToolResult
from tachograph.model.values import Json, text_of

# The nodes of a prebuilt agent. Any other node that calls a model is an agent in its own right.
_STOCK_NODES = ("agent", "model", "tools")


@dataclass
class _Open:
    """A run of a chain, model or retriever."""

    scope: Scope
    before: Scope | None
    root: "_Open | None"
    model: ModelWatch | None = None
    query: str = ""
    speaker: str | None = None
    """On a root: the agent that last called a model."""


_open: dict[UUID, _Open] = {}


class Handler(BaseCallbackHandler):  # type: ignore[misc]
    """Without a recorder, it records wherever the taps do."""

    run_inline = True  # In the caller's context, where the scope has to be set.

    def __init__(self, recorder: Recorder | None = None) -> None:
        self.recorder = recorder

    def __deepcopy__(self, _: object) -> "Handler":
        return self

    @property
    def raise_error(self) -> bool:
        return True  # Ours are contained already, unless the tests ask for them.

    def _enter(
        self, run_id: UUID, details: dict[str, Any], *, agent: bool = False, retriever: bool = False
    ) -> _Open | None:
        """None if the run is not recorded, or if another of our handlers has it."""
        known = _open.get(run_id)
        if (known and self.recorder in (None, known.scope.recorder)) or not (self.recorder or scope.tapped()):
            return None
        parent = _open.get(details.get("parent_run_id"))  # type: ignore[arg-type]
        metadata = details.get("metadata") or {}
        node = metadata.get("langgraph_node")
        actor = metadata.get("lc_agent_name") or (None if node in _STOCK_NODES else node)
        where = scope.choosing(self.recorder) if self.recorder else scope.current()
        if parent and not where.chosen and where.recorder is not parent.scope.recorder:
            where = parent.scope
        if agent and not parent:
            where = AgentRun(actor, recorder=self.recorder, given=_given_in(details)).inner
        elif not (parent or self.recorder):
            where = placing.for_preparation() if retriever else placing.for_agent(_given_in(details))
        before = known.before if known else scope.entered()
        inner = where.inside(None, actor=actor or where.actor, chosen=True)
        run = _open[run_id] = _Open(inner, before, parent and (parent.root or parent))
        scope.switch(inner)
        return run

    @contained
    def on_chain_start(self, serialized: Any, inputs: Any, *, run_id: UUID, **details: Any) -> None:
        name = str(details.get("name") or "")
        plumbing = name.startswith("Runnable") or name.endswith(("Template", "Parser"))
        if (run := self._enter(run_id, details, agent=not plumbing)) and not run.root:
            langgraph.record_resumption(run.scope, inputs)

    @contained
    def on_chain_end(self, outputs: Any, *, run_id: UUID, **_: Any) -> None:
        _leave(run_id)

    @contained
    def on_chain_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        run = _leave(run_id)
        if run:
            langgraph.record_pause(run.scope, error)
        inside = run and run.before and (run.before.in_agent or run.before.call)
        if run and not run.root and run.scope.in_agent and not inside and not _is_control_flow(error):
            record_failure(run.scope, error, "chain")

    @contained
    def on_chat_model_start(self, serialized: Any, messages: Any, *, run_id: UUID, **details: Any) -> None:
        self._start_model(run_id, details, lambda: convert_to_openai_messages(messages[0]))

    @contained
    def on_llm_start(self, serialized: Any, prompts: list[str], *, run_id: UUID, **details: Any) -> None:
        self._start_model(run_id, details, lambda: [{"role": "user", "content": prompt} for prompt in prompts])

    def _start_model(self, run_id: UUID, details: dict[str, Any], messages: Any) -> None:
        settings, metadata = details.get("invocation_params") or {}, details.get("metadata") or {}
        if not (run := self._enter(run_id, details)):
            return
        if run.root and not run.scope.call and (actor := run.scope.actor):
            if run.root.speaker not in (None, actor):
                run.scope.inside(None, actor=run.root.speaker).record(Handoff(actor))
            run.root.speaker = actor
        kept = {name: value for name, value in settings.items() if value is not None and not name.startswith("_")}
        model = metadata.get("ls_model_name") or settings.get("model") or settings.get("_type")
        run.model = ModelWatch(
            run.scope, lambda: {**kept, "model": model, "messages": messages()}, metadata.get("ls_provider")
        )

    @contained
    def on_llm_end(self, response: Any, *, run_id: UUID, **_: Any) -> None:
        if (run := _leave(run_id)) and run.model:
            run.model.end(partial(_completion, response))

    @contained
    def on_llm_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        if (run := _leave(run_id)) and run.model:
            run.model.end(lambda: None, error)

    @contained
    def on_retriever_start(self, serialized: Any, query: str, *, run_id: UUID, **details: Any) -> None:
        if run := self._enter(run_id, details, retriever=True):
            run.query = query

    @contained
    def on_retriever_end(self, documents: Any, *, run_id: UUID, **_: Any) -> None:
        if run := _leave(run_id):
            found = [{"text": document.page_content, "metadata": document.metadata} for document in documents]
            record_retrieval(run.scope, "retriever", run.query, found)

    @contained
    def on_retriever_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        if run := _leave(run_id):
            record_failure(run.scope, error, "retriever", fatal=False)


def _given_in(details: dict[str, Any]) -> Given:
    """The config's `thread_id` and the like arrive among its metadata, beside the framework's own entries."""
    fields = details.get("metadata") or {}
    theirs = {
        name: fields[name] for name in fields if not str(name).startswith(("ls_", "lc_", "langgraph_", "checkpoint_"))
    }
    return given_in(fields, details.get("tags"), theirs)


def _leave(run_id: UUID) -> _Open | None:
    if run := _open.pop(run_id, None):
        run.scope.successor = run.before or scope.NOWHERE
    return run


def _is_control_flow(error: BaseException | None) -> bool:
    """LangGraph raises to pause for a person, and to hand over to a parent graph."""
    return any(kind.__name__ in ("GraphBubbleUp", "GeneratorExit") for kind in type(error).__mro__)


def _completion(response: Any) -> Json:
    generation = response.generations[0][0]
    message = getattr(generation, "message", None)
    if message is None:
        return {"choices": [{"message": {"content": generation.text}}]}
    usage = getattr(message, "usage_metadata", None) or {}
    cache = usage.get("input_token_details") or {}
    return {
        "choices": [{"message": convert_to_openai_messages([message])[0]}],
        "usage": {
            "prompt_tokens": usage.get("input_tokens"),
            "completion_tokens": usage.get("output_tokens"),
            "cached_tokens": cache.get("cache_read"),
            "cache_write_tokens": cache.get("cache_creation"),
            "reasoning_tokens": (usage.get("output_token_details") or {}).get("reasoning"),
        },
    }


class _ToolRun(ToolRun):
    def end(self, output: Any, error: BaseException | None) -> None:
        if _is_control_flow(error):
            output, error = {"status": "pending", "reason": type(error).__name__}, None
        super().end(output, error)


def _begin_tool(tool: Any, /, tool_input: Any, *_: Any, **options: Any) -> ToolRun | None:
    given = options.get("callbacks")
    handlers = [*getattr(given, "handlers", given or ()), *(tool.callbacks if type(tool.callbacks) is list else ())]
    recorder = next((one.recorder for one in handlers if isinstance(one, Handler) and one.recorder), None)
    where = scope.choosing(recorder) if recorder else scope.tapped()
    if where is None:
        return None
    call_id = options.get("tool_call_id")

    def deliver(result: ToolResult) -> object:
        content = result.output if isinstance(result.output, list) else text_of(result.output)
        status = "error" if result.is_error else "success"
        return ToolMessage(content, tool_call_id=call_id, name=tool.name, status=status, artifact=result.detail)

    # Injected arguments, such as the graph's whole state, are not the model's.
    arguments = tool._filter_injected_args(tool_input) if isinstance(tool_input, dict) else tool_input
    delivery = deliver if call_id else None
    return _ToolRun(where, tool.name, arguments, "langchain", call_id, _result_of, delivery, "tool_input")


def _result_of(output: Any) -> ToolResult:
    update = getattr(output, "update", None)  # A LangGraph command carries its answer among its messages.
    messages = update.get("messages") if isinstance(update, dict) else None
    if isinstance(messages, list):
        output = next((message for message in reversed(messages) if isinstance(message, ToolMessage)), output)
    if isinstance(output, ToolMessage):
        return ToolResult(output.content, is_error=output.status == "error" or None, detail=output.artifact)
    return ToolResult(output)


def _patch_tools(module: Any) -> None:
    for method in ("run", "arun"):
        follow(module.BaseTool, method, _begin_tool)


def _add_handler_everywhere(module: Any) -> None:
    module.register_configure_hook(ContextVar("tachograph_handler", default=Handler()), True, Handler)  # noqa: B039


when_imported("langgraph.pregel", langgraph.patch)
when_imported("langchain_core.tools.base", _patch_tools)
when_imported("langchain_core.tracers.context", _add_handler_everywhere)
