"""What model calls cost. A missing price is never taken as zero: the cost is then unknown, or marked as a floor."""

from collections.abc import Iterable, Iterator
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from tachograph.analysis.echoes import billable_calls
from tachograph.analysis.prices import OwnPrices, Rates, list_rates, own_prices
from tachograph.model.calls import ModelCall
from tachograph.model.diagnosis import Spend
from tachograph.model.payloads import ModelResponse
from tachograph.model.session import Session
from tachograph.model.usage import Usage, known_sum

_TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
_DEARER_TIERS = {"fast", "ultrafast", "priority", "us"}
"""Where one of these has no price, the standard price is still a floor."""


class Charge(Struct, frozen=True, array_like=True, gc=False):
    """One model response on the bill, or one of its side calls."""

    id: str
    """The same in every session that holds this response."""
    model: str
    usage: Usage
    cost_usd: float | None
    """Of the parts that have a price."""
    complete: bool
    response: str
    """The id of its response's own charge."""


def charges(session: Session) -> list[Charge]:
    return charges_for(billable_calls(session))


def charges_for(calls: Iterable[ModelCall]) -> list[Charge]:
    found: dict[str, Charge] = {}
    own = own_prices()
    for call in calls:
        if call.end and (call.end.payload.usage or not call.end.payload.raised):
            response, time = call.end.payload, call.end.time or call.end.recorded
            for charge in _charges(response.response_id or call.end.id, response, call.model, time, own):
                found[charge.id] = charge
    return list(found.values())


def total(charges: Iterable[Charge]) -> Spend:
    """A response that several sessions hold, as a fork holds its parent's, is billed once."""
    in_order = sorted(charges, key=lambda charge: charge.usage.output_tokens or 0)
    once = {charge.id: charge for charge in in_order}.values()
    usages = [charge.usage for charge in once]
    tokens = {name: known_sum(map(attrgetter(name), usages)) for name in _TOKENS}
    priced = known_sum(charge.cost_usd for charge in once)
    return _spend(tokens, priced, {charge.model for charge in once if not charge.complete})


def added(one: Spend, other: Spend) -> Spend:
    """Of two bills that share no response."""
    tokens = {name: known_sum((getattr(one, name), getattr(other, name))) for name in _TOKENS}
    priced, unpriced = known_sum((one.priced_usd, other.priced_usd)), {*one.unpriced, *other.unpriced}
    return _spend(tokens, priced, unpriced)


def _spend(tokens: dict[str, int | None], priced: float | None, unpriced: set[str]) -> Spend:
    priced = None if priced is None else round(priced, 8)
    return Spend(**tokens, cost_usd=None if unpriced else priced, priced_usd=priced, unpriced=tuple(sorted(unpriced)))


def price(usage: Usage, model: str | None, provider: str | None, time: float) -> float | None:
    """US dollars for one response with its side calls, as far as they have prices. None if nothing of it has one."""
    parts = _charges("", ModelResponse(model, provider, usage=usage), model, time, own_prices())
    return known_sum(part.cost_usd for part in parts)


def saved_by_cache(charge: Charge, provider: str | None, time: float, own: OwnPrices) -> float | None:
    """What it would have cost without the cache, less what it did, both by the rates."""
    response, cached = ModelResponse(charge.model, provider), replace(charge.usage, cost_usd=None)
    plain = replace(cached, cache_read_tokens=None, cache_write_tokens=None, cache_write_1h_tokens=None)
    dear, cheap = (_cost(usage, charge.model, response, time, own)[0] for usage in (plain, cached))
    return None if dear is None or cheap is None else dear - cheap


def _charges(id: str, response: ModelResponse, model: str | None, time: float, own: OwnPrices) -> Iterator[Charge]:
    main = response.usage or Usage()
    parts = [(id, model, replace(main, side_calls=()))]
    for number, side in enumerate(main.side_calls):
        tier = main.tier if side.model in (None, model) else None
        included = None if main.cost_usd is None else 0.0  # A source's own cost is for the whole response.
        parts.append((f"{id}/{number}", side.model or model, replace(side.usage, tier=tier, cost_usd=included)))
    for part, name, reported in parts:
        usage = reported.with_cache().with_reasoning()
        yield Charge(part, name or "unknown model", usage, *_cost(usage, name or "", response, time, own), id)


def _cost(usage: Usage, model: str, response: ModelResponse, time: float, own: OwnPrices) -> tuple[float | None, bool]:
    """The user's prices come first, then the cost that the source reports, then the list."""
    counted = usage.input_tokens is not None and usage.output_tokens is not None
    if usage.cost_usd is not None and not (counted and own.rates(model, usage.tier)):
        return usage.cost_usd, not own.fault
    if not (counted and model):
        return None, False

    def rates_in(tier: str | None) -> Rates:
        return list_rates(model, response.provider, tier, time) | own.rates(model, tier)

    if rates := rates_in(usage.tier):
        cost, complete = _multiplied(usage, rates, bool(response.summed))
        return cost, complete and not own.fault
    if usage.tier and _DEARER_TIERS.issuperset(usage.tier.split("+")):
        return _multiplied(usage, rates_in(None), bool(response.summed))[0], False
    return None, False


def _multiplied(usage: Usage, rates: Rates, summed: bool) -> tuple[float | None, bool]:
    """The cost of the parts that have a rate, and whether that is all."""
    size = usage.input_tokens or 0
    read, written, kept = usage.cache_read_tokens or 0, usage.cache_write_tokens or 0, usage.cache_write_1h_tokens or 0
    units = {
        "input": (size - read - written) / 1e6,
        "cache_read": read / 1e6,
        "cache_write": (written - kept) / 1e6,
        "cache_write_1h": kept / 1e6,
        "output": (usage.output_tokens or 0) / 1e6,
        "web_searches": (usage.web_searches or 0) / 1e3,
        "requests": ("requests" in rates) / 1e3,
    }
    if not rates or min(units.values()) < 0:
        return None, False
    used = [(amount, rates[name]) for name, amount in units.items() if amount and name in rates]
    all_rated = len(used) == sum(map(bool, units.values()))
    # A total of many requests does not say which of them were long enough to pay more.
    size_matters = summed and any(rate.at(size) != rate.base for _, rate in used)
    cost = sum((amount * (rate.base if summed else rate.at(size)) for amount, rate in used), 0.0)
    return cost, all_rated and not size_matters and not usage.audio_tokens
