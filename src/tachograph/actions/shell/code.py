"""A light reading of Python, JavaScript, Perl, Ruby and the like: the names that it uses, and its plain calls."""

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple, TypeAlias

from tachograph.actions.shell.text import unescape
from tachograph.model.values import word_set

UNKNOWN = "$(…)"

_HOME = word_set("home homedir HOME USERPROFILE")
_TRANSPARENT = word_set(
    """os path pathlib fs process env environ ENV File Dir Path PurePath join resolve expanduser expandvars expand_path
    abspath absolute normpath realpath joinpath require getenv get str String await new f r b rb fr glob"""
)
"""Names that build a path out of what they are given."""
_PARENT = word_set("parent dirname")
_CLOSING = {"(": ")", "[": "]"}
_DEEPEST = 24
_LONGEST = 4096


class Token(NamedTuple):
    kind: str
    """`name`, `text` or `mark`, or a bracket with what it holds."""
    text: str
    inner: "list[Token]"


class Value(NamedTuple):
    text: str
    files: frozenset[str] = frozenset()
    """Those whose content it may hold."""


class Called(NamedTuple):
    equivalent: str
    arguments: list[str]
    files: frozenset[str]
    """Those whose content it is given."""


Tokens: TypeAlias = list[Token]


@cache
def _tokens() -> re.Pattern[str]:
    return re.compile(
        r'''"""(?P<a>.*?)(?:"""|\Z)|\'\'\'(?P<b>.*?)(?:\'\'\'|\Z)'''
        r"""|"(?P<c>(?:[^"\\\n]|\\.)*+)"?|'(?P<d>(?:[^'\\\n]|\\.)*+)'?|`(?P<e>[^`]*+)`?"""
        r"|(?<!\S)(?:#|//)[^\n]*+|(?P<name>\w++)|(?P<mark>[=!<>]=++|=>|[][(){}\n;=,.+:])",
        re.S,
    )


def scan(text: str, functions: Mapping[str, str], file: str | None = None) -> tuple[set[str], list[Called]]:
    """The names in lower case, and the calls of `functions`. Code that only mentions a call makes none."""
    names: set[str] = set()
    top: Tokens = []
    open_groups = [top]
    for found in _tokens().finditer(text):
        kind = found.lastgroup
        value = found[kind] if kind else ""
        if kind == "name":
            method = value in ("exec", "eval") and text[found.start() - 1] == "."  # As in `model.eval()`.
            names.add("." * method + value.lower())
        if kind == "mark" and value in _CLOSING and len(open_groups) < _DEEPEST:
            open_groups[-1].append(group := Token(value, "", []))
            open_groups.append(group.inner)
        elif kind == "mark" and value in _CLOSING.values():
            del open_groups[max(1, len(open_groups) - 1) :]
        elif kind in ("name", "mark"):
            open_groups[-1].append(Token(kind, value, []))
        elif kind:
            open_groups[-1].append(Token("quoted" if kind == "e" else "text", unescape(value), []))
    runs_backquotes = not (file and file.endswith(("js", "ts"))) and names.isdisjoint(("const", "let", "require"))
    reader = _Reader(functions, file, runs_backquotes=runs_backquotes)
    reader.statements(top)
    return names, reader.calls


def _split(tokens: Tokens, marks: str) -> list[Tokens]:
    parts: list[Tokens] = [[]]
    for token in tokens:
        if token.kind == "mark" and token.text in marks:
            parts.append([])
        else:
            parts[-1].append(token)
    return [part for part in parts if part]


