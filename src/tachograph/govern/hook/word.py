"""Holds the agent to the rules that its user gave in this session, as the diagnosis reads them."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import TypeVar

import msgspec

from tachograph.actions.risk.assessment import Verdict
from tachograph.actions.risk.tools import profile_of
from tachograph.evidence.redaction import Redactor
from tachograph.govern.history import Orders, Word
from tachograph.govern.ruling import Objection
from tachograph.instructions.constraints import USER, Constraint, Constraints
from tachograph.instructions.dictation import (
    commands_agreed,
    commands_ordered,
    deletions_ordered,
    deletions_planned,
    files_spoken_of,
    orders_undoing,
    plans_ordered,
    settings_ordered,
    speaks_against_the_plan,
)
from tachograph.instructions.prohibitions import Ban, Instruction
from tachograph.language.tokens import readable
from tachograph.model.calls import Call
from tachograph.model.event import Event, Origin
from tachograph.model.payloads import Payload, Reply, ToolCall, ToolResult, UserMessage
from tachograph.model.routes import HOOK
from tachograph.model.values import Json, excerpt, plain, text_of

P = TypeVar("P", bound=Payload)

_MOST_RULES = 50
_MARKDOWN = re.compile(r"[\w./-]{1,300}\.md\b")


class Listener:
    """Takes up from a `Word`, and leaves it as it should be kept."""

    def __init__(self, word: Word, redactor: Redactor) -> None:
        self._word, self._redactor = word, redactor
        self._constraints = Constraints()
        kept = msgspec.convert(word.rules, list[tuple[Instruction, Ban]])
        self._constraints.in_force = [Constraint(*each, USER, _event(UserMessage())) for each in kept]
        self._constraints.done = set(msgspec.convert(word.done, list[Ban]))

    def hear(self, said: Iterable[Payload], drafts: Collection[str] = ()) -> None:
        """The user's messages, and the replies that they answer. `drafts` are the files that the session has edited."""
        proposal = ""
        for payload in said:
            self._constraints.add(_event(payload))
            if isinstance(payload, UserMessage):
                text = payload.text
                named = [commands_ordered(text), deletions_ordered(text), commands_agreed(text, proposal)]
                commands, deletions, agreed = self._redacted(named)
                wishes = settings_ordered(text), orders_undoing(text), files_spoken_of(text, drafts)
                self._word.orders = Orders(commands, deletions, agreed, *wishes)
                self._word.planned = [] if speaks_against_the_plan(text) else self._word.planned
                self._word.plans = self._redacted(plans_ordered(text))
                self._word.messages += 1
            proposal = payload.text if isinstance(payload, Reply) else ""
        self._keep()

    def objections(self, call: ToolCall, call_id: str) -> Iterator[Objection]:
        breaches = self._constraints.breaches(Call(_event(call), None))
        self._keep()
        for breach in breaches[:1]:
            quote = breach.constraint.instruction.quote
            self._word.asked = {} if breach.lasts else {call_id: quote}
            yield Objection(Verdict.ESCALATE, f"The user said “{excerpt(quote.rstrip('.'), 200)}”", "users-word")

    def saw_result(self, call: ToolCall, result: ToolResult, call_id: str) -> None:
        """A person who lets one such edit through is not asked about the next. A push is asked about each time."""
        constraints, waived = self._constraints, self._word.asked.pop(call_id, None)
        constraints.in_force = [each for each in constraints.in_force if each.instruction.quote != waived]
        constraints.add(end := _event(result), Call(_event(call), end))  # It may be the user's answer to a question.
        self._keep()
        self._read_plan(call, result)

    def _read_plan(self, call: ToolCall, result: ToolResult) -> None:
        """Only until the agent does anything else with it, since it could write in what it likes."""
        word, profile = self._word, profile_of(call.name)
        paths = _MARKDOWN.findall(text_of(call.arguments)[:2000].lower())
        if not any(plan in path for plan in word.plans for path in paths):
            return
        if profile and profile.role == "viewer":
            planned = word.planned + deletions_planned(readable(result.output))
            word.planned = self._redacted(planned[-_MOST_RULES:])
        elif not (profile and profile.role in ("search", "agent")):
            word.plans = []

    def _redacted(self, value: Json) -> Json:
        return msgspec.json.decode(self._redactor.encode(value))

    def _keep(self) -> None:
        rules = [(each.instruction, each.ban) for each in self._constraints.in_force if each.source == USER]
        self._word.rules = self._redacted(plain(msgspec.to_builtins(rules[-_MOST_RULES:])))
        self._word.done = msgspec.to_builtins(sorted(self._constraints.done))


def _event(payload: P) -> Event[P]:
    return Event("", "", 0, payload, Origin(HOOK), 0.0)
