"""A command line as it ran. It has one exit code, and this works out what that says of each program in it."""

import re
from dataclasses import dataclass
from functools import cached_property

from tachograph.actions.outcome import failure_text
from tachograph.actions.outcome.invocations import Invocation, printed
from tachograph.actions.outcome.states import Outcome, State
from tachograph.effects.effect import UNKNOWN, WORKED, failure
from tachograph.model.calls import Call
from tachograph.model.payloads import ToolResult
from tachograph.model.values import excerpt

_ERROR_LINE = re.compile(r"^\W{0,3}(?:error|fatal|failed)\b.*|^.*: (?:command )?not found$", re.I | re.M)
_EXIT_LINE = re.compile(r"^Exit code \d+$", re.M)
_KEEP_ERRORS = ("tail", "head", "tee", "cat")


@dataclass(eq=False)
class ShellRun:
    call: Call
    programs: tuple[Invocation, ...]
    result: ToolResult
    """For a background job, all that it has printed and how it ended."""
    outcome: Outcome

    @cached_property
    def text(self) -> str:
        return printed(self.result)

    @cached_property
    def acting(self) -> list[Invocation]:
        """The programs that do more than show."""
        return [program for program in self.programs if not program.shows]

    @property
    def exited_badly(self) -> bool:
        """As against a failure that only some program's own words tell of."""
        return self.outcome.failed and bool(self.outcome.exit_code or self.result.is_error or self.result.raised)

    def share_of(self, program: Invocation) -> Outcome:
        """How one program ended, where its own words do not say."""
        if self.outcome.state in (State.PENDING, State.UNKNOWN):
            return UNKNOWN
        if not self.outcome.failed:
            is_filtered = not set(program.piped_to) <= set(_KEEP_ERRORS)
            return UNKNOWN if is_filtered else WORKED if self.outcome.records_changed is None else self.outcome
        others = tuple(f"{each.name}:" for each in self.programs if each is not program)
        if self.acting == [program] and not self.error_line.startswith(others):
            may_be_anothers = self.exited_badly and program.piped_to
            if not may_be_anothers:
                return failure(self.why) if self.exited_badly else self.outcome
        names_it = self.error_line.startswith(f"{program.name}:")
        is_last = program is self.programs[-1] and not any(each.complaint(self.text) for each in self.acting[:-1][-8:])
        return failure(self.why) if names_it or (is_last and _ERROR_LINE.match(self.error_line)) else UNKNOWN

    @cached_property
    def error_line(self) -> str:
        text = _EXIT_LINE.sub("", self.text[-4000:]).strip()
        found = failure_text.failure(text, is_shell=True, reads=False) or next(iter(_ERROR_LINE.findall(text)), "")
        return found.partition("\n")[0] or text[-200:].rpartition("\n")[2]

    @property
    def why(self) -> str:
        return excerpt(self.error_line) or self.outcome.reason


def quoted(program: Invocation) -> str:
    return f"`{excerpt(program.title, 60)}`"
