"""What a call would destroy that cannot be restored, going by the disk and by git."""

import os
import time
from collections.abc import Iterator
from itertools import groupby, islice, product
from pathlib import Path

from tachograph.actions.patterns import words_of
from tachograph.actions.places import Scope, resolve, scope_of, within
from tachograph.actions.risk.assessment import Sheet
from tachograph.actions.shell import Command
from tachograph.actions.shell.launchers import is_here
from tachograph.actions.shell.script import split_options
from tachograph.actions.workspace import git, worth
from tachograph.actions.workspace.discards import IN_INDEX, TRACKED, VERBS, Discarded, discarded, stashed
from tachograph.actions.workspace.disk import Disk, is_known
from tachograph.actions.workspace.git import State

JUDGED_BY_LOSS = ("discard", "clean")
"""The rules whose place is taken by what git says would be lost."""

_SHARED_BRANCHES = ("main", "master", "trunk", "develop", "prod", "production")
_DISCARDING = frozenset(VERBS)
_MOST_FILES = 5_000
_SECONDS = 3
_NAMED = 3

Unsaved = dict[Path, State | None]
"""Files that exist nowhere else. None stands for one outside any repository."""


def judge_losses(sheet: Sheet, disk: Disk) -> None:
    removes = any(access in ("delete", "erase", "move") for access, _, _ in sheet.touched)
    discards = (each.program == "git" and not _DISCARDING.isdisjoint(each.args) for each in sheet.commands)
    if removes or any(discards) or any(each.program == "cp" for each in sheet.commands):
        _Losses(sheet, disk).judge()


