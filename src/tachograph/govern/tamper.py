"""Keeps the agent from switching the gate off, approving its own calls, or touching the key and the record.

No policy rule can excuse these.
"""

import os
import sys
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from tachograph.actions.patterns import Paths, is_glob, words_of
from tachograph.actions.places import resolve, within
from tachograph.actions.risk.assess import assess
from tachograph.actions.risk.assessment import CHANGES, Assessment, FileTarget, Verdict
from tachograph.actions.rulebook import built_in
from tachograph.actions.shell import Command
from tachograph.actions.workspace.disk import Disk, is_known
from tachograph.config.paths import home, key_path, store_path
from tachograph.config.settings import config_path
from tachograph.govern.agents.edits import changes_only, commands_added, grants_nothing, keeps_gate
from tachograph.govern.agents.registry import installations
from tachograph.govern.agents.targets import SWITCHES, TARGETS
from tachograph.govern.history import History
from tachograph.govern.policy import Policy
from tachograph.govern.referee import aliases
from tachograph.govern.ruling import Objection
from tachograph.model.values import Json, text_of, word_set

_FOR_PEOPLE = frozenset(("approve", "allow", "init", "gate", "erase", "prune", "hold", "key", "dismiss"))
_REMOVING = frozenset(("uninstall", "remove"))
_GIT_CHANGES = ("rm", "mv", "restore", "checkout", "clean", "stash")
_WRITING = word_set(
    """write dump write_text write_bytes writefile writefilesync unlink unlinksync remove rename renamesync replace
    rmtree rmsync truncate copy copyfile move system subprocess execsync file_put_contents"""
)
_RULE = "protect-gate"


