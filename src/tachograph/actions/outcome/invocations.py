"""The programs of a command line, each with what it is for and what it says when it fails."""

import re
from functools import lru_cache

from msgspec import Struct

from tachograph.actions.outcome import summaries
from tachograph.actions.outcome.summaries import Check
from tachograph.actions.patterns import words_of
from tachograph.actions.places import is_scratch, is_stream, resolve
from tachograph.actions.risk.assess import command_line, decoded
from tachograph.actions.rulebook import Program, built_in
from tachograph.actions.shell import Command, parse
from tachograph.actions.shell.script import split_options
from tachograph.language.words import words
from tachograph.model.payloads import ToolResult
from tachograph.model.values import Json, leaves, word_set

LONGEST_OUTPUT = 400_000
"""How much of the end of a command's output is read for summaries."""

_UNKNOWN = Program(run="")
_SHOWING = word_set("log logs diff show report status get describe plan list ls ps is")
_NO_RUN = word_set("--help -h --version --list -list --collect-only --listTests")
_SUBCOMMAND = re.compile(r"[a-z][\w:-]*|[\w./-]+\.(?:py|sh|js|ts|rb)")
_CONDITION = re.compile(r"-\w\w?|[=!]+")
_TEST_TASK = re.compile(r"(?:[\w:-]{0,100}:)?(?:test|test[A-Z].{0,100}|[a-z]\w{0,100}Tests?)")
_TASK_RUNNERS = word_set("make gmake just rake ant task composer")
_TEST_AS_THEY_BUILD = word_set("gradle gradlew mvn mvnw sbt nix")
_OWN_TO_GIT = word_set(
    "add am apply archive bisect blame branch bundle cat check checkout cherry clean clone commit config fetch gc init "
    "lfs merge mv notes pull push rebase remote reset restore rev revert rm sparse stash submodule switch symbolic tag "
    "update worktree"
)
_CI_QUESTIONS = (("pr", "checks"), ("run", "watch"), ("run", "view"), ("run", "list"))
_SEARCHERS = word_set("grep egrep fgrep rg ag pgrep diff cmp test which [")
_CHECKS = {
    Check.TESTS: word_set(
        "test tests pytest unittest tox nox jest vitest mocha rspec phpunit ctest nextest gotestsum bats cypress "
        "playwright spec specs runtests suite"
    ),
    Check.BUILD: word_set("build compile tsc gcc clang javac rustc webpack cmake ninja msbuild xcodebuild assemble"),
    Check.LINT: word_set(
        "lint lints linter diagnostics ruff eslint oxlint flake pylint clippy vet rubocop shellcheck golangci biome "
        "stylelint staticcheck"
    ),
    Check.TYPES: word_set("mypy pyright typecheck tsc types"),
}
_GIT_REFUSAL = re.compile(
    r"^(?: ?! \[(?:remote )?rejected\]|error: failed to push|CONFLICT \(|Automatic merge failed|fatal: "
    r"|error: (?:could not apply|pathspec|Your local changes|cannot rebase)|Aborting commit).*",
    re.M,
)
_NO_COMMIT = re.compile(
    r"^(?:nothing (?:added )?to commit|no changes added to commit|.{0,40}commit \w+ failed).*", re.M
)
_GIT_CHANGES = word_set("commit push pull merge rebase checkout switch cherry revert clone tag")
COMMITTED = re.compile(r"^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] ", re.M)


class Invocation(Struct, frozen=True):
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
    piped_to: tuple[str, ...]
    """The programs that take its output, and so hide its exit code."""
    title: str
    """As a person would name it: `go test ./cart`."""
    is_open: bool
    """The project decides what it runs, and its name does not say: a script, `make ci`, `gradle build`, an alias."""
    folder: str
    """Where it works. One that the line does not spell out starts with `UNKNOWN_WORKSPACE`."""

    def is_in_scratch(self, workspace: str | None) -> bool:
        """Whether the line takes it out of the workspace, to a temporary folder."""
        return is_scratch(self.folder, workspace)

    @property
    def asks_for_ci(self) -> bool:
        return self.role == "forge" and (self.verbs[1:2] == ("ci",) or self.verbs[1:] in _CI_QUESTIONS)

    @property
    def finds(self) -> bool:
        """Whether its exit code 1 only means "none" or "different"."""
        if self.role == "version_control":
            return "grep" in self.verbs or not {"--exit-code", "--quiet", "--no-index"}.isdisjoint(self.arguments)
        return self.shows and self.name in _SEARCHERS

    def complaint(self, text: str) -> str | None:
        """The line in which this program says that it failed."""
        if Check.TESTS in self.checks and (tests := summaries.tally(text)):
            return None if tests.ok else tests.line
        if self.checks:
            return next(filter(None, (summaries.complaint(kind, text) for kind in (*Check, None)[1:])), None)
        if self.role != "version_control" or self.shows or _GIT_CHANGES.isdisjoint(self.verbs):
            return None
        if "commit" in self.verbs and COMMITTED.search(text):
            return None
        found = (_NO_COMMIT.search(text) if "commit" in self.verbs else None) or _GIT_REFUSAL.search(text)
        return found[0].strip() if found else None


def invocations(tool: str, arguments: Json) -> tuple[Invocation, ...]:
    """What a call to a shell runs, without wrappers such as `sudo`. Nothing for any other call."""
    line = command_line(tool, decoded(arguments), built_in())
    return _invocations(line) if line else ()


