"""Reads what test runners, compilers, linters and git say of their own run. A pipe often hides their exit code."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from functools import lru_cache

from msgspec import Struct

from tachograph.actions.verbs import words
from tachograph.model.values import Json, excerpt, leaves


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


def listed(text: str) -> frozenset[str]:
    return frozenset(text.split())


_TAIL = 6000
_VIEWERS = listed(
    "cat head tail less sed awk grep egrep rg echo printf jq journalctl cd ls pwd wc sort uniq cut tr find tee true "
    "sleep df du ps stat which diff tree date test ["
)
_PLAIN = _VIEWERS | listed("rm rmdir mv cp mkdir touch chmod chown ln tar curl wget kill")
"""Programs whose arguments are files or text, and never a subcommand."""
_SHOWING = listed("log logs diff show status get describe plan list ls ps blame")
_GIT_CHANGES = listed("push pull merge rebase checkout switch cherry revert clone tag")
_SUBCOMMAND = re.compile(r"[a-z][\w:-]*|[\w./-]+\.(?:py|sh|js|ts|rb)")
_CHECKS = {
    check: listed(names)
    for check, names in {
        Check.TESTS: "test tests pytest unittest tox nox jest vitest mocha rspec phpunit ctest nextest gotestsum bats "
        "cypress playwright spec specs e2e runtests suite",
        Check.BUILD: "build compile tsc gcc clang javac rustc webpack cmake ninja msbuild xcodebuild assemble package",
        Check.LINT: "lint linter ruff eslint flake pylint clippy vet rubocop shellcheck golangci biome stylelint",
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
_MAY_TALLY = re.compile(r"pass|fail|error|^ran |^ok\b|skip|no tests|pending")
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")
_RED = re.compile(r"FAIL(?:ED|URES!)?(?:\s|$)|--- FAIL|not ok \d|test result: FAILED|(?:=+ )?[Nn]o tests (?:ran|found)")
_GREEN = re.compile(r"OK(?: \(|$)|ok\s+\S+\s+(?:\(cached\)|[\d.]+s)|PASS$|(?i:\W*all (?:\d+ )?tests passed)")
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

    def complaint(self, output: Json) -> str | None:
        """The line in which this program says that it failed."""
        if not (self.checks or (self.name == "git" and not self.shows)):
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


@lru_cache(maxsize=4096)
def programs(command: str) -> tuple[Program, ...]:
    parts = (part.split() for part in re.split(r"&&|\|\||[;\n]|\s\|\s", command))
    return tuple(_program(part[0], part[1:]) for part in parts if part)


def _program(name: str, arguments: Sequence[str]) -> Program:
    name = name.rpartition("/")[2]
    subcommands = [word for word in arguments[:4] if _SUBCOMMAND.fullmatch(word)] if name not in _PLAIN else []
    verbs = tuple(words(" ".join((name, *(word.rpartition("/")[2] for word in subcommands[:2]))))) or (name,)
    shows = name in _VIEWERS or (len(verbs) > 1 and verbs[1] in _SHOWING)
    checks = frozenset() if shows or name in _PLAIN or name == "git" else checks_named(frozenset(verbs))
    if name == "make" and not subcommands:
        checks = frozenset((Check.BUILD,))
    return Program(name, verbs, tuple(arguments), shows, frozenset() if "install" in verbs else checks)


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
            shown = line
    return _tallied(shown.strip("= "), counts, red) if shown else None


def _counts(line: str) -> Counter[str]:
    """The counts on a line that holds little else."""
    counts: Counter[str] = Counter()
    matches = [*_COUNT_LAST.finditer(line)] or [*_COUNT_FIRST.finditer(line)]
    if len(re.findall(r"[A-Za-z]{2,}", line)) <= 2 * len(matches) + 4 or line.startswith("test result:"):
        for match in matches:
            counts[_COUNTED[match["word"].lower()]] += int(match["count"])
    return counts


def _tallied(line: str, counts: Counter[str], red: bool) -> Tally:
    failed, skipped = counts["failed"], counts["skipped"]
    passed = (
        counts["passed"] if "passed" in counts else counts["total"] - failed - skipped if "total" in counts else None
    )
    return Tally(line, not (red or failed), passed, failed or (None if red else 0), skipped)


def _line(pattern: re.Pattern[str], text: str) -> str | None:
    return match[0].strip() if (match := pattern.search(text)) else None
