"""Which phase of the work a tool call belongs to, and a few words that say what it does."""

import re
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from tachograph.actions.arguments import shell_command
from tachograph.actions.risk.assess import assess
from tachograph.actions.risk.assessment import Assessment
from tachograph.language.words import words
from tachograph.model.payloads import ToolCall
from tachograph.model.values import excerpt


class Phase(StrEnum):
    CONVERSATION = "conversation"
    PLANNING = "planning"
    EXPLORATION = "exploration"
    IMPLEMENTATION = "implementation"
    VERIFICATION = "verification"
    REVIEW = "review"


class Work(NamedTuple):
    phase: Phase | None
    """None when the call does not say. It then belongs to the phase that is under way."""
    call: ToolCall
    assessment: Assessment

    @property
    def label(self) -> str:
        command = shell_command(self.call.arguments)
        if command and self.assessment.classification.mechanism == "shell":
            return f"Run {excerpt(_CHANGE_OF_FOLDER.sub('', command), 60)}"
        arguments = self.call.arguments if isinstance(self.call.arguments, dict) else {}
        files = (_name_of(target.path) for target in self.assessment.file_targets)
        subject = next(filter(None, (*map(arguments.get, _SUBJECT_KEYS), *files)), "")
        # An editor that does several jobs names the one at hand.
        verb = words(command[:30] if command else self.call.name.rpartition("__")[2])
        return f"{' '.join(verb).capitalize() or 'Call a tool'} {excerpt(subject, 50)}".strip()

    @property
    def file(self) -> str | None:
        """The file that a tool other than the shell is pointed at."""
        targets = self.assessment.file_targets
        return targets[0].path if targets and self.assessment.classification.mechanism != "shell" else None

    @property
    def opening_phase(self) -> Phase:
        """For a call with which a step begins, when no phase is under way."""
        kind = self.assessment.classification
        harmless = kind.effect == "read_only" or "delegate" in kind.action
        return self.phase or (Phase.EXPLORATION if harmless else Phase.IMPLEMENTATION)

    @property
    def changed(self) -> list[str]:
        """The names of the files that it sets out to change."""
        targets = self.assessment.file_targets
        return [_name_of(target.path) for target in targets if target.access in ("write", "move", "delete")]


_BY_TOOL_WORD = {
    **dict.fromkeys(("todo", "todos", "todowrite", "plan", "think", "thinking"), Phase.PLANNING),
    **dict.fromkeys(("test", "tests", "lint", "verify", "validate", "diagnostics"), Phase.VERIFICATION),
    **dict.fromkeys(("diff", "review", "commit", "submit"), Phase.REVIEW),
}
_SUBJECT_KEYS = ("pattern", "query", "url", "description", "name")
_CHANGE_OF_FOLDER = re.compile(r"^cd \S++ *(?:&&|;)")


def work_of(call: ToolCall, assessment: Assessment | None = None) -> Work:
    """Give it the call's assessment if that is at hand."""
    assessment = assessment or assess(call.name, call.arguments, call.cwd)
    kind = assessment.classification
    goes_by_deeds = "editor" in kind.role or (kind.mechanism == "shell" and shell_command(call.arguments))
    return Work((None if goes_by_deeds else _named_phase(call.name)) or _phase(assessment), call, assessment)


@lru_cache(maxsize=4096)
def _named_phase(tool: str) -> Phase | None:
    return next((_BY_TOOL_WORD[word] for word in words(tool.rpartition("__")[2]) if word in _BY_TOOL_WORD), None)


def _phase(assessment: Assessment) -> Phase | None:
    """In order of weight: a line that edits a file and then prints it is an edit."""
    actions, effect = set(assessment.classification.action), assessment.classification.effect
    if actions & {"test", "lint", "build"}:
        return Phase.VERIFICATION
    surveys = any(each.program == "git" and {"diff", "status"} & set(each.args[:1]) for each in assessment.commands)
    if actions & {"commit", "push"} or (surveys and effect == "read_only"):
        return Phase.REVIEW
    if effect in ("mutating", "destructive"):
        return Phase.IMPLEMENTATION
    return Phase.EXPLORATION if effect == "read_only" and actions - {"none"} else None


def _name_of(path: str) -> str:
    return excerpt(path.rstrip("/").rpartition("/")[2], 40)
