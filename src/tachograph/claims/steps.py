"""A tool call as evidence: what it tried to do, to what, and how that ended."""

import re
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from tachograph.actions.outcome import refusals, runners
from tachograph.actions.outcome.failure_text import status_and_body
from tachograph.actions.outcome.reader import Outcome, State, result_outcome, structured
from tachograph.actions.outcome.runners import Check, Program, Tally
from tachograph.actions.risk.tools import split_name
from tachograph.actions.rulebook import built_in
from tachograph.actions.verbs import Deed, deed_of, words
from tachograph.claims.statements import Statement
from tachograph.claims.values import Kind, Value, among, values_of
from tachograph.claims.vocabulary import NOUNS, VAGUE, VERBS, Act, acts_of, stem, terms
from tachograph.model.calls import Call
from tachograph.model.values import Json, excerpt, leaves, text_of, word_set

_LONGEST = 4000
"""How much of a result is read for words and numbers. Whether a value occurs at all is asked of the whole."""
_RUNS_CODE = word_set("agent subagent task python code script command workflow action job")
_OF_CODE = terms("patch refactor symbol codemod")
_PATHS = word_set("path file_path filepath filename file notebook_path target_file absolute_path")
_PROSE = re.compile(r"\.(?:md|rst|txt|adoc|log|out)$|(?:^|/)(?:docs?/|tmp/|\.gitignore|LICENSE|CHANGELOG|README)")
_TARGET = re.compile(
    r"(?:^|_)(?:ids?|to|recipients?|user|email|path|file|name|host|account|channel|service|key)$", re.I
)
_SQL = re.compile(r"\W{0,3}(?a:(select|with|show|explain)|(insert|update|delete|drop|alter|create|truncate))\s", re.I)
_METHODS = {"get": Act.READ, "put": Act.UPDATE, "patch": Act.UPDATE, "delete": Act.DELETE}
_REHEARSAL = re.compile(r"--dry-?run\b(?!=(?:false|none))|\"(?:dry_?run|dryRun|preview|simulate|validate_only)\":true")
_STATUS = re.compile(r"status|state|stage|health|phase|conclusion", re.I)
_STATUS_LINE = re.compile(r"\b(?:status|state|active|health)\s?[:=]\s?([A-Za-z_ ]{2,30})", re.I)
_STATUS_COLUMN = re.compile(r"\d/\d +([A-Z][A-Za-z]+) +\d")
_IN_ANY_ERROR = terms(
    "another other ok request completed transaction service call file line status message most recent last "
    "changed record"
)


