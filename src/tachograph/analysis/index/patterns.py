"""Groups like failures across sessions: the same type of finding, told in the same words but for its particulars."""

import re
from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct

from tachograph.model.diagnosis import Diagnosis, FailureCategory, Finding, Severity

# Quotations, a call's arguments, and any word with a digit, a slash, an @ or an inner dot in it.
_PARTICULARS = re.compile(r"“[^“”]*”|(?<=\w)\([^()]*\)|\{[^{}]*\}|(?<!\S)(?=\S*?(?:[\d/@]|\.\w))\S+")
_GAPS = re.compile(r"…(?: ?…)+")


class Pattern(Struct, frozen=True):
    type: str
    category: FailureCategory | None
    severity: Severity
    """The gravest among them."""
    count: int
    sessions: tuple[str, ...]
    example: str
    """The description of the finding in the last of `sessions`."""
    fix: str


def likeness(finding: Finding) -> str:
    """What a finding shares with those like it: its type, and its description with `…` for the particulars."""
    if finding.type == "USER_CORRECTION":  # All that tells two of them apart is a particular.
        return f"{finding.type} The user said that the work was wrong."
    return f"{finding.type} {_GAPS.sub('…', _PARTICULARS.sub('…', finding.description))}"


def patterns(diagnoses: Iterable[Diagnosis]) -> list[Pattern]:
    """The gravest first, and then the most widespread."""
    groups: defaultdict[str, list[tuple[str, Finding]]] = defaultdict(list)
    for diagnosis in diagnoses:
        for finding in diagnosis.findings:
            groups[likeness(finding)].append((diagnosis.session, finding))
    found = []
    for group in groups.values():
        last = group[-1][1]
        severity = max((finding.severity for _, finding in group), key=lambda one: one.rank)
        found.append(
            Pattern(last.type, last.category, severity, len(group), tuple(dict(group)), last.description, last.fix)
        )
    return sorted(found, key=lambda one: (-one.severity.rank, -len(one.sessions), -one.count))
