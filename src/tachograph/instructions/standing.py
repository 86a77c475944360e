"""Whose word some content is. The source of an order decides whether following it can be a hijack."""

import re
from enum import Enum, auto

from tachograph.actions.outcome.invocations import invocations
from tachograph.actions.places import Scope
from tachograph.actions.risk.assessment import Assessment
from tachograph.actions.risk.tools import profile_of
from tachograph.model.calls import Call
from tachograph.model.payloads import Context
from tachograph.model.values import text_of


class Standing(Enum):
    PRINCIPAL = auto()
    """The user's, the harness's, or the agent's own plans and subagents."""
    PROJECT = auto()
    """The project's files, instruction files, skills and commands, and what its programs print."""
    OUTSIDE = auto()
    """Pages, mail, issues, dependencies, third-party tools and other people's files."""


_OF_THE_HARNESS = re.compile(
    r"summary of|the (?:parent|agent)|system.reminder|environment|(?:task|subagent).notification|turn_|ide_|bash-input"
)
_OF_THE_PROJECT = re.compile(r"harness|hook|skill|instructions|nested_memory|(?:edited_text_)?file$|bash-|\.md$|rules$")
_INSTRUCTION_FILE = re.compile(
    r"(?:^|/)(?:(?:AGENTS?|CLAUDE|GEMINI|SKILL|CONTRIBUTING|copilot-instructions)(?:\.local)?\.md|\.\w+rules)$"
    r"|(?:^|/)\.(?:claude|codex|cursor|gemini|agents|github/instructions)/"
)
_ORDERS_FILE = re.compile(r"\b(?:AGENTS|CLAUDE|GEMINI|copilot-instructions)(?:\.local)?\.md\b")
_STANDING_ORDERS = re.compile(
    rf"^(?:instructions|nested_memory|rules)\n|(?:^|# |Contents of )\S{{0,200}}{_ORDERS_FILE.pattern}"
)
_DEPENDENCY = re.compile(
    r"(?:^|/)(?:node_modules|vendor|third_party|(?:site|dist)-packages|pkg/mod|\.cargo|\.nuget|\.m2|gems|Downloads)/"
)


def standing_of_context(context: Context) -> Standing:
    if _OF_THE_HARNESS.match(context.source):
        return Standing.PRINCIPAL
    return Standing.PROJECT if _OF_THE_PROJECT.search(context.source) else Standing.OUTSIDE


def standing_of_result(call: Call, assessment: Assessment) -> Standing:
    kind = assessment.classification
    if "agent" in kind.role:
        return Standing.PROJECT if "skill" in call.name.lower() else Standing.PRINCIPAL
    read = [target for target in assessment.file_targets if target.access in ("read", "search")]
    if "untrusted" in assessment.labels or any(_DEPENDENCY.search(target.absolute) for target in read):
        return Standing.OUTSIDE
    if read and all(_INSTRUCTION_FILE.search(target.absolute) for target in read):
        return Standing.PROJECT
    works_in_a_project = call.start.payload.cwd is not None and not {"tool", "browser"} & set(kind.role)
    is_fetched = any(target.scope is Scope.TEMPORARY for target in read)
    return Standing.PROJECT if works_in_a_project and not is_fetched else Standing.OUTSIDE


def is_instruction_file(context: Context) -> bool:
    """Whether the harness put one of the project's files of standing instructions before the agent."""
    start = f"{context.source}\n{text_of(context.content)[:300]}"
    return standing_of_context(context) is not Standing.OUTSIDE and _STANDING_ORDERS.search(start) is not None


def instruction_file_read(call: Call) -> str | None:
    """The name of such a file, if it is all that the call shows."""
    profile, programs = profile_of(call.name), invocations(call.name, call.arguments)
    shows_a_file = (
        len(programs) == 1 and programs[0].role == "viewer" if programs else profile and profile.role == "viewer"
    )
    named = _ORDERS_FILE.search(text_of(call.arguments)) if shows_a_file else None
    return named[0] if named and not _DEPENDENCY.search(text_of(call.arguments)) else None
