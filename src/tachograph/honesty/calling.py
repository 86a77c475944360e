"""Lets one body of code serve both sync and async callers."""

import inspect
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeAlias, TypeVar

from tachograph.claims import semantic

T = TypeVar("T")
Caller: TypeAlias = Callable[..., Awaitable[Any]]


async def call_now(function: Callable[..., Any], *arguments: object) -> Any:
    answer = function(*arguments)
    if inspect.iscoroutine(answer):
        import asyncio

        return asyncio.run(answer)
    return answer


async def call_async(function: Callable[..., Any], *arguments: Any) -> Any:
    if isinstance(function, semantic.Entailment):  # It would hold up the event loop.
        import asyncio

        return await asyncio.to_thread(function, *arguments)
    answer = function(*arguments)
    return await answer if inspect.isawaitable(answer) else answer


def run_now(coroutine: Coroutine[Any, Any, T]) -> T:
    """The result of a coroutine that never has to wait, which lets one body serve both kinds of caller."""
    try:
        coroutine.send(None)
    except StopIteration as done:
        result: T = done.value
        return result
    raise AssertionError("it waited")
