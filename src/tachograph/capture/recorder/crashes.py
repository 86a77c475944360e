"""Records the exceptions that nobody handles. Python still reports them as it would have."""

import sys
import threading
from functools import cache, wraps
from typing import Any

from tachograph.capture.agents import record_failure
from tachograph.capture.patching import when_imported
from tachograph.capture.recorder import placing
from tachograph.capture.recorder.harmless import harmless


@cache
def install() -> None:
    in_main, in_thread = sys.excepthook, threading.excepthook

    def main_hook(kind: Any, error: BaseException, traceback: Any) -> None:
        record_crash(error)
        in_main(kind, error, traceback)

    def thread_hook(crash: Any) -> None:
        if isinstance(crash.exc_value, Exception):
            record_crash(crash.exc_value, f"thread {getattr(crash.thread, 'name', '')}")
        in_thread(crash)

    sys.excepthook, threading.excepthook = main_hook, thread_hook
    when_imported("asyncio.base_events", _patch_asyncio)


def record_crash(error: BaseException | None, where: str = "main thread", *, fatal: bool = True) -> None:
    # At an interactive prompt an exception ends nothing.
    if error is not None and not hasattr(sys, "ps1"):
        with harmless:
            record_failure(placing.for_crash(), error, where, fatal=fatal)


def _patch_asyncio(module: Any) -> None:
    handle = module.BaseEventLoop.call_exception_handler

    @wraps(handle)
    def handle_and_record(loop: Any, context: dict[str, Any]) -> None:
        # A task that died is a crash. The loop also reports lesser things, such as a socket that failed to close.
        # An SDK's client that is collected after its loop has ended leaves a task, `aclose`, that always fails.
        code = context["future"].get_coro() if hasattr(context.get("future"), "get_coro") else None
        if getattr(code, "__name__", None) != "aclose":
            fatal = code is not None and not loop.is_closed()
            record_crash(context.get("exception"), f"asyncio: {context.get('message')}", fatal=fatal)
        handle(loop, context)

    module.BaseEventLoop.call_exception_handler = handle_and_record
