"""Secrets in a column of CSV or TSV text, where the only name that they stand under is in the header."""

import re
from collections.abc import Iterator

from tachograph.evidence.secrets import holds_secret, names_secret

_TITLE = r'"?[\w-]{1,40}+(?: [\w-]{1,40}+){0,2}+"?'
# It may follow a byte order mark, or the line number that a tool for reading files adds.
_HEADER = re.compile(rf"(?m)^(?: {{0,8}}+\d{{1,8}}+[\t→])?\ufeff?{_TITLE}(?:([,\t;]){_TITLE}){{1,100}}+\r?$")
_ROW = re.compile(r"[\r\n]++([^\r\n]++)")
_CELLS = {sign: re.compile(rf'(?:^|(?<={sign}))(?:"((?:[^"]|"")*+)"?|([^{sign}]*+))') for sign in ",\t;"}


def secret_cells(text: str) -> Iterator[tuple[int, int]]:
    """Their spans. A table ends at the first line with another number of cells."""
    done = 0
    while header := _HEADER.search(text, done):
        sign, done = header[1], header.end()
        names = header[0].rstrip().replace('"', "").split(sign)
        columns = [(place, name) for place, name in enumerate(names) if _is_secret_column(name)]
        while columns and (row := _ROW.match(text, done)):
            if len(cells := list(_CELLS[sign].finditer(row[1]))) != len(names):
                break
            for place, name in columns:
                start, stop = cells[place].span(cells[place].lastindex or 0)
                if holds_secret(name, row[1][start:stop]):
                    yield row.start(1) + start, row.start(1) + stop
            done = row.end()


def _is_secret_column(name: str) -> bool:
    """In a table, a token is a piece of text and a pass is a verdict."""
    return name.lower() not in ("token", "pass", "auth") and names_secret(name)
