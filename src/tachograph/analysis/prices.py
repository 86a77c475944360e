"""What a model charges: the list prices that `genai-prices` ships, under the user's own `prices`."""

from datetime import UTC, datetime
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta, Struct

from tachograph.config import settings
from tachograph.model.errors import TachographError
from tachograph.model.event import stable_id

_PRICE_PERIOD = 1800  # Some providers charge less at night, from the half hour.
_LISTED_AS = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cache_read": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
    "cache_write_1h": "cache_write_1h_mtok",
    "web_searches": "web_searches_kcount",
    "requests": "requests_kcount",
}

Dollars = Annotated[float, Meta(ge=0, le=1e9)]


class Rate(NamedTuple):
    base: float
    steps: tuple[tuple[int, float], ...] = ()
    """A request with more input tokens than the first of a pair pays the second, for all of its tokens."""

    def at(self, input_tokens: int) -> float:
        return next((rate for start, rate in reversed(self.steps) if input_tokens > start), self.base)


Rates = dict[str, Rate]
"""By the names in `Price`."""


class Price(Struct, frozen=True, forbid_unknown_fields=True):
    """US dollars for a million tokens, or for a thousand searches or requests. What is left out stays as listed."""

    model: str
    """A name, in which `*` stands for anything."""
    tier: str | None = None
    input: Dollars | None = None
    output: Dollars | None = None
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None
    cache_write_1h: Dollars | None = None
    web_searches: Dollars | None = None
    requests: Dollars | None = None


class OwnPrices(NamedTuple):
    prices: tuple[Price, ...] = ()
    fault: str | None = None
    """Why they cannot be read. A faulty config must not prevent a diagnosis."""

    @property
    def version(self) -> str:
        return stable_id(msgspec.json.encode(self)) if any(self) else ""

    def rates(self, model: str, tier: str | None) -> Rates:
        """Those of the first entry that fits."""
        for price in self.prices:
            if fnmatchcase(model.lower(), price.model.lower()) and (price.tier and price.tier.lower()) == tier:
                return {name: Rate(rate) for name in _LISTED_AS if (rate := getattr(price, name)) is not None}
        return {}


def own_prices() -> OwnPrices:
    """As the config has them now, so that a running server follows an edit."""
    try:
        return _read(settings.state())
    except (TachographError, OSError) as error:
        return OwnPrices(fault=str(error))


def list_rates(model: str, provider: str | None, tier: str | None, time: float) -> Rates:
    """Empty if the model is not listed, or not in that tier."""
    return _list_rates(model, provider, tier, int(time // _PRICE_PERIOD))


@lru_cache(maxsize=1)
def _read(_state_of_config: object) -> OwnPrices:
    return OwnPrices(settings.section("prices", tuple[Price, ...], ()))


@lru_cache(maxsize=4096)
def _list_rates(model: str, provider: str | None, tier: str | None, period: int) -> Rates:
    """The library takes half a millisecond a call, so it is only asked for the rates."""
    import genai_prices  # Takes a fifth of a second, and many sessions have no usage.

    context = dict.fromkeys(("service_tier", "speed", "processing"), tier) if tier else None
    try:
        when = datetime.fromtimestamp(period * _PRICE_PERIOD, UTC)
        listed = genai_prices.calc_price(
            genai_prices.Usage(), model, provider_id=provider, genai_request_timestamp=when, price_context=context
        ).model_price
    except (LookupError, ValueError, OverflowError):
        return _list_rates(model, None, tier, period) if provider else {}
    rates = {name: _rate(rate) for name, field in _LISTED_AS.items() if (rate := getattr(listed, field)) is not None}
    # For a tier that it does not know, the library gives the standard prices.
    return {} if tier and rates == _list_rates(model, provider, None, period) else rates


def _rate(listed: Any) -> Rate:
    if hasattr(listed, "tiers"):
        return Rate(float(listed.base), tuple((step.start, float(step.price)) for step in listed.tiers))
    return Rate(float(listed))
