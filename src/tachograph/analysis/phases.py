"""Which phase of the work a tool call belongs to, and a few words that say what it does."""

import re
from enum import StrEnum
from typing import NamedTuple

from tachograph.actions.verbs import Deed, deed_of, shell_command, words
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
    label: str
    file: str | None = None


_BY_TOOL_WORD = {
    **dict.fromkeys(("todo", "todos", "todowrite", "plan", "think", "thinking"), Phase.PLANNING),
    **dict.fromkeys(("test", "tests", "lint", "verify", "validate", "diagnostics"), Phase.VERIFICATION),
    **dict.fromkeys(("diff", "review", "commit", "submit"), Phase.REVIEW),
}
# In order of weight: a line that edits a file and then prints it is an edit.
_BY_COMMAND = {
    Phase.VERIFICATION: re.compile(
        r"(?:py\.?test|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|ruff check|mypy|pyright|flake8|pylint"
        r"|eslint|tsc|shellcheck|(?:npm|pnpm|yarn|bun|cargo|go|make|mvn|gradlew?|dotnet|swift|mix)(?: run)? "
        r"(?:test|check|lint|build|vet|clippy|verify|typecheck)|(?:run_?)?tests?[_.]\w+)\b"
    ),
    Phase.IMPLEMENTATION: re.compile(
        r"(?:sed -i|tee|touch|mkdir|mv|cp|rm|ln|chmod|patch|apply_patch|\w+ (?:install|apply|uninstall))\b"
        r"|(?:cat|echo|printf) [^>]*(?<![\d&])>(?! ?/dev/|&)"
    ),
    Phase.REVIEW: re.compile(r"(?:git (?:diff|status|add|commit|push)|gh pr|diff)\b"),
    Phase.EXPLORATION: re.compile(
        r"(?:ls|cat|head|tail|nl|sed|grep|rg|find|fd|tree|wc|pwd|which|stat|curl|git (?:log|show|blame|grep))\b"
    ),
}
# What stands before the program that matters: variables, wrappers, interpreters and folders.
_RUN_UP = re.compile(
    r"(?:\w++=\S*+ |(?:sudo|time|env|npx|timeout \S++|(?:uv|poetry) run|(?:ba|z)?sh(?: -l?c)?|python[\d.]*+(?: -m)?) "
    r"|[\w.~-]*+/|['\"(])*+"
)
_CHANGE_OF_FOLDER = re.compile(r"^cd \S++ *(?:&&|;)")
_FILE_KEYS = ("file_path", "filePath", "path", "filename", "file", "target_file", "absolute_path", "notebook_path")
_SUBJECT_KEYS = ("pattern", "query", "url", "description", "name")
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.MULTILINE)
_LONGEST_COMMAND = 2000


def work_of(call: ToolCall) -> Work:
    arguments = call.arguments if isinstance(call.arguments, dict) else {"input": call.arguments}

    def first(keys: tuple[str, ...]) -> str | None:
        return next((value for key in keys if isinstance(value := arguments.get(key), str) and value), None)

    name, file, command = call.name.rpartition("__")[2], first(_FILE_KEYS), shell_command(arguments)
    if patched := _PATCHED.search(first(("input", "patch", "patchText")) or ""):
        file = patched[1].strip()
    if command and not file:
        return Work(_phase_of_command(command), f"Run {excerpt(_CHANGE_OF_FOLDER.sub('', command), 60)}")
    if command:  # An editor that does several jobs names the one at hand.
        name = excerpt(command, 30)
    subject = re.split(r"[/\\]", file.rstrip("/\\"))[-1] if file else first(_SUBJECT_KEYS)
    label = f"{' '.join(words(name)).capitalize() or 'Call a tool'} {excerpt(subject, 50)}"
    return Work(_phase_of_tool(name), label.strip(), file)


def _phase_of_tool(name: str) -> Phase | None:
    if named := next((_BY_TOOL_WORD[word] for word in words(name) if word in _BY_TOOL_WORD), None):
        return named
    deed = deed_of(name)
    return None if deed is None else Phase.EXPLORATION if deed is Deed.READ else Phase.IMPLEMENTATION


def _phase_of_command(command: str) -> Phase | None:
    line = command[:_LONGEST_COMMAND]
    if "<<" in line:  # What follows that line is data.
        line = line[: line.index("<<")] + line[line.index("<<") :].partition("\n")[0]
    # The first program of a pipeline does the work; the rest only trim its output.
    parts = [" ".join(part.split()) for part in re.split(r"&&|\|\||[;\n]", line)]
    programs = [_RUN_UP.sub("", part, count=1) for part in parts]
    return next((phase for phase, pattern in _BY_COMMAND.items() if any(map(pattern.match, programs))), None)
