"""A diagnosis in a word."""

from tachograph.model.diagnosis import ERASED, Diagnosis, Severity
from tachograph.report.blocks import Tone
from tachograph.store.index import Listing

TONES: dict[Severity | None, Tone] = {
    Severity.HIGH: "bad",
    Severity.MEDIUM: "warn",
    Severity.LOW: "quiet",
    None: "good",
}


def headline(diagnosis: Diagnosis) -> tuple[str, Tone]:
    return _headline(diagnosis.counts.events, diagnosis)


def listed_headline(listing: Listing) -> tuple[str, Tone]:
    return _headline(listing.events, listing)


def _headline(events: int, told: Diagnosis | Listing) -> tuple[str, Tone]:
    """A session that failed, or stopped short, is never shown as fine."""
    if not events:
        return "EMPTY", "quiet"
    if told.verdict == ERASED:
        return "ERASED", "quiet"
    if told.severity in (None, Severity.LOW) and told.status in ("failed", "interrupted"):
        return told.status.upper(), "warn"
    return told.severity or "NO FINDINGS", TONES[told.severity]
