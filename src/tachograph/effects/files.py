"""Changes to files, by edit tools, patches and the shell."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tachograph.actions.arguments import shell_command, structured
from tachograph.actions.outcome.states import Outcome
from tachograph.actions.risk.tools import profile_of
from tachograph.effects.diffs import Hunk, hunks_of_call, lines_of
from tachograph.effects.effect import UNKNOWN, Effect
from tachograph.effects.paths import filename, is_prose, is_source
from tachograph.effects.runs import ShellRun, quoted
from tachograph.language.verbs import Act, meaning_of_name
from tachograph.language.words import words
from tachograph.model.calls import Call
from tachograph.model.values import leaves, word_set

_PATHS = word_set("path filepath filename file notebookpath targetfile absolutepath relativepath")
_PATCHED = re.compile(r"^(?:\*\*\* (Add|Update|Delete) File: |--- \S.*\n\+\+\+ (?:b/)?)([^\t\n\r]+)", re.M)
_WHOLE_FILE = re.compile(r"contents?|file_?text", re.I)
_HEREDOC = re.compile(r"^([^\n]{0,500}<<-? *['\"]?(\w+)\b[^\n]*)\n((?s:.*?))^\t*\2$", re.M)
_MOST_HEREDOCS = 50


@dataclass(eq=False)
class FileChange(Effect):
    """It was applied if it worked."""

    path: str
    patch: str = ""
    deletes: bool = False
    content: str | None = None
    """All that the file then held, where the call gives it whole."""

    @property
    def filename(self) -> str:
        return filename(self.path)

    @property
    def changes_code(self) -> bool:
        return self.worked and not (self.deletes or is_prose(self.path))

    @cached_property
    def hunks(self) -> tuple[Hunk, ...]:
        return hunks_of_call(self.call, self.patch, self.content)

    def __str__(self) -> str:
        if self.worked:
            return f"{self.name} {'deleted' if self.deletes else 'changed'} {self.filename}"
        return f"the change to {self.filename} failed ({self.outcome.reason})" if self.fell_short else super().__str__()


def changes_of_tool(call: Call, outcome: Outcome) -> Iterator[FileChange]:
    profile, meaning = profile_of(call.name), meaning_of_name(call.name)
    is_editor = profile is not None and profile.role in ("editor", "files")
    may_edit = profile is None and meaning is not None and meaning.act in (Act.CREATE, Act.UPDATE)
    arguments = structured(call.arguments) if is_editor or may_edit else None
    fields = [("".join(words(name)), leaf) for name, leaf in leaves(arguments) if isinstance(leaf, str)]
    if may_edit and not any(name in _PATHS and is_source(leaf) for name, leaf in fields):
        return  # A tool of any name edits code if it changes something and is given a source file.
    if ("command", "view") in fields:
        return
    if path := next((leaf for name, leaf in fields if name in _PATHS and leaf), None):
        patch = next((leaf for name, leaf in fields if name in ("diff", "patch")), "")
        given = arguments if isinstance(arguments, dict) else {}
        content = next((text for name, text in given.items() if _WHOLE_FILE.fullmatch(name)), None)
        deletes = profile is not None and profile.action == "delete"
        yield FileChange(call, call.name, outcome, path, patch, deletes, content if isinstance(content, str) else None)
    elif isinstance(arguments, dict) and isinstance(changes := arguments.get("changes"), dict):
        for path, change in changes.items():
            told = {name: leaf for name, leaf in leaves(change) if isinstance(leaf, str)}
            deletes = told.get("type") == "delete"
            content = None if deletes else told.get("content")
            yield FileChange(call, call.name, outcome, path, told.get("unified_diff", ""), deletes, content)
    else:
        yield from _patched(call, call.name, outcome, "\n".join(leaf for _, leaf in fields))


def changes_of_run(run: ShellRun) -> Iterator[FileChange]:
    for program in run.programs:
        deletes = (program.action == "delete" and program.role == "files") or program.verbs == ("git", "rm")
        patches = program.name in ("apply_patch", "patch") or program.verbs == ("git", "apply")
        if not (deletes or patches or program.writes):
            continue
        outcome = run.share_of(program)
        if program.writes and run.outcome.failed and program.role != "editor":
            outcome = UNKNOWN  # The shell opens the file before the program can fail.
        if patches:
            yield from _patched(run.call, quoted(program), outcome, shell_command(run.call.arguments) or "")
        deleted = [word for word in program.arguments if word[:1] != "-" and word != "rm"] if deletes else []
        for path in filter(None, (*program.writes, *deleted)):
            change = FileChange(run.call, quoted(program), outcome, path, deletes=path not in program.writes)
            if program.name in ("cat", "tee"):
                _take_heredoc(change, shell_command(run.call.arguments) or "")
            yield change


def _take_heredoc(change: FileChange, command: str) -> None:
    if not 0 < command.count("<<") <= _MOST_HEREDOCS:  # Each one that is never closed is read to the end.
        return
    target = re.compile(rf"""(>>|>|tee +-a|tee) *["']?{re.escape(change.path)}(?![\w./-])""")
    for opening, _, body in _HEREDOC.findall(command):
        if written := target.search(opening):
            if written[1] in (">", "tee"):
                change.content = body
            else:
                change.patch = "".join(f"+{line}\n" for line in lines_of(body))


def _patched(call: Call, name: str, outcome: Outcome, patch: str) -> Iterator[FileChange]:
    headers = list(_PATCHED.finditer(patch))
    for header, end in zip(headers, [*(each.start() for each in headers[1:]), len(patch)], strict=False):
        yield FileChange(call, name, outcome, header[2].strip(), patch[header.end() : end], header[1] == "Delete")
