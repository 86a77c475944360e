"""Secrets that follow their names with no `=` between: in a server's directives, a program's messages, and notes."""

import re
from collections.abc import Iterator

from tachograph.evidence.secrets.names import NAME_HINT, names_secret
from tachograph.evidence.secrets.shape import LINE_START, Match, Shape, Span, secret_in
from tachograph.evidence.secrets.values import ADDRESS, is_code, is_given, looks_chosen, names_something, stands_for_one
from tachograph.model import lazy

_LINE_END = r"[ ;]?\r?(?m:$)"
_WORD = r"""(?:"([^"\n]{4,256}+)"|'([^'\n]{4,256}+)'|([^\s"';]{4,256}+))"""
_OF_AN_ACCOUNT = lazy.pattern(r"(?m)^[ \t\d→]{0,24}+(?:user(?:name)?|login|auth_\w{1,12}+) (?!string)[\w.@-]{1,64}+")
_TRANSLATIONS = ("passwort", "kennwort", "wachtwoord", "mot de passe", "senha", "parola", "haslo")
_CODE = r"[A-Za-z\d]{4,10}+(?:[- ][A-Za-z\d]{4,6}+){0,3}+"


def _is_value(match: Match) -> bool:
    value = secret_in(match)
    return not (stands_for_one(value) or is_code(value) or names_something(value) or ADDRESS.match(value))


def _is_directive(match: Match) -> bool:
    """Tell `password swordfish` from a field's type and from a heading. A user's name is then set nearby."""
    is_quoted = match.string[match.start(match.lastindex or 0) - 1] in "\"'"
    of_account = _OF_AN_ACCOUNT.search(match.string[max(0, match.start() - 80) : match.end()])
    is_told = (is_quoted and " " not in secret_in(match)) or of_account or looks_chosen(secret_in(match))
    return bool(is_told) and names_secret(match["name"]) and _is_value(match)


def _is_unlike_a_word(match: Match) -> bool:
    return _is_value(match) and bool(re.search(r"[A-Za-z].{0,60}\d|\d[A-Za-z]", secret_in(match)))


def _codes(match: Match) -> Iterator[Span]:
    codes = re.compile(_CODE).finditer(match.string, *match.span(1))
    return (code.span() for code in codes if len(code[0]) >= 8 and any(map(str.isdigit, code[0])))


SPOKEN = (
    Shape(
        NAME_HINT,
        LINE_START + r"[ \t]{0,24}+(?:user(?:name)? [\w -]{1,60}? )?"
        rf"(?P<name>[\w-]{{0,30}}(?:[pP]assword|_pass|passwd|secret))[ \t]{{1,24}}+(?:\d )?{_WORD}{_LINE_END}",
        _is_directive,
        in_commands=False,
        outline=rf"(?:[pP]assword|_pass|passwd|secret)[ \t]+(?:\d )?{_WORD}{_LINE_END}",
    ),
    Shape(('psk "',), r'PSK "([^"\n]{4,256}+)"', is_given),
    Shape((" auth ",), rf" auth [\w.@-]{{1,64}}+:([^\s\"']{{4,256}}+){_LINE_END}", _is_unlike_a_word),
    Shape(
        NAME_HINT,
        rf"(?i:password) [A-Za-z][\w @'.-]{{0,60}}+:\s{{1,8}}+([^\s]{{8,256}}+){_LINE_END}",
        lambda match: _is_unlike_a_word(match) and looks_chosen(secret_in(match)),
    ),
    Shape(_TRANSLATIONS, rf"(?i:{'|'.join(_TRANSLATIONS)})[\"']? ?[:=] ?{_WORD}", _is_unlike_a_word),
    Shape(
        ("recovery codes", "backup codes"),
        rf"(?i:(?:recovery|backup) codes)[^\n:]{{0,60}}+:?((?:[\s*,-]{{1,12}}+(?:\d\d?[.)] )?{_CODE}){{2,20}}+)",
        parts=_codes,
    ),
    Shape(
        ("expect ",),
        r"""expect [^\n]{0,60}assword[^\n]{0,20}+\s{1,24}+send (?:-- )?"([^"\\\n]{1,256}+)""",
        is_given,
    ),
)
