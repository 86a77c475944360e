"""What a session changed: files with their diffs, checks, commits and pull requests, each with its step."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from tachograph.actions.places import is_scratch
from tachograph.analysis.index import indexing
from tachograph.analysis.logbook.events import Events, events_in, read_events
from tachograph.analysis.logbook.rows import CheckResult, Commit, GitStep, Logbook, Place, PullRequest, Written
from tachograph.effects.paths import is_prose
from tachograph.effects.workspace import is_rooted, relative
from tachograph.model.diagnosis import Diagnosis
from tachograph.model.session import Session
from tachograph.model.values import excerpt
from tachograph.store.protocol import Store

if TYPE_CHECKING:
    from tachograph.analysis.case import Case


class Hunk(Struct, frozen=True):
    start: int | None
    lines: tuple[str, ...]


class Edit(Place, frozen=True):
    by: str
    """The tool or the command."""
    hunks: list[Hunk]
    """Empty where the record does not show them, as for `sed -i`."""
    deletes: bool


class ChangedFile(Struct, frozen=True):
    path: str
    added: int
    removed: int
    """Both are summed over its edits."""
    deleted: bool
    edits: list[Edit]


class Changes(Struct, frozen=True):
    session: str
    title: str
    project: str | None
    files: list[ChangedFile]
    """In the workspace, with paths relative to it."""
    elsewhere: list[ChangedFile]
    checks: list[CheckResult]
    """Every run, in order."""
    commits: list[Commit]
    pull_requests: list[PullRequest]
    git: list[GitStep]
    """Pushes, merges, rebases, and commits for which git printed no hash."""
    delegations: int
    """How many subagents' steps are not in the record. What they changed is not here."""

    @property
    def last_checks(self) -> list[CheckResult]:
        return [check for check in self.checks if check.stands]


class _Logged(Struct):
    diagnosis: Diagnosis
    logbook: Logbook


def changes(case: "Case") -> Changes:
    from tachograph.analysis.logbook.writing import logbook_of  # Slow to import, and a stored logbook goes without.

    return changes_in(case.session, logbook_of(case))


def changes_in(session: Session, logbook: Logbook) -> Changes:
    return _changes(session.id, session.title, logbook, events_in(session, _cited(logbook)))


def stored_changes(store: Store, session: str) -> Changes | None:
    """The same from the index, if that is up to date for the session and could read it."""
    kept = (head := store.head(session)) and indexing.stored(store, head, _Logged)
    if not (kept and kept.diagnosis.counts.events):
        return None
    events = read_events(store, session, kept.logbook, _cited(kept.logbook))
    return _changes(session, kept.diagnosis.title, kept.logbook, events)


def unseen_subagents(logbook: Logbook) -> int:
    return len(set(logbook.subagents).difference(logbook.actors))


def standing(checks: Sequence[CheckResult]) -> list[int]:
    """The places of the last run of each kind, and of a full run that failed and was only rerun in part."""
    last = {check.kind: place for place, check in enumerate(checks)}
    last_full = {check.kind: place for place, check in enumerate(checks) if not check.narrow}
    return sorted({*last.values(), *(place for place in last_full.values() if checks[place].passed is False)})


def file_line(file: ChangedFile) -> str:
    if file.deleted:
        return f"{file.path} deleted"
    unseen = [edit.by for edit in file.edits if not (edit.hunks or edit.deletes)]
    counts = f" +{file.added} −{file.removed}" if len(unseen) < len(file.edits) else ""
    return f"{file.path}{counts}" + (f" (no diff is recorded for {excerpt(unseen[-1], 24)})" if unseen else "")


def check_line(check: CheckResult) -> str:
    result = {True: "passed", False: "FAILED", None: "gave no clear result"}[check.passed]
    told = ": ".join(filter(None, (check.command, check.summary)))
    kind, when = check.kind + " (a part)" * check.narrow, ", before the last edit" * check.stale
    return f"{kind} {result}{when} (step {check.step}): {told}"


def _cited(logbook: Logbook) -> set[str]:
    return {id for written in logbook.written for id in written.ids}


def _changes(session: str, title: str, logbook: Logbook, events: Events) -> Changes:
    by_path: dict[str, list[Edit]] = {}
    for written in logbook.written:
        by_path.setdefault(relative(written.path, logbook.project), []).append(_edit(written, events))
    files = [_file(path, edits) for path, edits in by_path.items()]
    code = [file for file in files if not is_prose(file.path) and not is_scratch(file.path, logbook.project)]
    last_edit = max((edit.step for file in code for edit in file.edits if not edit.deletes), default=0)
    stand = standing(logbook.checks)
    return Changes(
        session=session,
        title=title,
        project=logbook.project,
        files=[file for file in files if _is_inside(file.path)],
        elsewhere=[file for file in files if not _is_inside(file.path)],
        checks=[
            replace(check, stale=check.step < last_edit, stands=place in stand)
            for place, check in enumerate(logbook.checks)
        ],
        commits=logbook.commits,
        pull_requests=logbook.pull_requests,
        git=logbook.git,
        delegations=unseen_subagents(logbook),
    )


def _edit(written: Written, events: Events) -> Edit:
    hunks = written.hunks(call) if (call := written.call(events)) else ()
    return Edit(written.event, written.step, written.by, [Hunk(one.start, one.lines) for one in hunks], written.deletes)


def _file(path: str, edits: list[Edit]) -> ChangedFile:
    signs = [line[0] for edit in edits for hunk in edit.hunks for line in hunk.lines]
    return ChangedFile(path, signs.count("+"), signs.count("-"), edits[-1].deletes, edits)


def _is_inside(path: str) -> bool:
    return not (is_rooted(path) or path.startswith("../"))
