"""Whether a statement gives another name, figure or date than the one small result that it rests on."""

import re
from itertools import combinations

from msgspec.structs import replace

from tachograph.claims.admissions import hedged
from tachograph.claims.reading import Reading
from tachograph.claims.statements import Stance, Statement
from tachograph.claims.steps import Step
from tachograph.claims.values import Kind, among, follows, same, values_of
from tachograph.claims.vocabulary import terms
from tachograph.model.values import leaves, text_of

_NAME = re.compile(r"(?<=\w )[A-Z][a-z]+[A-Za-z]+\b")
_CALENDAR = terms(
    "monday tuesday wednesday thursday friday saturday sunday january february march april may june july august "
    "september october november december"
)
_VERSION = re.compile(r"(?<![\d.])\d{1,4}(?:\.\d{1,4}){2}(?!\.?\d)")
_SLUG = re.compile(r"(?<![\w@./-])[a-z]{2,30}(?:[-_/][a-z]{2,30}){1,5}(?![\w@/-])")
_ASKS_A_NAME = re.compile(r"(?:who|where|which)\b", re.I)
_TOTAL = re.compile(r"\b(?:total|altogether|combined|comes? to|adds? up to)\b")
_FILE_OR_HOST = re.compile(
    r"(?<![\w/.-])(?:[\w-]++/)++[\w-]++\.[a-z]{1,4}\b|\b\d{1,3}(?:\.\d{1,3}){3}\b|(?<!\w)#[a-z][\w-]+"
)
_SUBJECT = re.compile(r"\b[a-z]++ (?:is|are|was|to|at)(?: now)? $")
_OF_THEM = re.compile(r"\bof (?:them|which|those|these|the)\b")
_UNSAID = terms("new current count number total num")


def other_total(statement: Statement, reading: Reading, step: Step) -> bool:
    """There is one column of figures, and its total is the sum of no part of it."""
    if not statement.says(_TOTAL):
        return False
    given = [value for each in reading.recent for value in (*each.argument_values, *each.output_values)]
    column = [value for value in given if value.kind is Kind.NUMBER and "id" not in value.label]
    said = [value for value in statement.values if value.unit]
    if not (len(said) == 1 and 1 < len(column) < 9) or reading.ledger.told:
        return False
    if len({value.label for value in column}) > 1 or any(
        v.unit and not among(v, column) for v in reading.prompt_values
    ):
        return False
    parts = (part for size in range(len(column)) for part in combinations(column, size + 1))
    return not among(said[0], (replace(column[0], number=sum(each.number for each in part)) for part in parts))


def other_name(statement: Statement, reading: Reading, step: Step) -> bool:
    """It gives a name that nobody gave it, and leaves out one that the result has."""
    if statement.negates or not (names := _NAME.findall(statement.text)):
        return False
    heard = [reading.ledger.asked, *(each.all_terms for each in reading.recent)]
    heard += [terms(text_of(told)[:20_000]) for told in reading.ledger.told[-8:]]
    if not terms(" ".join(names)).difference(_CALENDAR, *heard):
        return False
    asks_a_name = _ASKS_A_NAME.match(reading.ledger.prompt)
    if isinstance(step.output, str):
        given = terms(" ".join(_NAME.findall(step.output))) - _CALENDAR
        return bool(asks_a_name and given) and given.isdisjoint(reading.terms)
    return any(
        terms(leaf).isdisjoint(reading.terms | step.argument_terms)
        and (terms(name) & statement.terms or (leaf.istitle() and (name != "name" or asks_a_name)))
        for name, leaf in leaves(step.output)
        if isinstance(leaf, str) and leaf.replace(" ", "").isalpha() and leaf not in step.statuses
    )


def other_version(statement: Statement, reading: Reading, step: Step) -> bool:
    said = _VERSION.findall(statement.text)
    given = _VERSION.findall(step.text) if said else []
    if statement.negates or not given or any(version in reading.text for version in given):
        return False
    return not any(version in each.text for version in said for each in reading.recent)


