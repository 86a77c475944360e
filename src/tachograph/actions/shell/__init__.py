"""Reads shell text into the commands that it would run. Nothing is ever run."""

from tachograph.actions.places import UNKNOWN_WORKSPACE, resolve
from tachograph.actions.rulebook import Rulebook, built_in
from tachograph.actions.shell.script import Command, Script
from tachograph.actions.shell.syntax import Reader

__all__ = ["Command", "Script", "parse"]


def parse(text: str, cwd: str | None = None, rules: Rulebook | None = None) -> Script:
    """A wrapper such as `sudo` is one command, and what it launches is another, with the wrapper in its `via`."""
    rules, cwd = rules or built_in(), resolve(cwd or "", UNKNOWN_WORKSPACE)
    reader = Reader(rules, cwd)
    script = reader.read_all(text)
    if reader.in_doubt:  # After `test -d x && cd x`, an `rm` may run in either folder.
        known = {(str(command), command.cwd) for command in script.commands}
        others = Reader(rules, cwd, doubting=True).read_all(text).commands
        script.commands += [command for command in others if (str(command), command.cwd) not in known]
    return script
