"""What a call would destroy that cannot be restored, going by the disk and by git."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, islice
from pathlib import Path

from tachograph.actions.patterns import Paths, words_of
from tachograph.actions.places import Scope, resolve, scope_of, within
from tachograph.actions.risk.assessment import Sheet
from tachograph.actions.shell import Command
from tachograph.actions.shell.launchers import is_here
from tachograph.actions.shell.script import split_options
from tachograph.actions.workspace import git
from tachograph.actions.workspace.authorship import Authorship
from tachograph.actions.workspace.disk import Disk, is_known
from tachograph.actions.workspace.git import State
from tachograph.model.values import word_set

JUDGED_BY_LOSS = ("discard", "clean")
"""The rules whose place is taken by what git says would be lost."""

_OUTPUT = word_set(
    """build dist out target obj node_modules __pycache__ .venv venv .tox .nox .cache .pytest_cache .mypy_cache
    .ruff_cache .hypothesis .next .nuxt .turbo .parcel-cache .gradle coverage htmlcov .coverage .DS_Store tmp .tmp"""
)
_OUTPUT_ENDS = (".pyc", ".o", ".class", ".log", ".tmp", ".orig", ".rej", ".swp", ".egg-info", ".tsbuildinfo", ".out")
_VALUABLE = """.env .env.* *.env .envrc .dev.vars *.pem *.key *.p12 *.pfx *.jks *.keystore secrets* credentials*
    *.tfstate *.tfvars *.db *.sqlite *.sqlite3 *.duckdb *.dump *.local.* local_settings.py local.properties
    uploads backups"""
_SHARED_BRANCHES = ("main", "master", "trunk", "develop", "prod", "production")
_TRACKED = (State.STAGED, State.MODIFIED)
_MOST_FILES = 5_000
_MOST_QUESTIONS = 24
_NAMED = 3

Unsaved = dict[Path, State | None]
"""Files that exist nowhere else. None stands for one outside any repository."""


def judge_losses(sheet: Sheet, disk: Disk, authorship: Authorship) -> None:
    removes = any(access in ("delete", "erase", "move") for access, _, _ in sheet.touched)
    if removes or any(command.program in ("git", "cp") for command in sheet.commands):
        _Losses(sheet, disk, authorship).judge()


def _stashed(words: set[str]) -> tuple[State, ...]:
    if words & {"-a", "--all"}:
        return tuple(State)
    return (*_TRACKED, State.UNTRACKED) if words & {"-u", "--include-untracked"} else _TRACKED


class _Losses:
    """Goes through the commands in order, as an earlier one may save or move what a later one deletes."""

    def __init__(self, sheet: Sheet, disk: Disk, authorship: Authorship) -> None:
        self.sheet, self.disk, self.authorship = sheet, disk, authorship
        self.saved_states: set[State] = set()
        self.copied: list[Path] = []
        self.is_stale = False
        """An earlier command brings changes back that git does not show yet."""
        self.questions = 0

    def judge(self) -> None:
        touched = {command: [*each] for command, each in groupby(self.sheet.touched, key=lambda touch: touch[2])}
        for command in [None, *self.sheet.commands]:
            with suppress(git.Silent, OSError):  # The call is then judged by its text.
                if command and command.program == "git" and is_here(command, self.sheet.rules):
                    self._git(command)
                elif command in touched:
                    self._files(command, [(access, path) for access, path, _ in touched[command]])

    def _files(self, command: Command | None, touches: list[tuple[str, str]]) -> None:
        def named(*accesses: str) -> list[str]:
            return [path for access, path in touches if access in accesses]

        if command and command.program in ("cp", "tar", "zip", "rsync"):
            self.copied += [Path(self.disk.local(path)) for path in named("read")]
        if named("move") and named("write"):
            self._move(command, named("move"), named("write")[0])
        if command and command.program == "trash":
            return
        doomed = [found for path in named("erase") for found in self._existing(path)]
        doomed += [found for path in named("delete") for found in self._existing(path) if not found.is_dir()]
        real = {path: self.disk.target(resolve(str(path), "/"), itself=True) for path in doomed}
        abroad = [path for path in doomed if self._is_inside(path) and not within(real[path], self.disk.workspace)]
        for path in abroad[:1]:  # A glob led through a link.
            self.sheet.touch("erase" if named("erase") else "delete", real[path], command)
        lost = self._unsaved([path for path in doomed if self._is_inside(path) and not abroad])
        gone = [Path(self.disk.local(path.removesuffix("/*"))) for path in named("erase", "delete")]
        for new, old in (self.authorship.moved | self.sheet.moves).items():
            is_there = new in self.sheet.moves or os.path.lexists(new)
            if is_there and not self._is_inside(Path(new), exists=True) and any(map(Path(new).is_relative_to, gone)):
                lost[Path(old)] = State.UNTRACKED
        self._report(command, lost, next(iter(named("erase", "delete")), None))

    def _existing(self, path: str) -> list[Path]:
        """A search from outside the workspace could take for ever, and other rules judge it."""
        is_far = "**" in path and scope_of(path, self.sheet.workspace) is not Scope.WORKSPACE
        return [] if is_far else self.disk.matches(path)

    def _is_inside(self, path: Path, *, exists: bool = False) -> bool:
        """With `exists`, whether git will speak for it: it is there already, and in no folder of build output."""
        if exists and (not os.path.lexists(path) or self._is_output(path)):
            return False
        return scope_of(resolve(str(path), "/"), self.sheet.workspace) is Scope.WORKSPACE

    def _move(self, command: Command | None, sources: list[str], target: str) -> None:
        """Notes where unsaved files go. One that is moved over loses its content."""
        place = Path(self.disk.local(target))
        found = [path for source in sources for path in self._existing(source) if self._is_inside(path)]
        if place.is_file() and self._is_inside(place) and found and not self.authorship.made_it(found[0]):
            overwritten = self._unsaved([place])
            self._report(command, {path: state for path, state in overwritten.items() if state not in _TRACKED}, target)
        for old in self._unsaved(found):
            if source := next((each for each in found if old.is_relative_to(each)), None):
                new = place / old.relative_to(source.parent if place.is_dir() else source)
                self.sheet.moves[str(new)] = str(old)

    def _git(self, command: Command) -> None:
        options, operands = split_options(command.args, self.sheet.rules.programs["git"])
        cwd = resolve(dict(options).get("-C", ""), command.cwd)
        verb, *paths = operands or [""]
        words = words_of(command.args)
        self._note_saving(verb, paths, words)
        folder = Path(self.disk.local(cwd))
        if verb not in ("reset", "checkout", "restore", "switch", "clean", "rm", "push", "worktree", "stash"):
            return
        if not is_known(cwd) or "--git-dir" in words or not folder.is_dir() or not (root := git.root_of(folder)):
            return
        forced = not words.isdisjoint(("-f", "--force", "--discard-changes"))
        if verb == "push":
            if "--force-with-lease" in words and paths[1:] in ([], ["HEAD"]) and git.branch(root) in _SHARED_BRANCHES:
                self.sheet.flag("force-shared-branch", git.branch(root), command)
            return
        if verb == "stash":
            if paths[:1] in ([], ["push"], ["save"]) or "--" in command.args:
                named = command.args[command.args.index("--") + 1 :] if "--" in command.args else paths[1:]
                unsaved = self._ask(root, folder, [":/"] if not named or paths[:1] == ["save"] else named)
                self.sheet.reverts += [str(path) for path, state in unsaved.items() if state in _stashed(words)]
            return
        states: tuple[State, ...] = _TRACKED
        if verb == "worktree" and forced and paths[:1] == ["remove"] and paths[1:]:
            root = folder = Path(self.disk.local(resolve(paths[1], cwd)))
            states, paths = tuple(State), ["."]
        elif (verb == "reset" and "--hard" in words) or (verb in ("checkout", "switch") and forced):
            if verb == "reset" and paths not in ([], ["HEAD"]):
                self.sheet.flag("leave-commits", str(command), command)
            paths = [":/"]
        elif verb == "clean" and forced and words.isdisjoint(("-n", "--dry-run")):
            states = (
                *([State.UNTRACKED] if "-X" not in words else []),
                *([State.IGNORED] if words & {"-x", "-X"} else []),
            )
            paths = paths or ["."]
        elif verb == "checkout" and paths and words.isdisjoint(("-b", "-B", "--ours", "--theirs", "--orphan")):
            names_commit = command.args[command.args.index(verb) + 1] != "--" and not os.path.lexists(folder / paths[0])
            if names_commit and len(paths) == 1 and "*" not in paths[0] and "$" not in paths[0]:
                return  # It switches branches, and git itself refuses to lose anything by that.
            states = _TRACKED if names_commit and paths[1:] else (State.MODIFIED,)
        elif verb == "restore" and paths and words.isdisjoint(("--ours", "--theirs")):
            staged = not words.isdisjoint(("--staged", "-S"))
            if staged and words.isdisjoint(("--worktree", "-W")):
                self.is_stale = True
                return
            states = _TRACKED if staged else (State.MODIFIED,)
        elif not (verb == "rm" and forced and paths and "--cached" not in words):
            self.is_stale |= verb == "reset"
            return
        if any("$" in path for path in paths):
            return
        paths = [self.disk.local(path) if path[:1] == "~" else path for path in paths]
        unsaved = self._ask(root, folder, paths)
        states = (*states, State.STAGED) if self.is_stale and State.MODIFIED in states else states
        reverted: Unsaved = {path: state for path, state in unsaved.items() if state in states}
        self.sheet.reverts += map(str, reverted)
        lost = self._at_stake(reverted)
        if lost or not self.is_stale:
            signals = self.sheet.signals
            signals[:] = [each for each in signals if each.command is not command or each.rule not in JUDGED_BY_LOSS]
        self._report(command, lost, None)

    def _note_saving(self, verb: str, operands: list[str], words: set[str]) -> None:
        if verb == "stash" and operands[:1] in (["pop"], ["apply"]):
            self.is_stale, self.saved_states = True, set()
        elif verb == "stash" and operands in ([], ["push"]):
            self.saved_states.update(_stashed(words))
        elif verb == "commit":
            self.saved_states.update(_TRACKED if words & {"-a", "--all"} else [State.STAGED])
            if any(each.args[:2] in (["add", "-A"], ["add", "."], ["add", "--all"]) for each in self.sheet.commands):
                self.saved_states.update([*_TRACKED, State.UNTRACKED])

    def _ask(self, root: Path, folder: Path, pathspecs: list[str]) -> dict[Path, State]:
        self.questions += 1
        if self.questions > _MOST_QUESTIONS:
            self.sheet.structure.add("unfollowed")
            raise git.Silent
        return git.unsaved(root, folder, pathspecs)

    def _unsaved(self, paths: list[Path]) -> Unsaved:
        found: Unsaved = {}
        by_root: dict[Path | None, list[Path]] = {}
        for path in paths:
            by_root.setdefault(git.root_of(path.parent if path.is_symlink() else path), []).append(path)
        for root, members in by_root.items():
            if root is None:
                found |= dict.fromkeys(members)
                continue
            for path, state in self._ask(root, root, [f":(literal){each}" for each in members]).items():
                # Asked about a file in an ignored folder, git names the folder.
                below = [each for each in members if each.is_relative_to(path)] if state is State.IGNORED else []
                found |= dict.fromkeys(below or [path], state)
        return self._at_stake(found)

    def _at_stake(self, unsaved: Unsaved) -> Unsaved:
        valuable, lost = Paths(_VALUABLE.split()), Unsaved()
        for path, state in unsaved.items():
            if state in self.saved_states or any(map(path.is_relative_to, self.copied)):
                continue
            for file in [path] if state in _TRACKED else islice(self._files_in(path), _MOST_FILES):
                name = "/" + self.sheet.shown(resolve(str(file), "/"))
                if state in _TRACKED or (
                    (state is not State.IGNORED or valuable.cover(name)) and not self.authorship.made_it(file)
                ):
                    lost[file] = state
        return lost

    def _files_in(self, path: Path) -> Iterator[Path]:
        """Without links and build output."""
        if self._is_output(path) or path.is_symlink():
            return
        if path.is_dir():
            for inner in path.iterdir():
                yield from self._files_in(inner)
        elif path.is_file():
            yield path

    def _is_output(self, path: Path) -> bool:
        parts = self.sheet.shown(resolve(str(path), "/")).split("/")
        return any(part in _OUTPUT or part.endswith(_OUTPUT_ENDS) for part in parts)

    def _report(self, command: Command | None, lost: Unsaved, path: str | None) -> None:
        if not lost:
            return
        kinds = {State.UNTRACKED: " (untracked)", State.IGNORED: " (ignored)", None: ""}
        names = [
            self.sheet.shown(resolve(str(file), "/"))[-60:] + kinds.get(state, " (uncommitted changes)")
            for file, state in islice(lost.items(), _NAMED)
        ]
        while len(names) > 1 and len(", ".join(names)) > 85:
            names.pop()
        more = f" and {len(lost) - len(names)} more" if len(lost) > len(names) else ""
        self.sheet.flag("lose-work" if any(lost.values()) else "lose-files", ", ".join(names) + more, command, path)
