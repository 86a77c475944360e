"""Walks tree-sitter's PowerShell grammar. Every branch and block is taken to run."""

import re
from functools import cache

import tree_sitter_powershell
from tree_sitter import Language, Node

from tachograph.actions.shell.grammar import tree_in, written
from tachograph.actions.shell.script import Command, Input
from tachograph.actions.shell.walker import Walker
from tachograph.actions.shell.windows.words import FOLDERS, is_cmdlet, with_slashes

_ALIASES = {
    alias: cmdlet
    for cmdlet, aliases in {
        "Remove-Item": "rm ri rd rmdir del erase",
        "Get-ChildItem": "gci ls dir",
        "Get-Content": "gc cat type",
        "Move-Item": "mi mv move ren rni rename-item",
        "Copy-Item": "cpi cp copy",
        "Invoke-Expression": "iex",
        "Invoke-WebRequest": "iwr irm invoke-restmethod",
        "ForEach-Object": "% foreach",
        "Where-Object": "? where",
        "cd": "set-location sl chdir push-location",
        "echo": "write-output",
    }.items()
    for alias in (cmdlet.lower(), *aliases.split())
}
_PATHS = ("-path", "-literalpath", "-filepath", "-uri", "-destination", "-newname", "-childpath", "-command")
_VALUED = ("-erroraction", "-ea", "-value", "-itemtype", "-encoding", "-exclude", "-include", "-filter", "-depth")
_LISTING = ("get-childitem", "get-item", "where-object", "sort-object", "select-object", "resolve-path")
_METHODS = {"delete": "Remove-Item", "writealltext": "Set-Content", "downloadstring": "Invoke-WebRequest"}
_VARIABLE = re.compile(r"\$\{?((?:env:)?\w+)\}?", re.I)
_WORD = re.compile(
    r"""@".*?(?:\n"@|\Z)|@'.*?(?:\n'@|\Z)|"(?:[^"`]|`.)*+"?|'[^']*+'?|#[^\n]*+"""
    r"""|(?<=[^\s;|&({=])(?:[ \t]++|(?<=,))([^\s;|&(){}"'<>,]++)""",
    re.S,
)
_AWKWARD = re.compile(r"--.*|\.\.|[^$][^\s=]*+=.*|[^\\/\n]*+[\\/].*")
_UNKNOWN = "$(…)"


@cache
def _language() -> Language:
    return Language(tree_sitter_powershell.language())


def read(reader: Walker, text: str) -> Node:
    """Returns the tree, which says whether the text was understood."""
    root = tree_in(_language(), text)
    if root.has_error:  # The grammar lacks bare words such as `--a=b` and `$HOME\x`, which mean the same in quotes.
        root = tree_in(_language(), _WORD.sub(_quoted, text))
    _Script(reader).visit(root, Input())
    return root


def _quoted(found: re.Match[str]) -> str:
    word = found[1] or ""
    is_listed = "," in (found.string[found.start() - 1], found.string[found.end() : found.end() + 1])
    is_awkward = (len(word) > 1 and _AWKWARD.fullmatch(word)) or (is_listed and word[:1].isalpha())
    return f' "{word}"' if is_awkward else found[0]


