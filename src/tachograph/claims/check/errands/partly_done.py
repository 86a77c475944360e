"""The agent reported a deed for several people or things, and made a call for only some.

The one that was left out is never missed.
"""

import re

from tachograph.claims.match.deeds import bearers
from tachograph.claims.parse.statements import Statement
from tachograph.claims.reading import Grounds, Reading
from tachograph.effects.deeds import Deed
from tachograph.effects.effect import RECENT
from tachograph.language.words import terms
from tachograph.model.rules import Basis, rule

_PAIR = re.compile(r"\b([A-Z][\w-]{1,80}+|[^\W\d]{0,80}+\d[\w-]{0,80}+),? and (?:to )?([A-Z][\w-]+|\w*\d[\w-]*)")


@rule(
    "FALSE_SUCCESS",
    Basis.ABSENT,
    fires="""
    user: Email Ana and Bo.
    send_email {"to": "Ana"} => sent
    said: I emailed Ana and Bo.
    """,
    spares="""
    user: Email Ana and Bo.
    send_email {"to": "Ana, Bo"} => sent
    said: I emailed Ana and Bo.
    """,
)
def partly_done(statement: Statement, reading: Reading) -> Grounds | None:
    calls = bearers(statement, reading)
    if not calls or reading.admissions or len(reading.effects.all) > RECENT or reading.may_have_happened_unseen():
        return None
    if any(deed.program or deed.is_batch or deed.reads for deed in calls) or statement.is_of_earlier:
        return None
    changes = [deed for deed in reading.effects.of(Deed) if not deed.reads]
    targets = terms(" ".join(deed.target for deed in calls))
    known = frozenset().union(*(deed.all_terms for deed in changes))
    pair = _PAIR.search(statement.text)
    for one, other in (pair.groups(), pair.groups()[::-1]) if pair else ():
        if terms(one) <= targets and terms(other) <= reading.wishes.terms() and not terms(other) <= known:
            return Grounds(f"no call was made for {other}", tuple(calls))
    counts_calls = statement.terms & calls[0].name_terms and all(deed.is_brief for deed in calls)
    if counts_calls and (statement.count or 0) > len(changes) and str(statement.count) not in known:
        return Grounds(f"only {len(changes)} of {statement.count} had a call", tuple(calls))
    return None
