"""Follows a function of any kind (plain, async, generator, async generator) from its start to its end."""

import inspect
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from functools import partial, wraps
from typing import Any, TypeVar, cast

from tachograph.capture.recorder.harmless import harmless, warn_once
from tachograph.capture.recorder.scope import Scope, current, switch, tapped

F = TypeVar("F", bound=Callable[..., Any])


class Run:
    """One run of a tool or an agent. Its start is recorded by the time it exists."""

    def __init__(self, inner: Scope) -> None:
        self.inner = inner
        """The scope of its code."""
        self.substitute: Callable[[], Any] | None = None
        """Called in place of its code. For a generator, it returns the items."""
        self.delay = 0.0
        """The seconds for which a coroutine's substitute first waits."""
        self.rewrite: Callable[..., tuple[tuple[Any, ...], dict[str, Any]]] | None = None
        """Given the function and its arguments, it returns the arguments to call it with."""

    def action(self, function: Any, args: Any, kwargs: Any) -> Any:
        if self.rewrite:
            args, kwargs = self.rewrite(function, args, kwargs)
        return function(*args, **kwargs)

    def end(self, output: Any, error: BaseException | None) -> None:
        """Record how it ended."""

    def run(self, action: Callable[[], Any]) -> Any:
        before = switch(self.inner)
        try:
            output = (self.substitute or action)()
        except BaseException as error:
            self._end(None, error)
            raise
        finally:
            switch(before)
        if inspect.iscoroutine(output):  # An async function behind a decorator that is not.
            return self.run_async(lambda: output)
        self._end(output, None)
        return output

    async def run_async(self, action: Callable[[], Awaitable[Any]]) -> Any:
        before = switch(self.inner)
        try:
            await pause(self.delay)
            output = self.substitute() if self.substitute else await action()
        except BaseException as error:
            self._end(None, error)
            raise
        finally:
            switch(before)
        self._end(output, None)
        return output

    def _end(self, output: Any, error: BaseException | None) -> None:
        with harmless:
            self.end(output, error)


async def pause(seconds: float) -> None:
    if seconds:
        import asyncio  # Slow to import, and a program that gets here has done so.

        await asyncio.sleep(seconds)


class Observed(Run):
    """A call that matters only for what it returns."""

    def __init__(self, scope: Scope, record: Callable[[Scope, Any], None]) -> None:
        super().__init__(scope)
        self._record = record

    @classmethod
    def of(cls, record: Callable[[Scope, Any], None]) -> "Observed | None":
        where = tapped()
        return cls(where, record) if where else None

    def end(self, output: Any, error: BaseException | None) -> None:
        if error is None:
            self._record(self.inner, output)


class _Steps:
    """A generator's run. Its scope holds while its code runs, and not while it waits at a `yield`."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.items: list[Any] = []
        self._scope: Scope | None = run.inner

    def __enter__(self) -> None:
        self._scope = switch(self._scope)

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._scope = switch(self._scope)
        if error is not None:
            ordinary = isinstance(error, StopIteration | StopAsyncIteration | GeneratorExit)
            self.run._end(self.items, None if ordinary else error)


def followed(function: F, begin: Callable[..., Run | None]) -> F:
    """A function of the same kind, which first gives its arguments to `begin`. Where that gives None, it just runs."""

    def started(args: Any, kwargs: Any) -> Run | None:
        with harmless:
            return begin(*args, **kwargs)
        return None

    def plain(*args: Any, **kwargs: Any) -> Any:
        run = started(args, kwargs)
        return run.run(partial(run.action, function, args, kwargs)) if run else function(*args, **kwargs)

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        run = started(args, kwargs)
        return await (run.run_async(partial(run.action, function, args, kwargs)) if run else function(*args, **kwargs))

    def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        run = started(args, kwargs) or Run(current())
        steps = _Steps(run)
        with steps:
            inner = _replay(run.substitute) if run.substitute else run.action(function, args, kwargs)
        advance = partial(inner.send, None)
        while True:
            try:
                with steps:
                    steps.items.append(advance())
            except StopIteration as stop:
                return stop.value
            try:
                advance = partial(inner.send, (yield steps.items[-1]))
            except BaseException as thrown:
                advance = partial(inner.throw, thrown)

    async def async_generator(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        run = started(args, kwargs) or Run(current())
        steps = _Steps(run)
        with steps:
            inner = _replay_async(run.substitute) if run.substitute else run.action(function, args, kwargs)
        advance: Callable[[], Any] = partial(inner.asend, None)
        while True:
            try:
                with steps:
                    steps.items.append(await advance())
            except StopAsyncIteration:
                return
            try:
                advance = partial(inner.asend, (yield steps.items[-1]))
            except BaseException as thrown:
                advance = partial(inner.athrow, thrown)

    code = function if inspect.isroutine(function) or isinstance(function, partial) else type(function).__call__
    wrapper: Any = plain
    if inspect.isasyncgenfunction(code):
        wrapper = async_generator
    elif inspect.isgeneratorfunction(code):
        wrapper = generator
    elif inspect.iscoroutinefunction(code):
        wrapper = coroutine
    return cast(F, wraps(function)(wrapper))


def follow(owner: object, method: str, begin: Callable[..., Run | None]) -> None:
    """Follow each call of a method. A release that lacks it is reported: its calls go unrecorded and unguarded."""
    if original := vars(owner).get(method):
        setattr(owner, method, followed(original, begin))
    else:
        warn_once(f"Tachograph cannot follow {getattr(owner, '__name__', owner)}.{method} in the installed release")


def _replay(items: Callable[[], Any]) -> Generator[Any, Any, None]:
    for item in items():  # noqa: UP028 (a list's iterator has no `send`)
        yield item


async def _replay_async(items: Callable[[], Any]) -> AsyncGenerator[Any, Any]:
    for item in items():
        yield item
