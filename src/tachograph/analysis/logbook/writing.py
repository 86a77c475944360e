"""Fills a logbook from a session's effects."""

import re
from collections.abc import Mapping, Sequence

from tachograph.actions.outcome.states import State
from tachograph.analysis.case import Case
from tachograph.analysis.logbook.rows import (
    Asked,
    CheckResult,
    Claimed,
    Commit,
    GitStep,
    Logbook,
    PullRequest,
    Written,
    quote,
)
from tachograph.analysis.work import commits, done, with_echoes
from tachograph.claims.verdicts import Claim
from tachograph.effects.checks import CheckRun
from tachograph.effects.commits import printed_in
from tachograph.effects.effect import Effect
from tachograph.effects.files import FileChange
from tachograph.effects.git import Git, GitAct
from tachograph.effects.history import E
from tachograph.effects.workspace import full_path
from tachograph.model.payloads import Reply, UserMessage
from tachograph.model.values import excerpt

_TELLING_WORDS = 4


def logbook_of(case: Case, claims: Mapping[str, Sequence[Claim]] | None = None) -> Logbook:
    """Judging `claims` takes longer than all the rest, so a reader that does not show them leaves them out."""
    session = case.session
    replies = [one for one in case.owned(session.of(Reply)) if one.actor not in session.delegations]
    checks = {(check.call, check.kind): check for check in _own(case, CheckRun)}.values()
    acts = list({(act.call, act.kind): act for act in _own(case, GitAct)}.values())
    told = [act for act in acts if act.worked and act.references and act.kind in (Git.COMMIT, Git.PULL_REQUEST)]
    written, asked = [_written(case, change) for change in _applied(case)], case.owned(session.of(UserMessage))
    cited = [*(session.event(id) for row in written for id in row.ids), *asked]
    return Logbook(
        project=session.project,
        has_spans=any(event.origin.trace for event in session.events),
        written=written,
        asked=[Asked(one.id, session.step(one), _is_telling(one.payload.text)) for one in asked],
        checks=[_check(case, check) for check in checks],
        commits=[
            Commit(call.start.id, session.step(call.start), hash, subject)
            for call, hash, subject in case.fact(commits)
            if case.ends_here(call)
        ],
        pull_requests=[_pull_request(case, act) for act in told if act.kind is Git.PULL_REQUEST],
        git=[GitStep(*_place(case, act), act.kind, _name(act), _worked(act)) for act in acts if act not in told],
        last_replies=[
            Claimed(one.id, session.step(one), [claim.verdict for claim in (claims or {}).get(one.id, ())])
            for one in replies[-1:]
        ],
        subagents=list(session.delegations),
        actors=[actor for part in with_echoes(case) for actor in part.session.actors],
        sequences={event.id: event.sequence for event in cited},
    )


def _own(case: Case, kind: type[E]) -> list[E]:
    return [effect for effect in done(case, kind) if case.owns(effect.events[-1])]


def _applied(case: Case) -> list[FileChange]:
    """A shell's one exit code often leaves open how each program ended, but the shell did open the file."""
    latest = {(change.call, change.path, change.patch): change for change in _own(case, FileChange)}
    return [one for one in latest.values() if one.worked or (one.outcome.state is State.UNKNOWN and one.call.end)]


def _written(case: Case, change: FileChange) -> Written:
    call = change.call
    return Written(
        event=call.start.id,
        result=call.end.id if call.end else None,
        step=case.session.step(call.start),
        path=full_path(change, case.session.project),
        by=_name(change),
        deletes=change.deletes,
        patch=quote(change.patch, call),
        content=None if change.content is None else quote(change.content, call),
    )


def _is_telling(text: str) -> bool:
    return len(text.split(maxsplit=_TELLING_WORDS)) >= _TELLING_WORDS


def _check(case: Case, check: CheckRun) -> CheckResult:
    summary = check.tally.line if check.tally and check.tally.ok == check.passed else check.outcome.reason
    return CheckResult(*_place(case, check), check.kind, check.passed, _name(check), excerpt(summary), check.is_narrow)


def _pull_request(case: Case, act: GitAct) -> PullRequest:
    number = act.references[-1]
    printed = "".join(printed_in(part.session, act.events) for part in with_echoes(case) if act.call in part.outcomes)
    url = re.search(rf"https?://\S{{1,300}}/{number}\b", printed)
    return PullRequest(*_place(case, act), int(number), url[0] if url else "")


def _worked(effect: Effect) -> bool | None:
    return True if effect.worked else False if effect.fell_short else None


def _name(effect: Effect) -> str:
    return effect.name.strip("`")


def _place(case: Case, effect: Effect) -> tuple[str, int]:
    return effect.call.start.id, case.session.step(effect.call.start)
