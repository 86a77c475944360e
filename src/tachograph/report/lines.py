"""Lines for the terminal that need no wrapping: lists, diffs and code. Recorded text cannot send escape sequences.

They are written directly, since Rich takes longer to import than such a command takes to find its answer.
"""

import os
import sys
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from tachograph.report.blocks import Tone, visible

Span: TypeAlias = tuple[str, str]
"""Text that is safe to print, and the terminal's codes for its style."""
Line: TypeAlias = Sequence[Span]

WIDTH_WHEN_PIPED = 160
"""Another program is reading, and wrapped lines would only hinder it."""

_BOLD, _DIM, _REVERSE = "1", "2", "7"
_COLOURS = {"bad": "31", "good": "32", "warn": "33"}
_GAP = 2


def span(text: str, tone: Tone = "plain", *, bold: bool = False, marked: bool = False) -> Span:
    if tone == "plain" and not (bold or marked):
        return visible(text), ""
    colour = "" if tone not in _COLOURS or os.environ.get("NO_COLOR") else _COLOURS[tone]
    codes = (_BOLD * bold, _DIM * (tone == "quiet"), _REVERSE * marked, colour)
    return visible(text), ";".join(filter(None, codes))


def show(lines: Iterable[Line]) -> None:
    is_styled = _is_styled()
    sys.stdout.write("".join(_written(line, is_styled) for line in lines))


def show_list(columns: Sequence[str], rows: Sequence[Line]) -> None:
    """A line for each row, whose last cell is cut to fit."""
    lines = [[span(column, "quiet") for column in columns], *rows]
    widths = [widest + _GAP for widest in _widths(lines)[:-1]]
    room = max(width() - sum(widths), 10)
    show(
        [*(_padded(cell, each) for cell, each in zip(cells, widths, strict=True)), (_cut(last, room), style)]
        for *cells, (last, style) in lines
    )


def show_figures(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """A table whose first column names the rows. The others are set to the right."""
    lines = [[span(column, "quiet") for column in columns], *([span(_one_line(cell)) for cell in row] for row in rows)]
    widths = _widths(lines)
    show(_figures(cells, widths) for cells in lines)


def width() -> int:
    from shutil import get_terminal_size  # Slow to import.

    columns = get_terminal_size().columns
    return columns if _is_terminal() else max(columns, WIDTH_WHEN_PIPED)


def _is_terminal() -> bool:
    return bool(os.environ.get("FORCE_COLOR")) or sys.stdout.isatty()


def _is_styled() -> bool:
    """Of Windows' consoles, only those that name themselves are known to understand the codes."""
    is_capable = os.name != "nt" or not os.environ.keys().isdisjoint(("WT_SESSION", "TERM", "TERM_PROGRAM"))
    return _is_terminal() and is_capable and os.environ.get("TERM") not in ("dumb", "unknown")


def _written(line: Line, is_styled: bool) -> str:
    pieces, column = [], 0
    for text, style in line:
        if "\t" in text:
            text = (" " * column + text).expandtabs()[column:]
        column += len(text)
        pieces.append(f"\x1b[{style}m{text}\x1b[0m" if is_styled and style and text else text)
    return "".join(pieces) + "\n"


def _widths(lines: Sequence[Line]) -> list[int]:
    return [max(_cells(text) for text, _ in column) for column in zip(*lines, strict=True)]


def _padded(cell: Span, width: int) -> Span:
    return cell[0] + " " * (width - _cells(cell[0])), cell[1]


def _figures(cells: Line, widths: Sequence[int]) -> Line:
    line = [_padded(cells[0], widths[0])]
    for (text, style), each in zip(cells[1:], widths[1:], strict=True):
        line.append((" " * (each + _GAP - _cells(text)) + text, style))
    return line if cells[-1][0] else line[:-1]


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _cut(text: str, room: int) -> str:
    if _cells(text := _one_line(text)) <= room:
        return text
    kept = text[: room - 1]
    while _cells(kept) >= room:
        kept = kept[:-1]
    return kept + "…"


def _cells(text: str) -> int:
    """How wide a terminal draws it."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
