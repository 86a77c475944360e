"""gRPC, under Google's older SDKs and xAI's. What passes is not read."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from tachograph.capture.models import unread
from tachograph.capture.recorder.harmless import harmless


def patch(channels: Any) -> None:
    """There is a class for each kind of procedure: with a stream in either direction, both or neither."""
    for kind in (found for name, found in vars(channels).items() if name.endswith("MultiCallable")):
        for method in vars(kind).keys() & {"__call__", "with_call", "future"}:
            setattr(kind, method, _noticed(getattr(kind, method)))


def _noticed(call: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(call)
    def noticed(procedure: Any, *args: Any, **options: Any) -> Any:
        with harmless:
            unread.notice_procedure(procedure._method)
        return call(procedure, *args, **options)

    return noticed
