"""Walks the tree-sitter tree as a shell would, keeping track of variables, functions and the working folder."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase

from tree_sitter import Node

from tachograph.actions.places import resolve
from tachograph.actions.rulebook import Rulebook
from tachograph.actions.shell import expansion, launchers
from tachograph.actions.shell.grammar import TooMuch, fault_in, tree_of, written
from tachograph.actions.shell.script import Command, Input, Script, program_name
from tachograph.actions.shell.text import output_of
from tachograph.actions.workspace.disk import Disk
from tachograph.model import lazy
from tachograph.model.values import excerpt

MAX_TEXT = 2**21
MAX_COMMANDS = 10_000
MAX_VARIABLES = 1_000
MAX_NESTING = 16
MAX_DEPTH = 5
"""Of scripts and recipes on disk that run one another."""
MAX_FOLLOWED = 500
MAX_FOLLOWED_COMMANDS = 5_000

_STRUCTURES = {
    "while_statement": "loop",
    "c_style_for_statement": "loop",
    "&": "background",
}
_REDIRECTS = frozenset(("file_redirect", "heredoc_redirect", "herestring_redirect"))
_ASSIGNMENT = lazy.pattern(r"([A-Za-z_]\w*)=(.*)", re.S)


class Reader:
    def __init__(self, rules: Rulebook, cwd: str, disk: Disk | None = None, *, doubting: bool = False) -> None:
        """A `doubting` reader takes it that a `cd` or an assignment under a condition did not happen."""
        self.doubting = doubting
        self.in_doubt = False
        self.rules = rules
        self.cwd = cwd
        self.disk = disk
        self.script = Script()
        self.variables: dict[str, tuple[str | None, list[Command]]] = {"HOME": ("~", []), "TMPDIR": ("/tmp", [])}
        self._functions: dict[str, Node] = {}
        self._via: tuple[str, ...] = ()
        self._launcher: Command | None = None
        self._allowance = 2 * MAX_TEXT
        self._entered: tuple[tuple[str, str], ...] = ()

    def read_all(self, text: str, shell: str = "bash") -> Script:
        try:
            self.read(text, shell=shell)
        except (TooMuch, RecursionError):
            self.script.faults.append("it is too long or too deeply nested to follow")
        return self.script

    def read(self, text: str, given: Input | None = None, shell: str = "bash") -> None:
        if len(text) > MAX_TEXT:
            raise TooMuch
        self.spend(text)
        root = tree_of(text) if shell == "bash" else self._read_windows(text, shell)
        if root.has_error:
            self.script.garbled.append(text)
            self.script.faults.append(
                f"the shell syntax is not understood near “{excerpt(written(fault_in(root)), 40)}”"
            )
        if root.named_child_count > 1:
            self.script.structure.add("sequential")
        for node in root.children if shell == "bash" else ():
            self.visit(node, given or Input())

    def _read_windows(self, text: str, shell: str) -> Node:
        from tachograph.actions.shell.windows import batch, powershell

        return batch.read(self, text) if shell == "cmd" else powershell.read(self, text)

    def enter(self, file: str, by: Command, folder: str, text: str) -> "Reader | None":
        """A reader for a file on disk that a command runs. Its commands join ours, and its syntax is not our fault."""
        entry = (file, text + str(by))
        if entry in self._entered:
            return None
        if len(self._entered) >= MAX_DEPTH or len(self.script.followed) >= MAX_FOLLOWED:
            self.script.structure.add("unfollowed")
            return None
        self.script.followed.append(file)
        inner = Reader(self.rules, folder, self.disk, doubting=self.doubting)
        ours = self.script
        inner.script = Script(ours.commands, ours.structure, written=ours.written, followed=ours.followed)
        inner.variables |= self.variables | {name: (file, []) for name in ("0", "BASH_SOURCE")}
        inner._via, inner._entered = tuple(dict.fromkeys(self._via)), (*self._entered, entry)
        return inner

    @contextmanager
    def _inside(
        self, name: str, by: Command | None, positional: Sequence[str] | None = None, *, apart: bool = True
    ) -> Iterator[None]:
        """Commands found meanwhile are launched by this program. `apart` keeps their `cd` to themselves."""
        if len(self._via) >= MAX_NESTING:
            raise TooMuch
        via, launcher, cwd = self._via, self._launcher, self.cwd
        self._via, self._launcher = (*via, name), by
        if positional is not None:
            named = {"@": " ".join(positional), "*": " ".join(positional)}
            named.update((str(number), word) for number, word in enumerate(positional[:9], 1))
            self.variables.update((name, (value, [])) for name, value in named.items())
        yield
        self._via, self._launcher, self.cwd = via, launcher, cwd if apart else self.cwd

    def run(self, words: list[str], given: Input) -> Command:
        while words and (assignment := _ASSIGNMENT.match(words[0])):
            self._set(assignment[1], assignment[2], [])
            words = words[1:]
        typed, args = (words[0], words[1:]) if words else (":", [])
        command = Command(program_name(typed), typed, args, self.cwd, self._via, given.sources, given.text)
        command.files, command.launcher = [*given.files], self._launcher
        command.origin = self._entered[-1][0] if self._entered else None
        self.script.commands.append(command)
        if len(self.script.commands) > (MAX_FOLLOWED_COMMANDS if self._entered else MAX_COMMANDS):
            raise TooMuch
        command.output = output_of(command)
        if command.program == "cat" and len(args) == 1 and not command.stdin:
            command.output = self.script.written.get(resolve(args[0], self.cwd))
        if typed in self._functions:
            if f"{typed}()" in self._via:
                self.script.structure.add("recursive")
            else:
                with self._inside(f"{typed}()", command, args, apart=False):
                    self._revisit(self._functions[typed], Input(given.sources, given.text))
        if typed in ("cd", "pushd"):
            self.cwd = resolve(next((word for word in args if word[:1] != "-"), "$OLDPWD" if args else "~"), self.cwd)
        elif typed == "read":
            self.variables.update((name, (given.text, given.sources)) for name in args)
        else:
            launchers.follow(self, command)
        if command.output is not None:
            copies = args if command.program == "tee" else [path for access, path in given.files if access == "write"]
            for path in (resolve(copy, command.cwd) for copy in copies):
                self.script.written[path] = self.script.written.get(path, "") + self.spend(command.output + "\n")
        return command

    def launch(self, words: list[str], by: Command) -> None:
        with self._inside(by.program, by, apart=by.program not in ("builtin", "command", "time")):
            given = Input(by.sources, by.stdin)
            given.files = [file for file in by.files if file[0] != "execute"]
            by.output = self.run(words, given).output

    def evaluate(
        self,
        text: str,
        by: Command,
        positional: Sequence[str] | None = None,
        *,
        guess: bool = False,
        shell: str = "bash",
    ) -> None:
        """With `guess`, the text may be a fragment or no shell at all, so that failing to parse it is no fault."""
        faults, garbled = len(self.script.faults), len(self.script.garbled)
        with self._inside(by.program, by, positional, apart=by.program != "eval"):
            self.read(text, Input(by.sources, by.stdin if by.stdin != text else None), shell)
        if guess:
            del self.script.faults[faults:], self.script.garbled[garbled:]

    def spend(self, text: str) -> str:
        """Variables that double, or scripts that run themselves, must not grow without end."""
        self._allowance -= len(text)
        if self._allowance < 0:
            raise TooMuch
        return text

    def visit(self, node: Node, given: Input) -> Command | None:
        """Returns the last command, whose output goes down a pipe."""
        kind = node.type
        if kind == "command":
            return self._command(node, given)
        if kind == "pipeline":
            return self._pipeline(node, given)
        if kind == "case_statement" and self._entered and (chosen := self._chosen_case(node)):
            return self.visit(chosen, given)
        if kind in ("list", "if_statement", "case_statement"):
            return self._conditional(node, given)
        if kind == "redirected_statement":
            return self._redirected(node, given)
        if kind in ("declaration_command", "unset_command"):
            return self._declaration(node, given)
        if kind == "variable_assignment":
            self._assign(node)
        elif kind == "for_statement":
            self._loop(node, given)
        elif kind == "function_definition":
            self._define(node)
        elif kind in ("command_substitution", "process_substitution"):
            expansion.substitute(self, node, [])
        elif kind == "file_redirect":
            self._redirect(node, given := Input())
            return self.run([], given)
        else:
            if kind in _STRUCTURES:
                self.script.structure.add(_STRUCTURES[kind])
            cwd, last = self.cwd, None
            for child in node.children:
                last = self.visit(child, given) or last
            if kind == "subshell":
                self.cwd = cwd
            return last
        return None

    def _conditional(self, node: Node, given: Input) -> Command | None:
        self.script.structure.add("conditional")
        parts: list[Node] = []
        while node.type == "list":  # The grammar nests a list as deep as it is long.
            node, *later = node.named_children
            parts += reversed(later)
        first, *rest = [node, *reversed(parts)] if parts else node.children
        last = self.visit(first, given)
        cwd, variables = self.cwd, dict(self.variables)
        for part in rest:
            last = self.visit(part, given) or last
        if cwd != self.cwd or any(self.variables[name][0] != value for name, (value, _) in variables.items()):
            self.in_doubt = True
            if self.doubting:
                self.cwd, self.variables = cwd, self.variables | variables
        return last

    def _chosen_case(self, node: Node) -> Node | None:
        """The branch that a script's argument selects, where that is known."""
        subject, *items = node.named_children
        word = expansion.word_of(self, subject, [])
        for item in items if "$" not in word else ():
            patterns = (expansion.word_of(self, each, []) for each in item.children_by_field_name("value"))
            if any("$" in pattern or fnmatchcase(word, pattern) for pattern in patterns):
                return item
        return None if "$" in word else subject

    def _command(self, node: Node, outer: Input) -> Command:
        given = Input(outer.sources, outer.text)
        given.files += outer.files
        words: list[str] = []
        raw, start, end = node.text or b"", node.start_byte, 0
        for child in node.children:
            kind = child.type
            if kind == "variable_assignment":
                self._assign(child)
            elif kind in _REDIRECTS:
                self._redirect(child, given)
            elif kind == "subshell":
                self.visit(child, Input())
            else:
                fields = expansion.fields(self, child, given.sources)
                # The grammar splits a word at a continued line, and a shell does not.
                if words and fields and raw[end - start : child.start_byte - start] == b"\\\n":
                    words[-1] += fields.pop(0)
                words += fields
                end = child.end_byte
        return self.run(words + given.extra + outer.extra, given)

    def _declaration(self, node: Node, given: Input) -> Command:
        words = []
        for child in node.children:
            if child.type == "variable_assignment":
                self._assign(child)
                words.append(written(child))
            else:
                words.append(expansion.word_of(self, child, []))
        return self.run(words, given)

    def _pipeline(self, node: Node, given: Input) -> Command | None:
        self.script.structure.add("piped")
        last = None
        stages = node.named_children
        for number, stage in enumerate(stages):
            feed = Input([last], last.output) if last else Input(given.sources, given.text)
            if number == len(stages) - 1:
                feed.files, feed.extra = given.files, given.extra
            last = self.visit(stage, feed) or last
        return last

    def _redirected(self, node: Node, outer: Input) -> Command | None:
        body = node.child_by_field_name("body")
        # The grammar hangs `a && b > f` on the whole list, and a shell on `b` alone.
        if body and body.type == "list":
            self.script.structure.add("conditional")
            *earlier, body = body.named_children
            for each in earlier:
                self.visit(each, Input(outer.sources, outer.text))
        given = Input(outer.sources, outer.text)
        given.files += outer.files
        rest = [more for child in node.children if child.type in _REDIRECTS for more in self._redirect(child, given)]
        last = (self.visit(body, given) if body else None) or self.run([], given)
        for more in rest:
            last = self.visit(more, Input([last], last.output) if more.type == "pipeline" else Input()) or last
        return last

    def _redirect(self, node: Node, given: Input) -> list[Node]:
        """Returns the statements on a heredoc's first line, which the grammar puts inside it."""
        rest = []
        if node.type == "file_redirect":
            self.script.structure.add("redirected")
            operator = next((child.type for child in node.children if not child.is_named), ">")
            targets = [
                expansion.word_of(self, child, given.sources) for child in node.children_by_field_name("destination")
            ]
            if targets and not (operator.endswith("&") and targets[0].rstrip("-").isdigit()):
                given.files.append(("write" if ">" in operator else "read", targets[0]))
                if operator == "<":
                    given.text = self.script.written.get(resolve(targets[0], self.cwd))
            given.extra += targets[1:]
        elif node.type == "herestring_redirect":
            given.text = expansion.word_of(self, node.children[-1], given.sources)
        else:
            self.script.structure.add("heredoc")
            literal = False
            for index, child in enumerate(node.children):
                if child.type == "heredoc_start":
                    literal = not written(child).replace("-", "_").isidentifier()
                elif child.type == "heredoc_body":
                    given.text = written(child) if literal else self._heredoc(child, given.sources)
                elif child.type in _REDIRECTS:
                    rest += self._redirect(child, given)
                elif node.field_name_for_child(index) == "argument":
                    given.extra += expansion.fields(self, child, given.sources)
                elif child.type == "heredoc_end":
                    if child.start_point.column and node.children[0].type == "<<":  # A shell would read on.
                        self.script.faults.append("a heredoc's end is indented")
                elif child.is_named:
                    rest.append(child)
        return rest

    def _heredoc(self, body: Node, sources: list[Command]) -> str:
        for hidden in re.findall(r"(?<!\\)`([^`]*)`", written(body)):  # The grammar misses backquotes here.
            self.evaluate(hidden, Command("heredoc", "<<", [], self.cwd), guess=True)
        return expansion.interpolate(self, body, sources)

    def _assign(self, node: Node) -> None:
        sources: list[Command] = []
        value = node.child_by_field_name("value")
        self._set(written(node.children[0]), expansion.word_of(self, value, sources) if value else "", sources)

    def _set(self, name: str, value: str, sources: list[Command]) -> None:
        if len(self.variables) > MAX_VARIABLES:
            raise TooMuch
        self.variables[name] = (value, sources)
        self.script.assigned[name] = value

    def _loop(self, node: Node, given: Input) -> None:
        self.script.structure.add("loop")
        sources: list[Command] = []
        values = [
            word for child in node.children_by_field_name("value") for word in expansion.fields(self, child, sources)
        ]
        name, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        for value in values or ["$1"]:
            if name and body:
                self.variables[written(name)] = (value, sources)
                self._revisit(body, given)

    def _revisit(self, body: Node, given: Input) -> None:
        self.spend(written(body))
        self.visit(body, given)

    def _define(self, node: Node) -> None:
        """The body is read now as well, because the agent's shell may outlive this text and call it later."""
        self.script.structure.add("function")
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name and body:
            self._functions[written(name)] = body
        if name and body and not self._entered:
            with self._inside(f"{written(name)}()", None):
                self.visit(body, Input())