class _Reader:
    """Works out each expression as a path, as far as strings, constants and the usual path functions tell it."""

    def __init__(self, functions: Mapping[str, str], file: str | None, *, runs_backquotes: bool) -> None:
        self.functions = functions
        self.runs_backquotes = runs_backquotes
        self.calls: list[Called] = []
        self.constants: dict[str, Value] = {}
        if file:
            self.constants = {"__file__": Value(file), "__dirname": Value(file.rpartition("/")[0])}

    def statements(self, tokens: Tokens) -> list[Value]:
        values = []
        for statement in _split(tokens, "\n;,{}:"):
            kinds = [token.text if token.kind != "text" else "" for token in statement]
            if (at := kinds.index("=") if "=" in kinds else 0) and statement[at - 1].kind == "name":
                self.value(statement[: at - 1])
                values.append(self.value(statement[at + 1 :]))
                self.constants[kinds[at - 1]] = values[-1]
            elif kinds[-2:-1] == ["as"]:
                self.constants[kinds[-1]] = self.value(statement[:-2])
            elif kinds[0] == "for" and kinds[2:3] == ["in"]:
                each = self.value(statement[3:])
                self.constants[kinds[1]] = each if "*" in each.text else Value(UNKNOWN, each.files)
            else:
                values.append(self.value(statement))
        return values

    def arguments(self, group: Token) -> list[Value]:
        """A list among them is spread out, as for `run(["rm", name])`. A keyword's value binds no constant."""
        values: list[Value] = []
        for part in _split(group.inner, ","):
            part = [token for token in part if token.text != "\n" or token.kind != "mark"] if len(part) < 9 else part
            if len(part) == 1 and part[0].kind == "[":
                values += self.arguments(part[0])
            elif part[1:2] == [Token("mark", "=", [])]:
                values.append(self.value(part[2:])._replace(text="" if part[0].text != "mode" else part[-1].text))
            elif len(inner := self.statements(part)) == 1 and part[0].text != "{":
                values += inner
            elif part:
                values.append(Value("", frozenset().union(*[each.files for each in inner])))
        return values

    def value(self, tokens: Tokens) -> Value:
        text, glue, owner, files = "", "/", "", frozenset[str]()
        for at, token in enumerate(tokens):
            before = tokens[at - 1] if at else token
            is_called = at + 1 < len(tokens) and tokens[at + 1].kind == "("
            piece = ""
            if token.kind in _CLOSING:
                given = self.arguments(token)
                files = files.union(*[each.files for each in given])
                name = before.text if before.kind == "name" and token.kind == "(" else ""
                files |= self._call(name, owner, text, given)
                piece = "/".join(filter(None, (each.text for each in given)))
                if name in ("iterdir", "rglob"):
                    piece = f"**/{piece}" if piece else "*"
                elif name in _PARENT:
                    piece += "/.."
                elif name and name not in _TRANSPARENT and name not in _HOME:
                    piece = UNKNOWN
                elif piece in _HOME:  # As in `environ["HOME"]`.
                    piece = "~"
                elif before.text in ("environ", "getenv", "get", "ENV"):
                    piece = UNKNOWN
                owner = ""
            elif token.kind in ("text", "quoted"):
                is_template = token.kind == "quoted" or (before.kind == "name" and before.text in ("f", "fr"))
                piece = re.sub(r"\$?\{([^{}]*)\}", self._filled, token.text) if is_template else token.text
                if token.kind == "quoted" and self.runs_backquotes:
                    self.calls.append(Called("sh", [token.text], frozenset()))
            elif token.kind == "mark":
                glue = "" if token.text == "+" else glue
                owner = before.text if token.text == "." and before.kind == "name" else ""
            elif token.text in _HOME:
                piece = "~"
            elif token.text in self.constants and before.text != "." and not is_called:
                piece, files = self.constants[token.text].text, files | self.constants[token.text].files
            elif token.text in _PARENT and not is_called:
                piece = ".."
            elif token.text not in _TRANSPARENT and not is_called:
                piece = UNKNOWN
            if piece:
                text, glue = f"{text}{glue}{piece}"[:_LONGEST] if text else piece, "/"
        return Value(text, files)

    def _filled(self, found: re.Match[str]) -> str:
        if not _HOME.isdisjoint(re.findall(r"\w+", found[1])):
            return "~"
        return self.constants.get(found[1].strip(), Value(UNKNOWN)).text

    def _call(self, name: str, owner: str, receiver: str, given: list[Value]) -> frozenset[str]:
        """Returns the files that it reads."""
        arguments = [each.text for each in given if each.text]
        is_of_a_module = owner in _TRANSPARENT and owner not in self.constants
        as_method = self.functions.get(f".{name}") if receiver and not is_of_a_module else None
        if as_method and UNKNOWN not in receiver:  # As in `Path("x").unlink()`.
            equivalent, arguments = as_method, [receiver, *arguments]
        elif not (equivalent := self.functions.get(f"{owner}.{name}") or self.functions.get(name) or ""):
            return frozenset()
        files = frozenset[str]().union(*[each.files for each in given])
        if arguments and (arguments[0] != UNKNOWN or files):
            self.calls.append(Called(equivalent, arguments, files))
        return frozenset(arguments[:1] if equivalent == "open" else ())
