"""What model calls cost, from the price data that `genai-prices` ships. A missing price is never taken as zero."""

from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from msgspec import Struct

from tachograph.model.diagnosis import Spend
from tachograph.model.session import Session
from tachograph.model.usage import Usage, known_sum

_PRICE_PERIOD = 1800  # Some providers charge less at night, from the half hour.


class Charge(Struct, frozen=True):
    """One model response on the bill."""

    id: str
    """The same in every session that holds this response."""
    model: str
    usage: Usage
    cost_usd: float | None


def charges(session: Session) -> list[Charge]:
    found: dict[str, Charge] = {}
    for call in session.model_calls:
        if call.end and (call.end.payload.usage or not call.end.payload.raised):
            response, usage = call.end.payload, call.end.payload.usage or Usage()
            cost = price(usage, call.model, response.provider, call.end.time or call.end.recorded)
            id = response.response_id or call.end.id
            found[id] = Charge(id, call.model or "unknown model", usage, cost)
    return list(found.values())


def total(charges: Iterable[Charge]) -> Spend:
    """A response that several sessions hold, as a fork holds its parent's, is billed once."""
    in_order = sorted(charges, key=lambda charge: charge.usage.output_tokens or 0)
    once = {charge.id: charge for charge in in_order}.values()
    priced = known_sum(charge.cost_usd for charge in once)
    priced = None if priced is None else round(priced, 8)
    unpriced = tuple(sorted({charge.model for charge in once if charge.cost_usd is None}))
    return Spend(
        input_tokens=known_sum(charge.usage.input_tokens for charge in once),
        output_tokens=known_sum(charge.usage.output_tokens for charge in once),
        cache_read_tokens=known_sum(charge.usage.cache_read_tokens for charge in once),
        cache_write_tokens=known_sum(charge.usage.cache_write_tokens for charge in once),
        cost_usd=None if unpriced else priced,
        priced_usd=priced,
        unpriced=unpriced,
    )


def price(usage: Usage, model: str | None, provider: str | None, time: float) -> float | None:
    """US dollars, or None if the usage is unknown or any part of it has no price."""
    if usage.cost_usd is not None:
        return usage.cost_usd
    if not model or usage.input_tokens is None or usage.output_tokens is None:
        return None
    prices = _prices(model, provider, int(time // _PRICE_PERIOD))
    if prices is None:
        return None
    read, written, kept = usage.cache_read_tokens or 0, usage.cache_write_tokens or 0, usage.cache_write_1h_tokens or 0
    buckets = (
        (usage.input_tokens - read - written, prices.input_mtok),
        (read, prices.cache_read_mtok),
        (written - kept, prices.cache_write_mtok),
        (kept, prices.cache_write_1h_mtok),
        (usage.output_tokens, prices.output_mtok),
    )
    if any(tokens < 0 or (tokens and rate is None) for tokens, rate in buckets):
        return None
    per_request = float(prices.requests_kcount or 0) / 1e3
    return per_request + sum(tokens * _rate(rate, usage.input_tokens) for tokens, rate in buckets if tokens) / 1e6


@lru_cache(maxsize=4096)
def _prices(model: str, provider: str | None, period: int) -> Any:
    """The library takes half a millisecond a call, so ask it for the rates and multiply here."""
    import genai_prices  # Takes a fifth of a second, and many sessions have no usage.

    try:
        when = datetime.fromtimestamp(period * _PRICE_PERIOD, UTC)
        return genai_prices.calc_price(
            genai_prices.Usage(), model, provider_id=provider, genai_request_timestamp=when
        ).model_price
    except (LookupError, ValueError, OverflowError):
        return _prices(model, None, period) if provider else None


def _rate(rate: Any, input_tokens: int) -> float:
    """A tiered rate applies to the whole request, by the size of its input."""
    if not hasattr(rate, "tiers"):
        return float(rate)
    return float(next((tier.price for tier in reversed(rate.tiers) if input_tokens > tier.start), rate.base))
