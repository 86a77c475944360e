"""Secrets in a column of a table, where the only name that they stand under is in the header."""

from collections.abc import Iterator

from tachograph.evidence.secrets.names import NAME, NAME_HINT, holds_secret, names_password, names_secret
from tachograph.evidence.secrets.shape import TEXT_END, Match, Shape, Span
from tachograph.evidence.secrets.values import looks_chosen
from tachograph.model import lazy
from tachograph.model.values import Json

_TITLE = r' {0,80}+"?[\w-]{1,40}+(?: [\w-]{1,40}+){0,2}+"? {0,80}+'
_SECRET_TITLE = rf'(?i:(?:{NAME})s?|[-_ ](?:auth|pass|pwd?))"? *'
_LAST_TITLE = rf'[,\t;|] *"?(?:[\w-]+ ){{0,2}}[\w-]*{_SECRET_TITLE}'
_LINE_END = rf"""(?:[\r\n]|\\[rn"]|["'],|{TEXT_END}|$)"""
"""Of a text, or of a member of a list that is written out."""
_ROW = lazy.pattern(r"[\r\n]++(?:[-+|: ]++[\r\n]++)?([^\r\n]++)")
"""With the rule that may be drawn above it."""
_CELLS = {sign: lazy.pattern(rf'(?:^|(?<=[{sign}])) *+(?:"((?:[^"]|"")*+)"?|([^{sign}]*+))') for sign in ",\t;|"}


def _secret_cells(header: Match) -> Iterator[Span]:
    """A table ends at the first line with another number of cells."""
    text, sign, done = header.string, header[1], header.end()
    names = [name.strip() for name in header[0].replace('"', "").split(sign)]
    columns = [(place, name) for place, name in enumerate(names) if _is_secret_column(name)]
    while columns and (row := _ROW.match(text, done)):
        if len(cells := list(_CELLS[sign].finditer(row[1]))) != len(names):
            break
        for place, name in columns:
            group = cells[place].lastindex or 0
            start, value = row.start(1) + cells[place].start(group), cells[place][group].rstrip()
            is_comparison = (
                sign == "|" and not names_password(name) and (" " in value or not looks_chosen(value))
            )  # As manuals draw.
            if holds_secret(name, value) and not is_comparison and value.strip("-:"):
                yield start, start + len(value)
        done = row.end()


def secret_columns(header: Json) -> list[str]:
    """For rows that are lists: the name of each column that holds secrets, and "" for any other. [] if none does."""
    titles = (
        [each.get("name") if isinstance(each, dict) else each for each in header] if isinstance(header, list) else []
    )
    names = [
        title if isinstance(title, str) and len(title) <= 40 and _is_secret_column(title) else "" for title in titles
    ]
    return names if any(names) else []


def _is_secret_column(name: str) -> bool:
    """In a table, a token is a piece of text and a pass is a verdict. A title is short, unlike a test's name."""
    return name.lower() not in ("token", "pass", "auth") and len(name) <= 24 and names_secret(name)


TABLE = Shape(
    NAME_HINT,
    # It may follow a byte order mark, or the line number that a tool for reading files adds.
    rf"(?m)^(?: {{0,8}}+\d{{1,8}}+[\t→])?+\ufeff?\|?{_TITLE}(?:([,\t;|]){_TITLE}){{1,100}}+\|?\r?$",
    spread="lines",
    parts=_secret_cells,
    outline=rf"(?:{_SECRET_TITLE}(?:[,\t;|]{_TITLE})+|{_LAST_TITLE})\|?{_LINE_END}",
)
