"""The decorators: `track_tool` and `track_agent`."""

import inspect
from collections.abc import Callable
from typing import Any, overload

from tachograph.capture.agents import AgentRun
from tachograph.capture.calls import ToolRun
from tachograph.capture.recorder import scope
from tachograph.capture.recorder.runs import F, Run, followed

_Begin = Callable[[Any, str, dict[str, Any]], Run]

tracked: set[str] = set()
"""The name of each tool that has been decorated."""


@overload
def track_tool(function: F, /, *, name: str | None = None) -> F: ...
@overload
def track_tool(function: str | None = None, /, *, name: str | None = None) -> Callable[[F], F]: ...
def track_tool(function: Any = None, /, *, name: str | None = None) -> Any:
    """Record each call of a function as a tool call: its start before it runs, and its result or exception after."""
    return _decorate(function, name, _begin_tool)


def _begin_tool(function: Any, name: str, arguments: dict[str, Any]) -> Run:
    return ToolRun(scope.current(), name, arguments, function=function)


@overload
def track_agent(function: F, /, *, name: str | None = None, session: str | None = None) -> F: ...
@overload
def track_agent(
    function: str | None = None, /, *, name: str | None = None, session: str | None = None
) -> Callable[[F], F]: ...
def track_agent(function: Any = None, /, *, name: str | None = None, session: str | None = None) -> Any:
    """Record each call of a function as an agent's run. The text it is given is its task; returned, its answer."""

    def begin(_: Any, name: str, arguments: dict[str, Any]) -> Run:
        texts = [value for value in arguments.values() if isinstance(value, str)]
        # Among several texts, such as a user's id and their question, the task is the one with the most words.
        task = max(texts, key=lambda text: len(text.split())) if texts else arguments
        return AgentRun(name, task, scope.named(session) if session else None, by_framework=False)

    return _decorate(function, name, begin)


def _decorate(function: Any, name: str | None, begin: _Begin) -> Any:
    if function is None or isinstance(function, str):
        return lambda later: _decorate(later, name or function, begin)
    if isinstance(function, staticmethod | classmethod):
        return type(function)(_decorate(function.__func__, name, begin))
    label: str = name or getattr(getattr(function, "func", function), "__name__", None) or type(function).__name__
    if begin is _begin_tool:
        tracked.add(label)
    by_name = _namer(function)
    return followed(function, lambda *args, **kwargs: begin(function, label, by_name(args, kwargs)))


def _namer(function: Any) -> Callable[[tuple[Any, ...], dict[str, Any]], dict[str, Any]]:
    """Gives a call's arguments by name, without `self`. It is lenient: a wrong call is the function's to refuse."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):  # Some built-in functions have no signature.
        parameters = []
    names = [one.name for one in parameters if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD)]
    rest = next((one.name for one in parameters if one.kind is one.VAR_POSITIONAL), "args")
    first = 1 if names[:1] in (["self"], ["cls"]) else 0

    def by_name(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        extra = {rest: args[len(names) :]} if len(args) > len(names) else {}
        return {**dict(zip(names[first:], args[first:], strict=False)), **extra, **kwargs}

    return by_name
