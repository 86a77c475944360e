"""Calls that an agent's own tools refused. The advice is ours, with at most a path or a name from the call."""

import re
from collections.abc import Iterator

from tachograph.actions.arguments import shell_command
from tachograph.analysis.case import Case
from tachograph.daily.lessons.mishap import Mishap, at_call, failures, is_from_outside
from tachograph.effects.workspace import is_rooted, relative
from tachograph.model.calls import Call

_NAME = re.compile(r"[\w./:@-]{1,100}", re.ASCII)
_REFUSALS = [
    (
        r"string to replace not found|failed to find expected lines|(?:could not find|not found).{0,20}old_?string",
        "An edit did not match the file",
        "Read the lines again just before you edit them, and copy them exactly, tabs included.",
    ),
    (
        r"has not been read yet|must read (?:the )?file",
        "A file was edited before it was read",
        "Open a file with the read tool before you edit it. Seeing it in a search or the shell does not count.",
    ),
    (
        r"modified since (?:it was last )?read",
        "A file had changed since it was read",
        "After a formatter or linter has run, read a file again before you edit it.",
    ),
    (
        r"found (?:\d+|multiple) matches",
        "An edit matched in several places",
        "Give each edit enough of the lines around it to match in one place only.",
    ),
    (
        r"exceeds maximum allowed",
        "A file was too long to read whole",
        "Search these long files, or read them in parts: {details}.",
    ),
    (r"unknown skill", "A skill that does not exist was called", "Do not call {details} as a skill: there is none."),
    (
        r"(?:file|path) does not exist|no such file or directory|is a directory|EISDIR",
        "A path was guessed wrongly",
        "Do not guess paths: list the folder or search for the file before you open it.",
    ),
]
_PATTERNS = [(re.compile(pattern, re.I), problem, advice) for pattern, problem, advice in _REFUSALS]
_VIEWS = re.compile(r"(?:sed -n|cat|head|tail|nl) ")


def refused_calls(case: Case) -> Iterator[Mishap]:
    for call, text in case.fact(failures).items():
        if (command := shell_command(call.arguments)) and not _VIEWS.match(command):
            continue
        for pattern, problem, advice in _PATTERNS:
            if pattern.search(text[:300]):
                yield at_call(case, call, "tool", problem, problem, advice, *_subject(case, call))
                break


def _subject(case: Case, call: Call) -> list[str]:
    arguments = call.arguments if isinstance(call.arguments, dict) else {}
    given = next(filter(None, map(arguments.get, ("file_path", "filePath", "path", "skill"))), "")
    name = relative(str(given), case.session.project)
    is_fit = (
        _NAME.fullmatch(name) and not is_rooted(name) and not ("skill" in arguments and is_from_outside(case, name))
    )
    return [f"`{name}`"] if is_fit else []