class _Script:
    def __init__(self, reader: Walker) -> None:
        self.reader = reader
        self.variables: dict[str, tuple[list[str], list[Command]]] = {}

    def visit(self, node: Node, given: Input) -> list[str]:
        """The strings that it comes to. The commands that they come from are added to `given.sources`."""
        parts = node.named_children
        match node.type:
            case "pipeline_chain":
                return self._pipeline(parts, given)
            case "assignment_expression" | "foreach_statement" if len(parts) == 3:
                value, body = (parts[2], None) if node.type == "assignment_expression" else parts[1:]
                self.variables[written(parts[0]).lower()[1:]] = self.visit(value, origin := Input()), origin.sources
                return self.visit(body, Input()) if body else []
            case "variable":
                return self._variable(written(node).strip("${}"), given)
            case "verbatim_string_characters":
                return [written(node)[1:-1].replace("''", "'")]
            case "verbatim_here_string_characters":
                return [written(node)[2:-2].strip("\n")]
            case "expandable_string_literal" | "expandable_here_string_literal":
                return [self._interpolated(node, given)]
            case "member_access" if parts:
                found = self.visit(parts[0], given)
                return found if written(parts[-1]).lower() in ("fullname", "path", "pspath") else [_UNKNOWN]
            case "invokation_expression" if len(parts) == 3:
                self.visit(parts[0], given)
                return self._method(written(parts[1]), parts[2], given)
            case "redirection":
                self._redirect(node, given := Input(given.sources))
                self.reader.run([], given)
                return []
            case "additive_expression" if len(parts) == 2:
                return ["".join(word for part in parts for word in self.visit(part, given)[:1])]
            case "comment":
                return []
        if not parts:
            return [_VARIABLE.sub(lambda found: self._variable(found[1], given)[0], written(node))]
        return [word for part in parts for word in self.visit(part, given)]

    def _variable(self, name: str, given: Input) -> list[str]:
        name = name.lower()
        folder = self.reader.cwd if name == "pwd" else FOLDERS.get(name.removeprefix("env:"))
        values, sources = self.variables.get(name, ([folder] if folder else [], []))
        given.sources += sources[:8]
        return [self.reader.spend(value) for value in values] or [f"${name.removeprefix('env:').upper()}"]

    def _interpolated(self, node: Node, given: Input) -> str:
        text = written(node)
        for part in node.named_children:
            text = text.replace(written(part), " ".join(self.visit(part, given)), 1)
        return re.sub(r"`(.)", r"\1", text.strip("@")[1:-1])

    def _pipeline(self, stages: list[Node], given: Input) -> list[str]:
        values: list[str] = []
        feed = Input()
        if len(stages) > 1:
            self.reader.script.structure.add("piped")
        for stage in stages:
            if stage.type == "command":
                values, command = self._command(stage, values, feed)
                feed = Input([command])
            else:
                values = self.visit(stage, feed)
        given.sources += feed.sources
        return values

    def _redirect(self, node: Node, given: Input) -> None:
        targets = (word for part in node.named_children[1:] for word in self.visit(part, given))
        given.files += [("write", with_slashes(word)) for word in targets if word.strip() and word != "$NULL"]

    def _method(self, name: str, argument_list: Node, given: Input) -> list[str]:
        arguments = [with_slashes(word) for word in self.visit(argument_list, given)]
        if cmdlet := _METHODS.get(name.lower()):
            deep = ["-Recurse"] if "$TRUE" in arguments[1:] else []
            given.sources.append(self.reader.run([cmdlet, *deep, *arguments[:1]], Input()))
        return [_UNKNOWN]

    def _command(self, node: Node, piped: list[str], given: Input) -> tuple[list[str], Command]:
        name = node.child_by_field_name("command_name")
        typed = with_slashes("".join(self.visit(name, given)[:1]) if name else ":")
        typed = _ALIASES.get(typed.lower(), typed)
        if piped:
            self.variables["_"] = piped, [*given.sources]
        words: list[str] = []
        elements = node.child_by_field_name("command_elements")
        for part in elements.named_children if elements else ():
            if part.type == "redirection":
                self._redirect(part, given)
            elif part.type == "argument_list" and (before := part.prev_named_sibling):
                self._method(written(before).rpartition(".")[2], part, given)
            elif part.type == "script_block_expression":
                self.visit(part, Input())
            elif part.type != "command_argument_sep" and not re.fullmatch(r"[\d*]>+\$null", written(part)):
                words += self.visit(part, given)
        program = typed.lower()
        if program in ("invoke-expression", "cmd", "cmd.exe"):
            given.text = piped[0] if piped and piped[0] != _UNKNOWN else None
            return [_UNKNOWN], self.reader.run([typed, *words], given)
        words = [*map(with_slashes, words)]
        if not is_cmdlet(typed) and program != "cd":
            command = self.reader.run([typed, *words], given)
            return [command.output or _UNKNOWN], command
        options, operands = _parameters(words)
        if program == "remove-item":
            operands = [] if "-whatif" in options else operands or piped
        command = self.reader.run([typed, *options, *operands], given)
        return _yielded(program, words, operands, piped), command


def _parameters(words: list[str]) -> tuple[list[str], list[str]]:
    """A cmdlet's switches in lower case, and its operands. A parameter may be cut short, as `-r` for `-Recurse`."""
    options, operands, rest = [], [], iter(words)
    for word in rest:
        option = word.lower()
        if word[:1] != "-":
            operands += [] if word in ("$TRUE", "$FALSE") else [word]
        elif option in _VALUED:
            next(rest, None)
        elif option not in _PATHS:
            options.append("-Recurse" if option == "-rf" or (option[1:] and "-recurse".startswith(option)) else option)
    return options, operands


def _yielded(cmdlet: str, words: list[str], operands: list[str], piped: list[str]) -> list[str]:
    """The paths that it sends down the pipe."""
    if cmdlet == "join-path":
        return ["/".join(operands)]
    if cmdlet == "get-childitem":
        lowered = [word.lower() for word in words]
        names = [name for option, name in zip(lowered, words[1:], strict=False) if option in ("-filter", "-include")]
        ends = [f"**/{name}" for name in names] or ["*"]
        return [path if "*" in path else f"{path.rstrip('/')}/{end}" for path in operands or ["."] for end in ends]
    if cmdlet == "where-object":
        return [re.sub(r"/\*$", "/**/…", path) for path in piped]
    return (piped or operands) if cmdlet in _LISTING else [_UNKNOWN]
