"""A ruling as the agent and its user are told it."""

from typing import NamedTuple

from tachograph.actions.risk.assessment import Verdict
from tachograph.govern.agents.dialects import Answer, Dialect
from tachograph.govern.ruling import Ruling
from tachograph.model.values import Json, text_of


class Speaker(NamedTuple):
    dialect: Dialect
    arguments: Json
    """As the agent gave them."""
    unattended: bool

    @property
    def can_ask(self) -> bool:
        return self.dialect.ask is not None and not self.unattended

    def must_retype(self, ruling: Ruling) -> bool:
        """Whether a transformed call has to be handed back, because no answer can both rewrite it and rule on it."""
        return ruling.arguments != self.arguments and (
            not self.dialect.rewrite or self.unattended or ruling.approved or ruling.suggested_action.stops
        )

    def answer(self, ruling: Ruling, ticket: str | None = None, *, is_news: bool = True) -> Answer:
        dialect, verdict, why = self.dialect, ruling.suggested_action, _why(ruling)
        if verdict is Verdict.DENY:
            return dialect.deny(f"Tachograph denied this call. {why} Do not try it another way; tell the user.")
        if self.must_retype(ruling):
            return dialect.deny(f"Tachograph: {ruling.reason}. Make the call like this: {text_of(ruling.arguments)}")
        if not ruling.allowed:
            always = f" To allow it from now on: `tachograph allow {ticket}`." if ticket and ruling.excusable else ""
            if dialect.ask and self.can_ask:
                return dialect.ask(f"Tachograph: {why}{always}")
            how = (
                f"Ask the user to run `tachograph approve {ticket}` in their own terminal, then repeat this exact call."
                if ticket
                else "It cannot be approved now, as the store is locked or unusable; `tachograph status` says why."
            )
            return dialect.deny(f"Tachograph held this call for a person's approval. {why} {how}{always}")
        if verdict is Verdict.TRANSFORM and dialect.rewrite:
            return dialect.rewrite(f"Tachograph: {ruling.reason}.", ruling.arguments)
        is_a_warning = verdict is Verdict.WARN and is_news
        return dialect.warn(f"Tachograph: {why}") if is_a_warning and dialect.warn else dialect.silence


def _why(ruling: Ruling) -> str:
    first = next(iter(ruling.assessment.signals), None)
    notes = [f"rule {ruling.rule}"] if ruling.rule else []
    notes += [f"risk {ruling.risk_score}", ruling.mitre[0]] if ruling.mitre else []
    safer = f" Safer: {first.safer}." if first and first.safer else ""
    return f"{ruling.reason} ({', '.join(notes)}).{safer}" if notes else f"{ruling.reason}.{safer}"
