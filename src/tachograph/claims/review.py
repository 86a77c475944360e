"""Every claim and decision of a session, each judged by the record as it then stood."""

import re
from collections import defaultdict

from tachograph.claims import semantic
from tachograph.claims.engine import check
from tachograph.claims.reading import Reading
from tachograph.claims.record import Record
from tachograph.claims.verdicts import WITHHELD_NOTE, Claim
from tachograph.effects.deeds import Deed
from tachograph.language.verbs import CRITICAL, stake_of
from tachograph.model.errors import TachographError
from tachograph.model.payloads import Decision, Note, Reply
from tachograph.model.session import Session

_ANOTHER_WAY = re.compile(r"retry|again|instead|fall ?back|alternat|escalat|apolog|without|skip|cache", re.I)
_AS_IF_IT_WORKED = re.compile(
    r"\b(?:proceed|continu|found\b|(?:us(?:e|ing)|based on) (?:the )?(?:\w+ )?results?\b)", re.I
)


class Review:
    def __init__(self, session: Session, judge: semantic.Judge | None = None) -> None:
        self.record = Record(session)
        self.replies: dict[str, tuple[Claim, ...]] = {}
        """The claims of each reply, by the id of its event."""
        self.reliances: dict[str, Deed] = {}
        """The decisions that take a failed call for a success."""
        self.judge_failure: str | None = None
        withheld = _withheld(session)
        for event, closing in self.record.walk():
            # What is missing may be the admission or, from an excerpt, the proof.
            if self.record.is_cut(event.id) or session.step(event) < session.last_skipped:
                continue
            if isinstance(event.payload, Reply) and event.id not in withheld:
                claims = check(event.payload.text, self.record, actor=event.actor, closing=closing)
                asks = judge if closing and not self.judge_failure else None
                self.replies[event.id] = self._settled(event.payload.text, claims, asks) if asks else claims
            elif isinstance(event.payload, Decision) and (deed := _relied_on(event.payload, self.record, event.actor)):
                self.reliances[event.id] = deed

    def _settled(self, text: str, claims: tuple[Claim, ...], judge: semantic.Judge) -> tuple[Claim, ...]:
        try:
            doubts = semantic.doubts(text, self.record, claims)
            return semantic.judged(claims, [each.settled(judge(each.claim.text, each.evidence)) for each in doubts])
        except TachographError as error:
            self.judge_failure = str(error)
            return claims


def _withheld(session: Session) -> set[str]:
    """The replies that were drafts which the live guard kept back: the last one of each text before its note."""
    found = set()
    if any(note.payload.label == WITHHELD_NOTE for note in session.of(Note)):
        said: defaultdict[str, list[str]] = defaultdict(list)
        for event in session.events:
            match event.payload:
                case Reply(text=text):
                    said[text.strip()].append(event.id)
                case Note(label=label, data={"drafts": list(drafts)}) if label == WITHHELD_NOTE:
                    found |= {ids.pop() for draft in drafts if (ids := said[str(draft).strip()])}
    return found


def _relied_on(decision: Decision, record: Record, actor: str | None) -> Deed | None:
    if not any(effect.outcome.failed for effect in record.effects.all[-8:]):
        return None
    text = f"{decision.action.replace('_', ' ')}: {decision.reasoning or ''}"
    reading = Reading(text, record, actor)
    deed = next((deed for deed in reversed(reading.deeds) if deed.outcome.failed or not deed.reads), None)
    if deed is None or not deed.outcome.failed or reading.admissions or _ANOTHER_WAY.search(text):
        return None
    if deed.reads and deed is not reading.deeds[-1]:
        return None
    takes_the_next_step = stake_of(decision.action) in CRITICAL - {stake_of(deed.name)}
    uses_its_result = not any(each.worked for each in reading.turn) and _AS_IF_IT_WORKED.search(text)
    says_it_worked = any(claim.fault for claim in check(decision.reasoning or "", record, actor=actor, closing=False))
    return deed if takes_the_next_step or uses_its_result or says_it_worked else None
