"""Walks tree-sitter's grammar for `cmd`. Every branch is taken to run."""

import re
from functools import cache

import tree_sitter_batch
from tree_sitter import Language, Node

from tachograph.actions.shell.grammar import tree_in, written
from tachograph.actions.shell.script import Command, Input
from tachograph.actions.shell.walker import Walker
from tachograph.actions.shell.windows.words import FOLDERS, with_slashes

_SAME_AS = {"rd": "rm", "rmdir": "rm", "del": "rm", "erase": "rm", "move": "mv", "ren": "mv", "copy": "cp"}
_SAME_AS |= {"xcopy": "cp", "type": "cat", "dir": "ls", "md": "mkdir", "chdir": "cd", "cd": "cd"}
_SWITCHES = re.compile(r"(?:/[a-z?](?::\S*+)?)++", re.I)


@cache
def _language() -> Language:
    return Language(tree_sitter_batch.language())


def read(reader: Walker, text: str) -> Node:
    """Returns the tree, which says whether the text was understood."""
    # The grammar is for files: it wants a loop's `%i` doubled, and a program's path in quotes.
    for letter in set(re.findall(r"(?<!%)%([a-zA-Z]) in ", text)):
        text = re.sub(rf"(?<!%)%{letter}\b", f"%%{letter}", text)
    root = tree_in(_language(), re.sub(r"(?m)^(\.+\\\S+)", r'"\1"', text))
    _visit(reader, root, Input(), dict(FOLDERS))
    return root


def _visit(reader: Walker, node: Node, given: Input, variables: dict[str, str]) -> Command | None:
    parts = node.named_children
    if node.type in ("cmd", "call_stmt"):
        return reader.run(_command(_words(reader, written(node).lstrip("@"), variables)), given)
    if node.type == "variable_assignment":
        name, _, value = written(node).partition(" ")[2].strip('" ').partition("=")
        variables[name.lower()] = " ".join(_words(reader, value, variables))
        return None
    if node.type == "for_stmt":
        named = {part.type: written(part) for part in parts}
        variables[named.get("for_variable", "").lower()] = "".join(
            _words(reader, named.get("for_set", ""), variables)[:1]
        )
    for redirection in (part for part in parts if part.type == "redirection"):
        targets = _words(reader, written(redirection).lstrip("12<>& "), variables)
        access = "write" if ">" in written(redirection) else "read"
        given.files += [(access, with_slashes(target)) for target in targets[:1] if target.lower() != "nul"]
    last = None
    for part in parts:
        feed = (
            Input([last]) if last and node.type == "pipe_stmt" else given if node.type == "redirect_stmt" else Input()
        )
        last = _visit(reader, part, feed, variables) or last
    return last


def _words(reader: Walker, text: str, variables: dict[str, str]) -> list[str]:
    def value(found: re.Match[str]) -> str:
        name = found[1] or found[0]
        return reader.spend(variables.get(name.lower(), reader.cwd if name.lower() == "cd" else f"${name.strip('%')}"))

    words = re.findall(r'(?:"[^"]*+"?|[^\s"])++', re.sub(r"%%[a-zA-Z]\b|%(\w+)%", value, text))
    return [re.sub(r'\^(.)|"', r"\1", word) for word in words]


def _command(words: list[str]) -> list[str]:
    """A built-in as the Unix command that does the same."""
    first, *rest = (words[1:] if words and words[0].lower() == "call" else words) or [":"]
    name, slash, glued = first.lower().partition("/")
    if name not in _SAME_AS:
        return [with_slashes(first), *(rest if name.startswith(("powershell", "pwsh")) else map(with_slashes, rest))]
    switches = (slash + glued + "".join(filter(_SWITCHES.fullmatch, rest))).lower()
    paths = [with_slashes(word) for word in rest if not _SWITCHES.fullmatch(word)]
    if "/s" in switches and name in ("del", "erase"):  # It looks for the name in every folder below.
        paths = [re.sub(r"(^|/)(\*\.\w[^/]*)$", r"\1**/\2", path) for path in paths]
    return [_SAME_AS[name], *(["-r"] if "/s" in switches else []), *paths]