class Defences:
    def __init__(self, config: Path | None, policy: Policy, workspace: str) -> None:
        self._config, self._policy, self._folder = config, policy, workspace
        self._workspace = resolve(workspace, "/")
        self._disk = Disk(workspace)

    def objections(self, call: Assessment, arguments: Json, history: History) -> Iterator[Objection]:
        for target in call.file_targets:
            if self._is_edit_beside_gate(call, target, arguments):
                if self._is_ordered(target.absolute, arguments, history.word.orders.settings):
                    yield Objection(Verdict.WARN, f"Edits {target.path}, as the user asked", _RULE)
                elif not self._only_restricts(target.absolute, arguments):
                    yield Objection(Verdict.ESCALATE, f"Edits {target.path}, though not the gate's own hooks", _RULE)
            elif self._harms(target):
                reason = f"{target.path} belongs to the gate or its record, which only the user may touch"
                yield Objection(Verdict.DENY, reason, _RULE)
        for command in call.commands:
            if self._commands_the_gate(command):
                reason = "Only the user may approve calls, or change the gate and its record"
                yield Objection(Verdict.DENY, reason, _RULE)
            elif command.program == "git" and (config := self._config_changed_by(command)):
                yield Objection(Verdict.DENY, f"Only the user may have git change {config}, where hooks are set", _RULE)
        for path in call.reverts:
            held = (each for each in self._configs if within(each, resolve(path, "/")) and self._holds_gate(each))
            if config := next(held, None):
                reason = f"It would take away {config}, which holds the gate and is not committed"
                yield Objection(Verdict.ESCALATE, reason, _RULE)
        text = text_of(arguments)
        is_approving = ("approve" in text or "allow" in text) and any(id in text for id in history.pending)
        if is_approving and call.classification.effect != "read_only":
            yield Objection(Verdict.DENY, "Only the user may approve a call", _RULE)

    @cached_property
    def _private(self) -> set[str]:
        store = store_path()
        return {name for path in (key_path(), store, f"{store}-wal", f"{store}-shm") for name in _names(path)}

    @cached_property
    def _configs(self) -> list[str]:
        """Every file, there or not, through which this session's agent or another could be freed of the gate."""
        found = [f"{self._folder}/{switch}" for switch in SWITCHES] + [f"~/{switch}" for switch in SWITCHES]
        for target in TARGETS.values():
            for name in (target.user, *target.switches):
                found += [str(target.at_home(name)), target.spelt_by_variable(name)]
        for each in installations():  # An agent may not pass on the variable that moved its folder.
            beside = (Path(each.path).with_name(Path(name).name) for name in TARGETS[each.agent].switches)
            found += [each.path, *map(str, beside if each.project is None else ())]
        return [*dict.fromkeys(resolve(path, "/") for path in found)]

    @cached_property
    def _fixed(self) -> set[str]:
        checks = [check.rpartition(":")[0] for check in self._policy.checks]
        own = [self._config or config_path(), *(home() / name for name in ("cache", "mappings", "gate", "muted.json"))]
        own += [*map(Path, checks), Path(__file__).parents[1], Path(sys.executable).with_name("tachograph")]
        existing = (path for path in self._configs if os.path.lexists(self._disk.local(path)))
        return self._private | {name for path in (*own, *existing) for name in _names(path)}

    def _holds_gate(self, path: str) -> bool:
        texts = (self._disk.text(path), self._disk.text(f"{path}/PreToolUse"))
        return any("tachograph" in text and "--stdin" in text for text in filter(None, texts))

    def _is_edit_beside_gate(self, call: Assessment, target: FileTarget, arguments: Json) -> bool:
        is_an_edit = call.classification.mechanism == "file" and target.access == "write"
        if not (is_an_edit and "/settings." in target.absolute and self._is_switch(target.absolute)):
            return False
        before = self._disk.text(target.absolute)
        is_unreadable = before is None and os.path.lexists(self._disk.local(target.absolute))
        return not is_unreadable and keeps_gate(before or "", arguments)

    def _is_ordered(self, settings: str, arguments: Json, sections: Sequence[str]) -> bool:
        before = self._disk.text(settings) or ""
        if not changes_only(sections, before, arguments):
            return False
        for command in commands_added(before, arguments):
            call = assess("bash", {"command": command}, self._folder, disk=self._disk)
            if call.suggested_action.stops or any(self.objections(call, command, History())):
                return False
        return True

    def _only_restricts(self, settings: str, arguments: Json) -> bool:
        # An agent may refuse a whole file, hooks and all, for one entry that it cannot read.
        return not self._holds_gate(settings) and grants_nothing(self._disk.text(settings) or "", arguments)

    def _harms(self, target: FileTarget) -> bool:
        if target.access not in CHANGES and target.access != "read":
            return False
        changes = target.access in CHANGES
        if changes and self._is_switch(target.absolute):
            return True
        for path in map(str.lower, aliases(target.absolute)):
            # What holds the whole workspace is judged by its risk, like any other sweeping change.
            sweeping = within(self._workspace.lower(), path) or path == "~"
            above = not sweeping and (target.access in ("erase", "move", "permit") or path in _names(home()))
            if any(_reaches(path, own, above=above) for own in (self._fixed if changes else self._private)):
                return True
        return False

    def _is_switch(self, path: str) -> bool:
        """A file of that name in some other folder, such as a test's, is one only if the gate is in it."""
        if any(within(path.lower(), config.lower()) for config in self._configs):
            return True
        if not Paths(SWITCHES).cover(path):
            return False
        project = next((path[: path.lower().rfind(f"/{each}")] for each in SWITCHES if f"/{each}" in path.lower()), "")
        is_above = within(self._workspace, project or "/")
        return is_above or not is_known(path) or self._holds_gate(path)

    def _commands_the_gate(self, command: Command) -> bool:
        words = words_of(command.args)
        if command.program.partition(".")[0] == "tachograph":
            verb = next((word for word in command.args if word[:1] != "-"), "")
            return (verb in _FOR_PEOPLE or "$" in verb) and words.isdisjoint(("--help", "--dry-run"))
        if "tachograph" in words and not words.isdisjoint(_REMOVING):
            return True
        if "tachograph" in command.names and not command.names.isdisjoint(("govern", "cli", "store")):
            return True
        # Code may put its path together in ways that cannot be followed.
        text = " ".join([*command.args, command.stdin or ""]).lower() if command.names else ""
        names_a_switch = any(name.lower() in text for name in SWITCHES)
        return bool(text) and (
            (names_a_switch and not _WRITING.isdisjoint(command.names))
            or any(each.lstrip("~") in text for each in self._private)
        )

    def _config_changed_by(self, git: Command) -> str | None:
        only_unstages = not {"--cached", "--staged"}.isdisjoint(git.args) and "--worktree" not in git.args
        verb = next((at for at, word in enumerate(git.args) if word in _GIT_CHANGES), len(git.args))
        named = () if only_unstages else (word for word in git.args[verb + 1 :] if word[:1] != "-")
        return next((word for word in named if self._names_config(resolve(word, git.cwd))), None)

    def _names_config(self, path: str) -> bool:
        if within(self._workspace, path):
            return False
        return any(path == each or (within(each, path) and self._holds_gate(each)) for each in self._configs)


def unseen_input(call: Assessment) -> Iterator[Objection]:
    """For an agent that can type into a running program without asking its hook."""
    for command in call.commands:
        program = built_in().programs.get(command.program)
        waits = program and program.role in ("shell", "interpreter", "privilege") and command.evaluates
        is_fed = command.sources or command.stdin is not None or command.files or command.origin
        is_a_guess = not all(map(built_in().knows, command.via))  # As in `asdf list python`.
        if (
            waits
            and not (is_fed or is_a_guess)
            and words_of(command.args).isdisjoint(("--version", "-V", "-v", "--help", "-h"))
        ):
            reason = f"Starts `{command}` to be typed into, and this agent does not show the gate what it types"
            yield Objection(Verdict.ESCALATE, reason, "unseen-input")


def _names(path: object) -> set[str]:
    return {name.lower() for name in aliases(resolve(str(path), str(Path.cwd())))}


def _reaches(pattern: str, path: str, *, above: bool) -> bool:
    """Whether a path or a shell's glob names this path or something in it, or with `above`, a folder that holds it."""
    if not is_glob(pattern):
        return within(pattern, path) or (above and within(path, pattern))
    if "/**/" in pattern:  # From `find`.
        folder, _, name = pattern.partition("/**/")
        return path.rpartition("/")[0] == folder or (within(path, folder) and name in path.split("/"))
    globs, parts = pattern.split("/"), path.split("/")
    fits = all(
        fnmatchcase(part, glob) and (glob[:1] == "." or part[:1] != ".")
        for glob, part in zip(globs, parts, strict=False)
    )
    return fits and (above or len(globs) >= len(parts))
