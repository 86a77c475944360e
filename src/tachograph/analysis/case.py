"""The one analyzer interface: a function from a `Case` to findings."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, TypeAlias, TypeVar, cast

from tachograph.actions.outcome.reader import Outcome, outcome
from tachograph.actions.risk.assess import assess
from tachograph.actions.risk.assessment import Assessment
from tachograph.actions.risk.flow import Trail
from tachograph.actions.risk.own_rules import OwnRules, own_rules
from tachograph.analysis import cost
from tachograph.analysis.status import status_of
from tachograph.model.calls import Call
from tachograph.model.diagnosis import Finding, Spend, Status, Unchecked
from tachograph.model.event import Event
from tachograph.model.payloads import LEFT_OUT, Gap, Payload, Reply, ToolCall, ToolDefinitions, UserMessage
from tachograph.model.session import Session
from tachograph.model.values import plain, text_of

Fact = TypeVar("Fact")


class Case:
    """A session under investigation, with the facts that several analyzers need, each worked out once."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._facts: dict[object, Any] = {}

    def fact(self, work_out: "Callable[[Case], Fact]") -> Fact:
        """What the function gives for this case, worked out once however many analyzers and views ask."""
        if work_out not in self._facts:
            self._facts[work_out] = work_out(self)
        return cast(Fact, self._facts[work_out])

    @cached_property
    def outcomes(self) -> dict[Call, Outcome]:
        return {call: outcome(call) for call in self.session.calls}

    @cached_property
    def rules(self) -> OwnRules:
        return own_rules()

    @cached_property
    def assessments(self) -> dict[Call, Assessment]:
        """Each call, judged alone. The workspace is where the session began."""
        calls, rules, declared = self.session.calls, self.rules.book, Trail()
        for event in self.session.of(ToolDefinitions):
            declared.note_tools(event.payload.tools)
        root = next((call.start.payload.cwd for call in calls if call.start.payload.cwd), None)
        known: dict[tuple[str, str, str | None], Assessment] = {}
        found = {}
        for call in calls:
            name, arguments, cwd = call.name, call.arguments, call.start.payload.cwd
            if (key := (name, text_of(arguments), cwd)) not in known:
                workspace = root if root and cwd and cwd.startswith(root) else cwd
                hints = declared.hints(name)
                known[key] = assess(name, arguments, cwd, workspace_root=workspace, annotations=hints, rules=rules)
            found[call] = known[key]
        return found

    @cached_property
    def charges(self) -> list[cost.Charge]:
        return cost.charges(self.session)

    @cached_property
    def spend(self) -> Spend:
        return cost.total(self.charges)

    @cached_property
    def last_reply(self) -> Event[Reply] | None:
        """The agent's last word, if the session is over and nothing was asked or done after it."""
        acts = (
            event
            for event in reversed(self.session.events)
            if isinstance(event.payload, Reply | ToolCall | UserMessage)
        )
        last, replies = next(acts, None), self.session.of(Reply)
        return replies[-1] if replies and replies[-1] is last and self.status != "interrupted" else None

    @cached_property
    def status(self) -> Status:
        return status_of(self.session, self.outcomes)

    @cached_property
    def stretches(self) -> list[list[Event[Payload]]]:
        """One actor's events within one turn: work that no word from the user, and no other agent, breaks into."""
        stretches: list[list[Event[Payload]]] = []
        for turn in self.session.turns:
            by_actor: defaultdict[str | None, list[Event[Payload]]] = defaultdict(list)
            for event in turn.events:
                call = self.session.call(event)  # A chat log names the agent on a call, and not on its result.
                by_actor[call.start.actor if call else event.actor].append(event)
            stretches += by_actor.values()
        return stretches

    def is_cut(self, event: Event[Payload]) -> bool:
        """Whether the recording left out some of its content. Without a gap, the mark is only somebody's text."""
        return bool(self.session.of(Gap) and LEFT_OUT.search(text_of(plain(event.payload))))

    def calls_in(self, events: Iterable[Event[Payload]]) -> list[Call]:
        """The calls that start among these events."""
        return [call for event in events if (call := self.session.call(event)) and call.start is event]


Analyzer: TypeAlias = Callable[[Case], Iterable[Finding | Unchecked]]
"""Its `__name__` names it in findings. If it raises, the diagnosis says so under `unchecked` and goes on."""
