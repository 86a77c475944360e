"""Secrets in a column of CSV or TSV text, where the only name that they stand under is in the header."""

import re
from collections.abc import Iterator

from tachograph.evidence.secrets import holds_secret, names_secret

_HEADER = re.compile(r'"?[\w-]{1,40}+"?(?:([,\t;])"?[\w-]{1,40}+"?){1,100}+')
_CELLS = {sign: re.compile(rf'(?:^|(?<={sign}))(?:"((?:[^"]|"")*+)"?|([^{sign}]*+))') for sign in ",\t;"}


def secret_cells(text: str) -> Iterator[tuple[int, int]]:
    """Their spans. A table ends at the first line with another number of cells."""
    names: list[str] = []
    sign = ","
    for line in re.finditer(r"[^\r\n]++", text):
        if len(cells := list(_CELLS[sign].finditer(line[0])) if names else []) == len(names) > 0:
            for name, cell in zip(names, cells, strict=True):
                if name and holds_secret(name, cell[group := cell.lastindex or 0]):
                    yield line.start() + cell.start(group), line.start() + cell.end(group)
        elif header := _HEADER.fullmatch(line[0]):
            sign = header[1]
            names = [name if _is_secret_column(name) else "" for name in line[0].replace('"', "").split(sign)]
        else:
            names = []


def _is_secret_column(name: str) -> bool:
    """In a table, a token is a piece of text and a pass is a verdict."""
    return name.lower() not in ("token", "pass", "auth") and names_secret(name)
