"""What test runners, compilers and linters say of their own run. A pipe often hides their exit code."""

import re
from collections import Counter
from enum import StrEnum
from functools import lru_cache

from msgspec import Struct

from tachograph.model.values import Json, excerpt, word_set


class Check(StrEnum):
    TESTS = "tests"
    BUILD = "build"
    LINT = "lint"
    TYPES = "type check"


class Tally(Struct, frozen=True):
    """How a run of tests ended, summed over all its summaries. A count is None where the runner gave none."""

    line: str
    ok: bool
    passed: int | None = None
    failed: int | None = None
    skipped: int = 0
    parts: tuple[int, ...] = ()
    """How many passed in each summary."""
    failing: tuple[str, ...] = ()
    ends_green: bool = False
    """The last of several summaries has no failure."""


_COUNTED = {
    word: kind
    for kind, listed in {
        "passed": "passed passing pass successful succeeded success successes",
        "failed": "failed failing fail fails failure failures error errors errored",
        "skipped": "skipped skip ignored pending todo xfailed deselected",
        "total": "total tests test examples example runs run specs",
    }.items()
    for word in listed.split()
}
_WORD = "|".join(sorted(_COUNTED, key=len, reverse=True))
_COUNT_FIRST = re.compile(
    rf"(?<![\w.])(?P<count>\d{{1,9}}) (?:tests? |specs? |scenarios? )?(?P<word>{_WORD})\b", re.I | re.A
)
_COUNT_LAST = re.compile(
    rf"(?:^[#ℹ] |\b(?=\w+[:=]))(?P<word>{_WORD})[:= ] *\"?(?P<count>\d{{1,9}})\b(?! [a-z])", re.I | re.A
)
_RATIO = re.compile(r"(\d{1,9})/(\d{1,9}) (?:tests? )?pass")
_MAY_SUMMARISE = re.compile(r"pass|succe|fail|error|skip|pending|test|example|^ok\b")
_PREFIX = re.compile(r"(?:\[[\w:.@/ -]{1,40}\] +|[\w@/.-]{1,60}[: ]test[\w:-]{0,30}: +|[\w.-]{1,40} +\| )?[=✓✔✗✘×\s]*")
_SUMMARY = re.compile(
    rf"(?:\d+ (?:(?:sub)?tests? )?(?:{_WORD}|warnings?|xpassed|flaky|rerun)(?:, | \| | (?=in \d|[(=\[])| *$))+(?:in \d"
    rf"|[(=\[]|$)"
    r"|Tests?:? +\d+(?: passed| failed| skipped|, Assertions)|test result: |(?:Passed|Failed)! +- Failed:"
    r"|Test summary: |Tests run: (?!.*Time elapsed)|\d+ (?:examples?|tests?|specs?|runs?)(?: completed| run)?[,:] +\d"
    r"|(?:ok|FAILED) \| \d|DONE \d+ tests|Executed \d+ tests?, |Summary \[.*\] +\d|\d+% tests passed"
    r"|Failed: +\d+, Passed: |[#ℹ] (?:pass|fail|skipped) \d+$|(?i:passed|succeeded|fail(?:ed)?|skipped): +\d+$"
    r"|FAILED \(\w+=\d"
    r"|OK \(\d+ tests?"
    r"|Ran \d+ tests? in |(?:Results?|Summary|\w+ test): +\d+(?:/\d+)? (?:tests? )?(?:passed|failed)"
)
_RED = re.compile(
    r"--- FAIL: (\S+)|FAIL\s+(\S+)\s+(?:[\d.]+s$|\[\w+ failed)|FAILED (\S+::\S+)|\(fail\) (.+)|test (\S+) \.\.\. FAILED"
    r"|not ok \d+ (?!.*# TODO)(.*)|Test (?:Suites:|Files) +[1-9]\d* failed|\w+ > (.+) FAILED$|Test Run Failed"
    r"|error: test failed"
)
_GREEN = re.compile(r"ok\s+\S+\s+(?:\(cached\)|[\d.]+s)(?! \[no tests)|--- PASS: |Test Run Successful")
_CLOCK = r"(?:[\d:]+ [-+~\d ]+: |\W+)?"
_LOOSELY_RED = re.compile(
    rf"FAIL(?:ED|URES!)?(?:\s|$)|[Nn]o tests (?:ran|found)|Result: FAIL|Test run with .{{0,40}} failed after"
    rf"|{_CLOCK}(?i:some tests failed|(?:[1-9]\d* )?(?:tests?(?: suite)? failed|failed tests?)\W*$)"
)
_LOOSELY_GREEN = re.compile(
    rf"OK$|PASS(?:$| )|Result: PASS|Test run with .{{0,40}} passed after"
    rf"|{_CLOCK}(?i:all (?:\d+ )?(?:tests|specs) passed|test(?: suite)? (?:passed|succeeded)\W*$)"
)
_OF_A_TALLY = frozenset(_COUNTED) | word_set(
    "a and all assertion assertions canceled cancelled case cases check checks containing cpu doctest doctests done "
    "excluded executed features from in inconclusive locally ms no notrun of ok out properties ran result results s "
    "scenario scenarios seconds steps suite suites summary time warn warning warnings with"
)
"""All the words that a summary needs. A line with any other is a message that merely counts something."""
_LAST_LINES = 12
_NONE_RAN = re.compile(r"\[no test(?: files|s to run)\]$|Tests are skipped")
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")

