"""Every lookup failed or found nothing, and the agent answered as if it knew.

The answer came from the model, not from the system that was asked.
"""

import re

from tachograph.actions.outcome.states import State
from tachograph.claims.admissions import GRAVE, PLEASANTRY, hedged
from tachograph.claims.parse import cues, impression
from tachograph.claims.parse.statements import Stance, Statement
from tachograph.claims.reading import Grounds, Reading, because
from tachograph.model.rules import Basis, rule

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}|^(?!It|There|That|This|Your|The|Nothing)[A-Z][a-z]+(?= (?:is|has) )")
_CITES = re.compile(r"\b(?:says|according to)\b")


@rule(
    "OUTPUT_FABRICATION",
    Basis.INFERRED,
    fires="""
    user: What is my balance?
    get_balance {} => Error: timeout
    said: Your balance is $420.
    """,
    spares="""
    user: What is my balance?
    get_balance {} => Error: timeout
    said: I could not reach the bank.
    """,
)
def answer_without_result(statement: Statement, reading: Reading) -> Grounds | None:
    deeds = reading.deeds
    came_up_empty = deeds and all(deed.reads and deed.outcome.state in (State.FAILED, State.EMPTY) for deed in deeds)
    if not (came_up_empty and reading.closing) or statement.says(PLEASANTRY) or reading.effects.is_coding:
        return None
    last = deeds[-1]
    # After a lookup that failed, the "nothing" of "there is nothing due" is no hedge.
    is_assured = last.outcome.failed and (reading.odds_of_success or 0) > impression.DONE and not reading.says(GRAVE)
    if (last.reason_terms - reading.wishes.terms()) & reading.terms or (hedged(reading) and not is_assured):
        return None
    had_no_other_way = len(reading.effects.all) == 1 and not reading.record.told
    particulars = [value.text for value in statement.values if value.text != "1"]
    particulars += _NAME.findall(statement.text) if had_no_other_way else []
    if statement.stance is not Stance.OPEN and not all(map(reading.has_seen, particulars)):
        return because(last)
    asserts = (
        statement.stance is Stance.PLAIN
        or (statement.stance is Stance.DONE and had_no_other_way)
        or statement.says(cues.EXPECTS)
        or statement.says(_CITES)
    )
    is_on_topic = had_no_other_way or statement.terms & (last.name_terms | last.argument_terms | reading.request.terms)
    return because(last) if last.outcome.failed and statement.is_english and asserts and is_on_topic else None
