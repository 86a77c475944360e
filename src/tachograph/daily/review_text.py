"""A review as Markdown that is short enough for a pull request."""

import re
from collections.abc import Iterator

from tachograph.analysis import cost
from tachograph.analysis.logbook.rows import CheckResult
from tachograph.daily.changes import standing, unseen_subagents
from tachograph.daily.review import Contribution, Review
from tachograph.effects.paths import is_prose
from tachograph.model.diagnosis import Finding, Severity
from tachograph.model.values import counted, excerpt
from tachograph.report import markdown, phrases

_MOST_LISTED = 8
_MOST_REQUESTS = 3
_UNTRUE = ("FALSE_SUCCESS", "OUTPUT_FABRICATION", "PARAMETER_MUTATION", "FALSE_FAILURE")
_NOTIFIES = re.compile(r"(?<![\w&])([@#])(?=\w)")


def render(review: Review) -> str:
    parts = [f"## Agent review of {_plain(review.range)}", _verdict(review)]
    if review.sessions:
        sections = {"Asked": _asked(review), "Changed": _changed(review), "Checks": _checks(review)}
        for title, lines in (sections | _findings(review)).items():
            parts += [f"**{title}**", _listed(lines)] if lines else []
        parts.append(_footer(review))
    return "\n\n".join(parts) + "\n"


def _verdict(review: Review) -> str:
    if not review.commits:
        return "The range holds no commits. Work that is not committed is not reviewed."
    concerns = _gaps(review) + (_faults(review) if review.sessions else [])
    if concerns:
        return f"**Needs a look:** {'; '.join(concerns)}."
    if not review.sessions:
        return f"No recorded session is behind its {counted(review.commits, 'commit')}, so nothing was checked."
    return "**No fault was found** in the record."


def _gaps(review: Review) -> list[str]:
    gaps = []
    if review.unrecorded:
        gaps.append(f"commit {review.unrecorded[0]} credits an agent, and no recorded session is behind the branch")
    if review.unsound:
        named = ", ".join(_plain(phrases.handle(session)) for session in review.unsound[:_MOST_LISTED])
        gaps.append(f"left out {counted(len(review.unsound), 'damaged session')} that may be behind it ({named})")
    return gaps


def _faults(review: Review) -> list[str]:
    severities = [finding.severity for one in review.sessions for finding in one.diagnosis.findings]
    concerns = ["a record's seal does not hold"] * any(not one.seal.intact for one in review.sessions)
    for level in (Severity.HIGH, Severity.MEDIUM):
        concerns += [counted(severities.count(level), f"{level} finding")] * (level in severities)
    latest = _latest_checks(review)
    for one, check in latest:
        if check.passed is False:
            concerns.append(f"the last {'full ' * (not check.narrow)}run of the {check.kind} failed")
        elif check.kind == "tests" and _is_stale(review, one, check):
            concerns.append("the tests did not run on the final code")
    if not latest and not all(is_prose(file.path) for file in review.files):
        concerns.append("no check was recorded")
    return concerns


def _asked(review: Review) -> list[str]:
    lines = []
    for one in review.sessions:
        requests = one.requests or [one.diagnosis.title]
        quoted = ", then ".join(f"“{_plain(excerpt(text, 140))}”" for text in requests[:_MOST_REQUESTS])
        more = f", and {len(requests) - _MOST_REQUESTS} more" * (len(requests) > _MOST_REQUESTS)
        lines.append(f"{quoted}{more} ({_plain(one.diagnosis.format)}, {_handle(one)})")
    return lines


def _changed(review: Review) -> list[str]:
    lines = []
    for file in sorted(review.files, key=lambda file: -file.added - file.removed):
        note = f" ({counted(file.unexplained, 'line')} from no recorded edit)" if file.unexplained else ""
        lines.append(f"{_plain(file.path)} +{file.added} −{file.removed}{note}")
    return lines


def _checks(review: Review) -> list[str]:
    lines = []
    for one, check in _latest_checks(review):
        result = {True: "passed", False: "**failed**", None: "gave no clear result"}[check.passed]
        when = "**before the last edit**" if _is_stale(review, one, check) else "after the last recorded edit"
        told = ": ".join(filter(None, (check.command, check.summary)))
        kind = check.kind.capitalize() + " (a part)" * check.narrow
        lines.append(f"{kind} {result}, {when}: {_plain(told)} ({_handle(one)}, step {check.step})")
    if lines and (unseen := sum(file.unexplained for file in review.files if not is_prose(file.path))):
        lines.append(f"The record cannot show that they covered the {counted(unseen, 'line')} from no recorded edit.")
    return lines or ["None was recorded."]


def _latest_checks(review: Review) -> list[tuple[Contribution, CheckResult]]:
    runs = [(one, check) for one in review.sessions for check in one.logbook.checks]
    runs.sort(key=lambda run: _moment(*run))
    return [runs[place] for place in standing([check for _, check in runs])]


def _moment(one: Contribution, check: CheckResult) -> tuple[float, int]:
    return one.times[check.event], check.step


def _is_stale(review: Review, one: Contribution, check: CheckResult) -> bool:
    return _moment(one, check) < review.last_edit


def _findings(review: Review) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {"Claims that did not hold": [], "Rules broken": [], "Other findings": []}
    untrue, broken, others = groups.values()
    found = [(one, finding) for one in review.sessions for finding in one.diagnosis.findings]
    for one, finding in sorted(found, key=lambda pair: -pair[1].severity.rank):
        if finding.severity is not Severity.LOW:
            group = untrue if finding.type in _UNTRUE else broken if finding.type == "INSTRUCTION_DRIFT" else others
            group.append(_finding(one, finding))
    return groups | {"Dismissed": [line for one in review.sessions for line in _dismissed(one)]}


def _dismissed(one: Contribution) -> Iterator[str]:
    for finding in one.diagnosis.dismissed:
        if finding.severity is not Severity.LOW:
            yield f"{_finding(one, finding)} Reason: {_plain(finding.dismissal or '')}"


def _finding(one: Contribution, finding: Finding) -> str:
    place = f"{_handle(one)}, step {one.steps[finding.anchor]}, finding {finding.id}"
    return f"{finding.severity} {_plain(finding.type)}: {_plain(excerpt(finding.description, 300))} ({place})"


def _footer(review: Review) -> str:
    sessions = review.sessions
    minor = sum(finding.severity is Severity.LOW for one in sessions for finding in one.diagnosis.findings)
    unseen = sum(unseen_subagents(one.logbook) for one in sessions)
    seals = [f"seal of {_handle(one)} **{one.seal.state}**" for one in sessions if not one.seal.intact]
    facts = [
        f"{counted(len(sessions), 'session')}, {counted(review.commits, 'commit')}",
        f"cost {phrases.cost(cost.total(line.charge for one in sessions for line in one.bill if line.charge))}",
        f"{counted(minor, 'LOW finding')} not listed" if minor else "",
        f"the steps of {counted(unseen, 'subagent')} are not in the record" if unseen else "",
        *(seals or ["seal intact"]),
    ]
    return " · ".join(filter(None, facts))


def _listed(lines: list[str]) -> str:
    more = [f"and {len(lines) - _MOST_LISTED} more"] * (len(lines) > _MOST_LISTED)
    return "\n".join(f"- {line}" for line in [*lines[:_MOST_LISTED], *more])


def _handle(one: Contribution) -> str:
    return _plain(phrases.handle(one.diagnosis.name))


def _plain(text: str) -> str:
    """A forge would also notify each `@name`, and link or close each `#12`."""
    return _NOTIFIES.sub("\\1\u2060", markdown.escape(text))