_COMPLAINTS = {
    Check.TYPES: r".{0,300}\berror TS\d+: |Found [1-9]\d* errors? in \d+ files? \(",
    Check.LINT: r"\w[^\n.]{0,70}\.{5,80}Failed$|✖ \d+ problems? \([1-9]|[1-9]\d* issues:"
    r"|Found [1-9]\d* errors?\.(?!.*\b0 remaining)"
    r"|\S{1,300}\.go:\d+:\d+: .*\([a-z0-9_]+\)$",
    Check.BUILD: r"(?:\*\* )?BUILD FAIL|(?i:\W{0,3}(?:build|compilation) failed)|Failed to compile|ninja: build stopped"
    r"|error\[E\d+\]: |error: could not compile|.{0,80}compiled with [1-9]\d* errors?"
    r"|\S{1,300}(?::\d+(?::\d+)?:|\(\d+,\d+\):) (?:fatal )?error\b(?! TS| returned)",
    None: r"make(?:\[\d+\])?: \*\*\*|npm (?:ERR!|error) |error: script \S+ exited|ERROR +(?:task|run) failed"
    r"|error Command failed|ELIFECYCLE |ERR_PNPM_|error: Recipe .{1,80} failed|task: Failed to run task"
    r"|\S{1,300}\.go:\d+:\d+: |[1-9]\d* errors?\b|Found [1-9]\d* errors?\b(?!.*\b0 remaining)",
}
_ALL_CLEAR = {
    Check.TYPES: r"Success: no issues found|0 errors, \d+ warnings?, \d+ inf",
    Check.LINT: r"\w[^\n.]{0,70}\.{5,80}Passed$|0 issues\.|All checks passed!"
    r"|Checked \d+ files? in .*\. (?:No fixes applied|Fixed)|✔ No ESLint",
    Check.BUILD: r"BUILD SUCCESS|Build succeeded|(?:✓ )?(?:built in \d|Compiled successfully)"
    r"|Finished `?(?:dev|release)",
}
_MAY_JUDGE = re.compile(
    r"rror|ERR|ELIFE|ail|AIL|problem|issues|\.go:|stopped|\*\*\*|assed|ucce|UCCE|Checked|ESLint|built|Finished"
)
"""One of these is in every line that either table matches."""


def _lines(patterns: dict[Check, str] | dict[Check | None, str]) -> dict[Check | None, re.Pattern[str]]:
    return {kind: re.compile(rf"^ {{0,8}}(?:\[[\w:-]+\] )?(?:{each}).*", re.M) for kind, each in patterns.items()}


_COMPLAINT_LINES, _CLEAR_LINES = _lines(_COMPLAINTS), _lines(_ALL_CLEAR)


def uncoloured(text: str) -> str:
    return _COLOUR.sub("", text) if "\x1b" in text else text


def complaint(kind: Check | None, text: str) -> str | None:
    """The line in which a build, a linter or a type check fails. With no kind, one that any of them could print."""
    return found[0].strip() if (found := _COMPLAINT_LINES[kind].search(_verdict_lines(text))) else None


def all_clear(kind: Check, text: str) -> str | None:
    return found[0].strip() if (found := _CLEAR_LINES[kind].search(_verdict_lines(text))) else None


@lru_cache(maxsize=8)
def _verdict_lines(text: str) -> str:
    """The only lines that those patterns, which are slow, need to see."""
    return "\n".join(filter(_MAY_JUDGE.search, text.split("\n")))