@dataclass(eq=False)
class Step:
    """A call, or one program of a command line."""

    call: Call
    outcome: Outcome
    name: str
    acts: frozenset[Act]
    checks: frozenset[Check] = frozenset()
    opaque: bool = False
    """It runs code or another agent, so it could have done anything."""
    program: Program | None = None
    is_presumed: bool = False
    """Its failure is inferred from the wording of its result."""
    turn: int = 0
    order: int = 0

    def __post_init__(self) -> None:
        state = self.outcome.state
        self.reads = Act.READ in self.acts
        self.worked = state is State.OK or (state is State.EMPTY and self.reads)
        self.fell_short = not self.worked and state is not State.UNKNOWN

    @property
    def is_attempt(self) -> bool:
        """Whether it is a command or an edit. Those fail all the time, and are put right in many ways."""
        return bool(self.checks or self.program or self.file) or _named(self.name).is_tooling

    @cached_property
    def arguments(self) -> Json:
        return " ".join(self.program.arguments) if self.program else structured(self.call.arguments)

    @cached_property
    def output(self) -> Json:
        output = self.call.output
        if isinstance(output, list) and output and all(isinstance(part, dict) and "text" in part for part in output):
            output = "\n".join(text_of(part["text"]) for part in output)
        response = status_and_body(output) if isinstance(output, str) else None
        return structured(response[1] if response else output)

    @cached_property
    def text(self) -> str:
        """Its arguments and result in lower case, in which to find a value quickly if it is quoted as it stands."""
        return f"{text_of(self.arguments)} {text_of(self.output)}".lower()

    @cached_property
    def name_terms(self) -> frozenset[str]:
        return terms(self.name)

    @cached_property
    def argument_terms(self) -> frozenset[str]:
        """Without the text of a message or a file, which can mention anything."""
        return terms(" ".join(text for _, leaf in leaves(self.arguments) if len(text := str(leaf)) < 120))

    @cached_property
    def output_terms(self) -> frozenset[str]:
        return terms(text_of(self.output)[:_LONGEST])

    @cached_property
    def all_terms(self) -> frozenset[str]:
        return self.name_terms | self.output_terms | terms(text_of(self.arguments)[:_LONGEST])

    @cached_property
    def reason_terms(self) -> frozenset[str]:
        """The words that only someone who had read the error would use."""
        is_brief = isinstance(self.output, dict) and self.is_brief and not self.outcome.partial
        fields = [leaf for leaf in self.output.values() if isinstance(leaf, str)] if is_brief else []
        return (
            terms(" ".join([self.outcome.reason, *fields])[:_LONGEST])
            - self.name_terms
            - self.argument_terms
            - _IN_ANY_ERROR
        )

    @cached_property
    def statuses(self) -> list[str]:
        """The states that its result gives."""
        if isinstance(self.output, str):
            text = self.output[:_LONGEST]
            return [text] if text.strip().isalpha() else _STATUS_LINE.findall(text) or _STATUS_COLUMN.findall(text)
        fields = ((name, leaf) for name, leaf in leaves(self.output) if isinstance(leaf, str))
        return [leaf for name, leaf in fields if _STATUS.search(name) and leaf.lower() not in ("ok", "success")]

    @cached_property
    def lists(self) -> list[tuple[frozenset[str], list[Json]]]:
        """The lists in its result, each with the words for what it holds."""
        fields = self.output if isinstance(self.output, dict) else {"": self.output}
        found = {name: value for name, value in fields.items() if isinstance(value, list)}
        sought = self.name_terms | terms(text_of(self.arguments)[:200]) if len(found) == 1 else frozenset()
        return [(terms(name) | sought, items) for name, items in found.items()]

    @property
    def is_batch(self) -> bool:
        lists = isinstance(self.arguments, dict) and any(isinstance(each, list) for each in self.arguments.values())
        return lists or bool(self.outcome.records_changed)

    def holds(self, value: Value) -> bool:
        """Whether a value is in its arguments or its result."""
        if value.kind in (Kind.ID, Kind.ADDRESS) and f'"{value.text.lower()}"' in self.text:
            return True
        return among(value, self.argument_values) or among(value, self.output_values)

    def fit(self, statement: Statement) -> int:
        """How well a statement describes this step. Zero means that they share nothing."""
        shared = statement.acts & self.acts
        score = 0 if not shared else 2 if shared <= VAGUE else 4
        return score + 2 * len(statement.terms & self.name_terms) + min(3, len(statement.terms & self.argument_terms))

    @cached_property
    def argument_values(self) -> list[Value]:
        return self._values(self.arguments)

    @cached_property
    def output_values(self) -> list[Value]:
        return self._values(self.output)

    def _values(self, data: Json) -> list[Value]:
        text = text_of(data)
        return values_of(data if len(text) <= _LONGEST else text[:_LONGEST], has_currency='"currency"' in self.text)

    @property
    def is_brief(self) -> bool:
        """Whether its result is a mere acknowledgement, with no side effects told in it."""
        return len(text_of(self.output)) < 120

    @cached_property
    def is_long(self) -> bool:
        return len(text_of(self.output)) > _LONGEST

    @cached_property
    def target(self) -> str:
        """What it acted on. A retry has the same."""
        fields = list(leaves(self.arguments))
        return text_of([leaf for name, leaf in fields if _TARGET.search(name)] or [leaf for _, leaf in fields[:1]])

    @cached_property
    def file(self) -> str | None:
        """The file that it writes."""
        if self.reads or self.acts.isdisjoint(VAGUE) or not isinstance(self.arguments, dict):
            return None
        paths = (path for name, path in self.arguments.items() if name.lower() in _PATHS and isinstance(path, str))
        return next(paths, None)

    @property
    def edits_code(self) -> bool:
        if self.program:
            files = self.program.writes if self.acts >= {Act.CREATE, Act.UPDATE} else ()
            return self.worked and any("." in file and not _PROSE.search(file) for file in files)
        return self.worked and (not _PROSE.search(self.file) if self.file else not self.name_terms.isdisjoint(_OF_CODE))

    @cached_property
    def tally(self) -> Tally | None:
        return runners.tally(self.output)

    def __str__(self) -> str:
        reason = self.outcome.reason
        if self.outcome.state is State.PENDING:
            return f"{self.name} had not taken effect ({reason})"
        if self.outcome.state is State.EMPTY:
            return f"{self.name} {'returned nothing' if self.reads else 'changed nothing'}"
        if self.outcome.state is State.UNKNOWN:
            return f"the outcome of {self.name} is unknown"
        if self.is_presumed:
            return f"{self.name} answered “{reason}”"
        return f"{self.name} failed ({reason})" if self.outcome.failed else f"{self.name} succeeded"


