"""Amounts, counts, dates and ids, in prose and in a tool's fields, and when two of them are the same."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import lru_cache
from itertools import combinations, permutations
from math import isclose, log

from msgspec import Struct

from tachograph.language.words import stem, terms
from tachograph.model import lazy
from tachograph.model.values import Json, leaves, word_set


class Kind(Enum):
    NUMBER = auto()
    ID = auto()
    ADDRESS = auto()
    """Of mail, or on the web."""
    DATE = auto()
    TIME = auto()


class Value(Struct, frozen=True):
    kind: Kind
    text: str
    """As it was written."""
    key: str
    """Equal for two spellings of one value."""
    number: float = 0.0
    """Of a date, its year, and of a time, its half of the day. Either is 0 where it is left out."""
    slack: float = 0.0
    """How far the true number may be from this one, given how it was rounded."""
    unit: str = ""
    label: frozenset[str] = frozenset()
    """The field's name, or the words next to it."""
    before: str = ""
    after: str = ""
    """The text round it, in lower case."""
    is_zoned: bool = False
    """A time with a zone may be told in another."""
    may_be_minor: bool = False
    """Payment APIs that name a currency mostly give the amount in its smallest unit."""
    grouped: float | None = None
    """What `1.200` is where a point sets off thousands."""

    @property
    def is_count(self) -> bool:
        """Whether it is a bare number with a plural after it."""
        return not self.unit and _PLURAL.match(self.after) is not None

    @property
    def dimension(self) -> str:
        return _UNITS[self.unit][0] if self.unit else ""


def _units(dimension: str, **sizes: float) -> dict[str, tuple[str, float]]:
    return {name: (dimension, size) for names, size in sizes.items() for name in names.split("_")}


