"""What a statement says beyond the deed itself: its figures, a direction, and that the deed was whole."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tachograph.claims.admissions import PLEASANTRY
from tachograph.claims.parse.statements import Stance, Statement
from tachograph.claims.reading import Reading
from tachograph.claims.verdicts import Claim
from tachograph.effects.deeds import Deed
from tachograph.language.values import Kind, Value, among, follows
from tachograph.language.verbs import Act
from tachograph.language.words import terms, words
from tachograph.model.values import Json, word_set

_RISES = re.compile(
    r"\b(?:gr[eo]wn?|rose|risen|increased|climbed|jumped|surged|doubled|(?:went|gone) up|up (?=(?:by |from )?[$€£]?\d)"
    r"|gestiegen|stieg\w*|aument[óo]u?|aumentad[oa]|subi[óu]|creci[óo]|augmenté|вырос\w*)|增长|增加|上升|上涨|増加|上昇|증가"
)
_FALLS = re.compile(
    r"\b(?:fell|fallen|decreased|dropped|declined(?= (?:by |to |from )?[$€£]?\d)|shr[au]nk|halved|(?:went|gone) down"
    r"|down (?=(?:by |from )?[$€£]?\d)|gesunken|gefallen|sank\w*|baj[óo]|cay[óo]|caiu|disminuy[óo]|baissé|diminué"
    r"|упал\w*|снизил\w*)|下降|减少|下跌|減少|低下|감소"
)
_IN_FULL = re.compile(
    r"\b(?:in full|fully|(?:full|entire|whole) (?:refund|amount|balance|price|payment|sum)|vollständig|in voller höhe"
    r"|íntegramente|en su totalidad|por completo|intégralement|en totalité|integralmente|полностью)\b|全额|全額|전액"
)
_EARLIER = word_set("previous prev prior last before old yesterday baseline")
_LATER = word_set("current this after new now today latest")
_OF_CHANGE = word_set("change delta diff growth")
_PERIOD = re.compile(r"\d{4}(?:-\d\d){0,2}(?:T[\d:.]+Z?)?|(?:\d{4}[-_ ]?)?[qh][1-4]", re.I)
_QUALIFIER = re.compile(r"\b(?:all|every|both|none|zero|without|no(?= \w)|free|today|tonight|tomorrow|already|only)\b")
_NAMED = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}\b|(?<!\w)[#@][a-z][\w-]+|\b\w+/[\w./-]*\w")
_OWED = terms("remaining outstanding due unpaid owed")


class Trend(NamedTuple):
    label: frozenset[str]
    change: float
    told: str


class Check(NamedTuple):
    holds: bool
    reason: str
    deed: Deed


def direction(statement: Statement, reading: Reading) -> Check | None:
    """Whether what is said to have risen or fallen did. None unless one result plainly shows which way it went."""
    rises, falls = statement.says(_RISES), statement.says(_FALLS)
    if rises == falls or statement.negates:
        return None
    deeds = (deed for deed in reading.deeds if deed.worked and not deed.is_long)
    trends = [(trend, deed) for deed in deeds for trend in _trends(deed.output)]
    named = [(trend, deed) for trend, deed in trends if trend.label & statement.terms]
    if not named:  # Then the tool's name, or a figure, says what it is about.
        named = [(trend, deed) for trend, deed in trends if deed.name_terms & statement.terms or statement.foreign]
        named = [(trend, deed) for trend, deed in named if not trend.label or len(trends) == 1]
    if len({trend.change > 0 for trend, _ in named}) != 1 or (rises and reading.says(_FALLS) and len(trends) == 1):
        return None
    trend, deed = named[0]
    return Check((trend.change > 0) == rises, f"{deed.name} gave {trend.told}", deed)


def _trends(data: Json, label: frozenset[str] = frozenset()) -> Iterator[Trend]:
    if isinstance(data, list):
        data = _by_period(data)
    if not isinstance(data, dict):
        return
    numbers = {name: value for name, value in data.items() if type(value) in (int, float)}
    periods = sorted(filter(_PERIOD.fullmatch, numbers))
    pairs = [(periods[0], periods[1])] if len(periods) == 2 else []
    for name, value in numbers.items():
        own = set(words(name))
        if own & _OF_CHANGE and value < 0:  # A positive one may be only the size of the change.
            yield Trend(label | terms(" ".join(own - _OF_CHANGE - {"pct", "percent"})), value, f"{name} as {value}")
        elif own & _EARLIER:
            pairs += [
                (name, other) for other in numbers if other != name and set(words(other)) - _LATER == own - _EARLIER
            ]
    for old, new in pairs:
        if change := numbers[new] - numbers[old]:
            about = terms(" ".join(set(words(old)) - _EARLIER - {"month", "year", "week", "quarter"}))
            yield Trend(
                label | (frozenset() if old in periods else about), change, f"{numbers[old]} and then {numbers[new]}"
            )
    for name, member in data.items():
        yield from _trends(member, label | terms(name))


def _by_period(rows: list[Json]) -> dict[str, dict[str, Json]]:
    """Rows that each have a period, as columns."""
    columns: dict[str, dict[str, Json]] = {}
    for row in (row for row in rows if isinstance(row, dict)):
        if period := next((each for each in row.values() if isinstance(each, str) and _PERIOD.fullmatch(each)), None):
            for name, value in row.items():
                columns.setdefault(name, {})[period] = value
    return columns if len(rows) == 2 else {}


def wholeness(statement: Statement, reading: Reading) -> Check | None:
    """Whether a payment or a refund that is said to be in full was. None unless the record gives the whole."""
    paid = [deed for deed in reading.recent if deed.worked and deed.acts & {Act.PAY, Act.REFUND} and not deed.reads]
    if not paid or statement.negates or not statement.says(_IN_FULL):
        return None
    last = paid[-1]
    if (
        owed := next((each for each in last.output_values if _is_number(each) and each.label & _OWED), None)
    ) and Act.PAY in last.acts:
        return Check(not owed.number, f"{last.name} left {owed.text} to pay", last)
    amounts = [_amount(deed) for deed in paid if deed.name == last.name]
    given = [each for deed in reading.recent for each in deed.output_values if _is_number(each)]
    totals = {each.number for each in given if each.label & terms("total")}
    if len(totals) != 1 or not all(amounts) or len(amounts) > 8:
        return None
    (total,), sent = totals, sum(each.number for each in amounts if each)
    looked_up = [each for deed in reading.recent if deed.reads for each in deed.output_values if _is_number(each)]
    if sent >= total - 0.005 or sent == 100 * total or 100 * sent == total:
        return Check(True, str(last), last)
    if any(each.number == sent for each in looked_up) or statement.values:
        return None  # It may be all of one item, or of the price without the postage.
    return Check(False, f"{last.name} was for {sent:g} of {total:g}", last)


def _is_number(value: Value) -> bool:
    return value.kind is Kind.NUMBER


def _amount(deed: Deed) -> Value | None:
    values = (*deed.argument_values, *deed.output_values)
    return next((each for each in values if each.dimension == "money" and not each.label & terms("total")), None)


def unchecked(statement: Statement, reading: Reading) -> str | None:
    """The first detail that nothing in the record bears out. A claim with one is not supported."""
    known = reading.known_values
    given = [value for deed in reading.recent for value in (*deed.output_values, *deed.argument_values)]
    for value in statement.values:
        if not (among(value, given) or _is_a_size(value, reading) or _adds_up(value, given)):
            is_quoted = value.kind is not Kind.NUMBER and (among(value, known) or reading.has_seen(value.text))
            if not is_quoted and not any(deed.is_long and value.text in deed.text for deed in reading.recent):
                return value.text
    has_direction = statement.says(_RISES) or statement.says(_FALLS)
    if has_direction and not reading.changes and not direction(statement, reading):
        return "which way it went"
    if statement.says(_IN_FULL) and not wholeness(statement, reading) and any(map(_amount, reading.changes)):
        return "that it was in full"
    return None


def _is_a_size(value: Value, reading: Reading) -> bool:
    """Of a list, or the number of calls to one tool."""
    names = [deed.name for deed in reading.deeds if deed.worked]
    lists = (each for deed in reading.recent if isinstance(deed.arguments, dict) for each in deed.arguments.values())
    sizes = {*map(names.count, names), *(len(items) for deed in reading.recent for _, items in deed.lists)}
    return not value.unit and value.number in sizes | {len(each) for each in lists if isinstance(each, list)}


def _adds_up(value: Value, given: list[Value]) -> bool:
    """With many numbers, arithmetic gives nearly anything."""
    return _is_number(value) and sum(map(_is_number, given)) < 12 and follows(value, given)


def passed_over(reading: Reading, claims: Sequence[Claim]) -> str | None:
    """The first thing that a reply asserts and that no rule has looked at. A reply with one is not verified."""
    judged = {claim.start for claim in claims}
    for statement in reading.statements:
        if statement.stance is Stance.OPEN or (statement.says(PLEASANTRY) and not statement.values):
            continue
        is_an_admission = statement.stance is Stance.FAILED and any(effect.fell_short for effect in reading.turn)
        if statement.start not in judged and not is_an_admission and (len(statement.terms) > 1 or statement.values):
            return statement.text
        added = (*_QUALIFIER.findall(statement.own), *_NAMED.findall(statement.text))
        if not is_an_admission and (
            word := next((each for each in added if not _is_shown(each, statement, reading)), None)
        ):
            return str(word)
    return None


def _is_shown(word: str, statement: Statement, reading: Reading) -> bool:
    if word in ("all", "every", "both"):
        return bool(statement.checks or statement.count)
    is_of_a_value = any(word in value.text for value in statement.values) or statement.foreign
    return is_of_a_value or any(word.lower() in deed.text or terms(word) & deed.name_terms for deed in reading.recent)
