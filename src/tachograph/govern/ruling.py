"""A policy's answer to one call."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from tachograph.actions.risk.assessment import Assessment, Classification, FileTarget, Signal, Verdict
from tachograph.model.errors import TachographError
from tachograph.model.payloads import Guardrail
from tachograph.model.values import Json

_WORTH_RECORDING = 40


class Objection(NamedTuple):
    """One that comes from elsewhere than the call's risk."""

    verdict: Verdict
    reason: str
    rule: str


class Ruling(Struct, frozen=True):
    tool_name: str
    arguments: Json
    """What to call the tool with. A `transform` has changed them."""
    suggested_action: Verdict
    assessment: Assessment
    """With the risks that the session's history and the policy add, and without those that the policy excuses."""
    approved: bool = False
    """A person let this escalated call through."""
    excusable: tuple[str, ...] = ()
    """If it is escalated for its risks alone, the mark of each, which a standing allowance can hold."""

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
    def rule(self) -> str | None:
        """The name of the rule that decided."""
        return next((signal.rule for signal in self.assessment.signals), None)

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
            "rule": self.rule,
        }

    def guardrail(self) -> Guardrail:
        reason = None if self.suggested_action is Verdict.ALLOW else self.reason
        by = "user" if self.approved else "policy"
        # The disk will have changed by the time of a diagnosis, so what was made of it is kept.
        risks = [
            {name: getattr(each, name) for name in ("score", "reason", "mitre", "path", "name", "rule")}
            for each in self.assessment.signals
            if each.score >= _WORTH_RECORDING
        ]
        return Guardrail(
            self.tool_name, self.allowed, reason=reason, by=by, detail=self.summary() | {"risks": risks[:20]}
        )


class Blocked(TachographError, PermissionError):
    """A policy stopped a tool call before it ran."""

    def __init__(self, ruling: Ruling) -> None:
        needs = "needs a person's approval" if ruling.suggested_action is Verdict.ESCALATE else "is denied"
        super().__init__(f"{ruling.tool_name} {needs}: {ruling.reason}")
        self.ruling = ruling


def object_to(ruling: Ruling, objections: Iterable[Objection]) -> Ruling:
    """An objection that decides is the first reason given."""
    for verdict, reason, rule in objections:
        signals, decides = ruling.assessment.signals, verdict.rank >= ruling.suggested_action.rank
        signals = (Signal(0, reason, rule=rule), *signals) if decides else (*signals, Signal(0, reason, rule=rule))
        strictest = verdict if decides else ruling.suggested_action
        ruling = replace(ruling, suggested_action=strictest, assessment=replace(ruling.assessment, signals=signals))
        ruling = replace(ruling, excusable=()) if verdict.stops else ruling
    return ruling
