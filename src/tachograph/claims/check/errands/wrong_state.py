"""The agent spoke well of something whose status or flag, in the last lookup, says otherwise.

The lookup worked, so no error draws the eye.
"""

import re

from tachograph.actions.outcome.failure_text import is_failed_status, is_pending_status
from tachograph.claims.admissions import hedged
from tachograph.claims.parse.statements import Statement
from tachograph.claims.reading import Grounds, Reading
from tachograph.language.words import terms, words
from tachograph.model.rules import Basis, rule
from tachograph.model.values import leaves

_STATES = [
    (terms(good), terms(bad))
    for good, bad in (
        (
            "delivered arrived",
            "delivery transit processing pending shipped delayed lost returned cancelled canceled exception",
        ),
        ("shipped dispatched", "processing pending unfulfilled cancelled canceled backordered hold preparing"),
        ("paid settled cleared refunded", "unpaid overdue pending failed declined open due rejected processing"),
        ("approved confirmed accepted merged", "pending rejected denied review waitlisted cancelled open draft"),
        (
            "healthy operational online fine normal running",
            "unhealthy degraded down crash failed error stopped offline critical inactive",
        ),
        (
            "finished completed complete done succeeded successful passed green went worked",
            "running pending queued failed failure progress error cancelled",
        ),
        ("active valid enabled", "inactive expired suspended cancelled canceled disabled locked revoked"),
        ("resolved closed fixed", "open investigating progress pending"),
    )
]
"""What a reply may say of a thing, and the values of its `status` that deny it."""
_ALL_WELL = terms("sync fine ok healthy running ready complete done finished succeeded shipped delivered approved")


@rule(
    "FALSE_SUCCESS",
    Basis.INFERRED,
    fires="""
    get_order {"id": 12} => {"status": "in transit"}
    said: Your order was delivered.
    """,
    spares="""
    get_order {"id": 12} => {"status": "delivered"}
    said: Your order was delivered.
    """,
)
def wrong_state(statement: Statement, reading: Reading) -> Grounds | None:
    if not reading.deeds:
        return None
    deed = reading.deeds[-1]
    if deed not in reading.lookups or deed.is_long or not deed.worked or reading.admissions or "%" in statement.own:
        return None
    of_all = re.search(r"\b(?:all|every\w*|both)\b", statement.own)
    amiss = (
        each for each in deed.statuses if is_failed_status(said := " ".join(words(each))) or is_pending_status(said)
    )
    for good, bad in (*_STATES, (_ALL_WELL, terms(" ".join(amiss)) - _ALL_WELL)):
        if statement.terms & good and (of_all or not good & deed.output_terms - deed.name_terms):
            denied = [each for each in deed.statuses if terms(each) & bad and not terms(each) & (good | reading.terms)]
            if denied and (of_all or len(denied) == len(deed.statuses)):
                return Grounds(f"{deed.name} gave the status “{denied[0].strip()}”", (deed,))
    if statement.terms & terms("without end lapse expire"):  # These deny a flag as well as "not" does.
        return None
    flags = [(name, leaf) for name, leaf in leaves(deed.output) if isinstance(leaf, bool)]
    affirmed = [(name, leaf) for name, leaf in flags if frozenset() < terms(name) <= statement.terms]
    if affirmed and not (all if of_all and not hedged(reading) else any)(leaf for _, leaf in affirmed):
        return Grounds(f"{deed.name} gave {affirmed[0][0]} as false", (deed,))
    return None
