"""Makes a fork wait until no other thread is in the middle of what a child could not go on from."""

import os
import threading
import time
from weakref import WeakKeyDictionary

_PATIENCE = 0.1


class Guarded:
    """Something that is used under its `lock`, which a fork then holds too."""

    def __init__(self, *, innermost: bool = False) -> None:
        """A thread takes an `innermost` lock while it holds others, so a fork does as well."""
        self.lock = threading.RLock()
        with registry_lock:
            _guarded[self] = innermost

    def before_fork(self) -> None:
        """With every lock held."""


registry_lock = threading.RLock()
_guarded: WeakKeyDictionary[Guarded, bool] = WeakKeyDictionary()
_held: list[Guarded] = []


def _before_fork() -> None:
    while not _hold_all():
        _after_fork()  # The thread that is in the way may be waiting for one of these.
        time.sleep(0.01)
    for one in _held:
        one.before_fork()


def _hold_all() -> bool:
    registry_lock.acquire()
    for one in sorted(_guarded, key=_guarded.__getitem__):
        if not one.lock.acquire(timeout=_PATIENCE):
            return False
        _held.append(one)
    return True


def _after_fork() -> None:
    while _held:
        _held.pop().lock.release()
    registry_lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
