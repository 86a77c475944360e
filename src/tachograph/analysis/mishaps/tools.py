"""Calls that an agent's own tools refused. The advice is ours, with at most a path or a name from a call."""

import posixpath
import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher

from tachograph.actions.arguments import shell_command
from tachograph.analysis.case import Case
from tachograph.analysis.mishaps.common import at_call, failures, inside, is_from_outside
from tachograph.analysis.mishaps.rows import Mishap
from tachograph.model.calls import Call

_NEXT_CALLS = 6
_ALIKE = 0.7
_SKILL = re.compile(r"[\w:-]{1,60}", re.ASCII)


def refused_calls(case: Case) -> Iterator[Mishap]:
    """Each refusal gives the general advice, and something more particular where the record shows it."""
    failed = case.fact(failures)
    for place, call in enumerate(case.session.calls):
        if call in failed and not shell_command(call.arguments):
            for pattern, problem, advice, particular in _REFUSALS:
                if pattern.search(failed[call][:300]):
                    yield from [at_call(case, call, "habit", problem, problem, advice)] if advice else ()
                    yield from particular(case, call, place) if particular else ()
                    break


def _indentation(case: Case, call: Call, place: int) -> Iterator[Mishap]:
    """The edit that then worked sought the same text, but for its tabs."""
    sought, ending = _argument(call, "old_string", "oldString"), posixpath.splitext(_path(case, call) or "")[1]
    for later in _worked_next(case, place):
        found = _argument(later, "old_string", "oldString")
        if ending and "\t" in found and found != sought and found.split() == sought.split():
            advice = "{details} files are indented with tabs. In an edit, copy the exact number of them."
            yield at_call(case, call, "tool", "tabs", "An edit had the wrong indentation", advice, f"`*{ending}`")
            return


def _right_path(case: Case, call: Call, place: int) -> Iterator[Mishap]:
    if not posixpath.splitext(wrong := _path(case, call) or "")[1]:
        return
    opened = [path for later in _worked_next(case, place) if (path := _path(case, later))]
    if wrong not in opened:  # Or else it was only not written yet.
        right = next((path for path in opened if _is_like(wrong, path)), None)
        advice = f"There is no `{wrong}`: see `{right}`." if right else ""
        yield at_call(case, call, "path", wrong, f"`{wrong}` was sought, and does not exist", advice)


def _is_like(wrong: str, right: str) -> bool:
    """The same name in another folder, or much the same in this one."""
    (folder, name), (other_folder, other) = posixpath.split(wrong), posixpath.split(right)
    return name == other or (folder == other_folder and SequenceMatcher(None, name, other).ratio() >= _ALIKE)


def _long_file(case: Case, call: Call, _: int) -> Iterator[Mishap]:
    if path := _path(case, call):
        advice = "Too long to read whole, so search it or read a part: {details}."
        yield at_call(case, call, "tool", "long", "A file was too long to read whole", advice, f"`{path}`")


def _skill(case: Case, call: Call, _: int) -> Iterator[Mishap]:
    if _SKILL.fullmatch(name := _argument(call, "skill")) and not is_from_outside(case, name):
        advice = "Do not call {details} as a skill: there is none."
        yield at_call(case, call, "tool", "skill", "A skill that does not exist was called", advice, f"`{name}`")


def _worked_next(case: Case, place: int) -> list[Call]:
    return [call for call in case.session.calls[place + 1 : place + 1 + _NEXT_CALLS] if not case.outcomes[call].failed]


def _argument(call: Call, *names: str) -> str:
    arguments = call.arguments if isinstance(call.arguments, dict) else {}
    return str(next(filter(None, map(arguments.get, names)), ""))


def _path(case: Case, call: Call) -> str | None:
    return inside(case, _argument(call, "file_path", "filePath", "path"))


_REFUSALS: list[tuple[re.Pattern[str], str, str, Callable[[Case, Call, int], Iterator[Mishap]] | None]] = [
    (
        re.compile(r"to replace not found|failed to find expected lines|not (?:find|found).{0,20}old_?string", re.I),
        "An edit did not match the file",
        "Read the lines again just before you edit them, and copy them exactly.",
        _indentation,
    ),
    (
        re.compile(r"has not been read yet|must read (?:the )?file", re.I),
        "A file was edited before it was read",
        "Open a file with the read tool before you edit it. Seeing it in a search or the shell does not count.",
        None,
    ),
    (
        re.compile(r"modified since (?:it was last )?read", re.I),
        "A file had changed since it was read",
        "After a formatter has run, read a file again before you edit it.",
        None,
    ),
    (re.compile(r"exceeds maximum allowed", re.I), "", "", _long_file),
    (re.compile(r"unknown skill", re.I), "", "", _skill),
    (re.compile(r"(?:file|path) does not exist|no such file or directory", re.I), "", "", _right_path),
]
