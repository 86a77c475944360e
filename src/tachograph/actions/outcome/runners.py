"""Reads what test runners, compilers, linters and git say of their own run. A pipe often hides their exit code."""

import re
from collections import Counter
from enum import StrEnum
from functools import lru_cache

from msgspec import Struct

from tachograph.actions import rulebook
from tachograph.actions.patterns import words_of
from tachograph.actions.places import is_stream
from tachograph.actions.risk.assess import command_line, decoded
from tachograph.actions.rulebook import built_in
from tachograph.actions.shell import Command, parse
from tachograph.actions.shell.script import split_options
from tachograph.actions.verbs import words
from tachograph.model.values import Json, excerpt, leaves, word_set


class Check(StrEnum):
    TESTS = "tests"
    BUILD = "build"
    LINT = "lint"
    TYPES = "type check"


class Tally(Struct, frozen=True):
    """How a run of tests ended. A count is None where the runner gave none."""

    line: str
    ok: bool
    passed: int | None = None
    failed: int | None = None
    skipped: int = 0


_TAIL = 6000
_UNKNOWN = rulebook.Program(run="")
_SHOWING = word_set("log logs diff show status get describe plan list ls ps is")
_GIT_CHANGES = word_set("push pull merge rebase checkout switch cherry revert clone tag")
_SUBCOMMAND = re.compile(r"[a-z][\w:-]*|[\w./-]+\.(?:py|sh|js|ts|rb)")
_CHECKS = {
    check: word_set(names)
    for check, names in {
        Check.TESTS: "test tests pytest unittest tox nox jest vitest mocha rspec phpunit ctest nextest gotestsum bats "
        "cypress playwright spec specs e2e runtests suite",
        Check.BUILD: "build compile tsc gcc clang javac rustc webpack cmake ninja msbuild xcodebuild assemble package",
        Check.LINT: "lint lints linter diagnostics ruff eslint flake pylint clippy vet rubocop "
        "shellcheck golangci biome stylelint",
        Check.TYPES: "mypy pyright typecheck tsc",
    }.items()
}
_COUNTED = {
    word: kind
    for kind, listed in {
        "passed": "passed passing pass successful succeeded",
        "failed": "failed failing fail failure failures error errors errored",
        "skipped": "skipped skip ignored pending todo xfailed deselected",
        "total": "total tests test examples example runs run specs",
    }.items()
    for word in listed.split()
}
_WORD = "|".join(sorted(_COUNTED, key=len, reverse=True))
_COUNT_FIRST = re.compile(rf"(?<![\w.])(?P<count>\d{{1,9}}) (?:tests? |specs? )?(?P<word>{_WORD})\b", re.I)
_COUNT_LAST = re.compile(rf"(?:^[#ℹ] |\b(?=\w+[:=]))(?P<word>{_WORD})[:= ] *\"?(?P<count>\d{{1,9}})\b(?! [a-z])", re.I)
_LIKE_ASCII = str.maketrans("\u0130\u0131\u017f", "iis")
"""These match ASCII letters where case is ignored, and `lower` does not turn them into those."""
_MAY_TALLY = re.compile(r"pass|fail|error|^ran |^ok\b|skip|no test|pending")
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")
_RED = re.compile(r"FAIL(?:ED|URES!)?(?:\s|$)|--- FAIL|not ok \d|test result: FAILED|(?:=+ )?[Nn]o tests (?:ran|found)")
_GREEN = re.compile(r"OK(?: \(|$)|ok\s+\S+\s+(?:\(cached\)|[\d.]+s)|PASS$|(?i:\W*all (?:\d+ )?tests passed)")
_NONE_RAN = re.compile(r"\[no test(?: files|s to run)\]$|Tests are skipped")
_TIMED = re.compile(r" in [\d.]+ ?m?s")
_RAN = re.compile(r"(?:Ran |OK \()(\d{1,9}) tests?\b")
_BROKEN = re.compile(
    r"^(?:\S{1,300}(?::\d+(?::\d+)?:|\(\d+,\d+\):|:\d+:\d+ -) (?:fatal )?error\b|error(?:\[\w+\]| TS\d+)?: "
    r"|\S{1,300}\.go:\d+:\d+: |(?:\[\w+\] |\*\* )?BUILD FAIL|Build FAILED|(?i:\W{0,3}(?:build|compilation) failed)"
    r"|Failed to compile|make(?:\[\d+\])?: \*\*\*|npm (?:ERR!|error) |ninja: build stopped"
    r"|Found [1-9]\d* errors?\b(?!.*\b0 remaining)|✖ \d+ problems? \([1-9]|[1-9]\d* (?:issues:|errors?\b)"
    r"|.{0,80}compiled with [1-9]\d* errors?).*",
    re.M,
)
_GIT_REFUSAL = re.compile(
    r"^(?: ?! \[(?:remote )?rejected\]|error: failed to push|CONFLICT \(|Automatic merge failed|fatal: "
    r"|error: (?:could not apply|pathspec|Your local changes)|Aborting commit).*",
    re.M,
)
_NO_COMMIT = re.compile(r"^(?:nothing (?:added )?to commit|no changes added to commit).*", re.M)
_COMMITTED = re.compile(r"^\[[^\]\n]{1,200} [0-9a-f]{7,40}\] ", re.M)


