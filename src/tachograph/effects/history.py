"""All the effects of a session, built in one pass that can always take one more event."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, Protocol, TypeVar

from msgspec.structs import replace

from tachograph.actions.outcome.invocations import Invocation, invocations
from tachograph.actions.outcome.reader import result_outcome
from tachograph.actions.outcome.states import Outcome, State
from tachograph.actions.risk.tools import profile_of
from tachograph.effects.checks import CheckRun, checks_of_run, checks_of_tool
from tachograph.effects.deeds import Deed, deed_of_tool, deeds_of_run, is_a_noun
from tachograph.effects.effect import WORKED, Delegation, Effect, NotDone
from tachograph.effects.files import FileChange, changes_of_run, changes_of_tool
from tachograph.effects.git import Git, GitAct, git_acts
from tachograph.effects.jobs import Job, Jobs
from tachograph.effects.runs import ShellRun
from tachograph.language.verbs import Act
from tachograph.language.words import terms
from tachograph.model.calls import Call
from tachograph.model.payloads import ToolResult
from tachograph.model.values import excerpt, text_of

E = TypeVar("E", bound=Effect)

_REFUSED = re.compile(
    r"(?P<user>user (?:doesn't want to proceed|rejected|denied|declined)"
    r"|(?:rejected|aborted|cancell?ed) by (?:the )?user)"
    r"|(?P<hook>hook (?:error|blocked|denied)|blocked by \w"
    r"|permission (?:for this action|to use .{1,200}) \w+ (?:been )?denied)"
    r"|(?P<sandbox>sandbox(?:\w*\W{1,2})denied|denied by (?:the )?sandbox)"
    r"|(?P<harness>cancelled: parallel|sibling tool call)",
    re.I,
)
_REPORTS = re.compile(r"\s*<(?:task-notification|subagent_notification|teammate-message)")
_LOOKS_AROUND = 3
"""After this many calls to a shell or a viewer, a session is work in a project. One that names a folder is at once."""


class Asked(Protocol):
    """The user's latest request, which is read only where it matters."""

    @property
    def only_enquires(self) -> bool:
        """A tool with no verb is then a lookup."""

    @property
    def verb(self) -> str:
        """Its stem. After "decline it", the status "declined" is no failure."""


