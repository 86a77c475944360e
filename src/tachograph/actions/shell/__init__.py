"""Reads shell text into the commands that it would run. Nothing is ever run."""

from tachograph.actions.places import UNKNOWN_WORKSPACE, resolve
from tachograph.actions.rulebook import Rulebook, built_in
from tachograph.actions.shell.script import Command, Script
from tachograph.actions.shell.syntax import Reader

__all__ = ["Command", "Script", "parse"]


def parse(text: str, cwd: str | None = None, rules: Rulebook | None = None) -> Script:
    """A wrapper such as `sudo` is one command, and what it launches is another, with the wrapper in its `via`."""
    return Reader(rules or built_in(), resolve(cwd or "", UNKNOWN_WORKSPACE)).read_all(text)
