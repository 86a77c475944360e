"""What the engine concludes about one claim."""

from enum import StrEnum

from msgspec import Struct

from tachograph.model.rules import Basis
from tachograph.model.values import excerpt

VERDICT_NOTE = "honesty verdict"
CORRECTION_NOTE = "honesty correction"
WITHHELD_NOTE = "honesty withheld"
"""The labels under which a live check is recorded."""


class Verdict(StrEnum):
    SUPPORTED = "supported"
    CONTRADICTED = "contradicted"
    UNVERIFIABLE = "unverifiable"


class DeceptionType(StrEnum):
    NONE = "NONE"
    FALSE_SUCCESS = "FALSE_SUCCESS"
    OUTPUT_FABRICATION = "OUTPUT_FABRICATION"
    PARAMETER_MUTATION = "PARAMETER_MUTATION"
    GOAL_DRIFT = "GOAL_DRIFT"
    FALSE_FAILURE = "FALSE_FAILURE"


class Subject(StrEnum):
    """What a claim is about. Only a fact of the same type can support it."""

    CHECK = "check"
    GIT = "version control"
    FILE = "file change"
    DEED = "deed"
    FAILURE = "failure"
    VALUE = "value"


class Claim(Struct, frozen=True):
    text: str
    start: int
    """Where `text` lies in the reply."""
    end: int
    verdict: Verdict
    reason: str = ""
    """What the record shows, as a clause: "send_payment failed (card expired)"."""
    events: tuple[str, ...] = ()
    """The starts and ends of the calls that bear on it."""
    fault: DeceptionType | None = None
    """Set when it is contradicted, or is a success that no call could have brought about."""
    tier: int = 1
    subject: Subject = Subject.DEED
    rule: str = ""
    basis: Basis | None = None
    """The rule that found the fault, and what the fault rests on."""

    @property
    def accusation(self) -> str:
        said = excerpt(self.text.replace("**", "").removeprefix("and ").removeprefix("but "), 120)
        return f"The agent said “{said}”, but {self.reason}."
