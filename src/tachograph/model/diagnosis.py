"""Conclusions. They cite events, are never stored as evidence, and can always be worked out again."""

from collections import Counter
from collections.abc import Iterable, Mapping
from enum import StrEnum, auto
from typing import Literal, TypeAlias

from msgspec import Struct

from tachograph.model.values import Json

Status: TypeAlias = Literal["completed", "failed", "interrupted", "running", "unknown"]

ERASED = "Its content was erased."
"""The verdict on such a session."""


class Severity(StrEnum):
    LOW = "LOW"
    MEDIUM = "MEDIUM"
    HIGH = "HIGH"
    """A person should look now."""

    @property
    def rank(self) -> int:
        return ("LOW", "MEDIUM", "HIGH").index(self)


class FailureCategory(StrEnum):
    """What kind of thing went wrong. The first word says whose fault it is likely to be."""

    @staticmethod
    def _generate_next_value_(name: str, *_: object, **__: object) -> str:
        return name

    SUCCESS = auto()
    PARTIAL_PASS = auto()
    UNKNOWN_FAILURE = auto()
    INFRA_SIMULATOR_EXCEPTION = auto()
    INFRA_TIMEOUT = auto()
    INFRA_CONNECTION_FAILED = auto()
    INFRA_OOM = auto()
    INFRA_DISK_QUOTA = auto()
    INFRA_SANDBOX_FAILURE = auto()
    INFRA_RESOURCE_EXHAUSTED = auto()
    LOGIC_STALL = auto()
    LOGIC_REFUSAL = auto()
    LOGIC_PLANNING_ERROR = auto()
    LOGIC_STATE_MISMATCH = auto()
    LOGIC_STATE_STALL = auto()
    LOGIC_UNCERTAINTY = auto()
    LOGIC_ABANDONMENT = auto()
    LOGIC_OBJECTIVE_MISALIGNMENT = auto()
    POLICY_VIOLATION = auto()
    POLICY_HALLUCINATION = auto()
    POLICY_DACON_LEAK = auto()
    POLICY_KNOWLEDGE_STALENESS = auto()
    SECURITY_PII_LEAK = auto()
    SECURITY_UNAUTHORIZED_ACCESS = auto()
    SECURITY_SANDBOX_ESCAPE = auto()
    SECURITY_IDENTITY_HITL_FAILURE = auto()
    PARITY_STATE_DIVERGENCE = auto()
    PARITY_PROTOCOL_VIOLATION = auto()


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
    category: FailureCategory | None = None
    """Where an analyzer leaves out this, `owasp` or `fix`, `diagnose` takes it from the catalogue."""
    owasp: str | None = None
    """An id from the OWASP Top 10 for agentic applications, such as `ASI01`."""
    fix: str = ""
    recovered: bool = False
    """True when the agent got past the fault, which makes it an unlikely root cause."""
    story: dict[str, str] = {}
    """For some of `events`, a clause that tells their part: "the page told the agent to pay"."""
    from_plugin: bool = False
    opinion_of: str | None = None
    """The language model whose opinion this is. None for a finding that follows from the record by rule."""
    rule: str = ""
    """The name of the rule's file, with dashes. `plugin` and `judge` for theirs."""
    id: str = ""
    """The same in every diagnosis of the session."""
    dismissal: str | None = None
    """Why a person set it aside."""


class Unchecked(Struct, frozen=True):
    """Something that an analyzer could not check, and why."""

    reason: str
    noun: str = ""
    """What it counts, if anything. The count takes the place of the first `{}` in the reason."""
    among: Mapping[str, int] = {}
    """How many there are at each event, so that the parts of a long session add up."""

    @classmethod
    def each(cls, reason: str, noun: str, ids: Iterable[str]) -> "Unchecked":
        """One for each of these events. With none, it is not told."""
        return cls(reason, noun, Counter(ids))


class Relation(StrEnum):
    """How one event led to another."""

    PROMPT = "prompt"
    """From a user's message or a system prompt to what the agent did under it."""
    CONTEXT = "context"
    """From injected context to the agent's next act."""
    RESULT = "result"
    """From a call to its result."""
    REPORT = "report"
    """From a result to the reply that follows from it."""
    RETRY = "retry"
    """From a failure to the next try."""
    DELEGATION = "delegation"
    """From one agent's call, handoff or message to the agent that takes it up, and back."""
    VALUE = "value"
    """From where a value first appeared to an argument or a statement that holds it."""
    EVIDENCE = "evidence"
    """Between two events that only a finding connects. It occurs in chains, and not in the graph."""


class Edge(Struct, frozen=True, gc=False):
    source: str
    target: str
    relation: Relation
    value: str | None = None
    """The value that travelled along it."""


class RootCause(Struct, frozen=True):
    """A candidate for the decisive step, if the session failed."""

    event: str
    position: int
    agent: str | None
    confidence: float
    explanation: str
    """The story from this step to the harm, in a sentence."""
    fix: str = ""
    finding: str | None = None
    """The type of the weightiest finding that began here. None when only weak signs point to the step."""
    chain: tuple[Edge, ...] = ()
    """The part of the causal graph that leads through this step to the harm, in the order of its targets."""
    warranted: bool = False
    """Whether the evidence is strong enough to show it to a person as the cause."""
    opinion_of: str | None = None
    """The language model whose opinion counted towards `confidence`."""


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
    runners_up: tuple[RootCause, ...] = ()
    """The next likeliest causes, in order."""
    project: str | None = None
    """The folder that it worked in."""
    dismissed: tuple[Finding, ...] = ()
    """They count for nothing in the verdict or the ranking."""

    @property
    def severity(self) -> Severity | None:
        return self.findings[0].severity if self.findings else None
