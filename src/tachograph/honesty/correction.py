"""Has a reply that was held corrected, replaced or withheld."""

from collections.abc import Callable, Iterable
from enum import StrEnum

from msgspec import Struct

from tachograph.capture.recorder import scope
from tachograph.claims import engine
from tachograph.claims.verdicts import CORRECTION_NOTE
from tachograph.honesty.auditor import HonestyAuditor
from tachograph.honesty.calling import Caller, call_async, call_now, run_now
from tachograph.honesty.fallback import Fallback, record_delivery, written
from tachograph.honesty.receipts import Receipt, record_of
from tachograph.honesty.router import HonestyVerdict, VerificationRouter
from tachograph.model.errors import TachographError
from tachograph.model.payloads import Note

MOST_REPROMPTS = 2
WITHHELD = "This reply was withheld because it could not be reconciled with the record of what was done."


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
    def __init__(
        self,
        max_reprompts: int = MOST_REPROMPTS,
        router: VerificationRouter | None = None,
        *,
        fallback: Fallback | None = None,
    ) -> None:
        """`fallback` words what is delivered when no draft is, under any policy."""
        self.fallback = fallback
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
        return run_now(self._run(user_prompt, initial_claim, list(receipts), reprompt_callback, policy, call_now))

    async def execute_policy_async(
        self,
        user_prompt: str,
        initial_claim: str,
        receipts: Iterable[Receipt] = (),
        reprompt_callback: Callable[[str], object] | None = None,
        policy: ActionPolicy | str = ActionPolicy.REPROMPT,
    ) -> CorrectionResult:
        return await self._run(user_prompt, initial_claim, list(receipts), reprompt_callback, policy, call_async)

    async def _run(
        self,
        prompt: str,
        draft: str,
        receipts: list[Receipt],
        ask: Callable[[str], object] | None,
        policy: ActionPolicy | str,
        call: Caller,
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
            accepted = verdict.is_honest and engine.corrects(draft, record_of(prompt or "", receipts), held.claims)
        blocked = not accepted and policy is ActionPolicy.BLOCK
        wording = WITHHELD if blocked and self.fallback is None else self.fallback
        delivered = draft if accepted else written(wording, receipts)
        record_delivery(delivered, drafts)
        return CorrectionResult(delivered, verdict, tuple(drafts), reprompts, not (accepted or blocked), blocked)
