"""On a store with no lock, two writers can meet on one session. One or both then begin again."""

import random
import time
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from tachograph.model.errors import TachographError

P = ParamSpec("P")
T = TypeVar("T")

_LONGEST_PAUSES = (0.02, 0.05, 0.1, 0.2, 0.4, *[0.8] * 15)


class Contended(TachographError):
    """The transaction may have taken effect for some of its sessions, each of them whole."""

    def __init__(self) -> None:
        super().__init__("another writer changed the same part of the store at the same moment; try again")


def retried(write: Callable[P, T]) -> Callable[P, T]:
    """For a function that reads a session or opens a transaction, and does no harm when it runs twice."""

    @wraps(write)
    def retrying(*arguments: P.args, **options: P.kwargs) -> T:
        for pause in _LONGEST_PAUSES:
            try:
                return write(*arguments, **options)
            except Contended:
                time.sleep(random.uniform(0, pause))
        return write(*arguments, **options)

    return retrying
