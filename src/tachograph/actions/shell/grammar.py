"""Parsing with tree-sitter in bounded time, and its Bash grammar with the gaps in it bridged."""

import re
import threading

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_HEREDOC = r"""(<<-? ?['"]?\w{1,64}+['"]?)"""
# After the start of a heredoc, the grammar knows no redirection before a pipe, no `;` and no `&`.
_REPAIRS = (
    (_HEREDOC + r"((?: {1,8}[\d&]?>>?(?:&\d| ?[^\s|;&]++)){1,4})", r"\2 \1"),
    (
        _HEREDOC + r"""((?: {1,8}(?:"[^"\n]*+"|[\w$./=-]++)){1,8})((?: {1,8}[\d&]?>>?(?:&\d| ?[^\s|;&]++)){1,4})""",
        r"\2\3 \1",
    ),
    (_HEREDOC + r" ?;", r"\1 &&"),
    (_HEREDOC + r" ?& ?\n", r"\1\n"),
)


_SHORT = 2048
_CHUNK = 256
_MOST_PIPES = 4000  # As the parser counts them: in a long pipeline it meets each four times.


class TooMuch(Exception):
    pass


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.parser = Parser(Language(tree_sitter_bash.language()))


_thread = _PerThread()


def tree_of(text: str) -> Node:
    # The grammar lacks `<>`, and takes a carriage return for part of a word.
    text = text.replace("\\\r\n", " \n").replace("\r\n", "\n").replace("<>/", " >/") + "\n"
    root = _parse(_to_ascii(text))
    if root.has_error and "<<" in text:
        for pattern, replacement in _REPAIRS:
            text = re.sub(pattern, replacement, text)
        return _parse(_to_ascii(text))
    return root


def tree_in(language: Language, text: str) -> Node:
    return _parse(_to_ascii(text.replace("\r\n", "\n") + "\n"), Parser(language))


def _parse(source: bytes, parser: Parser | None = None) -> Node:
    parser = parser or _thread.parser
    if len(source) > _SHORT:
        _rehearse(source, Parser(parser.language))
    return parser.parse(source).root_node


def _rehearse(source: bytes, parser: Parser) -> None:
    """Count the parser's work, and end its input early if that grows with the square of the text.

    Its time does in a run of broken syntax or of variables in a heredoc's line, and its memory in a broken pipeline.
    """
    reads, pipes = 20_000.0 + len(source), _MOST_PIPES

    def read(offset: int, _: object) -> bytes:
        nonlocal reads
        reads -= 1
        return source[offset : offset + _CHUNK] if reads > 0 and pipes > 0 else b""

    def count(_: object, step: str) -> None:
        nonlocal reads, pipes
        reads -= 1 / 8  # Being told of each step is work too.
        pipes -= step.startswith(("lexed_lookahead sym:|,", "lexed_lookahead sym:|&,"))

    if source.count(b"|") > _MOST_PIPES // 4:
        parser.logger = count
    parser.parse(read)
    if reads <= 0 or pipes <= 0:
        raise TooMuch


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
