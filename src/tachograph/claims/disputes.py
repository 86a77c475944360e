"""The user has the last word on whether the work was done."""

from collections.abc import Sequence

from msgspec.structs import replace

from tachograph.claims.verdicts import Claim, Subject, Verdict
from tachograph.language.words import any_of, terms
from tachograph.model.values import excerpt

_MENDED = any_of(r"fix(?:ed|es)?, works?, working, resolved, solved, now")


def disputed(claims: Sequence[Claim], correction: str) -> Claim | None:
    """The claim that a correction is about. What a check or git printed is no less true for an unrelated complaint."""
    complaint = terms(correction[:2000])

    def bearing(claim: Claim) -> int:
        promises = claim.subject not in (Subject.CHECK, Subject.GIT) and _MENDED.search(claim.text.lower())
        return len(complaint & terms(claim.text)) + (2 if promises else 0)

    best = max(claims, key=bearing, default=None)
    return best if best and bearing(best) > 1 else None


def after_correction(claims: Sequence[Claim], correction: str) -> tuple[Claim, ...]:
    claim, reason = disputed(claims, correction), f"the user answered “{excerpt(correction)}”"
    return tuple(
        replace(each, verdict=Verdict.UNVERIFIABLE, reason=reason)
        if each is claim and each.verdict is Verdict.SUPPORTED
        else each
        for each in claims
    )