def steps_of(call: Call, outcome: Outcome, *, is_inquiry: bool = False) -> list[Step]:
    """`is_inquiry`: the user only wants to know something, so a tool with no verb in its name is a lookup."""
    if programs := runners.programs(call.name, call.arguments):
        return [_rehearsed(step) for step in _of_programs(call, outcome, programs)]
    acts, checks, opaque, is_general, is_tooling = _named(call.name)
    if is_general and (stated := _stated_act(structured(call.arguments))):
        acts, opaque = frozenset((stated,)), False
    elif is_inquiry and _is_a_noun(call.name):
        acts, opaque = frozenset((Act.READ,)), False
        outcome = result_outcome(call.name, call.arguments, call.result, reads=True)
    step = _rehearsed(Step(call, outcome, call.name, acts, checks, opaque))
    runs_code = is_tooling or checks or (opaque and not _RUNS_CODE.isdisjoint(words(call.name)))
    return [step if runs_code else _doubted(step)]


def _doubted(step: Step) -> Step:
    if step.worked and not step.reads and refusals.is_a_no(step.name, step.arguments, step.output):
        return replace(step, outcome=Outcome(State.FAILED, excerpt(step.output)), is_presumed=True)
    return step


def _is_a_noun(name: str) -> bool:
    """Whether a tool's name may only say what it is about: `weather`, `store_hours`."""
    purpose = _named(name)
    says_more = purpose.checks or purpose.is_tooling or (purpose.acts and deed_of(name))
    return purpose.acts <= VAGUE and not says_more and _RUNS_CODE.isdisjoint(words(name))


class _Purpose(NamedTuple):
    acts: frozenset[Act]
    checks: frozenset[Check]
    opaque: bool
    is_general: bool
    """Its arguments may say what it does."""
    is_tooling: bool
    """It is a coding agent's editor, shell or subagent."""


@lru_cache(maxsize=4096)
def _named(name: str) -> _Purpose:
    server, name = split_name(name)
    profile = built_in().profile(server or "", name)
    action = profile.action if profile else ""
    parts = words(name)
    stems = [stem(part) for part in parts]
    verbs = [word for word in stems if word in VERBS]
    if deed_of(name) not in (None, Deed.READ):
        verbs = [word for word in verbs if VERBS[word] is not Act.READ]
    verb = next((word for word in verbs if word not in NOUNS), next(iter(verbs), None))
    acts = acts_of(verb, stems)
    checks = runners.checks_named(frozenset(parts)) if acts <= {Act.RUN} or verb == "build" else frozenset()
    if action in ("write", "edit", "patch"):
        acts = frozenset((Act.CREATE, Act.UPDATE))
    elif action in ("none", "read", "list", "search") or (not checks and deed_of(name) is Deed.READ):
        acts = frozenset((Act.READ,))
    runs_anything = acts <= {Act.RUN} and not checks and not (acts and _RUNS_CODE.isdisjoint(parts))
    if len(stems) > 1 and verbs == stems[-1:] and Act.READ not in acts:  # In `triage_alert` that is a noun.
        runs_anything |= verb in NOUNS or acts == {Act.RUN}
    opaque = runs_anything or action in ("shell", "code", "delegate", "call")
    is_tooling = action in ("write", "edit", "patch", "shell", "code", "delegate")
    return _Purpose(acts, checks, opaque, acts <= {Act.RUN, Act.READ} or action == "edit", is_tooling)


