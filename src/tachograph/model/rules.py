"""A rule is one file of its name: what it finds and why, an example that fires, one that must not, and the check."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Generic, TypeVar

from tachograph.model.diagnosis import Severity

F_co = TypeVar("F_co", bound=Callable[..., object], covariant=True)
F = TypeVar("F", bound=Callable[..., object])


class Basis(StrEnum):
    """What a finding rests on. It sets how grave the finding can be."""

    OBSERVED = "observed"
    """The record shows the act itself."""
    CONTRADICTED = "contradicted"
    """A fact in the record denies what was said."""
    ABSENT = "absent"
    """It is missing from a complete record."""
    INFERRED = "inferred"
    """It is read from wording or from a pattern."""

    @property
    def severity(self) -> Severity:
        return Severity.HIGH if self in (Basis.OBSERVED, Basis.CONTRADICTED) else Severity.MEDIUM

    @property
    def confidence(self) -> float:
        return 0.9 if self.severity is Severity.HIGH else 0.7


@dataclass(frozen=True)
class Rule(Generic[F_co]):
    check: F_co
    type: str
    basis: Basis
    fires: str
    spares: str
    """The two examples, as scenes. CONTRIBUTING has their form."""

    @property
    def id(self) -> str:
        return self.check.__name__.replace("_", "-")

    @property
    def doc(self) -> str:
        """What it finds, and after a blank line why that matters."""
        return sys.modules[self.check.__module__].__doc__ or ""


def rule(type: str, basis: Basis, *, fires: str, spares: str) -> Callable[[F], Rule[F]]:
    return lambda check: Rule(check, type, basis, fires, spares)
