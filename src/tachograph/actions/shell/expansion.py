"""What a word comes to. Each function adds to `sources` the commands whose output goes into the word."""

import re

from tree_sitter import Node

from tachograph.actions.shell.grammar import from_ascii, written
from tachograph.actions.shell.script import Command, Input
from tachograph.actions.shell.text import expand_braces, unescape, unquote, unquote_double
from tachograph.actions.shell.walker import Walker
from tachograph.model import lazy

_EXPANSIONS = frozenset(("simple_expansion", "expansion", "command_substitution", "arithmetic_expansion"))
_PARAMETER = lazy.pattern(r"\$\{?(\w+|[@*])(?::?[-=?](.*))?\}?", re.S)


def fields(reader: Walker, node: Node, sources: list[Command]) -> list[str]:
    """The arguments that one word becomes."""
    if node.type == "command_name":
        node = node.children[0]
    kind, word = node.type, word_of(reader, node, sources)
    if kind in _EXPANSIONS or (kind == "string" and written(node) in ('"$@"', '"${@}"')):
        return [word] if word.startswith("$(") else word.split()
    if kind == "concatenation":
        if all(child.type not in ("string", "raw_string") for child in node.children) and "\\" not in written(node):
            return [each for field in word.split() for each in expand_braces(field)]
        return expand_braces(word) if any(written(child) == "{" for child in node.children) else [word]
    return [word]


def word_of(reader: Walker, node: Node, sources: list[Command]) -> str:
    match node.type:
        case "word":
            return unquote(written(node))
        case "raw_string":
            return written(node)[1:-1]
        case "string":
            return interpolate(reader, node, sources)[1:-1]
        case "ansi_c_string":
            return unescape(written(node)[2:-1])
        case "concatenation" | "translated_string":
            return "".join([word_of(reader, child, sources) for child in node.named_children])
        case "array":
            return " ".join([word_of(reader, child, sources) for child in node.named_children])
        case "command_substitution" | "process_substitution":
            return substitute(reader, node, sources)
        case "simple_expansion" | "expansion":
            return _parameter(reader, node, sources)
    for child in node.named_children:
        reader.visit(child, Input())
    return written(node)


def interpolate(reader: Walker, node: Node, sources: list[Command]) -> str:
    raw, start, done, pieces = node.text or b"", node.start_byte, 0, []
    for child in node.named_children:
        if child.type in _EXPANSIONS:
            source = written(child)  # The grammar may count the space before an expansion as part of it.
            space = source[: len(source) - len(source.lstrip())]
            before = unquote_double(from_ascii(raw[done : child.start_byte - start]))
            pieces += [before, space, word_of(reader, child, sources)]
            done = child.end_byte - start
    return "".join([*pieces, unquote_double(from_ascii(raw[done:]))])


def _parameter(reader: Walker, node: Node, sources: list[Command]) -> str:
    source = written(node).strip()
    inner = [word_of(reader, child, sources) for child in node.named_children[1:]]
    found = _PARAMETER.fullmatch(source.replace("[@]", "").replace("[0]", "").removesuffix("}"))
    if not found:
        return source
    name = found[1]
    value, origins = reader.variables.get(name, ({"PWD": reader.cwd, "IFS": " "}.get(name), []))
    sources += origins
    if value is None and found[2] and ":?" not in source:
        value = "".join(inner)
    return f"${name}" if value is None else reader.spend(value)


def substitute(reader: Walker, node: Node, sources: list[Command]) -> str:
    reader.script.structure.add("substitution")
    cwd, last = reader.cwd, None
    for child in node.named_children:
        last = reader.visit(child, Input()) or last
        sources += [last] if last else []
    reader.cwd = cwd
    if node.type == "process_substitution":
        if last and last.output is not None:
            reader.script.written["/dev/fd/63"] = last.output
        return "/dev/fd/63"
    return "$(…)" if last is None or last.output is None else reader.spend(last.output.rstrip("\n"))
