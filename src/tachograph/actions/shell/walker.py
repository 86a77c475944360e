"""What expanding a word, or following a launcher, needs of the reader that is walking the script."""

from collections.abc import Sequence
from typing import Protocol

from tree_sitter import Node

from tachograph.actions.rulebook import Rulebook
from tachograph.actions.shell.script import Command, Input, Script
from tachograph.actions.workspace.disk import Disk


class Walker(Protocol):
    rules: Rulebook
    cwd: str
    script: Script
    disk: Disk | None
    variables: dict[str, tuple[str | None, list[Command]]]

    def visit(self, node: Node, given: Input) -> Command | None: ...

    def run(self, words: list[str], given: Input) -> Command: ...

    def launch(self, words: list[str], by: Command) -> None: ...

    def evaluate(
        self,
        text: str,
        by: Command,
        positional: Sequence[str] | None = None,
        *,
        guess: bool = False,
        shell: str = "bash",
    ) -> None: ...

    def enter(self, file: str, by: Command, folder: str, text: str) -> "Walker | None": ...

    def spend(self, text: str) -> str: ...
