"""From what the record holds back to what the program had: responses, return values and exceptions."""

import ast
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, get_args, get_type_hints, is_typeddict

import msgspec
from msgspec.structs import replace

from tachograph.capture import mcp
from tachograph.capture.calls import ToolRun
from tachograph.capture.models.apis import stream_of
from tachograph.capture.models.exchange import DROPPED
from tachograph.capture.models.http import Canned, Outgoing
from tachograph.model.payloads import ModelResponse, Raised, ToolResult
from tachograph.model.values import Json, text_of

_JSON = (dict, list, float)


def response_of(recorded: ModelResponse, call: Outgoing, *, streamed: bool) -> Canned | BaseException:
    """What the server sent, or the exception that came in its place."""
    body, raised, status = recorded.output, recorded.raised, 200
    if raised and raised.type.startswith("HTTP "):
        status, raised = int(raised.type.removeprefix("HTTP ")), None
    elif raised and isinstance(body, dict) and body.get("error") and raised.type == "model error":
        raised = None
    if raised and not (streamed and body):
        call.delay = _until_cancelled(recorded)
        return exception_of(raised)
    kind, content = "application/json", text_of(body).encode()
    if streamed and status == 200 and isinstance(body, dict) and call.endpoint:
        kind, content = stream_of(body, call.endpoint.framing, whole=recorded.stop_reason != DROPPED)
    return Canned(status, kind, content, exception_of(raised) if raised else None)


def _then_raising(items: list[Any], raised: Raised | None) -> Iterator[Any]:
    yield from items
    if raised:
        raise exception_of(raised)


def result_of(recorded: ToolResult, run: ToolRun) -> ToolResult | BaseException:
    output = recorded.output
    if inspect.isgeneratorfunction(run.function) or inspect.isasyncgenfunction(run.function):
        kind = next(iter(get_args(_returned_by(run.function))), Any)
        items = [_typed(item, kind) for item in (output if isinstance(output, list) else [output])]
        return replace(recorded, output=_then_raising(items, recorded.raised))
    if recorded.raised and output is None:  # With an output, a framework caught it and told the model.
        run.delay = _until_cancelled(recorded)
        return exception_of(recorded.raised)
    if run.via == "proxy" and isinstance(recorded.detail, dict) and mcp.RETURNED in recorded.detail:
        return replace(recorded, output=recorded.detail[mcp.RETURNED])
    if run.via == "proxy" and "mcp.types" in sys.modules:
        return replace(recorded, output=mcp.answer_of(recorded))
    return replace(recorded, output=_typed(output, _returned_by(run.function))) if run.function else recorded


def _until_cancelled(recorded: ModelResponse | ToolResult) -> float:
    """A call that timed out has to be cancelled by the program again, or `wait_for` would not say "timeout"."""
    cancelled = recorded.raised and recorded.raised.type == "asyncio.exceptions.CancelledError"
    return (recorded.seconds or 0) + 1 if cancelled else 0


def _returned_by(function: Any) -> Any:
    with suppress(NameError, TypeError):
        return get_type_hints(function).get("return", Any)
    return Any


def _typed(value: Json, kind: Any) -> Any:
    """The record holds JSON. The tool's annotation tells what that was made from."""

    def other(kind: Any, fields: Json) -> Any:
        return kind.model_validate(fields) if hasattr(kind, "model_validate") else kind(fields)

    # The record has bytes as text, and a conversion would take that for base64.
    if kind is bytes and isinstance(value, str):
        return value.encode()
    with suppress(TypeError, ValueError, NameError, msgspec.ValidationError):
        typed = msgspec.convert(value, kind, dec_hook=other, str_keys=True)
        # A TypedDict would lose its other keys and their order, and a whole number would become a float.
        return value if is_typeddict(kind) or (typed == value and type(typed) in _JSON) else typed
    return value


def exception_of(raised: Raised) -> BaseException:
    """One of the recorded class, with the recorded text. Nothing is imported on a record's word."""
    module, _, name = raised.type.rpartition(".")
    error: BaseException
    kind: type[BaseException] = _loaded(raised.type) or type(name, (Exception,), {"__module__": module or "builtins"})
    # A KeyError shows its argument's repr.
    readings: tuple[Callable[[str], object], ...] = (str, ast.literal_eval)
    for argument in readings:
        with suppress(Exception):
            error = kind(argument(raised.message))
            if str(error) == raised.message:
                return error
    members = {"__module__": kind.__module__, "__qualname__": kind.__qualname__, "__str__": lambda _: raised.message}
    for base in (kind, Exception):
        with suppress(TypeError):  # Some classes cannot be extended, or made without their arguments.
            twin: type[BaseException] = type(kind.__name__, (base,), members)
            error = twin.__new__(twin, raised.message)
            break
    return error


def _loaded(name: str) -> type[BaseException] | None:
    """A script's classes are in `__main__` when it is run, and in a module when a test imports it."""
    kinds: list[type[BaseException]] = [BaseException]
    for kind in kinds:
        kinds += type.__subclasses__(kind)
    exact = (one for one in kinds if name == f"{one.__module__}.{one.__qualname__}".removeprefix("builtins."))
    moved = (one for one in kinds if name == f"__main__.{one.__qualname__}")
    return next(exact, None) or next(moved, None)
