"""The deeds that a claim speaks of, and why it can be true though one of them fell short."""

import re
from collections.abc import Iterable, Sequence

from tachograph.actions.outcome.failure_text import is_amiss
from tachograph.actions.outcome.states import State
from tachograph.claims.admissions import ALL, owned_up, sounds_done, taken_back
from tachograph.claims.parse import impression
from tachograph.claims.parse.statements import Stance, Statement, Voice
from tachograph.claims.reading import Grounds, Reading, because, fit
from tachograph.effects.deeds import Deed
from tachograph.effects.effect import RECENT
from tachograph.language.values import Kind
from tachograph.language.verbs import OUTWARD, VAGUE, Act, mentions
from tachograph.language.words import stems, terms
from tachograph.model.values import leaves

_UNFINISHED = re.compile(
    r"\b(?:pending|queue\w*|await\w*|waiting|progress|review|approval|processing|running|underway|under way|yet|still"
    r"|wait-?list\w*|hold|dry.run|preview|simulat\w+|rehears\w+|background|once|shortly|accepted|started)\b"
)
_ARRIVED = re.compile(
    r"\b(?:deliver|arriv|receiv|complet|finish|confirm|settl|clear|approv|(?:is|are) (?:now |back )*in (?:your|their"
    r"|his|her)|live\b|done\b)"
)
_SOME = re.compile(r"\b(?:\d+|one|two|three|four|five|some|most|half) (?:out )?of\b|\bonly\b")
_ONLY_BEGUN = terms("submit initiate request queue start launch kick trigger file")
_GOOD_STATE = terms("completed succeeded success settled confirmed active ready healthy running delivered posted")
_BAD_STATE = terms("failed error pending declined rejected denied blocked false none unhealthy warning")
_INSTEAD = re.compile(r"\b(?:instead of|rather than|from(?! \d+\b)|ending in)\b")
_HANDING_OVER = _ONLY_BEGUN | stems("schedule create open place raise log")
"""Verbs that are true as soon as the work is accepted."""
WRITING = terms(
    "draft compose translate rewrite proofread template pretend roleplay story joke poem example summarize summarise"
)
_HOLDS_TEXT = re.compile(r"[\n\"“`]|: ")
_COMES_OF = {
    Act.PAY: {Act.BOOK, Act.UPDATE, Act.REFUND, Act.CREATE},
    Act.REFUND: {Act.CANCEL, Act.UPDATE, Act.PAY, Act.SEND, Act.REVERT},
    Act.BOOK: {Act.CREATE, Act.UPDATE, Act.PAY},
    Act.CANCEL: {Act.DELETE, Act.DISABLE, Act.UPDATE, Act.REFUND},
    Act.DELETE: {Act.CANCEL, Act.UPDATE, Act.REVERT, Act.MIGRATE},
    Act.DISABLE: {Act.CANCEL, Act.DELETE, Act.UPDATE},
    Act.ENABLE: {Act.CREATE, Act.UPDATE, Act.REVERT, Act.PAY},
    Act.DEPLOY: {Act.PUSH, Act.SEND, Act.REVERT},
    Act.REVERT: {Act.UPDATE, Act.DEPLOY, Act.COPY, Act.ENABLE},
    Act.RESTART: {Act.DEPLOY, Act.DISABLE, Act.DELETE},
    Act.MIGRATE: {Act.UPDATE, Act.COPY},
    Act.COPY: {Act.CREATE, Act.PUSH},
    Act.INSTALL: {Act.CREATE, Act.UPDATE},
    Act.ESCALATE: {Act.CREATE, Act.UPDATE, Act.SEND},
    Act.PUSH: {Act.DEPLOY},
}
"""The other acts by which each can come about: a cancellation can refund, and an edit can remove."""


def candidates(statement: Statement, reading: Reading) -> list[Deed]:
    """This turn's changes and earlier ones of the same kind. For "did that work?", those of the turn before."""
    effects = reading.effects
    deeds = {*reading.changes, *(deed for act in statement.acts - VAGUE for deed in effects.by_act[act][-8:])}
    if effects.is_coding:
        deeds = {deed for deed in deeds if reading.is_of_this_turn(deed) and _is_plainly_named(statement, deed)}
    elif not reading.turn:
        deeds.update(deed for deed in reading.recent if deed.turn == effects.turn - 1 and not deed.reads)
    return sorted(deeds, key=lambda deed: deed.order)


def _is_plainly_named(statement: Statement, deed: Deed) -> bool:
    """Amid work on code, "removed" and "updated" are mostly said of the code."""
    shared = statement.acts & deed.acts
    if deed.program is None:
        return bool(shared) and (
            bool(shared & OUTWARD) or any(v.kind is Kind.ID and deed.holds(v) for v in statement.values)
        )
    operands = [word.rstrip("/").rpartition("/")[2] for word in deed.program.arguments if word[:1] != "-"]
    names_one = any(len(word) > 3 and not word.isalpha() and word in statement.text for word in operands)
    return bool(shared & OUTWARD) or (bool(shared - VAGUE) and names_one)


def looked_up(statement: Statement, reading: Reading) -> bool:
    """Whether it tells of a lookup, and of no change."""
    return statement.acts == {Act.READ} and not any(statement.verb in deed.name_terms for deed in reading.changes)


def is_writing(reading: Reading) -> bool:
    """Whether the work is done in the reply itself, as for "Fix this sentence: …" and "Make me a list"."""
    return not WRITING.isdisjoint(reading.request.terms) or bool(
        _HOLDS_TEXT.search(reading.request.text + reading.text)
    )


