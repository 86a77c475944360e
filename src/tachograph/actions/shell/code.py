"""A light reading of inline Python, JavaScript, Perl, Ruby and the like: the names it uses, and its literal calls."""

import re
from collections.abc import Mapping
from functools import cache

from tachograph.actions.shell.text import unescape

_HOME = frozenset(("home", "homedir", "HOME"))


@cache
def _tokens() -> re.Pattern[str]:
    return re.compile(
        r'''"""(?P<a>.*?)(?:"""|\Z)|\'\'\'(?P<b>.*?)(?:\'\'\'|\Z)'''
        r"""|"(?P<c>(?:[^"\\\n]|\\.)*+)"?|'(?P<d>(?:[^'\\\n]|\\.)*+)'?|`(?P<e>[^`]*+)`?"""
        r"|(?<!\S)(?:#|//)[^\n]*+|(?P<name>[A-Za-z_]\w*+)|(?P<mark>[()\n;=])",
        re.S,
    )


def scan(text: str, functions: Mapping[str, str]) -> tuple[set[str], list[tuple[str, list[str]]]]:
    """The names in lower case, and for each call of one of `functions`, its entry there and the strings given to it.

    Strings and comments are skipped whole, so code that only mentions a call makes none.
    """
    names: set[str] = set()
    constants: dict[str, str] = {}
    calls: list[tuple[str, list[str]]] = []
    open_calls: list[tuple[int, list[str]]] = []
    depth, previous, assigning = 0, "", ""
    for token in _tokens().finditer(text):
        kind = token.lastgroup
        value = token[kind] if kind else ""
        if kind == "name":
            method = value in ("exec", "eval") and text[token.start() - 1] == "."  # As in `model.eval()`.
            names.add("." * method + value.lower())
            if equivalent := functions.get(f"{previous}.{value}") or functions.get(value):
                calls.append((equivalent, []))
                open_calls.append((depth, calls[-1][1]))
            elif open_calls and (value in constants or value in _HOME):
                open_calls[-1][1].append(constants.get(value, "~"))
            previous = value
        elif kind == "mark":
            depth += (value == "(") - (value == ")")
            while value in ")\n;" and open_calls and open_calls[-1][0] >= depth:
                open_calls.pop()
        elif kind:
            if open_calls:
                strings = open_calls[-1][1]
                strings.append(f"{strings.pop()}/{value}" if strings == ["~"] else unescape(value))
            elif assigning:
                constants[assigning] = unescape(value)
            if kind == "e":
                calls.append(("sh", [value]))
        assigning = previous if token[0] == "=" else ""
    return names, [(equivalent, strings) for equivalent, strings in calls if strings]