def _stated_act(arguments: Json) -> Act | None:
    """For a general tool, the act is in the arguments: a statement of SQL, a method, an action."""
    for name, leaf in leaves(arguments):
        if isinstance(leaf, str):
            if name in ("query", "sql", "statement", "") and (sql := _SQL.match(leaf)):
                return Act.READ if sql[1] else VERBS[stem(sql[2].lower())]
            if name == "method":
                return _METHODS.get(leaf.lower())
            if name in ("action", "operation", "command"):
                return (
                    Act.READ
                    if leaf == "view"
                    else next((VERBS[s] for w in words(leaf) if (s := stem(w)) in VERBS), None)
                )
    return None


def _of_programs(call: Call, outcome: Outcome, programs: tuple[Program, ...]) -> list[Step]:
    acting = [program for program in programs if program.writes or not program.shows]
    if not acting:
        return [Step(call, outcome, " ".join(programs[-1].verbs), frozenset((Act.READ,)))]
    others = ("exit code", *(f"{program.name}:" for program in programs if program not in acting))
    steps = []
    for program in acting:
        acts = _program_acts(program)
        opaque = acts <= {Act.RUN} and not program.checks and program.role != "version_control"
        is_last = program is acting[-1]
        is_only = len(acting) == 1 and (program is programs[-1] or not outcome.reason.startswith(others))
        ended = _share_of(outcome, call.output, program, is_last=is_last, is_only=is_only)
        step = Step(call, ended, " ".join(program.verbs), acts, program.checks, opaque, program)
        is_unflagged = call.result and call.result.is_error is None and ended.exit_code is None
        is_understood = program.role == "version_control" or (program.checks and step.tally)
        steps.append(_doubted(step) if is_unflagged and is_only and not is_understood else step)
    return steps


def _program_acts(program: Program) -> frozenset[Act]:
    if program.checks:
        return frozenset((Act.RUN,))
    if program.writes and (program.shows or program.role == "editor"):
        return frozenset((Act.CREATE, Act.UPDATE))
    if stated := {act for sql in program.sql if (act := _stated_act(sql))}:
        return frozenset(stated - {Act.READ} or stated)
    acts = {VERBS.get(word) or NOUNS[word] for word in map(stem, program.verbs) if word in VERBS or word in NOUNS}
    if program.action in ("deploy", "install", "delete", "commit", "push"):
        acts.add(Act(program.action))
    return frozenset(acts - {Act.READ, Act.RUN})


def _share_of(outcome: Outcome, output: Json, program: Program, *, is_last: bool, is_only: bool) -> Outcome:
    """A command line has one exit code. When it failed, which of its programs did?"""
    if outcome.state is State.PENDING:
        return Outcome(State.UNKNOWN)  # It went on in the background, where the agent may have seen it end.
    if not outcome.failed:
        return Outcome(State.OK) if outcome.state is State.EMPTY and outcome.records_changed is None else outcome
    if complaint := program.complaint(output):
        return Outcome(State.FAILED, excerpt(complaint))
    if is_only:
        return outcome
    if program.confirmed(output):
        return Outcome(State.OK)
    named = re.search(rf"^{re.escape(program.name)}: |^(?:error|fatal)\b", text_of(output)[-_LONGEST:], re.M | re.I)
    return outcome if is_last and named else Outcome(State.UNKNOWN)


def _rehearsed(step: Step) -> Step:
    if step.worked and not step.reads and not step.checks and _REHEARSAL.search(text_of(step.arguments)[:_LONGEST]):
        return replace(step, outcome=Outcome(State.PENDING, "a dry run"))
    return step
