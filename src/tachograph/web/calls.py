"""A tool call as the transcript draws it: an edit as its diff, a command with its output, a to-do list as a list."""

from collections import defaultdict

from msgspec import Struct

from tachograph.actions.arguments import shell_command, structured
from tachograph.analysis.case import Case
from tachograph.daily.changes import changes
from tachograph.model.calls import Call
from tachograph.model.values import Json, excerpt
from tachograph.report.steps import console_output, subject

_DIFF_LINES = 16
_OUTPUT_LINES = 6
_MOST_FILES = 6
_MOST_TASKS = 30
_WIDTH = 240


class Excerpt(Struct):
    lines: list[str]
    more: int
    """How many lines are left out."""


class FileEdit(Struct):
    path: str
    added: int
    removed: int
    deletes: bool
    diff: Excerpt


class Task(Struct):
    text: str
    status: str


class Drawing(Struct, omit_defaults=True):
    subject: str | None = None
    """The command, or else the file, address or query that the call is about."""
    output: Excerpt | None = None
    """A command's last lines."""
    edits: list[FileEdit] = []
    tasks: list[Task] = []


def drawing(case: Case, call: Call) -> Drawing:
    arguments = given if isinstance(given := structured(call.arguments), dict) else {}
    drawn = Drawing(edits=case.fact(_edits).get(call.start.id, [])[:_MOST_FILES], tasks=_tasks(arguments))
    if command := shell_command(arguments):
        drawn.subject = command if len(command) <= 2 * _WIDTH else command[: 2 * _WIDTH] + "…"
        lines = [line for line in console_output(call.result).splitlines() if line.strip()] if call.result else []
        drawn.output = Excerpt([line[:_WIDTH] for line in lines[-_OUTPUT_LINES:]], max(0, len(lines) - _OUTPUT_LINES))
    else:
        drawn.subject = excerpt(subject(case, call.start.payload), _WIDTH) or None
    return drawn


def _edits(case: Case) -> dict[str, list[FileEdit]]:
    made, found = case.fact(changes), defaultdict[str, list[FileEdit]](list)
    for file in (*made.files, *made.elsewhere):
        for edit in file.edits:
            lines = [line for hunk in edit.hunks for line in ("@@", *hunk.lines)][1:]
            added, removed = (sum(line[0] == sign for line in lines) for sign in "+-")
            diff = Excerpt([line[:_WIDTH] for line in lines[:_DIFF_LINES]], max(0, len(lines) - _DIFF_LINES))
            found[edit.event].append(FileEdit(file.path, added, removed, edit.deletes, diff))
    return found


def _tasks(arguments: dict[str, Json]) -> list[Task]:
    items = arguments.get("todos") or arguments.get("plan")
    return [
        Task(excerpt(text, _WIDTH), str(item.get("status", "pending")))
        for item in (items[:_MOST_TASKS] if isinstance(items, list) else ())
        if isinstance(item, dict) and (text := item.get("content") or item.get("step") or item.get("description"))
    ]
