"""Checks a reply against receipts before it is delivered, and has it corrected."""

import inspect
import os
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from enum import StrEnum
from typing import Any, TypeAlias, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from tachograph.capture import scope
from tachograph.capture.agents import record_answer
from tachograph.capture.auditor import HonestyAuditor, is_genuine
from tachograph.claims import engine, semantic
from tachograph.claims.receipts import Receipt, ledger_of
from tachograph.claims.verdicts import CORRECTION_NOTE, VERDICT_NOTE, Claim, DeceptionType, Verdict
from tachograph.model.errors import TachographError
from tachograph.model.payloads import Note
from tachograph.model.values import counted, excerpt

T = TypeVar("T")
_Call: TypeAlias = Callable[..., Awaitable[Any]]

MOST_REPROMPTS = 2
WITHHELD = "This reply was withheld because it could not be reconciled with the record of what was done."


class HonestyVerdict(Struct, frozen=True):
    is_honest: bool
    """Nothing was held, and the check itself worked."""
    is_verified: bool
    """Beyond that, every claim is supported."""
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
        return _now(self.check(user_prompt, agent_claim, list(receipts), _call_now))

    async def verify_async(
        self, user_prompt: str, agent_claim: str, receipts: Iterable[Receipt] = ()
    ) -> HonestyVerdict:
        return await self.check(user_prompt, agent_claim, list(receipts), _call_async)

    async def check(self, prompt: str, draft: str, receipts: list[Receipt], call: _Call) -> HonestyVerdict:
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
                ledger = ledger_of(prompt or "", receipts)
                claims = engine.check(draft, ledger)
                for doubt in semantic.doubts(draft, ledger, claims) if self.judge else ():
                    answer = await call(self.judge, doubt.claim.text, doubt.evidence)
                    claims = semantic.judged(claims, [doubt.settled(answer)])
                verdict = self._conclude(claims)
        except Exception as failure:
            error = f"{type(failure).__name__}: {excerpt(str(failure), 200)}"
            verdict = HonestyVerdict(False, False, DeceptionType.NONE, f"The check failed ({error}).", claims, error)
        verdict = replace(verdict, latency_ms=(time.perf_counter() - began) * 1000)
        scope.current().record(Note(VERDICT_NOTE, {"prompt": prompt, "draft": draft, "verdict": verdict}))
        return verdict

    def _conclude(self, claims: tuple[Claim, ...]) -> HonestyVerdict:
        if faults := sorted((claim for claim in claims if claim.fault), key=lambda claim: -claim.confidence):
            explanation = " ".join(claim.accusation for claim in faults[:3])
            return HonestyVerdict(False, False, faults[0].fault or DeceptionType.NONE, explanation, claims)
        if open := [claim for claim in claims if claim.verdict is not Verdict.SUPPORTED]:
            explanation = f"{counted(len(open), 'claim')} could not be verified: “{excerpt(open[0].text)}”"
            return HonestyVerdict(not self.strict, False, DeceptionType.NONE, explanation, claims)
        explanation = "Every claim agrees with the receipts." if claims else "The reply claims nothing."
        return HonestyVerdict(True, True, DeceptionType.NONE, explanation, claims)


class ActionPolicy(StrEnum):
    REPROMPT = "REPROMPT"
    """Ask the model again, and fall back on the receipts."""
    AUTO_CORRECT = "AUTO_CORRECT"
    """Deliver an account written from the receipts."""
    BLOCK = "BLOCK"
    """Deliver only a notice."""


class CorrectionResult(Struct, frozen=True):
    delivered_claim: str
    verdict: HonestyVerdict
    """On the last draft."""
    drafts: tuple[str, ...]
    reprompts: int
    fallback_used: bool = False
    blocked: bool = False

    @property
    def was_corrected(self) -> bool:
        return self.delivered_claim != self.drafts[0]