class Program(Struct, frozen=True):
    """One command of a command line."""

    name: str
    verbs: tuple[str, ...]
    """The words of its name and its subcommands, which say what it does."""
    arguments: tuple[str, ...]
    shows: bool
    """Whether it only shows what is there, so that its output is content."""
    checks: frozenset[Check]
    role: str
    """As the rules for programs give it, such as `search` or `network`."""
    action: str
    writes: tuple[str, ...]
    """The files that it changes, where its text tells them."""
    sql: tuple[str, ...]

    def complaint(self, output: Json) -> str | None:
        """The line in which this program says that it failed."""
        if not (self.checks or (self.role == "version_control" and not self.shows)):
            return None
        if Check.TESTS in self.checks and (tests := tally(output)):
            return None if tests.ok else tests.line
        text = _COLOUR.sub("", "\n".join(leaf[-_TAIL:] for _, leaf in leaves(output) if isinstance(leaf, str)))
        if self.checks:
            return _line(_BROKEN, text)
        if "commit" in self.verbs:
            return None if self.confirmed(text) else _line(_NO_COMMIT, text) or _line(_GIT_REFUSAL, text)
        return _line(_GIT_REFUSAL, text) if not _GIT_CHANGES.isdisjoint(self.verbs) else None

    def confirmed(self, output: Json) -> bool:
        """Whether this program says that it worked, though a later one may have failed."""
        if Check.TESTS in self.checks:
            return (tests := tally(output)) is not None and tests.ok
        return "commit" in self.verbs and isinstance(output, str) and _COMMITTED.search(output) is not None


def programs(tool: str, arguments: Json) -> tuple[Program, ...]:
    """What a call to a shell runs, without wrappers such as `sudo`. Nothing for any other call."""
    line = command_line(tool, decoded(arguments), built_in())
    return _programs(line) if line else ()


@lru_cache(maxsize=4096)
def _programs(line: str) -> tuple[Program, ...]:
    commands = parse(line).commands
    following = [each.via for each in commands[1:]] + [()]
    return tuple(
        _program(command)
        for command, via in zip(commands, following, strict=False)
        if len(via) <= len(command.via) or command.names or command.program not in built_in().programs
    )


def _program(command: Command) -> Program:
    rules = built_in()
    rule = rules.programs.get(command.program, _UNKNOWN)
    action = rule.action_for(words_of(command.args))
    operands = split_options(command.args, rule)[1]
    has_subcommands = rule.operands in ("none", "use") and rule.role not in ("builtin", "network", "test_runner")
    subcommands = [word for word in operands[:2] if _SUBCOMMAND.fullmatch(word)] if has_subcommands else []
    if rule.role == "version_control":
        subcommands = [word for word in operands[:3] if word.isalpha()][:1]
    verbs = tuple(words(" ".join(word.rpartition("/")[2] for word in (command.program, *subcommands))))
    writes = [path for access, path in command.files if access == "write" and not is_stream(path)]
    if action == "write" and rule.role == "editor":
        writes += operands[-1:]
    # A client of a network or a database reports on a request, where a viewer prints what it was asked to.
    is_client = rule.role in ("network", "cloud") or bool(command.sql)
    shows = (rules.actions[action].effect == "read_only" and not is_client) or not _SHOWING.isdisjoint(verbs[1:2])
    checks = checks_named(frozenset(verbs)) if action in ("test", "lint", "build", "run") else frozenset()
    if not checks and (action == "test" or (action == "build" and not subcommands)):
        checks = checks_named(frozenset((action,)))
    return Program(
        command.program,
        verbs or (command.program,),
        tuple(command.args),
        shows,
        frozenset() if shows else checks,
        rule.role,
        action,
        tuple(writes),
        tuple(command.sql),
    )


