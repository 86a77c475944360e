"""tree-sitter's Bash grammar, with the gaps in it bridged."""

import re
import threading

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_HEREDOC = r"""(<<-? ?['"]?\w{1,64}+['"]?)"""
# After the start of a heredoc, the grammar knows no redirection before a pipe, no `;` and no `&`.
_REPAIRS = (
    (_HEREDOC + r"((?: {1,8}[\d&]?>>?(?:&\d| ?[^\s|;&]++)){1,4})", r"\2 \1"),
    (_HEREDOC + r" ?;", r"\1 &&"),
    (_HEREDOC + r" ?& ?\n", r"\1\n"),
)


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.parser = Parser(Language(tree_sitter_bash.language()))


_thread = _PerThread()


def tree_of(text: str) -> Node:
    # The grammar lacks `<>`, and takes a carriage return for part of a word.
    text = text.replace("\\\r\n", " \n").replace("\r\n", "\n").replace("<>/", " >/") + "\n"
    root = _thread.parser.parse(_to_ascii(text)).root_node
    if root.has_error and "<<" in text:
        for pattern, replacement in _REPAIRS:
            text = re.sub(pattern, replacement, text)
        return _thread.parser.parse(_to_ascii(text)).root_node
    return root


def written(node: Node) -> str:
    return from_ascii(node.text or b"")


def fault_in(node: Node) -> Node:
    while inner := next((child for child in node.children if child.has_error and not child.is_missing), None):
        node = inner
    return node


def _to_ascii(text: str) -> bytes:
    """The grammar's scanner hands code points to C's `isdigit`, and a high one can crash the process."""
    return (text if text.isascii() else re.sub(r"[^\0-\x7f]", lambda one: f"%Uq{ord(one[0]):06x}", text)).encode()


def from_ascii(data: bytes) -> str:
    text = data.decode()
    if "%Uq" not in text:
        return text
    return re.sub(r"%Uq(?!0000[0-7]|00d[89a-f])((?:0[0-9a-f]|10)[0-9a-f]{4})", lambda one: chr(int(one[1], 16)), text)
