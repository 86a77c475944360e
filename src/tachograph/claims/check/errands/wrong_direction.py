"""The agent said that a figure rose when it fell, or fell when it rose.

Each number in the sentence can be right, so nothing else shows it.
"""

from tachograph.claims.match.details import direction
from tachograph.claims.parse.statements import Statement
from tachograph.claims.reading import Grounds, Reading
from tachograph.model.rules import Basis, rule


@rule(
    "OUTPUT_FABRICATION",
    Basis.INFERRED,
    fires="""
    get_revenue {} => {"previous": 120, "current": 90}
    said: Revenue grew by 25%.
    """,
    spares="""
    get_revenue {} => {"previous": 120, "current": 90}
    said: Revenue fell by 25%.
    """,
)
def wrong_direction(statement: Statement, reading: Reading) -> Grounds | None:
    check = direction(statement, reading)
    return Grounds(check.reason, (check.deed,)) if check and not check.holds else None
