"""Where live capture meets the gate's policy."""

import inspect
import sys
from typing import Any

from tachograph.capture.recorder.recorder import Recorder
from tachograph.model.values import Json, text_of


def guard() -> Any:
    """The gate's in-process module, or None. It is slow to import, and a program with a policy has imported it."""
    return sys.modules.get("tachograph.govern.guard")


def session_of(recorder: Recorder) -> str:
    """A policy holds even where nothing can be recorded."""
    return recorder.session or recorder.name


def tell(recorder: Recorder, news: str, *details: Any) -> None:
    """A policy follows data from call to call, counts spending and notices tools that change."""
    if module := guard():
        getattr(module, news)(*details, session=session_of(recorder))


def rewritten(
    before: Json, after: Json, holder: str | None, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """A call with the changes that a policy made. `holder` is the parameter, if any, that holds all the arguments."""

    def changed(given: Any) -> Any:
        if not (isinstance(before, dict) and isinstance(after, dict)):
            return after
        if not isinstance(given, dict):
            return text_of(after) if isinstance(given, str) else after
        # What the policy left alone stays the program's own object.
        kept = {name: value for name, value in given.items() if name in after or name not in before}
        return kept | {name: value for name, value in after.items() if name not in before or before[name] != value}

    bound = inspect.signature(function).bind_partial(*args, **kwargs)
    if holder:
        bound.arguments[holder] = changed(bound.arguments.get(holder))
        return bound.args, bound.kwargs
    parameters = bound.signature.parameters
    rest = next((name for name, one in parameters.items() if one.kind is one.VAR_KEYWORD), None)
    named = changed({**bound.arguments.pop(rest or "", {}), **bound.arguments})
    bound.arguments.clear()
    bound.arguments.update({name: named.pop(name) for name in parameters if name in named and name != rest})
    return bound.args, {**bound.kwargs, **named}
