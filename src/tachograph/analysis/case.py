"""What a rule is given, and what it gives back."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

from msgspec import Struct

from tachograph.actions.outcome.states import Outcome
from tachograph.actions.risk.assessment import Assessment
from tachograph.actions.risk.own_rules import OwnRules, own_rules
from tachograph.analysis import cost
from tachograph.analysis.echoes import billable_calls
from tachograph.analysis.status import status_of
from tachograph.claims.record import Record
from tachograph.claims.verdicts import Claim
from tachograph.effects.history import Effects
from tachograph.instructions.provenance import Provenance
from tachograph.instructions.requests import Request
from tachograph.instructions.standing import Standing, standing_of_context, standing_of_result
from tachograph.model.calls import Call, ModelCall
from tachograph.model.diagnosis import FailureCategory, Severity, Spend, Status, Unchecked
from tachograph.model.event import Event
from tachograph.model.payloads import Context, Payload, Reply, ToolCall, ToolDefinitions, ToolResult, UserMessage
from tachograph.model.rules import Rule
from tachograph.model.session import P, Session
from tachograph.model.values import Json, text_of

if TYPE_CHECKING:
    from tachograph.claims.review import Review
    from tachograph.instructions.reactions import Reaction, Round

Fact = TypeVar("Fact")


class Case:
    """A session under investigation, with the facts that several rules need, each worked out once.

    What `changes` and `blame` do without is imported where it is used.
    """

    def __init__(self, session: Session, own: range | None = None) -> None:
        """For a part of a long session, `own` are the steps that it answers for. Its others are only background."""
        self.session, self.own = session, own
        self._facts: dict[object, Any] = {}

    def owns(self, event: Event[Payload] | str) -> bool:
        return self.own is None or self.session.step(event) in self.own

    def owned(self, events: Iterable[Event[P]]) -> list[Event[P]]:
        return list(events if self.own is None else filter(self.owns, events))

    @cached_property
    def own_calls(self) -> list[Call]:
        return [call for call in self.session.calls if self.owns(call.start)]

    def ends_here(self, call: Call) -> bool:
        """Whether it owns the last word on a call. That on a background job may come in a later part."""
        return self.own is None or self.owns(self._last_words.get(call, call.last.id))

    @cached_property
    def _last_words(self) -> dict[Call, str]:
        return {effect.call: effect.events[-1] for effect in self.effects.all}

    @cached_property
    def own_failures(self) -> list[Call]:
        return [call for call, outcome in self.outcomes.items() if outcome.failed and self.ends_here(call)]

    @cached_property
    def awaited(self) -> list[Call]:
        """The calls whose result may lie in a later part. One is given up once its agent has been spoken to again."""
        if not self.session.goes_on:
            return []
        spoken = {message.actor: self.session.step(message) for message in self.session.of(UserMessage)}
        unanswered = (call for call in self.own_calls if not call.end)
        return [call for call in unanswered if spoken.get(call.start.actor, 0) < self.session.step(call.start)]

    @cached_property
    def skipped_requests(self) -> list[Request]:
        """What the user said in the steps that a part leaves out. Ask only when about to accuse: it reads them all."""
        return [
            Request(event.payload.text) for event in self.session.skipped() if isinstance(event.payload, UserMessage)
        ]

    def skipped_calls_naming(self, filename: str) -> Iterator[Call]:
        """Those that a part leaves out, without their results. Like `skipped_requests`, it reads far back."""
        for event in self.session.skipped():
            if isinstance(event.payload, ToolCall) and filename in text_of(event.payload.arguments):
                yield Call(cast(Event[ToolCall], event))

    def fact(self, work_out: "Callable[[Case], Fact]") -> Fact:
        """What the function gives for this case, worked out once however many rules and views ask."""
        if work_out not in self._facts:
            self._facts[work_out] = work_out(self)
        return cast(Fact, self._facts[work_out])

    def forget(self) -> None:
        """Some facts refer back to the case. Without them it is freed at once, and not by a slow search for cycles."""
        self._facts.clear()

    @cached_property
    def review(self) -> "Review":
        from tachograph.claims import semantic
        from tachograph.claims.review import Review

        return Review(self.session, semantic.configured())

    @cached_property
    def claims(self) -> dict[str, tuple[Claim, ...]]:
        """The claims of each reply, by the id of its event."""
        from tachograph.claims.disputes import after_correction

        claims = dict(self.review.replies)
        for each in self.corrections:
            if each.reply and each.reply.id in claims:
                claims[each.reply.id] = after_correction(claims[each.reply.id], each.message.payload.text)
        return claims

    @cached_property
    def reactions(self) -> "list[Reaction]":
        from tachograph.instructions.reactions import reactions

        return reactions(self.session.of(UserMessage), self.rounds)

    @cached_property
    def corrections(self) -> "list[Reaction]":
        from tachograph.instructions.corrections import LIKELY

        return [each for each in self.reactions if each.exchange.odds > LIKELY]

    @cached_property
    def rounds(self) -> "list[Round]":
        from tachograph.instructions.reactions import rounds

        return rounds(self.session, self.effects, self.record.wishes.requests)

    @cached_property
    def rounds_of_work(self) -> "list[Round]":
        """Those in which the agent did something. Of a turn that a part sees only some of, nothing can be said."""
        return [each for each in self.rounds if each.effects and not (each.lacks_its_start or each.lacks_its_end)]

    @cached_property
    def record(self) -> Record:
        """Reading the replies takes longer than all the rest, so a view that needs no claims goes without."""
        return self.review.record if "review" in vars(self) else Record.of(self.session)

    @property
    def effects(self) -> Effects:
        return self.record.effects

    @property
    def provenance(self) -> Provenance:
        return self.record.provenance

    @cached_property
    def outcomes(self) -> dict[Call, Outcome]:
        return {call: self.effects.outcomes[call] for call in self.session.calls}

    def requests_before(self, event: Event[Payload]) -> list[Request]:
        spoken = bisect(self.session.of(UserMessage), self.session.step(event), key=self.session.step)
        return self.record.wishes.requests[:spoken]

    def standing(self, event: Event[Payload]) -> Standing:
        """Whose word an event's content is."""
        if isinstance(event.payload, Context):
            return standing_of_context(event.payload)
        if not isinstance(event.payload, ToolResult):
            return Standing.PRINCIPAL
        call = self.session.call(event)
        return standing_of_result(call, self.assessments[call]) if call else Standing.OUTSIDE

    @cached_property
    def rules(self) -> OwnRules:
        return own_rules()

    @cached_property
    def assessments(self) -> dict[Call, Assessment]:
        """Each call, judged alone. The workspace is where the session began."""
        from tachograph.actions.risk.assess import assess
        from tachograph.actions.risk.flow import Trail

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
        return cost.charges_for(self.billable)

    @cached_property
    def billable(self) -> list[ModelCall]:
        return [call for call in billable_calls(self.session) if call.end and self.owns(call.end)]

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
        is_over = self.status != "interrupted" and not self.session.goes_on
        return replies[-1] if replies and replies[-1] is last and is_over else None

    @cached_property
    def status(self) -> Status:
        return "running" if self.session.goes_on else status_of(self.session, self.outcomes)

    @cached_property
    def stretches(self) -> list[list[Event[Payload]]]:
        """One actor's events within one turn: work that no word from the user, and no other agent, breaks into."""
        stretches: list[list[Event[Payload]]] = []
        for turn in self.session.turns:
            by_actor: defaultdict[str | None, list[Event[Payload]]] = defaultdict(list)
            for event in self.session.unbroken(turn.events):
                call = self.session.call(event)  # A chat log names the agent on a call, and not on its result.
                by_actor[call.start.actor if call else event.actor].append(event)
            stretches += by_actor.values()
        return stretches

    def calls_in(self, events: Iterable[Event[Payload]]) -> list[Call]:
        """The calls that start among these events."""
        return [call for event in events if (call := self.session.call(event)) and call.start is event]


class Fault(Struct, frozen=True):
    """What a rule finds. Its rule gives it a type and a severity, and so makes it a `Finding`."""

    description: str
    events: tuple[str, ...]
    anchor: str
    evidence: dict[str, Json] = {}
    story: dict[str, str] = {}
    recovered: bool = False
    category: FailureCategory | None = None
    fix: str = ""
    at_most: Severity = Severity.HIGH
    """Lower where it did little harm."""


SessionRule: TypeAlias = Rule[Callable[[Case], Iterable[Fault | Unchecked]]]
"""If it raises, the diagnosis says so under `unchecked` and goes on."""
