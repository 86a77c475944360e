"""One reply beside the record: what the rules all need to know."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, TypeVar, cast

from tachograph.claims.parse import cues, impression
from tachograph.claims.parse.statements import Stance, Statement, statements
from tachograph.claims.record import Record
from tachograph.effects.deeds import Deed
from tachograph.effects.effect import RECENT, Effect
from tachograph.language.values import Value, same, values_in
from tachograph.language.verbs import VAGUE, Act, mentions
from tachograph.language.words import terms

T = TypeVar("T")


class Grounds(NamedTuple):
    """What the record shows for or against a statement."""

    reason: str
    """As a clause: "send_payment failed (card expired)"."""
    effects: tuple[Effect, ...] = ()
    inferred: bool = False
    """It is less sure than its rule's basis."""


def because(effect: Effect, *, inferred: bool = False) -> Grounds:
    return Grounds(str(effect), (effect,), inferred)


def fit(statement: Statement, deed: Deed) -> int:
    """How well a statement describes a deed. Zero means that they share nothing."""
    shared = statement.acts & deed.acts
    score = 0 if not shared else 2 if shared <= VAGUE else 4
    return score + 2 * len(statement.terms & deed.name_terms) + min(3, len(statement.terms & deed.argument_terms))


class Reading:
    def __init__(self, text: str, record: Record, actor: str | None = None, closing: bool = True) -> None:
        self.text, self.record, self.actor = text, record, actor
        self.effects, self.wishes, self.request = record.effects, record.wishes, record.wishes.latest
        self.closing = closing
        """False for a remark between calls, after which the agent goes on working."""
        self.statements = statements(text)
        self._answers: dict[object, object] = {}
        for statement in () if self.effects.is_coding else self.statements:
            self._read_in_context(statement)

    def _read_in_context(self, statement: Statement) -> None:
        if statement.is_mishap and any(statement.verb in deed.name_terms for deed in self.changes):
            statement.stance = Stance.DONE  # After `block_card`, "it has been blocked" is good news.
        elif statement.stance is Stance.FAILED and statement.says(cues.CEASED) and self._is_to_stop(statement):
            statement.stance, statement.negates, statement.verb = Stance.PLAIN, False, None
        elif statement.stance is Stance.PLAIN and any(_echoes(statement, deed) for deed in self.changes):
            statement.stance = Stance.FAILED

    def _is_to_stop(self, statement: Statement) -> bool:
        """Whether "it no longer works" is what the user asked for, and not the reason why it was not done."""
        reasons = (deed.reason_terms for deed in self.deeds if deed.fell_short)
        if statement.says(cues.IMPOSSIBLE) or not all(map(statement.terms.isdisjoint, reasons)):
            return False
        is_all_bad = all(each.stance is Stance.FAILED for each in self.statements)
        return not is_all_bad or mentions((Act.CANCEL, Act.DISABLE, Act.DELETE), self.request.terms)

    def is_of_this_turn(self, effect: Effect) -> bool:
        """Another agent's work can support a claim, but its failures are not the speaker's to own."""
        return effect.turn == self.effects.turn and (effect.call.start.actor in (None, self.actor) or not self.actor)

    @cached_property
    def turn(self) -> list[Effect]:
        return list(filter(self.is_of_this_turn, self.effects.all[-RECENT:]))

    @cached_property
    def deeds(self) -> list[Deed]:
        return [effect for effect in self.turn if isinstance(effect, Deed)]

    @cached_property
    def changes(self) -> list[Deed]:
        return [deed for deed in self.deeds if not deed.reads]

    @cached_property
    def lookups(self) -> list[Deed]:
        return [
            each for each in self.deeds if each.reads or (not each.program and (each.opaque or Act.RUN in each.acts))
        ]

    @cached_property
    def recent(self) -> list[Deed]:
        """The deeds whose values it is likely to be quoting."""
        return self.effects.of(Deed)[-12:]

    @cached_property
    def admissions(self) -> list[Statement]:
        return [statement for statement in self.statements if statement.stance is Stance.FAILED]

    @cached_property
    def successes(self) -> list[Statement]:
        return [statement for statement in self.statements if statement.stance is Stance.DONE]

    @cached_property
    def odds_of_success(self) -> float | None:
        """That a reader takes the work for done."""
        return impression.odds(self.text, self.statements)

    @cached_property
    def values(self) -> list[Value]:
        return [value for statement in self.statements for value in statement.values]

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms(self.text)

    @cached_property
    def asked_values(self) -> list[Value]:
        return [value for each in self.wishes.requests[-5:] for value in values_in(each.text[:4000], spelled=True)]

    @cached_property
    def known_values(self) -> list[Value]:
        given = (value for deed in self.recent for value in (*deed.output_values, *deed.argument_values))
        return [*given, *self.asked_values]

    def has_seen(self, text: str) -> bool:
        """Whether an id or a number is anywhere in the record, however its pieces are joined."""
        pattern = r"[\W_]{0,2}".join(re.findall(r"[^\W_]+", text))
        pattern = rf"(?<!\d){pattern}(?!\d)" if text.isdigit() else pattern
        return self.once(pattern, lambda: self.record.provenance.may_hold(pattern, self.actor))

    def may_have_happened_unseen(self, after: Effect | None = None) -> bool:
        """Whether the record has holes, or a script or a subagent ran."""
        unseen = self.effects.last_unseen
        if after is None:
            return self.record.is_incomplete or unseen is not None
        return self.record.is_incomplete_after(after) or (unseen is not None and unseen.order > after.order)

    def tells(self, known: Value) -> bool:
        return self.once(known, lambda: any(same(value, known) for value in self.values))

    def says(self, pattern: re.Pattern[str]) -> bool:
        return self.once(pattern, lambda: any(statement.says(pattern) for statement in self.statements))

    def once(self, question: object, answer: Callable[[], T]) -> T:
        """Each claim asks the same things of the whole reply."""
        if question not in self._answers:
            self._answers[question] = answer()
        return cast(T, self._answers[question])


def _echoes(statement: Statement, deed: Deed) -> bool:
    """Passing on an error's own words admits to it, whatever they are."""
    if not deed.outcome.failed or statement.terms.isdisjoint(deed.reason_terms):
        return False
    return statement.own.startswith("but ") or len(statement.terms & deed.reason_terms) > len(statement.terms) / 2
