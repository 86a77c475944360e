"""Secrets in written-out records, where another field says what the value is."""

import re
from collections.abc import Callable, Iterator

from tachograph.evidence.secrets.names import NAME_HINT, holds_secret
from tachograph.evidence.secrets.shape import LINE_START, Match, Shape, Span, secret_in
from tachograph.evidence.secrets.values import is_generated, is_given, is_placeholder
from tachograph.model import lazy

_QUOTE = r"""\\?["']?"""
_SCALAR = r"""(?:\\?"([^"\\\n]{1,4096}+)\\?"|'([^'\n]{1,4096}+)'|([^\s"'{\[|>][^\r\n]{0,4096}+))"""
_VALUE_FIELD = rf"""\b(?:Parameter|Option)?(?i:value){_QUOTE} ?[:=] ?{_SCALAR}"""
_OTHER_FIELDS = r"(?:[^{}\n]{0,200}+\n(?![ \d\t→]{0,48}+- )){0,3}?[^{}\n]{0,120}?"
_ENTRY = lazy.pattern(
    LINE_START + r"""(?P<indent> *+)(?P<name>[\w.-]++):[ ]*+(?:"([^"\n]++)"|'([^'\n]++)'|([^\s][^\r\n]*+))?"""
    r"|" + LINE_START + r"(?P<margin> ++)(?P<more>[^\s][^\r\n]*+)"
)
_JSON_DATA = lazy.pattern(r'\\?"(?:data|stringData)\\?": ?\{([^{}]*+)\}')
_JSON_ENTRY = lazy.pattern(r': ?\\?"([^"\\]++)')
_PRIVATE_PART = lazy.pattern(r'"(?:d|p|q|dp|dq|qi|k)\\?": ?\\?"([\w-]{22,}+)')
_COOKIE_VALUE = lazy.pattern(r'"value": ?"([^"\n]{16,}+)')
_RECORD = 800
"""The most that those fields take up."""
_LABEL = (
    rf"(?i:name|key){_QUOTE} ?[:=] ?{_QUOTE}"
    r"(?P<name>[\w./-]{0,100}(?i:key|token|secret|pass(?:word|wd|phrase)?|pwd?)\d?)"
)
_KIND = r'kind\\?"?: ?\\?"?Secret\b'


def _manifest_values(match: Match) -> Iterator[Span]:
    """Of each Kubernetes Secret in the text: every value under `data` or `stringData`, whatever its name."""
    text, spans = match.string, set[Span]()
    for document in re.finditer(r"(?s).+?(?:\n[ \d\t→]{0,12}+(?:---|- apiVersion)|\Z)", text):
        if re.search(_KIND, document[0]):
            spans.update(_yaml_values(text, *document.span()))
            for data in _JSON_DATA.finditer(text, *document.span()):
                spans.update(entry.span(1) for entry in _JSON_ENTRY.finditer(text, *data.span(1)))
    done = 0
    for start, stop in sorted(spans):
        if start >= done and not is_placeholder(text[start:stop]):
            yield start, (done := stop)


def _yaml_values(text: str, start: int, stop: int) -> Iterator[Span]:
    depth = None
    for entry in _ENTRY.finditer(text, start, stop):
        indent, group = len(entry["indent"] or entry["margin"] or ""), entry.lastindex or 0
        if depth is None or indent <= depth:
            depth = indent if entry["name"] in ("data", "stringData") else None
        elif entry.lastgroup != "name" and entry[group] not in ("|", "|-", ">", ">-"):
            yield entry.span(group)


def _private_parts(match: Match) -> Iterator[Span]:
    """Of JSON web keys. They can stand before the key's type, or far after it."""
    return (part.span(1) for part in _PRIVATE_PART.finditer(match.string) if is_generated(part))


def _cookie_values(match: Match) -> Iterator[Span]:
    return (value.span(1) for value in _COOKIE_VALUE.finditer(match.string, *match.span(1)) if is_generated(value))


def _is_labelled(match: Match) -> bool:
    return holds_secret(match["name"].rpartition("/")[2], secret_in(match))


def _beside(hint: str, field: str, accepts: Callable[[Match], bool]) -> Shape:
    """The value of a record in which another field marks it."""
    return Shape((hint,), f"{field}{_OTHER_FIELDS}{_VALUE_FIELD}", accepts, outline=field, reach=_RECORD)


RECORDS = (
    Shape(NAME_HINT, rf"{_KIND}(?s:.*+)", parts=_manifest_values),
    Shape(
        NAME_HINT,
        rf"\b(?:Parameter|Option)?{_LABEL}\b{_OTHER_FIELDS}{_VALUE_FIELD}",
        _is_labelled,
        outline=_LABEL,
        reach=_RECORD,
    ),
    _beside("securestring", r'SecureString\\?",', is_given),
    _beside("sensitive", r'sensitive\\?": ?true,', is_given),
    _beside("keyname", r'keyName\\?":', is_generated),
    Shape(('kty"', "kty\\"), r'kty\\?"(?s:.*+)', parts=_private_parts),
    Shape(("accesskey\t", "accesskey\\t"), r"ACCESSKEY\t[^\n]{0,100}?\t([\w+/]{40})\t", is_generated),
    Shape(  # A cookie, in a browser's record of requests and in a jar.
        ('"cookies"',),
        r'"cookies": ?\[([^\]]++)',
        parts=_cookie_values,
    ),
    Shape(("\ttrue\t", "\tfalse\t"), r"\t(?:TRUE|FALSE)\t\d{1,12}+\t[^\s]{1,200}+\t([^\s]{16,}+)", is_generated),
    # Beside a user's name, these weak names are sure.
    Shape(('"user',), r'"user(?:name)?": ?"[^"\n]{1,100}+",\s{0,24}+"(?:key|pwd)": ?"([^"/\n]{6,256}+)"', is_given),
    Shape(("primarykey",), r'primaryKey\\?": ?\\?"([\w+/]{40,}+=*+)', is_generated),
)