class _Losses:
    """Goes through the commands in order, as an earlier one may save or move what a later one deletes."""

    def __init__(self, sheet: Sheet, disk: Disk) -> None:
        self.sheet, self.disk, self.authorship = sheet, disk, sheet.authorship
        self.saved_states: set[State] = set()
        self.added: list[tuple[Path, State]] = []
        self.committed: list[tuple[Path, State]] = []
        """The files of a state, at or below a path."""
        self.copied: list[Path] = []
        self.moved_away: set[Path] = set()
        self.pushed: list[str] = []
        """The new branches that it makes on a remote."""
        self.is_stale = False
        """An earlier command brings changes back that git does not show yet."""
        self.ends = time.monotonic() + _SECONDS

    def judge(self) -> None:
        touched = {command: [*each] for command, each in groupby(self.sheet.touched, key=lambda touch: touch[2])}
        for command in [None, *self.sheet.commands]:
            try:
                if command and command.program == "git" and is_here(command, self.sheet.rules):
                    self._git(command)
                elif command in touched:
                    self._files(command, [(access, path) for access, path, _ in touched[command]])
            except (git.Silent, OSError):
                self.sheet.flag("loss-unknown", str(command or ""), command)
                return

    def _files(self, command: Command | None, touches: list[tuple[str, str]]) -> None:
        def named(*accesses: str) -> list[str]:
            return [path for access, path in touches if access in accesses]

        if command and command.program in ("cp", "tar", "zip", "rsync"):
            self.copied += [Path(self.disk.local(path)) for path in named("read")]
        if command and command.program == "cp" and words_of(command.args).isdisjoint(("-n", "--no-clobber")):
            places = [path for each in named("write") for path in self._existing(each) if path.is_file()]
            precious = self._unsaved([path for path in places if self._is_inside(path) and self._is_valuable(path)])
            self._report(command, precious, next(iter(named("write")), None))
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
        watched = [path for path in doomed if self._is_inside(path) or (self._is_personal(path) and not path.is_dir())]
        lost = self._beyond_drafts(self._unsaved([] if abroad else watched), watched)
        lost = {path: state for path, state in lost.items() if path not in self.moved_away}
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

    def _is_personal(self, path: Path) -> bool:
        """Outside the workspace, and neither the system's, nor temporary, nor a program's hidden state."""
        name = resolve(str(path), "/")
        is_owned = scope_of(name, self.sheet.workspace) in (Scope.HOME, Scope.ELSEWHERE, Scope.UNKNOWN)
        return is_owned and not name.startswith(("~/.", "~/Library/", "~/AppData/"))

    def _move(self, command: Command | None, sources: list[str], target: str) -> None:
        """Notes where unsaved files go. One that is moved over loses its content."""
        place = Path(self.disk.local(target))
        found = [path for source in sources for path in self._existing(source)]
        found = [path for path in found if self._is_inside(path) or self._is_personal(path)]
        if place.is_file() and self._is_inside(place) and found and not self.authorship.made_it(found[0]):
            overwritten = self._unsaved([place])
            self._report(command, {path: state for path, state in overwritten.items() if state not in TRACKED}, target)
        for old in self._unsaved(found):
            if source := next((each for each in found if old.is_relative_to(each)), None):
                new = place / old.relative_to(source.parent if place.is_dir() else source)
                self.sheet.moves[str(new)] = str(old)
                if place.parent.is_dir() or any(each.program == "mkdir" for each in self.sheet.commands):
                    self.moved_away.add(old)  # Otherwise the move will fail, and leave it where it is.

    def _git(self, command: Command) -> None:
        options, operands = split_options(command.args, self.sheet.rules.programs["git"])
        verb, *paths = operands or [""]
        words, cwd = words_of(command.args), resolve(dict(options).get("-C", ""), command.cwd)
        if verb == "worktree" and paths[:1] == ["remove"] and paths[1:]:
            cwd = resolve(paths[1], cwd)
        folder = Path(self.disk.local(cwd))
        self._note_saving(verb, paths, words, folder)
        is_readable = verb in VERBS and is_known(cwd) and "--git-dir" not in words and folder.is_dir()
        if not (root := git.root_of(folder) if is_readable else None):
            return
        if verb == "push":
            self._push(command, root, paths, words)
        is_of_this_branch = verb == "push" and "--force-with-lease" in words and paths[1:] in ([], ["HEAD"])
        if is_of_this_branch and (branch := git.branch(root)) in _SHARED_BRANCHES:
            self.sheet.flag("force-shared-branch", branch, command)
        if verb == "reset" and "--hard" in words and paths not in ([], ["HEAD"]):
            self.sheet.flag("leave-commits", str(command), command)
        found = discarded(verb, paths, command.args, folder)
        if found and not any("$" in path for path in found.pathspecs):
            self._discard(command, root, folder, found, is_kept=verb == "stash")

    def _push(self, command: Command, root: Path, operands: list[str], words: set[str]) -> None:
        """A branch that the session itself put on a remote holds only commits that it has here too."""
        remote, *refspecs = operands or [""]
        deleted = refspecs if words & {"-d", "--delete"} else [each for each in refspecs if each[:1] == ":"]
        names = {each: each.rpartition(":")[2].removeprefix("refs/heads/") for each in refspecs}
        own = {*self.authorship.branches, *self.pushed} - {f"{remote}/{name}" for name in _SHARED_BRANCHES}
        if deleted and all(f"{remote}/{names[each]}" in own for each in deleted):
            self._withdraw(command, ("deletes-a-remote-branch",))
            self.sheet.flag("delete-own-branch", str(command), command)
        if not deleted and remote.isidentifier() and words.isdisjoint(("-n", "--dry-run")):
            self.pushed += [f"{remote}/{name}" for name in [*names.values()][:4] if not git.tracks(root, remote, name)]

    def _withdraw(self, command: Command, rules: tuple[str, ...]) -> None:
        signals = self.sheet.signals
        self.sheet.signals = [each for each in signals if each.command is not command or each.rule not in rules]

    def _beyond_drafts(self, lost: Unsaved, named: list[Path]) -> Unsaved:
        drafts = self.authorship.drafts
        return {
            path: state
            for path, state in lost.items()
            if not (state in TRACKED and drafts.may_take_back(path, is_named=path in named))
        }

    def _discard(self, command: Command, root: Path, folder: Path, what: Discarded, *, is_kept: bool) -> None:
        states = {*what.states, *(IN_INDEX if self.is_stale and State.MODIFIED in what.states else [])}
        pathspecs = [self.disk.local(path) if path[:1] == "~" else path for path in what.pathspecs]
        reverted: Unsaved = {
            path: state for path, state in self._ask(root, folder, pathspecs).items() if state in states
        }
        self.sheet.reverts += map(str, reverted)
        named = [Path(os.path.normpath(folder / each)) for each in pathspecs]
        lost = {} if is_kept else self._beyond_drafts(self._at_stake(reverted), named)
        if lost or not self.is_stale:
            self._withdraw(command, JUDGED_BY_LOSS)
        self._report(command, lost, None)

    def _note_saving(self, verb: str, operands: list[str], words: set[str], folder: Path) -> None:
        if verb == "stash" and operands[:1] in (["pop"], ["apply"]):
            self.is_stale, self.saved_states = True, set()
        elif verb == "stash" and (operands in ([], ["push"]) or operands[:1] == ["save"]):
            self.saved_states.update(stashed(words))
        elif (verb == "reset" and "--hard" not in words) or (verb == "restore" and words & {"--staged", "-S"}):
            self.is_stale |= words.isdisjoint(("--worktree", "-W")) and not self._is_clean(folder)
        elif verb == "add" and words.isdisjoint(("-n", "--dry-run", "-p", "--patch", "-N", "--intent-to-add")):
            states = TRACKED if words & {"-u", "--update"} else (*TRACKED, State.UNTRACKED)
            places = [Path(os.path.normpath(folder / each)) for each in operands] or [git.root_of(folder) or folder]
            self.added += product(places, states)
        elif verb == "commit":
            self.saved_states.update(TRACKED if words & {"-a", "--all"} else IN_INDEX)
            self.committed += self.added

    def _is_clean(self, folder: Path) -> bool:
        """Then all that a reset can bring back is in commits."""
        root = git.root_of(folder)
        return root is not None and set(TRACKED).isdisjoint(self._ask(root, root, []).values())

    def _ask(self, root: Path, folder: Path, pathspecs: list[str]) -> dict[Path, State]:
        if time.monotonic() > self.ends:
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
        lost = Unsaved()
        for path, state in islice(unsaved.items(), _MOST_FILES):
            kept = [*self.copied, *(place for place, saved in self.committed if saved is state)]
            if state in self.saved_states or any(map(path.is_relative_to, kept)):
                continue
            files = [path] if state in TRACKED else islice(self._files_in(path), _MOST_FILES)
            lost |= {file: state for file in files if self._matters(file, state)}
        return lost

    def _matters(self, file: Path, state: State | None) -> bool:
        if worth.is_lock_file(file.name):
            return False
        if state in (State.STAGED, State.MODIFIED):
            return True
        if state is State.IGNORED and not self._is_valuable(file):
            return False
        return not self.authorship.made_it(file)

    def _files_in(self, path: Path) -> Iterator[Path]:
        """Without links and build output."""
        if self._is_output(path) or path.is_symlink():
            return
        if path.is_dir():
            for inner in path.iterdir():
                yield from self._files_in(inner)
        elif path.is_file():
            yield path

    def _in_project(self, path: Path) -> str:
        """The folders above a project, such as `tmp`, say nothing about its files."""
        root = None if self._is_inside(path) else git.root_of(path)
        return path.relative_to(root).as_posix() if root else self.sheet.shown(resolve(str(path), "/"))

    def _is_valuable(self, path: Path) -> bool:
        return worth.is_valuable(self._in_project(path))

    def _is_output(self, path: Path) -> bool:
        return worth.is_output(self._in_project(path))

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
