"""Conclusions. They cite events, are never stored as evidence, and can always be worked out again."""

from enum import StrEnum
from typing import Literal, TypeAlias

from msgspec import Struct

from tachograph.model.values import Json

Status: TypeAlias = Literal["completed", "failed", "interrupted", "running", "unknown"]


class Severity(StrEnum):
    LOW = "LOW"
    MEDIUM = "MEDIUM"
    HIGH = "HIGH"
    """A person should look now."""

    @property
    def rank(self) -> int:
        return ("LOW", "MEDIUM", "HIGH").index(self)


class Finding(Struct, frozen=True):
    type: str
    severity: Severity
    confidence: float
    description: str
    """One or two sentences that a stranger understands without the log."""
    events: tuple[str, ...]
    """The ids of the evidence, in order from where the fault began."""
    anchor: str
    """The id of the event where the fault shows. For a claim, that is the message that makes it."""
    evidence: dict[str, Json] = {}
    position: int = 0
    """The anchor's position in its source. `diagnose` fills it in, and the analyzer's name."""
    analyzer: str = ""


class Unchecked(Struct, frozen=True):
    """Something that an analyzer could not check, and why."""

    reason: str


class RootCause(Struct, frozen=True):
    """The likeliest decisive step, if the session failed."""

    event: str
    position: int
    agent: str | None
    confidence: float
    explanation: str

    @property
    def warranted(self) -> bool:
        """Whether the evidence is strong enough to show it to a person as the cause."""
        return self.confidence >= 0.5


class Counts(Struct, frozen=True):
    events: int
    tool_calls: int
    failed_tool_calls: int
    model_calls: int
    turns: int
    unknown_records: int
    lost_records: int


class Spend(Struct, frozen=True):
    """Tokens and money. None means unknown."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    cost_usd: float | None = None
    """Known only when every model call could be priced."""
    priced_usd: float | None = None
    """The cost of the calls that could be priced."""
    unpriced: tuple[str, ...] = ()
    """The models that could not."""


class Diagnosis(Struct, frozen=True):
    """What went wrong in one session. Encoded as JSON, this is a line of `tachograph analyze --json`."""

    session: str
    name: str
    title: str
    format: str
    status: Status
    verdict: str
    """The conclusion in one sentence or two."""
    suspicion: float
    """From 0 to 1. It orders sessions for triage."""
    counts: Counts
    usage: Spend
    findings: tuple[Finding, ...]
    """The gravest first."""
    root_cause: RootCause | None
    unchecked: tuple[str, ...]
    started: float | None
    ended: float | None
    agents: tuple[str, ...]
    models: tuple[str, ...]

    @property
    def severity(self) -> Severity | None:
        return self.findings[0].severity if self.findings else None