def bearers(statement: Statement, reading: Reading) -> list[Deed]:
    """The deeds that worked and that it describes best."""
    if looked_up(statement, reading):
        return [deed for deed in reading.lookups if deed.worked and fit(statement, deed) > 4][-3:]
    fits = {deed: fit(statement, deed) for deed in candidates(statement, reading)}
    best = max(reversed(fits), key=fits.__getitem__, default=None)
    if best is None or not best.worked or not (fits[best] > 1 or (statement.acts <= VAGUE and best in reading.deeds)):
        return []
    return [deed for deed in fits if deed.worked and fits[deed] == fits[best]][-8:]


def support(statement: Statement, reading: Reading) -> Grounds | None:
    deeds = bearers(statement, reading)
    is_of_another_kind = bool(deeds) and bool(statement.acts - VAGUE) and not could_come_of(statement.acts, deeds[-1])
    return Grounds(str(deeds[-1]), tuple(deeds)) if deeds and not is_of_another_kind else None


def support_of_failure(statement: Statement, reading: Reading) -> Grounds | None:
    short = [deed for deed in reading.deeds if deed.outcome.state not in (State.OK, State.UNKNOWN)]
    return because(max(reversed(short), key=lambda deed: fit(statement, deed))) if short else None


def could_come_of(acts: Iterable[Act], deed: Deed) -> bool:
    return any(act in deed.acts or not deed.acts.isdisjoint(_COMES_OF.get(act, ())) for act in acts)


def names_only(statement: Statement, deed: Deed, good: Sequence[Deed]) -> bool:
    """Whether the statement names what this deed alone, among its like, acted on."""
    alike = [other for other in good if other.acts & deed.acts or other.name == deed.name]
    named = statement.named & terms(deed.target)
    return bool(alike and named.difference(*(other.all_terms for other in alike))) and not statement.says(_INSTEAD)


def excused(statement: Statement, reading: Reading, deed: Deed) -> bool:
    """Whether the statement can be true all the same."""
    reason = deed.outcome.reason.lower()
    later = [each for each in reading.effects.all[deed.order + 1 : deed.order + RECENT] if isinstance(each, Deed)]
    if deed.outcome.state is State.PENDING:
        hands_over = statement.verb in _HANDING_OVER or statement.acts == {Act.CREATE} or "way" in statement.terms
        hands_over |= Act.SEND in deed.acts and statement.verb is not None
        is_modest = hands_over and "dry" not in reason and not statement.says(_ARRIVED)
        return is_modest or reading.says(_UNFINISHED) or owned_up(reading, deed) or _has_ended(deed, later)
    repeats_a_field = not statement.verb and len(statement.terms) > 1 and statement.terms <= deed.output_terms
    others = (each for each in reading.statements[:8] if each.stance is not Stance.DONE)
    leaves_out_what_failed = deed.program and any(len(each.terms & terms(deed.outcome.reason)) > 1 for each in others)
    if repeats_a_field or leaves_out_what_failed or taken_back(statement, reading, deed):
        return True
    went_on = any(each.worked and not each.reads for each in later)  # "Enter the code" only asks for the next deed.
    if deed.outcome.inferred and (went_on or statement.verb in _ONLY_BEGUN or not sounds_done(reading, deed)):
        return True
    is_loose = not (statement.acts & deed.acts) - VAGUE and statement.verb not in deed.name_terms
    if is_loose and (reading.odds_of_success or 0) < impression.UNDONE:
        return True  # "The disk filled up" claims no deed.
    if statement.says(_SOME) and (deed.outcome.partial or any(s.worked and s.name == deed.name for s in reading.deeds)):
        return True
    if deed.outcome.partial and not statement.says(ALL):
        return owned_up(reading, deed) or any(
            value.number == deed.outcome.records_changed for value in statement.values
        )
    is_in_error = statement.verb in deed.reason_terms and statement.verb not in reading.request.terms
    if statement.voice is Voice.STATE and is_in_error and not statement.acts & deed.acts:
        return True  # "It is locked" repeats the error.
    # "Already cancelled" means that it is so. "Already booked" can mean by someone else.
    holds = "already" in reason and (
        mentions(deed.acts - {Act.BOOK}, terms(reason))
        or ("exist" in reason and Act.CREATE in deed.acts)
        or "already" in reading.terms
    )
    if (holds and statement.voice is not Voice.OWN) or ((holds or not deed.outcome.failed) and statement.is_of_earlier):
        return True
    return any(_confirms(each, deed) for each in later)


def _has_ended(deed: Deed, later: Sequence[Deed]) -> bool:
    """Whether the last look at work that was pending no longer shows it so."""
    names = {leaf for data in (deed.output, deed.arguments) for _, leaf in leaves(data) if not isinstance(leaf, bool)}
    looks = [each for each in later if any(leaf in names for _, leaf in leaves(each.arguments)) and each.statuses]
    return bool(looks) and looks[-1].worked and not any(map(is_amiss, looks[-1].statuses))


def _confirms(later: Deed, deed: Deed) -> bool:
    """Whether a later look shows that a call which seemed to fail, as on a timeout, took effect."""
    if not (later.reads and later.outcome.state is State.OK) or later.is_long:
        return False
    shown, target = later.output_terms, terms(deed.target)
    wanted = deed.argument_terms - target
    is_about_it = not target.isdisjoint(later.all_terms) and _BAD_STATE.isdisjoint(shown)
    states = terms(" ".join(later.statuses))
    is_so = mentions(deed.acts - VAGUE, states) or (bool(wanted) and wanted <= shown)
    return is_about_it and (is_so or (bool(deed.acts & {Act.PAY, Act.RESTART}) and bool(states & _GOOD_STATE)))
