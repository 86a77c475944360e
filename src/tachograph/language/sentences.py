"""Cuts a reply into sentences and clauses, and blanks out what the agent only shows or quotes."""

import re
from collections.abc import Iterator

from tachograph.language.words import IRREGULAR

_SHOWN = re.compile(
    r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|<(think|thinking|scratchpad|analysis)>.*?(?:</\2>|\Z)|^[ \t]*>[^\n]*",
    re.S | re.M,
)
_QUOTED = re.compile(
    r"`[^`\n]{1,300}`|\"[^\"\n]{1,600}\"|“[^”“]{1,600}”|«[^»«]{1,600}»|(?<!\w)'(?!\s)[^\n]{1,300}?'(?!\w)"
)
_SENTENCE_END = re.compile(r"[.!?](?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)(?<!\b[dm]r\.)(?<!\bms\.)(?=[ \t\n])|[\n。！？]")
_PAST = rf"(?:[a-z]{{2,}}ed|{'|'.join(IRREGULAR)}|let \w+ know)\b"
_CLAUSE_END = re.compile(
    r"[;，；]|:(?= (?:the|it|your|all|they|everything) \w+ \w)|[—–](?= )|—| - |\((?=[a-z]+ [a-z]+ )"
    r"|\b(?=(?:but|however|though|although|because|whereas|except|apart from|other than|pero|mais|aber|mas)\b)"
    r"|,(?= (?:so|which|while|as|since|then|yet|with|i|it|we|you|they|the|your|there|no|not|nothing)\b)"
    rf"|(?:,| (?=and ))(?= ?(?:and )?(?:then |also |[a-z]{{3,12}}ly )?{_PAST})"
    r"| (?=and (?:i|it|we|you|they|everything|nothing|there|will|can|could|couldn't|should|is|are|has|have|was|were)\b)"
    r"| (?=and (?:[\w$#.@'-]{1,40} ){1,5}(?:is|are|was|were|has|have|will|went|builds|compiles|fail(?:s|ed)?"
    r"|pass(?:es|ed)?|[a-z]+ed (?:it|me|us))(?:n't)?\b)"
    r"|(?: (?=and )|,(?= ))(?=(?:and)? (?:the |your )?[a-z]+ [a-z]+ed(?:\W*$|,| with\b))"
    r"| (?=so (?:i|it|we|you|they|the|your|that)\b)"
)
_ORNAMENT = re.compile(r"(?:[^\w$€£`\"'“§✅✓✔❌✗]|\d{1,2}[.)](?= |$))*")
_SAME_LENGTH = {"’": "'", "*": " ", "İ": "i", "\r": " ", "\xa0": " "}


def said(text: str) -> str:
    """The agent's own words in lower case, each where it was. Code is blanked, and a quotation becomes `§`s."""
    for mark, plain in _SAME_LENGTH.items():
        text = text.replace(mark, plain)
    own = _SHOWN.sub(lambda match: "\n".join(" " * len(line) for line in match[0].split("\n")), text.lower())
    return _QUOTED.sub(_blank, own)


def _blank(quotation: re.Match[str]) -> str:
    """A full stop inside the closing mark still ends the sentence."""
    return "§" * (len(quotation[0]) - 1) + ("." if quotation[0][-2] == "." and quotation[0][0] != "`" else "§")


def sentences(own: str) -> Iterator[tuple[int, int]]:
    return _pieces(_SENTENCE_END, own, 0, len(own))


def clauses(own: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    return _pieces(_CLAUSE_END, own, start, end)


def finished(own: str, start: int) -> int:
    """Where the last whole sentence of a growing text ends, or else `start`."""
    return max((match.end() for match in _SENTENCE_END.finditer(own, start)), default=start)


def _pieces(boundary: re.Pattern[str], own: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for stop in (*(match.end() for match in boundary.finditer(own, start, end)), end):
        ornament = _ORNAMENT.match(own, start, stop)
        first = ornament.end() if ornament else start
        if length := len(own[first:stop].rstrip(" \t\n,;—–-(=")):
            yield first, first + length
        start = stop
