"""A report in the terminal. Recorded text is never read as markup and cannot send escape sequences."""

from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.padding import Padding
from rich.segment import Segment
from rich.table import Table as Grid
from rich.text import Text

from tachograph.report.blocks import Block, Card, Diff, Items, Paragraph, Report, Steps, Table, Tone, visible
from tachograph.report.lines import WIDTH_WHEN_PIPED

STYLES: dict[Tone, str] = {"bad": "red", "warn": "yellow", "good": "green", "quiet": "dim", "plain": ""}


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # Rich would exit 1, which means that a check failed.


def console(*, stderr: bool = False) -> Console:
    made = _Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not made.is_terminal:
        made.width = max(made.width, WIDTH_WHEN_PIPED)
    return made


def show(*parts: RenderableType, stderr: bool = False) -> None:
    """Print each part, without the spaces that pad a table's lines."""
    screen = console(stderr=stderr)
    with screen.capture() as captured:
        screen.print(Group(*parts))
    screen.file.write("".join(line.rstrip() + "\n" for line in captured.get().splitlines()))


def text(content: str, tone: Tone = "plain", *, bold: bool = False) -> Text:
    return Text(visible(content), style=f"{'bold' if bold else ''} {STYLES[tone]}".strip())


def render(report: Report) -> RenderableType:
    title = Text.assemble(text(report.label, report.tone, bold=True), "  ", text(report.title, bold=True))
    parts: list[RenderableType] = [
        title,
        _indent([*map(text, report.verdict), text(" · ".join(report.facts), "quiet")]),
    ]
    for section in report.sections:
        parts += [Text(), text(section.title, bold=True), _indent(_blocks(section.blocks))]
    return Group(*parts)


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> Grid:
    grid = Grid(box=None, pad_edge=False, header_style="dim")
    for column in columns:
        grid.add_column(column, overflow="fold")
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else text(str(cell)) for cell in row))
    return grid


def _indent(parts: Iterable[RenderableType]) -> Padding:
    return Padding(Group(*parts), (0, 0, 0, 2), expand=False)


def _blocks(blocks: Iterable[Block]) -> Iterator[RenderableType]:
    for block in blocks:
        match block:
            case Paragraph():
                yield text(block.text, block.tone)
            case Items():
                yield _Columns([Text("•"), text(item)] for item in block.items)
            case Table():
                yield table(block.columns, block.rows)
            case Diff():
                yield from (text(f"- {line}", "bad") for line in block.removed)
                yield from (text(f"+ {line}", "good") for line in block.added)
            case Steps():
                yield _steps(block)
            case Card():
                yield text(block.title, block.tone, bold=True)
                yield _indent(_blocks(block.blocks))


def _steps(block: Steps) -> RenderableType:
    several = any(step.actor for step in block.steps)
    timed = block.role == "timeline" and any(step.time for step in block.steps[:9])
    rows = []
    for index, step in enumerate(block.steps):
        cells = [text(f"{'→ ' if block.role == 'chain' and index else ''}{step.number}", "quiet")]
        cells += [text(step.time, "quiet")] if timed else []
        cells += [text(step.actor[:16], "quiet")] if several else []
        rows.append(
            [*cells, text(step.label, step.tone), text(step.summary, "quiet" if step.tone == "quiet" else "plain")]
        )
    return _Columns(rows)


class _Columns:
    """Only the last column wraps. Rich's own table takes ten times as long, which tells on a long timeline."""

    def __init__(self, rows: Iterable[Sequence[Text]]) -> None:
        self._rows = list(rows)

    def __rich_console__(self, screen: Console, options: ConsoleOptions) -> Iterator[Segment]:
        widths = [max(cell.cell_len for cell in column) for column in zip(*self._rows, strict=True)][:-1]
        margin = sum(widths) + len(widths)
        room = max(options.max_width - margin, 10)
        for *cells, last in self._rows:
            for index, (cell, width) in enumerate(zip(cells, widths, strict=True)):
                gap = " " * (width - cell.cell_len)
                yield Segment(f"{cell.plain}{gap} " if index else f"{gap}{cell.plain} ", screen.get_style(cell.style))
            fits = last.cell_len <= room and last.plain.isprintable()
            for index, line in enumerate([last] if fits else last.wrap(screen, room, overflow="fold")):
                yield Segment(" " * margin * bool(index) + line.plain, screen.get_style(last.style))
                yield Segment.line()
