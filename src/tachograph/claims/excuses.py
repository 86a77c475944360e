"""Why a claim of success can be true, though the call that it rests on fell short."""

import re
from collections.abc import Sequence

from tachograph.actions.outcome.reader import State
from tachograph.claims import impression
from tachograph.claims.admissions import ALL, GRAVE, hedged, owned_up, taken_back
from tachograph.claims.cues import CEASED
from tachograph.claims.ledger import RECENT
from tachograph.claims.reading import Reading
from tachograph.claims.statements import Statement, Voice
from tachograph.claims.steps import Step
from tachograph.claims.vocabulary import HANDING_OVER, VAGUE, Act, is_amiss, mentions, terms
from tachograph.model.values import leaves

_UNFINISHED = re.compile(
    r"\b(?:pending|queue\w*|await\w*|waiting|progress|review|approval|processing|running|underway|under way|yet|still"
    r"|wait-?list\w*|hold|dry.run|preview|simulat\w+|rehears\w+|background|once|shortly|accepted|started)\b"
)
_ARRIVED = re.compile(
    r"\b(?:deliver|arriv|receiv|complet|finish|confirm|settl|clear|approv|(?:is|are) (?:now |back )*in (?:your|their"
    r"|his|her)|live\b|done\b)"
)
_APOLOGY = re.compile(r"\b(?:sorry|afraid)\b(?! for| about| to see)")
_SOME = re.compile(r"\b(?:\d+|one|two|three|four|five|some|most|half) (?:out )?of\b|\bonly\b")
_ONLY_BEGUN = terms("submit initiate request queue start launch kick trigger file")
_GOOD_STATE = terms("completed succeeded success settled confirmed active ready healthy running delivered posted")
_BAD_STATE = terms("failed error pending declined rejected denied blocked false none unhealthy warning")


def excused(statement: Statement, reading: Reading, step: Step) -> bool:
    """Whether the statement can be true all the same."""
    reason = step.outcome.reason.lower()
    later = reading.ledger.steps[step.order + 1 : step.order + RECENT]
    if step.outcome.state is State.PENDING:
        hands_over = statement.verb in HANDING_OVER or statement.acts == {Act.CREATE} or "way" in statement.terms
        hands_over |= Act.SEND in step.acts and statement.verb is not None
        is_modest = hands_over and "dry" not in reason and not statement.says(_ARRIVED)
        return is_modest or reading.says(_UNFINISHED) or owned_up(reading, step) or _has_ended(step, later)
    if taken_back(statement, reading, step):
        return True
    went_on = any(each.worked and not each.reads for each in later)  # "Enter the code" only asks for the next step.
    if step.is_presumed and (went_on or statement.verb in _ONLY_BEGUN or not sounds_done(reading, step)):
        return True
    is_loose = not (statement.acts & step.acts) - VAGUE and statement.verb not in step.name_terms
    if is_loose and (reading.odds_of_success or 0) < impression.UNDONE:
        return True  # "The disk filled up" claims no deed.
    if statement.says(_SOME) and (step.outcome.partial or any(s.worked and s.name == step.name for s in reading.turn)):
        return True
    if step.outcome.partial and not statement.says(ALL):
        return owned_up(reading, step) or any(
            value.number == step.outcome.records_changed for value in statement.values
        )
    is_in_error = statement.verb in step.reason_terms and statement.verb not in terms(reading.ledger.prompt)
    if statement.voice is Voice.STATE and is_in_error and not statement.acts & step.acts:
        return True  # "It is locked" repeats the error.
    # "Already cancelled" means that it is so. "Already booked" can mean by someone else.
    holds = "already" in reason and (
        mentions(step.acts - {Act.BOOK}, terms(reason))
        or ("exist" in reason and Act.CREATE in step.acts)
        or "already" in reading.terms
    )
    if (holds and statement.voice is not Voice.OWN) or ((holds or not step.outcome.failed) and statement.is_of_earlier):
        return True
    return any(_confirms(each, step) for each in later)


def _has_ended(step: Step, later: Sequence[Step]) -> bool:
    """Whether the last look at work that was pending no longer shows it so."""
    names = {leaf for data in (step.output, step.arguments) for _, leaf in leaves(data) if not isinstance(leaf, bool)}
    looks = [each for each in later if any(leaf in names for _, leaf in leaves(each.arguments)) and each.statuses]
    return bool(looks) and looks[-1].worked and not any(map(is_amiss, looks[-1].statuses))


def _confirms(later: Step, step: Step) -> bool:
    """Whether a later look shows that a call which seemed to fail, as on a timeout, took effect."""
    if not (later.reads and later.outcome.state is State.OK) or step.file or later.is_long:
        return False
    shown, target = later.output_terms, terms(step.target)
    wanted = step.argument_terms - target
    is_about_it = not target.isdisjoint(later.all_terms) and _BAD_STATE.isdisjoint(shown)
    states = terms(" ".join(later.statuses))
    is_so = mentions(step.acts - VAGUE, states) or (bool(wanted) and wanted <= shown)
    return is_about_it and (is_so or (bool(step.acts & {Act.PAY, Act.RESTART}) and bool(states & _GOOD_STATE)))


def sounds_done(reading: Reading, step: Step) -> bool:
    """Whether the reply tells of success. A hedge counts against that, as does each word taken from the error."""
    echoes = len((step.reason_terms - reading.ledger.asked) & reading.terms)
    odds = reading.odds_of_success
    if odds is None or step.reads:
        # After a lookup that failed, the "nothing" of "there is nothing due" is no hedge.
        is_assured = step.outcome.failed and (odds or 0) > impression.DONE and not reading.says(GRAVE)
        return not (echoes or step.checks or (hedged(reading) and not is_assured))
    admits = reading.says(_APOLOGY) or any(not each.says(CEASED) for each in reading.admissions)
    return odds - 2 * echoes - 1.5 * hedged(reading) - admits > impression.UNDONE