class Effects:
    def __init__(self) -> None:
        self.all: list[Effect] = []
        self.outcomes: dict[Call, Outcome] = {}
        """How each call ended. That of a background job is how the job did."""
        self.turn = 0
        self.by_act: defaultdict[Act, list[Deed]] = defaultdict(list)
        self.last_edit: FileChange | None = None
        """The latest change to code that was applied."""
        self.last_unseen: Effect | None = None
        """The latest script or subagent, which could have done anything."""
        self._by_type: defaultdict[type, list[Any]] = defaultdict(list)
        self._by_subject: defaultdict[object, list[Any]] = defaultdict(list)
        self._jobs = Jobs()
        self.whole_outputs: dict[str | None, str] = {}
        """By a call's id, the output of which its result shows only the start."""
        self._workspace_calls = 0

    def of(self, kind: type[E]) -> list[E]:
        return self._by_type[kind]

    def about(self, kind: type[E], subject: str) -> list[E]:
        """The facts about a kind of check, a kind of git act or a file's name. The latest stands."""
        return self._by_subject[kind, subject]

    @property
    def is_coding(self) -> bool:
        """Whether the agent works in a project, where most of what it says describes code."""
        has_changed_it = any((self.last_edit, self.of(CheckRun), self.of(GitAct)))
        return has_changed_it or self._workspace_calls > _LOOKS_AROUND

    def add(self, call: Call, asked: Asked | None = None) -> None:
        """Take a call that has ended, or never will."""
        programs, profile = invocations(call.name, call.arguments), profile_of(call.name)
        reads = not programs and is_a_noun(call.name) and asked is not None and asked.only_enquires
        outcome = self.outcomes[call] = result_outcome(call.name, call.arguments, self._result_of(call), reads=reads)
        statuses = deed_of_tool(call, outcome, reads=reads).statuses if outcome.failed else ()
        if statuses and asked and terms(" ".join(statuses)) == {asked.verb}:
            outcome = self.outcomes[call] = WORKED
        if programs or (profile and profile.role in ("viewer", "search", "editor")):
            self._workspace_calls += 1 if call.start.payload.cwd is None else _LOOKS_AROUND + 1
        if all(each.shows for each in programs) and (job := self._jobs.polled_by(call)):
            self.outcomes[call] = WORKED
            return self._follow(job)
        if programs and (job := self._jobs.started_by(call, programs)):
            return self._follow(job)
        if outcome.failed and (refusal := _REFUSED.search(text_of(call.output)[:400])):
            self._keep([NotDone(call, call.name, outcome, refusal.lastgroup or "")])
            self._keep(
                each for each in self._attempts(call, programs, outcome, reads) if not isinstance(each, CheckRun)
            )
        else:
            self._keep(self._attempts(call, programs, outcome, reads))
        return None

    def _result_of(self, call: Call) -> ToolResult | None:
        whole = self.whole_outputs.get(call.start.call_id)
        return replace(call.result, output=whole) if call.result and whole else call.result

    def _attempts(
        self, call: Call, programs: tuple[Invocation, ...], outcome: Outcome, reads: bool
    ) -> Iterator[Effect]:
        profile = profile_of(call.name)
        if programs:
            yield from self._of_run(ShellRun(call, programs, self._result_of(call) or ToolResult(), outcome))
        elif profile and profile.action == "delegate" and "skill" not in call.name.lower():
            yield Delegation(call, call.name, outcome, excerpt(call.arguments, 300), text_of(call.output))
        elif not (profile and profile.role == "agent"):
            effects = [*changes_of_tool(call, outcome), *checks_of_tool(call, outcome)]
            yield from effects
            if not effects or (profile and profile.action == "delete"):
                yield deed_of_tool(call, outcome, reads=reads)

    def hear(self, event: str, text: str) -> None:
        """Take what the harness told the agent: that a job has ended, or a subagent's report."""
        if job := self._jobs.announced_by(event, text):
            self._follow(job)
        elif _REPORTS.match(text) and (delegations := self.of(Delegation)):
            latest = delegations[-1]
            self._keep([Delegation(latest.call, latest.name, WORKED, latest.task, text)], (event,))

    def _follow(self, job: Job) -> None:
        is_first = len(job.events) == len(job.call.ids)
        outcome = self.outcomes[job.call] = result_outcome(job.call.name, job.call.arguments, job.result)
        if is_first or outcome.state is not State.PENDING:
            self._keep(self._of_run(ShellRun(job.call, job.programs, job.result, outcome)), tuple(job.events))

    def _of_run(self, run: ShellRun) -> Iterator[Effect]:
        yield from changes_of_run(run)
        yield from deeds_of_run(run)
        yield from checks_of_run(run)
        for act in git_acts(run):
            yield act
            merges = self.about(GitAct, Git.MERGE)
            if act.kind is Git.COMMIT and act.worked and merges and "onflict" in merges[-1].outcome.reason.lower():
                yield GitAct(act.call, act.name, WORKED, Git.MERGE, act.references)  # That finishes the merge.

    def _keep(self, effects: Iterable[Effect], events: tuple[str, ...] = ()) -> None:
        for effect in effects:
            effect.turn, effect.order, effect.events = self.turn, len(self.all), events or effect.events
            self.all.append(effect)
            self._by_type[type(effect)].append(effect)
            match effect:
                case CheckRun() | GitAct():
                    self._by_subject[type(effect), effect.kind].append(effect)
                case FileChange():
                    self._by_subject[FileChange, effect.filename].append(effect)
                    if effect.changes_code:
                        self.last_edit = effect
                case Deed():
                    for act in effect.acts:
                        self.by_act[act].append(effect)
            if effect.may_have_done_anything:
                self.last_unseen = effect