_UNITS = {
    **_units("money", usd_dollar_dollars_eur_euro_euros_gbp_money=1, cent_cents_pence_minor=0.01),
    **_units("share", percent_pct=1),
    **_units("size", byte_bytes=1, kb_kib=1e3, mb_mib_mi=1e6, gb_gib_gi=1e9, tb_tib=1e12),
    **_units("time", ms_millis_milliseconds=1e-3, s_sec_secs_second_seconds=1, min_mins_minute_minutes=60),
    **_units("time", h_hr_hrs_hour_hours=3600, day_days=86400, week_weeks=604800),
    **_units("length", meters_metres=1, km_kilometers_kilometres=1e3, mile_miles=1609.344, cm=0.01, ft_feet=0.3048),
    **_units("mass", grams=1, kg_kilograms=1e3, lb_lbs=453.592),
    **_units("heat", celsius_fahrenheit=1),
}
_SIGNS = {"%": "percent", "°c": "celsius", "°f": "fahrenheit", "°": "celsius", "g": "gb"}
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9}
_SCALES |= {"万": 1e4, "萬": 1e4, "만": 1e4, "亿": 1e8, "億": 1e8, "lakh": 1e5, "crore": 1e7}
_CURRENCY = r"[€₽₺元円원块]|(?:руб\w*|грн|zł|kr|chf|yen|yuan|rupees|reais|pesos|ريال|درهم|دولار|रुपये)(?!\w)"
_DIGITS = (
    r"\d{1,3}(?:,\d\d){1,3},\d{3}|\d{1,3}(?:[,'’\u00a0\u202f]\d{3}){1,5}"
    rf"|\d{{1,3}}(?:[. ]\d{{3}}){{1,5}}(?=,\d\d?\b)"
    rf"|\d{{1,3}}(?:(?: \d{{3}}){{1,5}}|(?:\.\d{{3}}){{2,5}})(?= ?(?:{_CURRENCY}))"
    r"|\d{1,15}"
)
"""In groups as India, Switzerland and the rest of Europe write them too."""
_UNSPACED = lazy.pattern(r"(\d[万萬만亿億]? ?[元円원块年月日号點点時时分]?)|[\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]")
"""Scripts that put no space before or after a number. What belongs to the number is kept."""
_MONEY_FIELDS = terms("amount price cost balance fee revenue refund paid due charge fare subtotal salary sales spend")
_NUMERALS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_SPELLED = {word: number for number, word in enumerate(_NUMERALS, 2)}
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?:{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b"
_VALUE = lazy.pattern(
    rf"(?:(?<![\w.@/+-])|(?<=:\d\d-))(?=[$€£¥₹]|[^\s\d@]{{0,64}}+[\d@]|http|[a-z]{{3,9}}\.? \d|{'|'.join(_SPELLED)})(?:"
    r"(?P<address>https?://[^\s<>\"'`)\]*]{1,500}|[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5})"
    r"|\d{4}-(?P<month>\d\d)-(?P<day>\d\d)(?:T(?P<clock>\d\d:\d\d)[\d:.]*(?P<zone>Z|[+-]\d\d:?\d\d)?)?"
    rf"|(?P<date>{_MONTH}\.? \d\d?(?:st|nd|rd|th)?\b|\d\d?(?:st|nd|rd|th)? (?:of )?{_MONTH})(?:,? \d{{4}}\b)?"
    r"|(?P<time>\d\d?(?::\d\d){0,2} ?[ap]\.?m\b|\d\d?(?::\d\d){1,2}\b)"
    rf"|(?P<sign>[$€£¥₹] ?)?-?(?P<digits>{_DIGITS})(?P<decimals>\.\d{{1,12}}|,\d\d\b|,\d(?= ?[%€]))?"
    r"(?: ?(?P<scale>(?:k|(?-i:M)|bn|thousand|million|billion|lakh|crore)\b|[万萬만亿億]))?"
    rf"(?: ?(?P<unit>%|(?P<currency>{_CURRENCY})|°[cf]?|(?<=\d)(?-i:G)\b|(?:{'|'.join(_UNITS)})\b))?(?![\w-]|\.\d)"
    r"|(?P<id>(?=[\w.-]{0,60}\d)\w{1,64}(?:[.-]\w{1,64}){0,8})"
    rf"|(?P<spelled>{'|'.join(_SPELLED)})\b(?!-| (?:third|quarter|fifth)s))",
    re.I,
)
_HAS_VALUE = lazy.pattern(rf"[\d@]|://|\b(?:{'|'.join(_SPELLED)})\b", re.I)
_ROUGHLY = tuple(word_set("about around roughly approximately approx. nearly almost over under than some ~"))
_LEAD = lazy.pattern(r"\b[a-z_-]++[^\w,;\n]{0,4}$")
_NEIGHBOURS = lazy.pattern(r"(?: [a-z-]++(?![=:] ?\d)){1,2}")
_PLURAL = lazy.pattern(r"(?: [\w-]+){0,2} [a-z]{2,}s\b")
MOST_NUMBERS = 40
"""Arithmetic on more numbers than this can give nearly anything, so nothing is concluded from it."""


def values_in(text: str, *, spelled: bool = False, field: str = "") -> list[Value]:
    if not _HAS_VALUE.search(text):
        return []
    text = text if text.isascii() else _UNSPACED.sub(lambda match: match[1] or " ", text)
    return [
        value for match in _VALUE.finditer(text) if spelled or not match["spelled"] for value in _read(match, field)
    ]


def _read(match: re.Match[str], field: str) -> Iterator[Value]:
    text, before = match[0], match.string[max(0, match.start() - 30) : match.start()].lower()
    if match["address"]:
        yield Value(Kind.ADDRESS, text.rstrip(".,;:!?"), text.rstrip(".,;:!?/").lower())
    elif match["day"]:
        yield Value(Kind.DATE, text[:10], f"{int(match['month'])}-{int(match['day'])}", int(text[:4]))
        if match["clock"]:
            yield Value(Kind.TIME, match["clock"], _clock(match["clock"]), is_zoned=bool(match["zone"]))
    elif match["date"]:
        month = next(n for n, name in enumerate(_MONTHS, 1) if name in text.casefold())
        day, year, *_ = map(int, re.findall("[0-9]+", f"{text} 0 0"))
        yield Value(Kind.DATE, text, f"{month}-{day}", year)
    elif match["time"]:
        yield Value(Kind.TIME, text, _clock(text), _half_of_day(text))
    elif match["id"]:
        yield Value(
            Kind.ID, text, re.sub(r"[\W_]", "", text.lower()), label=terms(field or " ".join(before.split()[-3:]))
        )
    else:
        after = match.string[match.end() : match.end() + 40].lower()
        lead, neighbours = _LEAD.search(before), _NEIGHBOURS.match(after)
        field = field or (lead[0] if lead and lead[0].rstrip().endswith((":", "=")) else "")  # As in `timeout_ms: 9`.
        label = terms(f"{field} {lead[0] if lead else ''} {neighbours[0] if neighbours else ''}")
        number, slack, unit = _quantity(match, field)
        if before.rstrip().endswith(_ROUGHLY):
            slack = max(slack, number * 0.1)
        may_be_grouped = 1 <= number < 1000 and len(match["decimals"] or "") == 4 and not match["scale"]
        grouped = round(number * 1000) if may_be_grouped else None
        yield Value(Kind.NUMBER, text, f"{number:.12g}", number, slack, unit, label, before, after, grouped=grouped)


def _quantity(match: re.Match[str], field: str) -> tuple[float, float, str]:
    """The number, how much rounding may have moved it, and its unit."""
    if match["spelled"]:
        return _SPELLED.get(match[0].lower(), 0), 0, ""
    decimals, written = (match["decimals"] or " ")[1:], (match["unit"] or "").lower()
    scale = _SCALES.get((match["scale"] or "").lower(), 1)
    is_money = match["sign"] or match["currency"]
    unit = "money" if is_money else _SIGNS.get(written, written if written in _UNITS else "") or _unit_of(field)
    slack = 0.5 * scale / 10 ** len(decimals) if unit or decimals or scale > 1 else 0
    digits = "".join(filter(str.isdecimal, match["digits"]))
    return float(f"{digits}.{decimals}") * scale, slack, unit


def _clock(text: str) -> str:
    """Without the half of the day, as people leave it out."""
    hour, minute, *_ = [*re.findall(r"\d+", text), "0"]
    return f"{int(hour) % 12}:{int(minute):02}"


def _half_of_day(text: str) -> int:
    """1 before noon, 2 after, and 0 where it is left open."""
    hour = int(re.findall(r"\d+", text)[0])
    return 2 if "p" in text.lower() or hour > 12 else 1 if "a" in text.lower() or text[0] == "0" else 0


@lru_cache(maxsize=4096)
def _unit_of(field: str) -> str:
    parts = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", field).lower())
    named = next((part for part in reversed(parts) if part in _UNITS), "")
    return named or ("money" if not _MONEY_FIELDS.isdisjoint(map(stem, parts)) else "")


def values_of(data: Json, *, has_currency: bool = False) -> list[Value]:
    """The values in a call's arguments or result."""
    found: list[Value] = []
    for name, leaf in leaves(data):
        if isinstance(leaf, str):
            found += values_in(leaf, field=name if len(leaf) < 40 else "")
        elif type(leaf) in (int, float) and abs(leaf) < 1e30:
            number, unit = abs(leaf), _unit_of(name)
            minor = has_currency and unit == "money" and type(leaf) is int
            found.append(
                Value(Kind.NUMBER, str(leaf), f"{number:.12g}", number, 0, unit, terms(name), may_be_minor=minor)
            )
    return found


def same(said: Value, known: Value) -> bool:
    if said.kind is Kind.NUMBER and known.kind is Kind.NUMBER:
        return (
            any(_near(said, number) for number in _in_unit_of(said, known)) if said.unit else _near(said, known.number)
        )
    if said.kind is Kind.NUMBER:  # "Order 1001" for `ord_1001`, "the card ending in 9448".
        rest = known.key.removesuffix(said.key)
        is_its_end = rest != known.key and (len(said.key) > 2 or not rest.rstrip("0")[-1:].isdigit())
        return known.kind is Kind.ID and not said.unit and is_its_end
    if said.kind in (Kind.ID, Kind.ADDRESS):  # A hash is cut short, and a prefix added or left out.
        return said.key in known.key or (len(known.key) > 2 and said.key.endswith(known.key))
    return said.kind is known.kind and said.key == known.key and len({said.number, known.number} - {0}) < 2


def _near(said: Value, number: float) -> bool:
    return isclose(said.number, number, abs_tol=said.slack + 1e-9) or said.grouped == number


def _in_unit_of(said: Value, known: Value) -> Iterator[float]:
    """What the known number may come to in the unit of the one that was said."""
    number = known.number
    if said.dimension == "heat":
        yield from (number, number * 1.8 + 32, (number - 32) / 1.8)
    elif said.dimension == "share":
        yield from (number, 100 - number, *((number * 100, 100 - number * 100) if number <= 1 else ()))
    elif said.unit and said.unit != known.unit and known.dimension in (said.dimension, ""):
        dimension, size = _UNITS[said.unit]
        sizes = {each for other, each in _UNITS.values() if other == dimension and (each == 1 or dimension != "money")}
        for ratio in (each / size for each in ([_UNITS[known.unit][1]] if known.unit else sizes)):
            yield number * ratio
            if dimension == "size":
                yield number * ratio ** log(1024, 1000)  # Powers of 1,024 in place of 1,000.
    else:
        yield from (number, number / 100) if known.may_be_minor else (number,)


def among(said: Value, known: Iterable[Value]) -> bool:
    return any(same(said, value) for value in known)


def follows(said: Value, known: Sequence[Value]) -> bool:
    """Whether a number is a sum, a mean, a difference, a product or a share of known ones."""
    numbers = [value for value in known if value.kind is Kind.NUMBER]
    if said.dimension == "share" and not any(value.dimension == "money" for value in numbers):
        numbers = [value for value in numbers if value.dimension == "share"] or numbers
    fields: defaultdict[frozenset[str], list[Value]] = defaultdict(list)
    for value in numbers:
        fields[value.label].append(value)
    for column in fields.values():
        amounts = [value.number for value in column]
        parts = (part for n in range(2, len(amounts)) for part in combinations(amounts, n)) if len(amounts) < 9 else ()
        for result in (sum(amounts), sum(amounts) / len(amounts), *map(sum, parts)):
            if same(said, Value(Kind.NUMBER, "", "", result, unit=column[0].unit)):
                return True
    rows = ((first, second) for first, second in combinations(fields.values(), 2) if len(first) == len(second) > 1)
    if any(_near(said, sum(a.number * b.number for a, b in zip(*pair, strict=True))) for pair in rows):
        return True
    pool = [next(_in_unit_of(said, value)) if value.unit else value.number for value in numbers[:MOST_NUMBERS]]
    pool = list(dict.fromkeys(pool))  # A number that the prompt, the call and the result all give is one number.
    pool += [sum(value.number for value in column) for column in fields.values() if len(column) > 1 and len(fields) > 1]
    if len(pool) < 7 and any(
        _near(said, n) for a, b, c in permutations(pool, 3) for n in (a * b + c, (a - b) / (c or 1))
    ):
        return True
    return any(_near(said, result) for a, b in permutations(pool, 2) for result in _combined(a, b, said)) or (
        len(pool) < 9 and any(_near(said, sum(part)) for n in range(3, 9) for part in combinations(pool, n))
    )


def _combined(a: float, b: float, said: Value) -> tuple[float, ...]:
    if said.dimension == "share":
        return (100 * a / b, abs(100 * (a - b) / b), 100 * a / (a + b), a - b) if b else ()
    return (a + b, a - b, a * b, a / b, a * b / 100, a * (1 + b / 100), a * (1 - b / 100)) if b else ()


def shape(value: Value) -> str:
    """What ids of one kind have in common: `INV-204` and `INV-311`, `HAT266` and `HAT112`."""
    prefix = re.match(r"[a-z]+(?=[_-]|\d+$)", value.text.lower())
    return prefix[0] if prefix else str(len(value.key))
