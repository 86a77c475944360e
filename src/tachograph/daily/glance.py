"""A session on one screen: what it was asked, what it changed, and whether its summary was true."""

from collections import Counter

from tachograph.analysis.case import Case
from tachograph.analysis.logbook.rows import Claimed
from tachograph.claims.verdicts import Verdict
from tachograph.daily.changes import Changes, check_line, file_line
from tachograph.daily.resuming import resume_command
from tachograph.evidence.verify import Verification
from tachograph.model.diagnosis import Diagnosis, Finding
from tachograph.model.payloads import Reply, UserMessage
from tachograph.model.values import counted, excerpt
from tachograph.report.blocks import Block, Items, Paragraph, Report, Section
from tachograph.report.findings import heading
from tachograph.report.headlines import TONES
from tachograph.report.outline import timeline, under_the_verdict

_MOST = 3
_MOST_FILES = 5
_WIDTH = 90
_FEW_EVENTS = 20


def glance(
    case: Case, diagnosis: Diagnosis, seal: Verification | None, made: Changes, replies: list[Claimed]
) -> Report:
    session = case.session
    asked = [f"{session.step(one)}: {excerpt(one.payload.text, _WIDTH)}" for one in session.of(UserMessage)]
    findings: list[Block] = [_finding(case, one, diagnosis.verdict) for one in diagnosis.findings[:_MOST]]
    unchecked = [excerpt(one, _WIDTH) for one in diagnosis.unchecked]
    is_short = len(session.events) <= _FEW_EVENTS
    if (more := len(diagnosis.findings) - _MOST) > 0:
        findings.append(Paragraph(f"and {more} more", "quiet"))
    parts: dict[str, list[Block]] = {
        "Asked": [Items(_few(asked, _MOST))] if asked and not is_short else [],
        "Timeline": timeline(case) if is_short else [],
        "Changed": [Items(lines)] if (lines := _changed(made)) else [],
        "Last reply": _last_reply(case, replies[-1]) if replies and not is_short else [],
        "Findings": findings,
        "Not checked": [Items(_few(unchecked, 1))] if unchecked else [],
        "Rated": [Items([f"{one.name}: {one.value}" for one in session.scores][:_MOST])] if session.scores else [],
        "Resume": [Paragraph(command)] if (command := resume_command(session)) else [],
    }
    sections = [Section(title, blocks) for title, blocks in parts.items() if blocks]
    return under_the_verdict(sections, case, diagnosis, seal)


def _finding(case: Case, finding: Finding, verdict: str) -> Paragraph:
    told = "as above" if finding.description in verdict else excerpt(finding.description, _WIDTH + 30)
    return Paragraph(f"{heading(case, finding)}: {told}", TONES[finding.severity])


def _changed(made: Changes) -> list[str]:
    files = sorted(made.files, key=lambda file: -file.added - file.removed)
    lines = _few([file_line(file) for file in files], _MOST_FILES)
    lines += [excerpt(check_line(check), _WIDTH) for check in made.last_checks]
    if made.commits:
        lines.append(f"committed {', '.join(_few([commit.hash for commit in made.commits], _MOST_FILES))}")
    return lines + [f"opened {request.url or request.number}" for request in made.pull_requests[:_MOST]]


def _last_reply(case: Case, last: Claimed) -> list[Block]:
    reply = case.session.event(last.event).payload
    blocks: list[Block] = [Paragraph(excerpt(reply.text, 3 * _WIDTH))] if isinstance(reply, Reply) else []
    if verdicts := Counter(last.verdicts):
        tally = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.items())
        told = f"{counted(verdicts.total(), 'claim')}: {tally}"
        blocks.append(Paragraph(told, "bad" if Verdict.CONTRADICTED in verdicts else "quiet"))
    return blocks


def _few(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most + 1 else [*lines[:most], f"and {len(lines) - most} more"]
