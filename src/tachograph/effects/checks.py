"""Runs of tests, builds, linters and type checks. Any script or git hook may print a runner's summary."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tachograph.actions.arguments import structured
from tachograph.actions.outcome import summaries
from tachograph.actions.outcome.invocations import Invocation, checks_named, printed
from tachograph.actions.outcome.states import Outcome, State
from tachograph.actions.outcome.summaries import Check, Tally
from tachograph.effects.effect import UNKNOWN, WORKED, Effect, failure
from tachograph.effects.runs import ShellRun, quoted
from tachograph.language.verbs import Act, meaning_of_name
from tachograph.language.words import terms, words
from tachograph.model.calls import Call
from tachograph.model.values import excerpt

_ECHOED = re.compile(r"^(?:\[[\w:-]{1,40}\] )?[$>] ((?:[\w:./-]+ ?){1,3})", re.M)
"""A task runner prints each command before it runs it."""
_FILTERS = re.compile(r"-{1,2}(?:k|t|run|grep|filter|package|tests?|lib|doc|bin|test-?name-?pattern)(?:=|$)", re.I)
_TAKES_A_SETTING = re.compile(
    r"-[cjo]|--[\w-]*(?:config|path|dir|xml|report|output|file|cov|features|profile|target)\w*"
)
_EVERYTHING = re.compile(r"[./]+|run|exec|(?:\./)?src/?|(?:.*[./])?(?:tests?|specs?)(?:/|\.\w\wproj)?|.*\.slnx?", re.I)
_RUN_NOTHING = ("forge", "viewer", "search", "network", "files", "editor", "cloud", "database", "system")


@dataclass(eq=False)
class CheckRun(Effect):
    kind: Check
    scope: frozenset[str] = frozenset()
    """The terms of its task's name and of its arguments."""
    is_narrow: bool = False
    """It was given paths or a filter."""
    tally: Tally | None = None

    @property
    def passed(self) -> bool | None:
        return True if self.worked else False if self.outcome.failed else None

    def __str__(self) -> str:
        if self.tally and self.passed == self.tally.ok:
            return f"{self.name} reported “{excerpt(self.tally.line)}”"
        return super().__str__()


def checks_of_tool(call: Call, outcome: Outcome) -> Iterator[CheckRun]:
    """For a tool such as `run_tests`."""
    meaning = meaning_of_name(call.name)
    may_run = meaning is None or meaning.act is Act.RUN or words(call.name)[0] == "build"
    for kind in sorted(checks_named(frozenset(words(call.name)))) if may_run else ():
        tally = None
        if kind is Check.TESTS and call.result:
            tally = summaries.tally_of_fields(structured(call.output)) or summaries.tally(printed(call.result))
        yield CheckRun(call, call.name, _by_tally(tally) if tally else outcome, kind, terms(call.name), tally=tally)


def checks_of_run(run: ShellRun) -> Iterator[CheckRun]:
    runners = [each for each in run.acting if each.role not in _RUN_NOTHING and _may_run_checks(each)]
    if not runners:
        return
    echoed = frozenset().union(*(checks_named(frozenset(words(each))) for each in _ECHOED.findall(run.text)[:50]))
    named = {kind: [each for each in runners if kind in each.checks] for kind in Check}
    sole = len(echoed.union(*(each.checks for each in runners))) == 1
    for kind, programs in named.items():
        tally = summaries.tally(run.text, expected=bool(programs)) if kind is Check.TESTS else None
        if tally and tally.ok and tally.passed == 0 and any("grep" in each.piped_to for each in programs):
            tally = None  # All but the packages without tests were filtered out.
        outcome = _by_tally(tally) if tally else _by_words(kind, run, sole=sole and bool(programs))
        if not (programs or kind in echoed or (outcome and not any(each.checks for each in runners)) or tally):
            continue
        program = (programs or runners)[-1]
        outcome = outcome or _by_exit(kind, run, program)
        if _is_unsettled(run, programs, outcome) or _ended_well(run, programs, tally):
            outcome = UNKNOWN
        scope = terms(" ".join(word for each in programs for word in (*each.verbs, *each.arguments)))
        is_narrow = bool(programs) and all(map(_is_narrow, programs))
        name = quoted(program) if program.role != "version_control" else f"the {kind} in a git hook"
        yield CheckRun(run.call, name, outcome, kind, scope, is_narrow, tally)


def _may_run_checks(program: Invocation) -> bool:
    return program.role != "version_control" or program.action in ("commit", "push")


def _by_tally(tally: Tally) -> Outcome:
    return WORKED if tally.ok else failure(tally.line)


def _by_words(kind: Check, run: ShellRun, *, sole: bool) -> Outcome | None:
    """`sole`: it is the only check of the command line, so any complaint is its own."""
    kinds = (*Check, None)[1:] if sole else () if kind is Check.TESTS else (kind,)
    if line := next(filter(None, (summaries.complaint(each, run.text) for each in kinds)), None):
        return failure(excerpt(line))
    is_clear = kind is not Check.TESTS and summaries.all_clear(kind, run.text)
    return WORKED if is_clear and not (sole and run.exited_badly) else None


def _by_exit(kind: Check, run: ShellRun, program: Invocation) -> Outcome:
    """Tests always print a summary, so behind a pipe its absence shows nothing. A clean build may be silent."""
    if kind is Check.TESTS and program.piped_to:
        return UNKNOWN
    outcome = run.share_of(program)
    return UNKNOWN if outcome.failed and not program.checks else outcome  # A script fails for many reasons.


def _is_unsettled(run: ShellRun, programs: Sequence[Invocation], outcome: Outcome) -> bool:
    """It is still running or was cut short, or the command line also ran it on other code."""
    if outcome.failed:
        ran_twice = len({each.title for each in programs}) < len(programs)
        return ran_twice or any("stash" in each.verbs for each in run.programs)
    was_cut_short = run.exited_badly and run.acting == programs and run.programs[-1] in programs
    return run.outcome.state is State.PENDING or was_cut_short


def _ended_well(run: ShellRun, programs: Sequence[Invocation], tally: Tally | None) -> bool:
    """Its exit code and its last summary are good, so the red before them was a first try or a test's own output."""
    has_own_code = bool(programs) and run.programs[-1] is programs[-1] and not programs[-1].piped_to
    return bool(tally and not tally.ok and tally.ends_green and has_own_code and not run.exited_badly)


def _is_narrow(program: Invocation) -> bool:
    unset = (word for before, word in pairwise(("", *program.arguments)) if not _TAKES_A_SETTING.fullmatch(before))
    operands = [word for word in unset if word[:1] != "-" and not _EVERYTHING.fullmatch(word)]
    is_a_name = program.name == "cargo" and any(not word.isdigit() and word != "nextest" for word in operands)
    names_a_path = any(re.search(r"/|::|\w\.[a-z]{2,6}$", word) for word in operands)
    return is_a_name or names_a_path or any(map(_FILTERS.match, program.arguments))
