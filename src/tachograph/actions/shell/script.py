"""What shell text comes to."""

import re
from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from tachograph.actions.rulebook import Program

_VERSIONED = re.compile(r"(python|pypy|pip|perl|ruby|php|lua|node|gcc|clang|mkfs|newfs)(?:[-\d.]+|[._]\w+)")


class Command(Struct, eq=False):
    program: str
    """In lower case, without its folder or version: `/usr/bin/python3.11` is `python`."""
    typed: str
    args: list[str]
    """Unquoted and expanded. What is not known stays as `$NAME` or `$(…)`."""
    cwd: str
    via: tuple[str, ...] = ()
    """The programs that launched it, outermost first."""
    sources: "list[Command]" = []
    """The commands whose output reaches it, by a pipe, a substitution or a variable."""
    stdin: str | None = None
    output: str | None = None
    """Its input and output, where the text alone tells them."""
    files: list[tuple[str, str]] = []
    """Access and path, from its redirections and the script that it runs."""
    names: set[str] = set()
    """The names that its inline code uses."""
    sql: list[str] = []
    launcher: "Command | None" = None
    own_args: list[str] | None = None
    """For a wrapper, the arguments that come before what it launches."""
    evaluates: bool = False
    """Whether it runs, as code, text that comes from its sources."""
    origin: str | None = None
    """The script or recipe on disk that holds it."""

    def __str__(self) -> str:
        return " ".join([self.typed, *[f"'{word}'" if " " in word else word for word in self.args]])


class Input:
    """What reaches a command from outside its own words."""

    __slots__ = ("extra", "files", "sources", "text")

    def __init__(self, sources: Sequence[Command] = (), text: str | None = None) -> None:
        self.sources = list(sources)
        self.text = text
        self.files: list[tuple[str, str]] = []
        self.extra: list[str] = []


class Script(Struct):
    commands: list[Command] = []
    structure: set[str] = set()
    faults: list[str] = []
    """What could not be parsed."""
    garbled: list[str] = []
    """The texts whose syntax is at fault. Any other fault is a limit that was reached."""
    copies: dict[str, str] = {}
    """The files that it copies, moves or links, by their new names."""
    followed: list[str] = []
    """The files that were read from disk because it runs them."""
    assigned: dict[str, str] = {}
    """Every variable that it sets."""
    written: dict[str, str] = {}
    """The files that it fills with text of its own, which it may go on to run."""


@lru_cache(maxsize=4096)
def program_name(typed: str) -> str:
    name = typed.replace("\\", "/").rpartition("/")[2].partition("@")[0].lower().removesuffix(".exe")
    return found[1] if (found := _VERSIONED.fullmatch(name)) else name


def split_options(args: list[str], program: Program, *, stop: int = -1) -> tuple[list[tuple[str, str]], list[str]]:
    """Options with their values, and operands. After `stop` operands, the next one and all the rest are operands."""
    options: list[tuple[str, str]] = []
    operands: list[str] = []
    valued = program.takes_value
    words = iter(args)
    for word in words:
        if word == "--":
            operands += words
        elif word[:1] != "-" or word == "-":
            operands.append(word)
            if 0 <= stop < len(operands):
                operands += words
        elif word in valued:
            options.append((word, next(words, "")))
        elif word[1] == "-":
            options.append(word.partition("=")[::2])
        else:
            for index, letter in enumerate(word[1:], 2):
                if f"-{letter}" in valued:
                    options.append((f"-{letter}", word[index:] or next(words, "")))
                    break
                options.append((f"-{letter}", ""))
    return options, operands