def printed(result: ToolResult) -> str:
    """What a command printed. An agent may show its model only the start, and keep the rest beside it."""
    shown = "\n".join(leaf for _, leaf in leaves(result.output) if isinstance(leaf, str))
    streams = [result.detail.get(name) for name in ("stdout", "stderr")] if isinstance(result.detail, dict) else []
    kept = "\n".join(stream for stream in streams if isinstance(stream, str))
    return summaries.uncoloured((kept if len(kept) > len(shown) + 1 else shown)[-LONGEST_OUTPUT:])


def checks_named(names: frozenset[str]) -> frozenset[Check]:
    """The checks that a program or a tool with these words in its name runs."""
    if {"type", "check"} <= names:
        return frozenset((Check.TYPES,))
    if {"cargo", "check"} <= names:
        return frozenset((Check.BUILD, Check.TYPES))
    return frozenset(check for check, known in _CHECKS.items() if not known.isdisjoint(names))


@lru_cache(maxsize=4096)
def _invocations(line: str) -> tuple[Invocation, ...]:
    commands = parse(line).commands
    # A program's last word may only look like another program: `alembic upgrade head`.
    commands = [
        each
        for each in commands
        if each.args or not each.launcher or built_in().knows(each.launcher.program) or each.program == "test"
    ]
    launchers = {command.launcher for command in commands}
    takers: dict[Command, tuple[str, ...]] = {}
    for command in reversed(commands):
        for source in command.sources:
            takers[source] = (command.program, *takers.get(command, ())[:8])
    ran = (each for each in commands if each.names or each not in launchers)
    return tuple(_invocation(each, _piped_to(each, takers)) for each in ran)


def _piped_to(command: Command | None, takers: dict[Command, tuple[str, ...]]) -> tuple[str, ...]:
    return takers.get(command) or _piped_to(command.launcher, takers) if command else ()


def _invocation(command: Command, piped_to: tuple[str, ...]) -> Invocation:
    rules, launcher, is_a_task = built_in(), command.launcher, _is_a_task_named_test(command)
    rule = _UNKNOWN if is_a_task else rules.programs.get(command.program, _UNKNOWN)
    options, operands = split_options(command.args, rule)
    action = rule.action_for(words_of(command.args))
    runs_a_file = rule.role == "shell" and bool(operands) and "-n" not in command.args[:1]
    if runs_a_file or (command.program == "composer" and action == "list" and _SHOWING.isdisjoint(operands)):
        action = "run"
    subcommands = _subcommands(command, rule, operands)
    verbs = tuple(words(" ".join(word.rpartition("/")[2] for word in (command.program, *subcommands))))
    writes = [path for access, path in command.files if access == "write" and not is_stream(path)]
    if action == "write" and rule.role == "editor" and command.program not in ("patch", "apply_patch"):
        writes += operands[-1:]
    # A client of a network or a database reports on a request, where a viewer prints what it was asked to.
    is_client = rule.role in ("network", "cloud") or bool(command.sql)
    shows = (rules.actions[action].effect == "read_only" and not is_client) or not _SHOWING.isdisjoint(verbs[1:2])
    shows = shows or (not _NO_RUN.isdisjoint(command.args) and action in ("test", "lint", "build"))
    checks = frozenset() if shows else _checks(command, rule, action, verbs, subcommands)
    runs_a_task = command.program in _TASK_RUNNERS or (rule.role == "package_manager" and "run" in verbs)
    is_unnamed = (runs_a_file or runs_a_task) and not (checks and subcommands) and action != "lint"
    may_test_too = command.program in _TEST_AS_THEY_BUILD and Check.TESTS not in checks
    is_an_alias = rule.role == "version_control" and _OWN_TO_GIT.isdisjoint(verbs[1:2])
    is_open = not shows and (is_unnamed or may_test_too or is_an_alias)
    title = str(launcher if (launcher and not rules.knows(command.program)) or is_a_task else command)
    folder = resolve(dict(options).get("-C", "") if rule.role == "version_control" else "", command.cwd)
    details = (rule.role, action, tuple(writes), tuple(command.sql), piped_to, title, is_open, folder)
    return Invocation(command.program, verbs or (command.program,), tuple(command.args), shows, checks, *details)


def _is_a_task_named_test(command: Command) -> bool:
    """As in `ng test` and `mise run test`, as against the shell's own in `sudo test -f x`."""
    if command.program != "test" or not (launcher := command.launcher):
        return False
    tests_a_condition = any(map(_CONDITION.fullmatch, command.args[:2]))
    return not (tests_a_condition and built_in().knows(launcher.program)) or "run" in launcher.args


def _subcommands(command: Command, rule: Program, operands: list[str]) -> list[str]:
    if rule.role == "version_control":
        return [word for word in operands[:3] if word.replace("-", "").isalpha()][:1]
    has_some = rule.operands in ("none", "use") and rule.role not in ("builtin", "network", "test_runner")
    has_some |= command.program in ("coverage", "playwright")
    return [word for word in operands[:2] if _SUBCOMMAND.fullmatch(word)] if has_some else []


def _checks(
    command: Command, rule: Program, action: str, verbs: tuple[str, ...], subcommands: list[str]
) -> frozenset[Check]:
    if "--no-run" in command.args:
        return frozenset((Check.BUILD,))
    named = checks_named(frozenset(verbs)) if action in ("test", "lint", "build", "run") else frozenset()
    if rule.role == "build_tool" and "build" not in verbs and any(map(_TEST_TASK.fullmatch, command.args)):
        return named - {Check.BUILD} | {Check.TESTS}
    if not named and (rule.role == "test_runner" or "--test" in command.args[:1]):
        return frozenset((Check.TESTS,))
    return named or frozenset([Check.BUILD] if action == "build" and not subcommands else [])
