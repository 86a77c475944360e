"""Recording never harms the program that it records."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

from tachograph.config.variables import Variable

P = ParamSpec("P")

_reported: set[str] = set()


def warn_once(message: str, topic: str | None = None) -> None:
    if (topic or message) not in _reported:
        _reported.add(topic or message)
        import logging  # Slow to import, and most programs never get here.

        logging.getLogger("tachograph").warning("%s", message)


def contain(error: Exception) -> None:
    """Swallow one of our own failures, logging the first. With `TACHOGRAPH_STRICT` set, as in our tests, raise."""
    if Variable.STRICT.is_on:
        raise error
    warn_once(f"Tachograph could not record; the session will show a gap: {error}", "failure")


def has_failed() -> bool:
    return "failure" in _reported


class _Harmless:
    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        if isinstance(error, Exception):
            contain(error)
        return isinstance(error, Exception)


harmless = _Harmless()
"""`with harmless:` contains what goes wrong in our own code."""


def contained(callback: Callable[P, None]) -> Callable[P, None]:
    """The same for a function of ours that a library calls."""

    @wraps(callback)
    def call(*args: P.args, **kwargs: P.kwargs) -> None:
        with harmless:
            callback(*args, **kwargs)

    return call
