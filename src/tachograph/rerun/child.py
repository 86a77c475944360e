"""Each Python that a rerun's command starts imports this first. From then on it is answered from the record."""

import atexit
import os
import sys
import threading
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from tachograph.capture.models import http
from tachograph.capture.recorder import crashes, scope
from tachograph.capture.recorder.recorder import Recorder
from tachograph.rerun import fixtures
from tachograph.rerun.offline import offline
from tachograph.rerun.player import Order, Player, Progress, Stopped
from tachograph.rerun.tape import Tape

_MOST_STOPS = 100

_folder = Path(os.environ["TACHOGRAPH_RERUN"])
_journal = (_folder / "progress").open("ab", buffering=0)
_stops = count()
_for_good = ExitStack()


def _report(progress: Progress) -> None:
    _journal.write(msgspec.json.encode(progress) + b"\n")
    if progress.divergence and next(_stops) == _MOST_STOPS:  # The program catches everything and tries again.
        os._exit(1)


def _is_stop(error: BaseException | None) -> bool:
    return isinstance(error, Stopped) or (isinstance(error, BaseExceptionGroup) and bool(error.subgroup(Stopped)))


def _hide_stops() -> None:
    """The command shows the divergence. A traceback would only bury it."""
    in_main, in_thread = sys.excepthook, threading.excepthook

    def main_hook(kind: Any, error: BaseException, traceback: Any) -> None:
        if not _is_stop(error):
            in_main(kind, error, traceback)

    def thread_hook(crash: Any) -> None:
        if not _is_stop(crash.exc_value):
            in_thread(crash)

    sys.excepthook, threading.excepthook = main_hook, thread_hook


def _start() -> None:
    order = msgspec.json.decode((_folder / "order").read_bytes(), type=Order)
    recorder = Recorder(order.name, route=scope.ROUTE)
    recorder.project = order.project
    _for_good.enter_context(scope.diverted(recorder))
    player = Player(Tape(fixtures.load(_folder / "tape")), order.rules, _report)
    _for_good.enter_context(player.standing_in())
    _for_good.enter_context(offline(player))
    _hide_stops()
    crashes.install()
    atexit.register(http.finish_open_streams)


_start()
