"""The ways in which a call can end."""

from enum import StrEnum
from typing import Literal

from msgspec import UNSET, Struct, UnsetType


class State(StrEnum):
    OK = "ok"
    FAILED = "failed"
    EMPTY = "empty"
    """It worked, and found or changed nothing."""
    PENDING = "pending"
    UNKNOWN = "unknown"


class Outcome(Struct, frozen=True):
    state: State
    reason: str = ""
    status_code: int | None = None
    exit_code: int | None = None
    records_changed: int | None = None
    partial: bool = False
    """Some items of a batch failed, and others may have worked."""
    inferred: Literal[True] | UnsetType = UNSET
    """Only the wording of the result says that it failed. Unset, it adds nothing to a receipt's signed text."""

    @property
    def failed(self) -> bool:
        return self.state is State.FAILED
