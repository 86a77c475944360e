"""The rows. They cite events and copy none, so a diff is read from the record. Reading them loads no rule."""

from collections.abc import Mapping
from typing import TypeAlias

from msgspec import Struct

from tachograph.actions.arguments import structured
from tachograph.analysis.echoes import echoed_step
from tachograph.effects.diffs import Hunk, hunks_of_call
from tachograph.model.calls import Call
from tachograph.model.event import Event
from tachograph.model.payloads import Payload, ToolCall, ToolResult
from tachograph.model.values import leaves

Quote: TypeAlias = tuple[int, int] | str
"""Where a text starts and ends in a call's arguments, or the text itself if it is not there as it is."""


class Written(Struct, frozen=True, array_like=True):
    """A change to a file that was applied."""

    event: str
    result: str | None
    step: int
    path: str
    """As full as the record allows."""
    by: str
    deletes: bool
    patch: Quote
    content: Quote | None

    @property
    def ids(self) -> tuple[str, ...]:
        return (self.event, self.result) if self.result else (self.event,)

    def call(self, events: Mapping[str, Event[Payload]]) -> Call | None:
        """None if the record has been altered so that it is gone."""
        found = (events.get(id or "") for id in (self.event, self.result))
        start, end = (event and (echoed_step(event, None) or event) for event in found)
        if start and isinstance(start.payload, ToolCall):
            return Call(start, end if end and isinstance(end.payload, ToolResult) else None)  # type: ignore[arg-type]
        return None

    def hunks(self, call: Call) -> tuple[Hunk, ...]:
        content = None if self.content is None else _quoted(self.content, call)
        return hunks_of_call(call, _quoted(self.patch, call), content)


class Place(Struct, frozen=True):
    event: str
    step: int


class Asked(Place, frozen=True, array_like=True):
    """A message from the user."""

    is_telling: bool
    """It says more than "yes, go on"."""


class CheckResult(Place, frozen=True):
    kind: str
    passed: bool | None
    command: str
    summary: str
    narrow: bool
    """It was given paths or a filter."""
    stale: bool = False
    """Code was edited after it."""
    stands: bool = False
    """No later run has taken its place."""


class Commit(Place, frozen=True):
    hash: str
    subject: str


class PullRequest(Place, frozen=True):
    number: int
    url: str


class GitStep(Place, frozen=True):
    kind: str
    command: str
    worked: bool | None


class Claimed(Place, frozen=True):
    """A reply of the main agent."""

    verdicts: list[str]
    """One for each of its claims."""


class Logbook(Struct, frozen=True):
    """Those of a session's parts add up. What takes the whole session is left to the reader."""

    project: str | None
    has_spans: bool
    """Events are then merged as the session is loaded, so they cannot be read one by one."""
    written: list[Written]
    asked: list[Asked]
    checks: list[CheckResult]
    """None is marked as stale or as standing."""
    commits: list[Commit]
    pull_requests: list[PullRequest]
    git: list[GitStep]
    last_replies: list[Claimed]
    """One, if there is any."""
    subagents: list[str]
    actors: list[str]
    """Those whose steps are in the record."""
    sequences: dict[str, int]
    """Where the store has the events of `written` and `asked`."""

    def __add__(self, later: "Logbook") -> "Logbook":
        """A background job may be in both, and the later knows how it ended."""
        retold = {row.event for rows in (later.checks, later.commits, later.pull_requests, later.git) for row in rows}
        return Logbook(
            project=self.project or later.project,
            has_spans=self.has_spans or later.has_spans,
            written=list(dict.fromkeys(self.written + later.written)),
            asked=self.asked + later.asked,
            checks=[row for row in self.checks if row.event not in retold] + later.checks,
            commits=list(dict.fromkeys(self.commits + later.commits)),
            pull_requests=self.pull_requests + later.pull_requests,
            git=[row for row in self.git if row.event not in retold] + later.git,
            last_replies=later.last_replies or self.last_replies,
            subagents=list(dict.fromkeys(self.subagents + later.subagents)),
            actors=list(dict.fromkeys(self.actors + later.actors)),
            sequences=self.sequences | later.sequences,
        )


def quote(text: str, call: Call) -> Quote:
    start = _arguments(call).find(text) if text else -1
    return text if start < 0 else (start, start + len(text))


def _quoted(quote: Quote, call: Call) -> str:
    return quote if isinstance(quote, str) else _arguments(call)[slice(*quote)]


def _arguments(call: Call) -> str:
    return "\n".join(leaf for _, leaf in leaves(structured(call.arguments)) if isinstance(leaf, str))