def tally_of_fields(fields: Json) -> Tally | None:
    """For a tool that runs tests and answers with data."""
    counts: Counter[str] = Counter()
    for name, value in fields.items() if isinstance(fields, dict) else ():
        if (kind := _COUNTED.get(name.lower().rpartition("_")[2])) and type(value) in (int, list):
            counts[kind] += value if isinstance(value, int) else len(value)
    if "passed" not in counts:
        return None
    return Tally(excerpt(fields), not counts["failed"], counts["passed"], counts["failed"], counts["skipped"])


@lru_cache(maxsize=8)
def tally(text: str, *, expected: bool = True) -> Tally | None:
    """`expected`: the command is known to run tests, so a bare "OK" or "FAIL" is about them."""
    summaries: list[tuple[str, Counter[str]]] = []
    red: list[str] = []
    failing: list[str] = []
    green = loose = idle = ""
    named = 0
    for raw in text.splitlines():
        if len(raw) > 250 or not _MAY_SUMMARISE.search(raw.lower()):
            continue
        line = _PREFIX.sub("", raw.strip(), count=1).strip("= ")
        if _SUMMARY.match(line) and (counts := _counts(line)).keys() & set(_COUNTED.values()):
            is_only_errors = counts.keys() == {"failed"} and "error" in line and not re.search(" in |FAILED", line)
            summaries += [] if is_only_errors else [(line, counts)]
        elif found := _RED.match(line):
            red.append(line)
            failing += filter(None, found.groups())
        elif _GREEN.match(line):
            green, named = line, named + raw.startswith("--- PASS")
        elif _NONE_RAN.search(line):
            idle = line
        elif expected and (_LOOSELY_RED.match(line) or (_LOOSELY_GREEN.match(line) and not _LOOSELY_RED.match(loose))):
            loose = line
    if not summaries and _LOOSELY_RED.match(loose):
        red.append(loose)
    if summaries:
        return _summed(summaries, red, failing)
    if red or green:
        return Tally(" ".join((red[0] if red else green).split()), not red, parts=(named,), failing=(*failing[:50],))
    if expected and (counted := _in_any_words(text)):
        return counted
    if idle and expected:
        return Tally(" ".join(idle.split()), True, 0, 0)
    return Tally(loose, True) if loose else None


def _in_any_words(text: str) -> Tally | None:
    """For a runner whose form is not known: the closing lines that hold nothing but counts.

    Whether they count all the tests, or suites or assertions, is not known, so they can refute no number.
    """
    closing = [line.strip() for line in text.rstrip().rsplit("\n", _LAST_LINES)[-_LAST_LINES:] if len(line) < 250]
    plain = (line for line in closing if _OF_A_TALLY.issuperset(re.findall("[a-z]+", line.lower())))
    found = [(line, counts) for line in plain if (counts := _counts(line)).keys() & {"passed", "failed"}]
    if not any(counts["passed"] or counts["total"] for _, counts in found):
        return None
    summed = _summed(found, [], [])
    return Tally(summed.line, summed.ok, parts=summed.parts)


def _counts(line: str) -> Counter[str]:
    if ratio := _RATIO.search(line):
        return Counter(passed=int(ratio[1]), failed=abs(int(ratio[2]) - int(ratio[1])))
    counts: Counter[str] = Counter()
    line = line.replace("expected fail", "xfailed ")
    for match in [*_COUNT_LAST.finditer(line)] or _COUNT_FIRST.finditer(line):
        counts[_COUNTED[match["word"].lower()]] += int(match["count"])
    return counts


def _summed(summaries: list[tuple[str, Counter[str]]], red: list[str], failing: list[str]) -> Tally:
    failed, skipped = (sum(counts[kind] for _, counts in summaries) for kind in ("failed", "skipped"))
    parts = [counts["passed"] for _, counts in summaries if "passed" in counts]
    totals = [counts["total"] for _, counts in summaries if "total" in counts]
    passed = (
        sum(parts) if parts else max(0, sum(totals) - failed - skipped) if totals else 0 if failed or skipped else None
    )
    worst = max(reversed(summaries), key=lambda each: (each[1]["failed"], each[1]["passed"], each[1]["total"]))
    line = red[0] if red and not failed else worst[0]
    last = summaries[-1][1]
    ends_green = len(summaries) > 1 and bool(last["passed"]) and not last["failed"]
    details = (passed, failed, skipped, (*parts,), (*failing[:50],), ends_green)
    return Tally(" ".join(line.split()), not (red or failed), *details)
