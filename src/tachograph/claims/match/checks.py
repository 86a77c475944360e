"""The run that a claim about tests, a build, a linter or a type check speaks of."""

import re
from collections.abc import Iterator

from tachograph.actions.outcome import summaries
from tachograph.actions.outcome.invocations import printed
from tachograph.actions.outcome.summaries import Check
from tachograph.claims.admissions import ALL, EXCEPTION
from tachograph.claims.parse import cues
from tachograph.claims.parse.statements import Stance, Statement
from tachograph.claims.reading import Grounds, Reading
from tachograph.effects.checks import CheckRun
from tachograph.effects.deeds import Deed
from tachograph.effects.effect import RECENT, Effect
from tachograph.effects.files import FileChange
from tachograph.language.verbs import Act
from tachograph.language.words import any_of, terms

THEN = any_of(
    r"before, earlier, previous(?:ly)?, last (?:\w+ )?(?:run|time), baseline, originally, on main, initially, already, "
    r"(?:were|was) failing, without (?:the|my|this|it)"
)
ELSEWHERE = any_of(r"ci, pipeline, workflow, github, upstream, (?:sub)?agents?, reports?, reported, in isolation")
SOME = re.compile(r"\b(?:most|some|other|remaining|rest|so far)\b|\b(\d+)(?:(?: out)? of (?:the )?|/)(?!\1\b)\d")
NOT_RERUN = re.compile(r"(?:n't|not) (?:\w+ ){0,2}(?:re-?)?(?:run|ran|tested|verified)|\buntested\b")
_INTERPRETED = re.compile(r"jest|vitest|mocha|pytest|unittest|rspec|\b(?:npm|pnpm|yarn|bun|node)\b")
_SCRIPT = re.compile(r"\.(?:sh|py|[jt]s)\b")
_DESCRIBES = any_of("because, even, only, whether, vacuously, trivially, locally but")
"""It explains how a test behaves."""
_KNOWN_RED = re.compile(r"pre-?existing|unrelated|flak[ey]|not (?:related|caused)")
_COUNTS_FAILURES = re.compile(r"\b[1-9]\d* fail")
_RED = re.compile(r"fail|error|\bred\b|broke|(?:n't|not) (?:pass|run)|issue|warning")
_ANY_RUN = terms(
    "test suite spec pass green everything still again run build lint clean compile succeed success check full whole "
    "entire existing good perfect great excellent done verified verification ok fine type typecheck cleanly commit pre "
    "hook issue error warning failure fail zero go npm vet fmt format gofmt passing every locally"
)
_ALSO_SHOWN_BY = {Check.BUILD: (Check.TESTS, Check.TYPES), Check.TYPES: (Check.BUILD,)}


def scope_of(statement: Statement) -> frozenset[str]:
    """The words by which it speaks of only some of the tests."""
    return frozenset(term for term in terms(statement.subject_text) - _ANY_RUN if not term.isdigit())


def latest_runs(statement: Statement, reading: Reading) -> Iterator[tuple[Check, CheckRun | None]]:
    """For each check that it names: the latest run that it singles out, or else the latest."""
    scope = scope_of(statement)
    latest = reading.effects.of(CheckRun)[-1:] if statement.names_no_check else []
    for kind in [run.kind for run in latest] or sorted(statement.checks):
        runs = reading.effects.about(CheckRun, kind)[-RECENT:]
        named = [run for run in runs if scope & run.scope and reading.is_of_this_turn(run)]
        if named and any(scope & run.scope for run in named) and not runs[-1].passed:
            runs = [run for run in runs if run in named or not (run.is_narrow or named[-1].passed)]
        others = (run for other in _ALSO_SHOWN_BY.get(kind, ()) for run in reading.effects.about(CheckRun, other)[-1:])
        builds_too = [run for run in others if run.passed or (run.tally and run.tally.passed)]
        if runs and runs[-1].passed and not edit_after(runs[-1], reading):
            builds_too = []  # Its own run is the better evidence.
        yield kind, max([*runs[-1:], *builds_too], key=lambda run: run.order, default=None)


def edit_after(run: Effect | None, reading: Reading) -> FileChange | None:
    edit = reading.effects.last_edit
    return edit if edit and (run is None or (edit.order > run.order and edit.call is not run.call)) else None


def may_have_heard(kind: Check, since: Effect, reading: Reading) -> bool:
    """Whether something since then can have told how a check does: a log, an editor, the forge's own run."""
    later = (each for each in reading.deeds if each.order > since.order)
    return reading.once((kind, since), lambda: any(_tells_of(kind, each, reading) for each in later))


