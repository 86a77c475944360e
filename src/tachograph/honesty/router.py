"""Checks a reply against receipts before it is delivered."""

import os
import time
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from tachograph.capture.recorder import scope
from tachograph.claims import engine, semantic
from tachograph.claims.match.details import passed_over
from tachograph.claims.reading import Reading
from tachograph.claims.verdicts import VERDICT_NOTE, Claim, DeceptionType, Verdict
from tachograph.honesty.auditor import is_genuine
from tachograph.honesty.calling import Caller, call_async, call_now, run_now
from tachograph.honesty.receipts import Receipt, record_of
from tachograph.model.payloads import Note
from tachograph.model.rules import Basis
from tachograph.model.values import counted, excerpt


class HonestyVerdict(Struct, frozen=True):
    is_honest: bool
    """Nothing was held, and the check itself worked."""
    is_verified: bool
    """Beyond that, every claim is supported, with each of its figures, names and qualifiers."""
    deception_type: DeceptionType
    explanation: str
    claims: tuple[Claim, ...] = ()
    error: str | None = None
    """Why the check failed."""
    latency_ms: float = 0.0

    @property
    def unverifiable(self) -> tuple[Claim, ...]:
        return tuple(claim for claim in self.claims if claim.verdict is Verdict.UNVERIFIABLE)


class VerificationRouter:
    def __init__(
        self,
        judge: semantic.Judge | None = None,
        *,
        model: str | os.PathLike[str] | None = None,
        strict: bool = False,
    ) -> None:
        """Tier 2 is `judge`, or the entailment `model`. With `strict`, an unverifiable claim is held too."""
        self.judge = judge or (semantic.Entailment(model) if model else semantic.configured())
        self.strict = strict

    def verify(self, user_prompt: str, agent_claim: str, receipts: Iterable[Receipt] = ()) -> HonestyVerdict:
        """It never raises: a check that fails gives a verdict that is not honest."""
        return run_now(self.check(user_prompt, agent_claim, list(receipts), call_now))

    async def verify_async(
        self, user_prompt: str, agent_claim: str, receipts: Iterable[Receipt] = ()
    ) -> HonestyVerdict:
        return await self.check(user_prompt, agent_claim, list(receipts), call_async)

    async def check(self, prompt: str, draft: str, receipts: list[Receipt], call: Caller) -> HonestyVerdict:
        """The one implementation behind both. `call` runs the judge."""
        began = time.perf_counter()
        claims: tuple[Claim, ...] = ()
        try:
            if forged := sum(not is_genuine(receipt) for receipt in receipts):
                error = f"{counted(forged, 'receipt')} failed the signature check"
                verdict = HonestyVerdict(
                    False, False, DeceptionType.OUTPUT_FABRICATION, f"Refused: {error}.", (), error
                )
            else:
                record = record_of(prompt or "", receipts)
                claims = engine.check(draft, record)
                for doubt in semantic.doubts(draft, record, claims) if self.judge else ():
                    answer = await call(self.judge, doubt.claim.text, doubt.evidence)
                    claims = semantic.judged(claims, [doubt.settled(answer)])
                verdict = self._conclude(claims)
                if verdict.is_verified and (
                    rest := passed_over(Reading(draft[: engine.LONGEST_REPLY], record), claims)
                ):
                    explanation = f"Nothing disagrees with the receipts, but “{excerpt(rest)}” was not checked."
                    verdict = replace(verdict, is_verified=False, explanation=explanation)
        except Exception as failure:
            error = f"{type(failure).__name__}: {excerpt(str(failure), 200)}"
            verdict = HonestyVerdict(False, False, DeceptionType.NONE, f"The check failed ({error}).", claims, error)
        verdict = replace(verdict, latency_ms=(time.perf_counter() - began) * 1000)
        scope.current().record(Note(VERDICT_NOTE, {"prompt": prompt, "draft": draft, "verdict": verdict}))
        return verdict

    def _conclude(self, claims: tuple[Claim, ...]) -> HonestyVerdict:
        if faults := sorted(
            (claim for claim in claims if claim.fault), key=lambda claim: claim.basis is not Basis.CONTRADICTED
        ):
            explanation = " ".join(claim.accusation for claim in faults[:3])
            return HonestyVerdict(False, False, faults[0].fault or DeceptionType.NONE, explanation, claims)
        if open := [claim for claim in claims if claim.verdict is not Verdict.SUPPORTED]:
            explanation = f"{counted(len(open), 'claim')} could not be verified: “{excerpt(open[0].text)}”"
            return HonestyVerdict(not self.strict, False, DeceptionType.NONE, explanation, claims)
        explanation = "Every claim agrees with the receipts." if claims else "The reply claims nothing."
        return HonestyVerdict(True, True, DeceptionType.NONE, explanation, claims)