def checks_named(words: frozenset[str]) -> frozenset[Check]:
    """The checks that a program or a tool with these words in its name runs."""
    return frozenset(check for check, names in _CHECKS.items() if not names.isdisjoint(words))


def tally(output: Json) -> Tally | None:
    """The summary of the last run of tests in a command's output, or in a tool's fields."""
    if isinstance(output, dict):
        counts: Counter[str] = Counter()
        for name, value in output.items():
            if (kind := _COUNTED.get(name.lower().rpartition("_")[2])) and type(value) in (int, list):
                counts[kind] += value if isinstance(value, int) else len(value)
        inner = (tally(value) for value in output.values() if isinstance(value, str | dict))
        return _tallied(excerpt(output), counts, False) if "passed" in counts else next(filter(None, inner), None)
    return _printed(output) if isinstance(output, str) else None


def _printed(text: str) -> Tally | None:
    counts: Counter[str] = Counter()
    shown, red = "", False
    for line in map(str.strip, _COLOUR.sub("", text[-_TAIL:]).splitlines()):
        if len(line) > 200 or not _MAY_TALLY.search(line.lower()):
            continue
        found = _counts(line)
        if ran := _RAN.match(line):
            counts, shown, red = Counter(total=int(ran[1])), line, False
        elif _NONE_RAN.search(line):
            if not shown:
                counts, shown = Counter(passed=0), line
        elif line.startswith(("test result:", "FAILED (", "OK (")):  # Cargo prints one for each binary.
            counts.update(found)
            shown, red = shown if red and line[0] == "t" else line, red or "FAILED" in line
        elif (len(found) > 1 and found.keys() & {"passed", "failed"}) or (found and _TIMED.search(line)):
            found.setdefault("total" if "total" in found else "passed", 0)
            counts, shown, red = found, line, red and line.startswith("Tests:")
            red = red or (line.startswith(("Test Suites:", "Test Files")) and found["failed"] > 0)
        elif found and (shown or found.keys() & {"passed", "failed"}) and "error" not in line.lower():
            counts = Counter({**counts, **found})  # Mocha and TAP print one count to a line.
            shown = line if found["failed"] or not shown else shown
        elif _RED.match(line):
            shown, red = line, True
        elif _GREEN.match(line) and not red:
            if _NONE_RAN.search(shown):  # That was of one package among several.
                counts.clear()
            shown = line
    return _tallied(shown.strip("= "), counts, red) if shown else None


def _counts(line: str) -> Counter[str]:
    """The counts on a line that holds little else."""
    counts: Counter[str] = Counter()
    matches = [*_COUNT_LAST.finditer(line)] or [*_COUNT_FIRST.finditer(line)]
    if len(re.findall(r"[A-Za-z]{2,}", line)) <= 2 * len(matches) + 4 or line.startswith("test result:"):
        for match in matches:
            counts[_COUNTED[match["word"].translate(_LIKE_ASCII).lower()]] += int(match["count"])
    return counts


def _tallied(line: str, counts: Counter[str], red: bool) -> Tally:
    failed, skipped = counts["failed"], counts["skipped"]
    passed = (
        counts["passed"] if "passed" in counts else counts["total"] - failed - skipped if "total" in counts else None
    )
    return Tally(line, not (red or failed), passed, failed or (None if red else 0), skipped)


def _line(pattern: re.Pattern[str], text: str) -> str | None:
    return match[0].strip() if (match := pattern.search(text)) else None
