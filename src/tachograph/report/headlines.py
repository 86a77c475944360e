"""A diagnosis in a word."""

from tachograph.model.diagnosis import ERASED, Diagnosis, Severity
from tachograph.report.blocks import Tone

TONES: dict[Severity | None, Tone] = {
    Severity.HIGH: "bad",
    Severity.MEDIUM: "warn",
    Severity.LOW: "quiet",
    None: "good",
}


def headline(diagnosis: Diagnosis) -> tuple[str, Tone]:
    """A session that failed, or stopped short, is never shown as fine."""
    if not diagnosis.counts.events:
        return "EMPTY", "quiet"
    if diagnosis.verdict == ERASED:
        return "ERASED", "quiet"
    if diagnosis.severity in (None, Severity.LOW) and diagnosis.status in ("failed", "interrupted"):
        return diagnosis.status.upper(), "warn"
    return diagnosis.severity or "NO FINDINGS", TONES[diagnosis.severity]
