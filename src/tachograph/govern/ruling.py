"""A policy's answer to one call."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from tachograph.actions.risk.assessment import Assessment, Classification, FileTarget, Signal, Verdict
from tachograph.model.errors import TachographError
from tachograph.model.payloads import Guardrail
from tachograph.model.values import Json


class Ruling(Struct, frozen=True):
    tool_name: str
    arguments: Json
    """What to call the tool with. A `transform` has changed them."""
    suggested_action: Verdict
    assessment: Assessment
    """With the risks that the session's history and the policy add, and without those that the policy excuses."""
    approved: bool = False
    """A person let this escalated call through."""

    @property
    def allowed(self) -> bool:
        return self.approved or not self.suggested_action.stops

    @property
    def risk_score(self) -> int:
        return self.assessment.risk_score

    @property
    def reasons(self) -> tuple[str, ...]:
        return self.assessment.reasons

    @property
    def reason(self) -> str:
        return "; ".join(self.reasons[:3])

    @property
    def mitre(self) -> tuple[str, ...]:
        return self.assessment.mitre

    @property
    def classification(self) -> Classification:
        return self.assessment.classification

    @property
    def file_targets(self) -> tuple[FileTarget, ...]:
        return self.assessment.file_targets

    def summary(self) -> dict[str, Json]:
        verdict = self.suggested_action.value
        return {
            "risk_score": self.risk_score,
            "suggested_action": verdict,
            "mitre": self.mitre,
            "reasons": self.reasons,
        }

    def guardrail(self) -> Guardrail:
        reason = None if self.suggested_action is Verdict.ALLOW else self.reason
        by = "user" if self.approved else "policy"
        return Guardrail(self.tool_name, self.allowed, reason=reason, by=by, detail=self.summary())


class Blocked(TachographError, PermissionError):
    """A policy stopped a tool call before it ran."""

    def __init__(self, ruling: Ruling) -> None:
        needs = "needs a person's approval" if ruling.suggested_action is Verdict.ESCALATE else "is denied"
        super().__init__(f"{ruling.tool_name} {needs}: {ruling.reason}")
        self.ruling = ruling


def object_to(ruling: Ruling, objections: Iterable[tuple[Verdict, str]]) -> Ruling:
    """An objection that decides is the first reason given."""
    for verdict, reason in objections:
        signals, decides = ruling.assessment.signals, verdict.rank >= ruling.suggested_action.rank
        signals = (Signal(0, reason), *signals) if decides else (*signals, Signal(0, reason))
        strictest = verdict if decides else ruling.suggested_action
        ruling = replace(ruling, suggested_action=strictest, assessment=replace(ruling.assessment, signals=signals))
    return ruling