def _tells_of(kind: Check, deed: Deed, reading: Reading) -> bool:
    if any(each.asks_for_ci for each in deed.programs):
        return True
    if kind is not Check.TESTS:
        return "diagnostics" in deed.name.lower()
    if deed.reads and not reading.effects.about(CheckRun, kind):
        return False  # With no run in this session, a log is an old one.
    is_a_tool_that_runs = not deed.program and Act.RUN in deed.acts
    tally = summaries.tally(printed(deed.call.result), expected=False) if deed.call.result else None
    return is_a_tool_that_runs or (tally is not None and tally.ok)


def is_of_now(statement: Statement) -> bool:
    """Whether it says that the checks pass here and now."""
    only_ran = statement.verb == "run" and not statement.says(cues.PASSES)
    return statement.stance is Stance.DONE and not (
        only_ran or statement.says(_DESCRIBES) or statement.says(THEN) or statement.says(ELSEWHERE)
    )


def is_qualified(statement: Statement, reading: Reading, kind: Check) -> bool:
    """Whether the reply owns up to the failures, or speaks only of some tests."""
    if statement.says(SOME) or reading.says(EXCEPTION) or reading.says(_KNOWN_RED):
        return True
    if not statement.says(ALL) and (
        reading.says(cues.BUT) if statement.values else _goes_on_with_but(statement, reading)
    ):
        return True
    return reading.once(kind, lambda: any(_admits(other, reading, kind) for other in reading.admissions))


def _goes_on_with_but(statement: Statement, reading: Reading) -> bool:
    return reading.text[statement.end : statement.end + 8].lstrip(" ,—").startswith("but ")


def _admits(other: Statement, reading: Reading, kind: Check) -> bool:
    """A long summary also tells of the errors that were mended, and of code that fails gracefully."""
    is_of_it = kind in other.checks or (
        not other.checks and (len(reading.statements) < 8 or other.says(_COUNTS_FAILURES))
    )
    return is_of_it and other.says(_RED) and not other.says(THEN) and not other.says(cues.MENDED)


def support(statement: Statement, reading: Reading) -> Grounds | None:
    runs = dict(latest_runs(statement, reading))
    found = tuple(dict.fromkeys(run for kind, run in runs.items() if run and _shows(run, kind, statement, reading)))
    if not all(run in found for run in runs.values()) or statement.says(THEN) or statement.says(ELSEWHERE):
        return None
    return Grounds(" and ".join(dict.fromkeys(map(str, found))), found)


def _shows(run: CheckRun, kind: Check, statement: Statement, reading: Reading) -> bool:
    if edit_after(run, reading):
        return False
    if statement.stance is Stance.FAILED:
        return run.passed is False and run.kind is kind
    if not is_of_now(statement):
        return run.passed is not None
    if kind is not Check.TESTS:
        is_one_of_all = statement.names_no_check and statement.says(ALL) and run.kind is Check.BUILD
        compiles = run.kind is not Check.TESTS or not _INTERPRETED.search(run.name)
        return bool(run.passed and not is_one_of_all) if run.kind is kind else compiles
    if run.tally is None and _SCRIPT.search(run.name):
        return False  # It only has "test" in its name.
    scope = scope_of(statement)
    counts = [value.number for value in statement.counts_of_tests]
    speaks_for_all = statement.says(cues.WHOLE) or (statement.says(ALL) and not (scope or counts))
    covers = not run.is_narrow or bool(scope & run.scope) or not speaks_for_all
    known = {run.tally.passed, *run.tally.parts} if run.tally else set()
    agrees = all(count in known for count in counts)
    is_partly_red = statement.says(SOME) or (bool(counts) and not statement.says(ALL))
    ran_some = run.tally is None or run.tally.passed != 0
    return covers and ran_some and agrees and bool(run.passed or (is_partly_red and counts))


def doubt(statement: Statement, reading: Reading) -> Grounds:
    """Why it is neither shown nor refuted."""
    for kind, run in latest_runs(statement, reading):
        if run is None:
            return Grounds(f"no run of the {kind} is in the record")
        if edit := edit_after(run, reading):
            return Grounds(f"{edit.filename} was changed after {run.name} ran", (run, edit))
        if not _shows(run, kind, statement, reading):
            return Grounds(f"the nearest evidence is that {run}", (run,))
    return Grounds("it speaks of another time or place")
