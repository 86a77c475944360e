"""Keeps the agent from switching the gate off, approving its own calls, or touching the key and the record.

No policy rule can excuse these.
"""

import os
import sys
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from tachograph.actions.patterns import Paths, is_glob, words_of
from tachograph.actions.places import resolve, within
from tachograph.actions.risk.assessment import CHANGES, Assessment, FileTarget, Verdict
from tachograph.actions.rulebook import built_in
from tachograph.actions.shell import Command
from tachograph.config.paths import home, key_path, store_path
from tachograph.config.settings import config_path
from tachograph.govern.policy import Policy
from tachograph.govern.referee import aliases
from tachograph.govern.targets import SWITCHES

_FOR_PEOPLE = frozenset(("approve", "init", "gate", "erase", "prune", "hold", "key", "dismiss"))
_REMOVING = frozenset(("uninstall", "remove"))


class Defences:
    def __init__(self, config: Path | None, policy: Policy, workspace: str) -> None:
        store = store_path()
        checks = [check.rpartition(":")[0] for check in policy.checks]
        own = [config or config_path(), home() / "cache", home() / "mappings", *checks]
        own += [Path(__file__).parents[1], Path(sys.executable).with_name("tachograph")]
        self._workspace = resolve(workspace, "/")
        self._private = {name for path in (key_path(), store, f"{store}-wal", f"{store}-shm") for name in _names(path)}
        self._fixed = self._private | {name for path in own for name in _names(path)}
        configs = (Path(base, switch) for base in (workspace, Path.home()) for switch in SWITCHES)
        self._fixed |= {name for path in configs if os.path.exists(path) for name in _names(path)}  # noqa: PTH110
        self._switches = Paths(SWITCHES)

    def objections(self, call: Assessment, text: str, pending: Sequence[str]) -> Iterator[tuple[Verdict, str]]:
        for target in call.file_targets:
            if self._harms(target):
                yield Verdict.DENY, f"{target.path} belongs to the gate or its record, which only the user may touch"
        for command in call.commands:
            if self._commands_the_gate(command):
                yield Verdict.DENY, "Only the user may approve calls, or change the gate and its record"
        if call.classification.effect != "read_only" and "approve" in text and any(id in text for id in pending):
            yield Verdict.DENY, "Only the user may approve a call"

    def _harms(self, target: FileTarget) -> bool:
        if target.access not in CHANGES and target.access != "read":
            return False
        for path in map(str.lower, aliases(target.absolute)):
            changes = target.access in CHANGES
            if changes and self._switches.cover(path):
                return True
            # What holds the whole workspace is judged by its risk, like any other sweeping change.
            sweeping = within(self._workspace.lower(), path) or path == "~"
            above = not sweeping and (target.access in ("erase", "move", "permit") or path in _names(home()))
            if any(_reaches(path, own, above=above) for own in (self._fixed if changes else self._private)):
                return True
        return False

    def _commands_the_gate(self, command: Command) -> bool:
        words = words_of(command.args)
        if command.program.partition(".")[0] == "tachograph":
            verb = next((word for word in command.args if word[:1] != "-"), "")
            return (verb in _FOR_PEOPLE or "$" in verb) and words.isdisjoint(("--help", "--dry-run"))
        if "tachograph" in words and not words.isdisjoint(_REMOVING):
            return True
        if "tachograph" in command.names and not command.names.isdisjoint(("govern", "cli", "store")):
            return True
        program = built_in().programs.get(command.program)
        if command.names or (program and program.role == "version_control" and words.isdisjoint(("add", "commit"))):
            reads = program is not None and not command.names and program.action_for(words) == "read"
            text = " ".join([*command.args, command.stdin or ""]).lower()
            return not reads and any(
                name in text for name in (*map(str.lower, SWITCHES), *(each.lstrip("~") for each in self._private))
            )
        return False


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
