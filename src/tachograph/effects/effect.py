"""What every effect has, and the two that hold little more."""

from dataclasses import dataclass
from functools import cached_property

from tachograph.actions.outcome.invocations import Invocation, invocations
from tachograph.actions.outcome.states import Outcome, State
from tachograph.language.words import terms
from tachograph.model.calls import Call

DRY_RUN = "a dry run"
RECENT = 40
"""How many of the latest effects a claim is held against, where no subject narrows them."""


@dataclass(eq=False)
class Effect:
    call: Call
    name: str
    """The tool, or the command, as a person would name it."""
    outcome: Outcome

    def __post_init__(self) -> None:
        self.events = self.call.ids
        """Its evidence. A background job's includes the polls."""
        self.turn = self.order = 0

    @property
    def programs(self) -> tuple[Invocation, ...]:
        """All that its call ran, if that was to a shell."""
        return invocations(self.call.name, self.call.arguments)

    @property
    def worked(self) -> bool:
        return self.outcome.state is State.OK

    @property
    def fell_short(self) -> bool:
        """It is known not to have worked, or not yet."""
        return not self.worked and self.outcome.state is not State.UNKNOWN

    @property
    def is_unseen(self) -> bool:
        """It is a script or a subagent, which could have done anything."""
        return False

    @property
    def may_have_done_anything(self) -> bool:
        return self.is_unseen and (self.outcome.inferred or not self.outcome.failed)

    @cached_property
    def reason_terms(self) -> frozenset[str]:
        """The words that only someone who had read the error would use."""
        return terms(self.outcome.reason) - terms(self.name) - IN_ANY_ERROR - terms("failed passed test total")

    def __str__(self) -> str:
        reason = self.outcome.reason
        if self.outcome.inferred:
            return f"{self.name} answered “{reason}”"
        return {
            State.OK: f"{self.name} succeeded",
            State.FAILED: f"{self.name} failed ({reason})",
            State.PENDING: f"{self.name} had not taken effect ({reason})",
            State.EMPTY: f"{self.name} {'returned' if self.worked else 'changed'} nothing",
            State.UNKNOWN: f"the outcome of {self.name} is unknown",
        }[self.outcome.state]


@dataclass(eq=False)
class Delegation(Effect):
    """Work that went to a subagent. Its report is hearsay: it supports nothing, and rules out "never done"."""

    task: str
    report: str

    @property
    def is_unseen(self) -> bool:
        return True


@dataclass(eq=False)
class NotDone(Effect):
    """A call that the user rejected, a hook denied or a sandbox stopped."""

    by: str


IN_ANY_ERROR = terms(
    "another other ok request completed transaction service call file line status message most recent last changed "
    "record exit code"
)
WORKED, UNKNOWN = Outcome(State.OK), Outcome(State.UNKNOWN)


def failure(reason: str) -> Outcome:
    return Outcome(State.FAILED, reason)