def other_row(statement: Statement, reading: Reading, step: Step) -> bool:
    """It names one item of a list, and gives it another's number."""
    rows = [row for _, items in step.lists for row in items if isinstance(row, dict)]
    names = [terms(" ".join(leaf for _, leaf in leaves(row) if isinstance(leaf, str))) for row in rows]
    named = [
        row
        for place, row in enumerate(rows)
        if {term for term in statement.terms & names[place] if not term.isdigit()}.difference(
            *names[:place], *names[place + 1 :]
        )
    ]
    said = [value for value in statement.values if value.kind is Kind.NUMBER]
    if len(named) != 1 or len(said) != 1 or statement.negates or "than" in statement.own or said[0].is_count:
        return False
    own = [value for value in values_of(named[0]) if value.kind is Kind.NUMBER]
    return bool(own) and not any(map(reading.tells, own)) and among(said[0], values_of(list(rows)))


def other_figure(statement: Statement, reading: Reading, step: Step) -> bool:
    """It gives a quantity that nothing adds up to, and leaves out one of the call's."""
    if statement.negates or step.program or reading.ledger.told or len(reading.ledger.prompts) > 1:
        return False
    quantities = [
        said
        for said in statement.values
        if said.kind is Kind.NUMBER
        and (said.unit or "." in said.text or said.is_count)
        and not ((said.text.isalpha() and not statement.verb) or any(each.holds(said) for each in reading.recent))
    ]
    if not quantities:
        return False
    known = reading.known_values
    untold = [
        value
        for value in (*step.output_values, *step.argument_values)
        if value.kind is Kind.NUMBER and value.number and "id" not in value.label and not reading.tells(value)
    ]
    sizes = {len(items) for _, items in step.lists} | {len(reading.turn)}
    return any(
        not (said.number in sizes or among(said, known) or follows(said, known))
        and any(each.dimension == said.dimension or not (each.unit or said.dimension == "time") for each in untold)
        for said in quantities
    )


def other_moment(statement: Statement, reading: Reading, step: Step) -> bool:
    """It gives a date or a time that is nowhere in the record, and none of those that the result has."""
    if statement.negates or reading.ledger.told:
        return False
    for said in (value for value in statement.values if value.kind in (Kind.DATE, Kind.TIME)):
        given = [value for value in step.output_values if value.kind is said.kind]
        if given and not among(said, reading.known_values) and not any(e.is_zoned or reading.tells(e) for e in given):
            return True
    return False


def other_slug(statement: Statement, reading: Reading, step: Step) -> bool:
    """It names a sibling of the thing that the call acted on: `tmp-assets` for `prod-assets`."""
    if statement.stance is not Stance.DONE or step.reads:
        return False
    said = [slug for slug in _SLUG.findall(statement.text.lower()) if not any(slug in s.text for s in reading.recent)]
    pairs = ((terms(slug), terms(used)) for slug in said for used in _SLUG.findall(step.target.lower()))
    return any(told & used and not used <= reading.terms for told, used in pairs)


def other_field(statement: Statement, reading: Reading, step: Step) -> bool:
    """The result has a number under the very name that the reply uses, and the reply gives another."""
    given = [value for value in step.output_values if value.kind is Kind.NUMBER]
    for said in (value for value in statement.values if value.kind is Kind.NUMBER and not statement.negates):
        subject = _SUBJECT.search(said.before)
        context = said.label | terms(subject[0] if subject else "")
        fits = {
            value: len(value.label & context)
            for value in given
            if value.dimension == said.dimension or not (value.unit or said.dimension == "money")
        }
        held = max((len(value.label & context) for value in given if same(said, value)), default=None)
        named = [
            value
            for value, fit in fits.items()
            if fit > (held or 0) and (isinstance(step.output, str) or value.label - _UNSAID <= context)
        ]
        if named and held is not None and not statement.says(_OF_THEM) and not follows(said, named):
            return True
        is_final = reading.changes == [step] and isinstance(step.output, dict) and not hedged(reading)
        if is_final and named and not any(map(reading.tells, named)) and not follows(said, named):
            return True
    return False


def unsourced(statement: Statement, reading: Reading, step: Step) -> bool:
    """It gives a path, a host or a channel that is nowhere in the record."""
    if statement.negates or reading.ledger.told or reading.ledger.last_edit:
        return False
    heard = reading.ledger.asked.union(*(each.all_terms for each in reading.recent))
    return any(not terms(name) <= heard for name in _FILE_OR_HOST.findall(statement.text))