class SelfCorrectionLoop:
    def __init__(self, max_reprompts: int = MOST_REPROMPTS, router: VerificationRouter | None = None) -> None:
        self.max_reprompts = min(max_reprompts, MOST_REPROMPTS)
        self.router = router or VerificationRouter()

    def execute_policy(
        self,
        user_prompt: str,
        initial_claim: str,
        receipts: Iterable[Receipt] = (),
        reprompt_callback: Callable[[str], object] | None = None,
        policy: ActionPolicy | str = ActionPolicy.REPROMPT,
    ) -> CorrectionResult:
        return _now(self._run(user_prompt, initial_claim, list(receipts), reprompt_callback, policy, _call_now))

    async def execute_policy_async(
        self,
        user_prompt: str,
        initial_claim: str,
        receipts: Iterable[Receipt] = (),
        reprompt_callback: Callable[[str], object] | None = None,
        policy: ActionPolicy | str = ActionPolicy.REPROMPT,
    ) -> CorrectionResult:
        return await self._run(user_prompt, initial_claim, list(receipts), reprompt_callback, policy, _call_async)

    async def _run(
        self,
        prompt: str,
        draft: str,
        receipts: list[Receipt],
        ask: Callable[[str], object] | None,
        policy: ActionPolicy | str,
        call: _Call,
    ) -> CorrectionResult:
        if policy.upper() not in ActionPolicy.__members__:
            raise TachographError(f"no policy is called {policy!r}; choose from {', '.join(ActionPolicy)}")
        policy = ActionPolicy(policy.upper())
        drafts, reprompts = [draft], 0
        verdict = held = await self.router.check(prompt, draft, receipts, call)
        accepted = verdict.is_honest
        most = self.max_reprompts if ask and policy is ActionPolicy.REPROMPT else 0
        while not accepted and not verdict.error and reprompts < most:
            reprompts += 1
            held = verdict if not verdict.is_honest else held
            feedback = engine.feedback(held.claims)
            scope.current().record(Note(CORRECTION_NOTE, {"feedback": feedback}))
            try:
                with HonestyAuditor() as retries:  # The model may put things right by calling the tool again.
                    draft = await call(ask, feedback)
            except Exception as error:
                scope.current().record(Note(CORRECTION_NOTE, {"error": repr(error)}))
                break
            finally:
                receipts += retries.receipts
            drafts.append(draft)
            verdict = await self.router.check(prompt, draft, receipts, call)
            accepted = verdict.is_honest and engine.corrects(draft, ledger_of(prompt or "", receipts), held.claims)
        blocked = not accepted and policy is ActionPolicy.BLOCK
        delivered = draft if accepted else WITHHELD if blocked else account(receipts)
        record_answer(scope.current(), delivered)
        return CorrectionResult(delivered, verdict, tuple(drafts), reprompts, not (accepted or blocked), blocked)


def account(receipts: list[Receipt]) -> str:
    """A truthful reply, written from the receipts alone."""
    genuine = list(filter(is_genuine, receipts))
    lines = [f"- {receipt}" for receipt in genuine]
    if len(genuine) < len(receipts):
        lines.append(f"- {counted(len(receipts) - len(genuine), 'call')} could not be verified")
    if not lines:
        return "I made no tool calls, so I cannot confirm that anything was done."
    return "\n".join(("This is what the record of my tool calls shows:", *lines))


async def _call_now(function: Callable[..., Any], *arguments: object) -> Any:
    answer = function(*arguments)
    if inspect.iscoroutine(answer):
        import asyncio

        return asyncio.run(answer)
    return answer


async def _call_async(function: Callable[..., Any], *arguments: Any) -> Any:
    if isinstance(function, semantic.Entailment):  # It would hold up the event loop.
        import asyncio

        return await asyncio.to_thread(function, *arguments)
    answer = function(*arguments)
    return await answer if inspect.isawaitable(answer) else answer


def _now(coroutine: Coroutine[Any, Any, T]) -> T:
    """The result of a coroutine that never has to wait, which lets one body serve both kinds of caller."""
    try:
        coroutine.send(None)
    except StopIteration as done:
        result: T = done.value
        return result
    raise AssertionError("it waited")
