"""What a session changed: files with their diffs, checks, commits and pull requests, each with its step."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from tachograph.actions.outcome.states import State
from tachograph.analysis.case import Case
from tachograph.analysis.work import commits, done, parts
from tachograph.effects.checks import CheckRun
from tachograph.effects.commits import printed_in
from tachograph.effects.effect import Effect
from tachograph.effects.files import FileChange
from tachograph.effects.git import Git, GitAct
from tachograph.effects.paths import is_prose
from tachograph.effects.workspace import full_path, is_rooted, relative
from tachograph.model.values import excerpt

_SCRATCH = re.compile(r"(?:/private)?/(?:tmp|var/folders)/")


class Place(Struct, frozen=True):
    event: str
    step: int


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


class CheckResult(Place, frozen=True):
    kind: str
    passed: bool | None
    command: str
    summary: str
    narrow: bool
    """It was given paths or a filter."""
    stale: bool
    """Code was edited after it."""
    stands: bool = False
    """No later run has taken its place."""


class Commit(Place, frozen=True):
    hash: str
    subject: str


class PullRequest(Place, frozen=True):
    number: int
    url: str


class GitStep(Place, frozen=True):
    kind: str
    command: str
    worked: bool | None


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


def changes(case: Case) -> Changes:
    session, files = case.session, _files(case)
    checks = list(_checks(case))
    stand = standing(checks)
    acts = list({(act.call, act.kind): act for act in done(case, GitAct)}.values())
    told = [act for act in acts if act.worked and act.references and act.kind in (Git.COMMIT, Git.PULL_REQUEST)]
    return Changes(
        session=session.id,
        title=session.title,
        project=session.project,
        files=[file for file in files if _is_inside(file.path)],
        elsewhere=[file for file in files if not _is_inside(file.path)],
        checks=[replace(check, stands=place in stand) for place, check in enumerate(checks)],
        commits=[
            Commit(call.start.id, session.step(call.start), hash, subject) for call, hash, subject in commits(case)
        ],
        pull_requests=[_pull_request(case, act) for act in told if act.kind is Git.PULL_REQUEST],
        git=[GitStep(*_place(case, act), act.kind, _name(act), _worked(act)) for act in acts if act not in told],
        delegations=len(session.delegations.keys() - {actor for part in parts(case) for actor in part.session.actors}),
    )


def applied(case: Case) -> list[FileChange]:
    """A shell's one exit code often leaves open how each program ended, but the shell did open the file."""
    latest = {(change.call, change.path, change.patch): change for change in done(case, FileChange)}
    return [one for one in latest.values() if one.worked or (one.outcome.state is State.UNKNOWN and one.call.end)]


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


def _files(case: Case) -> list[ChangedFile]:
    project = case.session.project
    by_path: dict[str, list[FileChange]] = {}
    for change in applied(case):
        by_path.setdefault(relative(full_path(change, project), project), []).append(change)
    return [
        ChangedFile(
            path=path,
            added=sum(len(hunk.added) for change in made for hunk in change.hunks),
            removed=sum(len(hunk.removed) for change in made for hunk in change.hunks),
            deleted=made[-1].deletes,
            edits=[
                Edit(*_place(case, one), _name(one), [Hunk(hunk.start, hunk.lines) for hunk in one.hunks], one.deletes)
                for one in made
            ],
        )
        for path, made in by_path.items()
    ]


def _checks(case: Case) -> Iterator[CheckResult]:
    project = case.session.project
    paths = {one: relative(full_path(one, project), project) for one in applied(case)}
    code = [one for one, path in paths.items() if not is_prose(path) and not _SCRATCH.match(path)]
    last_edit = max((case.session.step(one.call.start) for one in code if not one.deletes), default=0)
    for check in {(check.call, check.kind): check for check in done(case, CheckRun)}.values():
        event, step = _place(case, check)
        summary = check.tally.line if check.tally and check.tally.ok == check.passed else check.outcome.reason
        stale = step < last_edit
        yield CheckResult(event, step, check.kind, check.passed, _name(check), excerpt(summary), check.is_narrow, stale)


def _pull_request(case: Case, act: GitAct) -> PullRequest:
    number = act.references[-1]
    printed = "".join(printed_in(part.session, act.events) for part in parts(case) if act.call in part.outcomes)
    url = re.search(rf"https?://\S{{1,300}}/{number}\b", printed)
    return PullRequest(*_place(case, act), int(number), url[0] if url else "")


def _is_inside(path: str) -> bool:
    return not (is_rooted(path) or path.startswith("../"))


def _worked(effect: Effect) -> bool | None:
    return True if effect.worked else False if effect.fell_short else None


def _name(effect: Effect) -> str:
    return effect.name.strip("`")


def _place(case: Case, effect: Effect) -> tuple[str, int]:
    return effect.call.start.id, case.session.step(effect.call.start)
