"""Reads shell text into the commands that it would run. Nothing is ever run."""

from tachograph.actions.places import UNKNOWN_WORKSPACE, resolve
from tachograph.actions.rulebook import Rulebook, built_in
from tachograph.actions.shell.script import Command, Script
from tachograph.actions.shell.syntax import MAX_TEXT, Reader
from tachograph.actions.shell.windows.words import shell_of
from tachograph.actions.workspace.disk import Disk

__all__ = ["Command", "Script", "parse"]


def parse(
    text: str, cwd: str | None = None, rules: Rulebook | None = None, disk: Disk | None = None, shell: str | None = None
) -> Script:
    """A wrapper such as `sudo` is one command, and what it launches is another, with the wrapper in its `via`.

    With a `disk`, the scripts and recipes that it runs are read too. `shell` is `powershell` or `cmd`, if known.
    """
    rules, cwd = rules or built_in(), resolve(cwd or "", UNKNOWN_WORKSPACE)
    if shell:
        return Reader(rules, cwd, disk).read_all(text, shell)
    reader = Reader(rules, cwd, disk)
    script = reader.read_all(text)
    if reader.in_doubt:  # After `test -d x && cd x`, an `rm` may run in either folder.
        _add(script, Reader(rules, cwd, disk, doubting=True).read_all(text))
    # A heredoc may hold such words without running them, and only Bash has heredocs.
    if "heredoc" not in script.structure and (shell := shell_of(text[:MAX_TEXT])):
        windows = Reader(rules, cwd, disk).read_all(text, shell)
        if script.faults and not windows.faults:
            script.faults, script.garbled = [], []
        _add(script, windows)
    return script


def _add(script: Script, other: Script) -> None:
    """Another reading of the same text."""
    known = {(str(command), command.cwd) for command in script.commands}
    new = {command for command in other.commands if (str(command), command.cwd) not in known}
    new.update([source for command in new for source in command.sources])
    script.commands += [command for command in other.commands if command in new]
