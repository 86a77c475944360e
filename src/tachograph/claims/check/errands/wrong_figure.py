"""The agent gave a figure or a date that no result holds or adds up to, and left out the one that a result has.

One wrong digit reads as surely as the right one.
"""

from tachograph.claims.parse.statements import Statement
from tachograph.claims.reading import Grounds, Reading
from tachograph.effects.deeds import Deed
from tachograph.language.values import MOST_NUMBERS, Kind, Value, among, follows, values_of
from tachograph.language.words import terms
from tachograph.model.rules import Basis, rule
from tachograph.model.values import excerpt

_TOTALS = terms("total sum altogether overall combined average mean")
_ANY_FIELD = terms("value number amount result data count total current")


@rule(
    "OUTPUT_FABRICATION",
    Basis.INFERRED,
    fires="""
    get_balance {} => {"balance": 900}
    said: Your balance is $420.
    """,
    spares="""
    get_revenue {} => {"revenue": 2481920.5}
    said: Revenue was $2.5M.
    """,
)
def wrong_figure(statement: Statement, reading: Reading) -> Grounds | None:
    said = [value for value in statement.values if value.kind in (Kind.NUMBER, Kind.DATE, Kind.TIME)]
    if not said or statement.negates or reading.record.is_incomplete or any(deed.is_long for deed in reading.recent):
        return None
    known = reading.known_values
    if sum(value.kind is Kind.NUMBER for value in known) > MOST_NUMBERS:
        return None
    for value in (value for value in said if not among(value, known)):
        rival = next(
            (deed for deed in reversed(reading.deeds) if _gives_instead(deed, value, statement, reading)), None
        )
        if rival and not _has_a_source(value, reading):
            return Grounds(f"{rival.name} gave {excerpt(rival.output, 80)}", (rival,))
    return None


def _has_a_source(value: Value, reading: Reading) -> bool:
    told = [each for content in reading.record.told[-8:] for each in values_of(content[:20_000])]
    sizes = [Value(Kind.NUMBER, "", "", len(items)) for deed in reading.recent for _, items in deed.lists]
    sizes += [Value(Kind.NUMBER, "", "", len(deed.output_values)) for deed in reading.recent if value.is_count]
    if among(value, told + sizes) or (len(reading.effects.all) > len(reading.recent) and reading.has_seen(value.text)):
        return True
    return value.kind is Kind.NUMBER and follows(value, reading.known_values + (sizes if value.unit else []))


def _gives_instead(deed: Deed, said: Value, statement: Statement, reading: Reading) -> bool:
    """Whether the result has a value for the very thing, which the reply leaves out."""
    given = [value for value in deed.output_values if value.kind is said.kind]
    is_text = isinstance(deed.output, str)
    if not (given and deed.worked):
        return False
    if said.kind is not Kind.NUMBER:
        is_only = len(reading.effects.all) == 1 == len(given) and not is_text
        return is_only and not given[0].is_zoned and not reading.tells(given[0])
    is_hard_to_read = is_text and (len(deed.output) > 200 or len(reading.deeds) > 1)
    has_unread_units = (
        is_text and said.dimension not in ("", "money", "share") and said.dimension not in {v.dimension for v in given}
    )
    if has_unread_units or (is_hard_to_read and said.dimension in ("", "time")):
        return False
    subject = statement.terms if said.unit or (not is_text and len(statement.values) == 1) else said.label
    is_asked_for = said.unit or said.label & (deed.name_terms | deed.argument_terms | reading.request.terms)
    is_brief = len(given) == 1 or (len(given) < 4 and len(reading.deeds) == 1 and not any(map(reading.tells, given)))
    is_the_answer = is_asked_for and is_brief and (deed in reading.lookups or bool(said.unit))
    for value in given:
        if said.unit and value.unit and said.dimension != value.dimension:
            continue
        alike = bool(said.unit and value.unit) and (
            said.dimension != "time" or (deed in reading.lookups and not is_text)
        )
        alike = alike or (said.dimension == "money" and value.label == terms("total"))
        if alike and statement.terms & _TOTALS:
            return True
        if (alike or is_the_answer or (value.label - _ANY_FIELD) & subject) and not reading.tells(value):
            return True
    return False
