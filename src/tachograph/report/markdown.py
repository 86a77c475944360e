"""A report as Markdown, in which recorded text can never become a link, an image, a tag or a table cell."""

import re
from collections.abc import Iterable, Iterator, Sequence

from tachograph.report.blocks import Block, Card, Diff, Items, Paragraph, Report, Steps, Table, visible

# An underscore inside a word is no emphasis, and escaping it would spoil names for those who read the source.
_MARKUP = re.compile(r"[\\`*\[\]|~]|(?<!\w)_|_(?!\w)|:(?=//)|(?<=www)\.|^[#+=-]|#$|\$(?!\d)")
_NUMBERED = re.compile(r"^\d{1,9}(?=[.)](?: |$))")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def render(reports: Iterable[Report]) -> str:
    return "\n\n".join(chunk for report in reports for chunk in _report(report)) + "\n"


def escape(text: str) -> str:
    line = _MARKUP.sub(r"\\\g<0>", " ".join(visible(text).split()))
    return _NUMBERED.sub(r"\g<0>\\", line).translate(_ENTITIES)


def _report(report: Report) -> Iterator[str]:
    yield f"# {escape(report.title)}"
    yield f"**{report.label}.** " + " ".join(map(escape, report.verdict))
    yield " · ".join(map(escape, report.facts))
    for section in report.sections:
        yield f"## {escape(section.title)}"
        yield from map(_block, section.blocks)


def _block(block: Block) -> str:
    match block:
        case Paragraph():
            return escape(block.text)
        case Items():
            return "\n".join(f"- {escape(item)}" for item in block.items)
        case Table():
            return _table(block.columns, block.rows)
        case Diff():
            # Each line starts with its sign, so none can close the fence.
            lines = [f"- {line}" for line in block.removed] + [f"+ {line}" for line in block.added]
            return "\n".join(["```diff", *map(visible, lines), "```"])
        case Steps(role="chain"):
            lines = [f"**Step {step.number}, {step.label}:** {escape(step.summary)}" for step in block.steps]
            return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1))
        case Steps():
            rows = [[str(step.number), step.time, step.actor, step.label, step.summary] for step in block.steps]
            return _table(["Step", "Time", "Agent", "Event", "What happened"], rows)
        case Card():
            return "\n\n".join([f"### {escape(block.title)}", *map(_block, block.blocks)])


def _table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    used = [index for index in range(len(columns)) if any(row[index] for row in rows)]
    lines = [" | ".join(escape(row[index]) for index in used) for row in (columns, *rows)]
    lines.insert(1, " | ".join("---" for _ in used))
    return "\n".join(f"| {line} |" for line in lines)
