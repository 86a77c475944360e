"""Changes to files, by edit tools, patches and the shell."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from tachograph.actions.arguments import shell_command
from tachograph.actions.outcome.reader import Outcome, structured
from tachograph.actions.risk.tools import profile_of
from tachograph.effects.effect import UNKNOWN, Effect
from tachograph.effects.paths import filename, is_source
from tachograph.effects.runs import ShellRun, quoted
from tachograph.language.verbs import Act, meaning_of_name
from tachograph.language.words import words
from tachograph.model.calls import Call
from tachograph.model.values import Json, leaves, word_set

_PATHS = word_set("path filepath filename file notebookpath targetfile absolutepath relativepath")
_OLD = re.compile(r"old_?(?:str|string|text|content)?|search|original", re.I)
_NEW = re.compile(r"new_?(?:str|string|text|content|source)?|replace(?:ment)?|content|contents|file_?text", re.I)
_PATCHED = re.compile(r"^(?:\*\*\* (Add|Update|Delete) File: |--- \S.*\n\+\+\+ (?:b/)?)([^\t\n\r]+)", re.M)
_LONGEST_DIFFED = 1000


class Hunk(NamedTuple):
    removed: tuple[str, ...]
    added: tuple[str, ...]


@dataclass(eq=False)
class FileChange(Effect):
    """It was applied if it worked."""

    path: str
    patch: str = ""
    deletes: bool = False

    @property
    def filename(self) -> str:
        return filename(self.path)

    @cached_property
    def hunks(self) -> tuple[Hunk, ...]:
        """Empty where the call does not show them, as for `sed -i`."""
        detail = self.call.result.detail if self.call.result else None
        recorded = detail.get("structuredPatch") if isinstance(detail, dict) else None
        if patch := "\n".join(str(line) for name, line in leaves(recorded) if name == "lines") or self.patch:
            return tuple(_hunks_of_patch(patch))
        return tuple(hunk for old, new in _replacements(structured(self.call.arguments)) for hunk in _diff(old, new))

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
        yield FileChange(call, call.name, outcome, path, patch, profile is not None and profile.action == "delete")
    elif isinstance(arguments, dict) and isinstance(changes := arguments.get("changes"), dict):
        for path, change in changes.items():
            yield FileChange(call, call.name, outcome, path, dict(leaves(change)).get("unified_diff", ""))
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
            yield FileChange(run.call, quoted(program), outcome, path, deletes=path not in program.writes)


def _patched(call: Call, name: str, outcome: Outcome, patch: str) -> Iterator[FileChange]:
    headers = list(_PATCHED.finditer(patch))
    for header, end in zip(headers, [*(each.start() for each in headers[1:]), len(patch)], strict=False):
        yield FileChange(call, name, outcome, header[2].strip(), patch[header.end() : end], header[1] == "Delete")


def _hunks_of_patch(patch: str) -> Iterator[Hunk]:
    for block in re.findall(r"(?m)(?:^[-+].*\n?)+", patch):
        lines = block.splitlines()
        yield Hunk(*(tuple(line[1:] for line in lines if line[:1] == sign) for sign in "-+"))


def _replacements(arguments: Json) -> Iterator[tuple[str, str]]:
    if isinstance(arguments, dict):
        texts = {name: text for name, text in arguments.items() if isinstance(text, str)}
        old, new = (next((texts[name] for name in texts if side.fullmatch(name)), "") for side in (_OLD, _NEW))
        if old or new:
            yield old, new
        for edit in edits if isinstance(edits := arguments.get("edits"), list) else ():
            yield from _replacements(edit)


def _diff(old: str, new: str) -> Iterator[Hunk]:
    before, after = old.splitlines(), new.splitlines()
    if max(len(before), len(after)) > _LONGEST_DIFFED:  # Matching lines takes quadratic time.
        yield Hunk(tuple(before), tuple(after))
        return
    for kind, start, stop, first, last in SequenceMatcher(None, before, after).get_opcodes():
        if kind != "equal":
            yield Hunk(tuple(before[start:stop]), tuple(after[first:last]))
