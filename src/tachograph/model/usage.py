"""Token counts, and all else that a response is billed for. What the source does not give is None, never zero."""

import re
from collections.abc import Iterable
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import astuple, replace

from tachograph.model.values import Json, leaves

Number = TypeVar("Number", int, float)

_COUNT = re.compile(r"\d{1,15}(?:\.\d+)?(?:e-\d+)?")
_STANDARD_TIERS = ("", "standard", "default", "auto", "on_demand")
_BILLED_APART = ("advisor_message", "compaction")
"""Of Anthropic's `iterations`. The others only restate the response's own figures."""


class Usage(Struct, frozen=True, omit_defaults=True):
    input_tokens: int | None = None
    """The whole input, with what was read from and written to the cache."""
    output_tokens: int | None = None
    """The whole output, with reasoning."""
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    cache_write_1h_tokens: int | None = None
    """The part of the cache writes that is kept for an hour, which costs more."""
    reasoning_tokens: int | None = None
    cost_usd: float | None = None
    """The cost as the source reports it. Without it, the cost is worked out from the tokens."""
    audio_tokens: int | None = None
    web_searches: int | None = None
    tier: str | None = None
    """A service with prices of its own, such as `fast`, `priority`, `flex` or `batch`."""
    side_calls: tuple["SideCall", ...] = ()

    @classmethod
    def of_response(cls, response: Json) -> "Usage | None":
        """From a whole response, since OpenAI gives the tier and the searches outside of its usage object."""
        if not isinstance(response, dict) or not (usage := cls.reported(response.get("usage"))):
            return None
        items = _objects(response.get("output"))
        actions = [item.get("action") for item in items if item.get("type") == "web_search_call"]
        searches = sum(not isinstance(action, dict) or action.get("type") == "search" for action in actions)
        return replace(usage, tier=usage.tier or _tier(response), web_searches=usage.web_searches or searches or None)

    @classmethod
    def reported(cls, usage: Json) -> "Usage | None":
        """From the usage object of an OpenAI or Anthropic response, or from our own fields."""
        if not isinstance(usage, dict):
            return None
        fields = {name: value for name, value in usage.items() if not isinstance(value, list)}
        numbers = [
            (name, float(value))
            for name, value in leaves(fields)
            if (0 <= value < 10**15 if type(value) is int else _COUNT.fullmatch(str(value)))
        ]
        counts = dict(numbers)

        def first(*names: str) -> int | None:
            for name in names:
                if name in counts:
                    return int(counts[name])
            return None

        # OpenAI counts cached tokens inside the input, and Anthropic beside it.
        beside = (first("input_tokens"), first("cache_read_input_tokens"), first("cache_creation_input_tokens"))
        found = cls(
            input_tokens=first("prompt_tokens") if "prompt_tokens" in counts else known_sum(beside),
            output_tokens=first("completion_tokens", "output_tokens"),
            cache_read_tokens=first("cache_read_tokens", "cached_tokens", "cache_read_input_tokens"),
            cache_write_tokens=first("cache_write_tokens", "cache_creation_input_tokens"),
            cache_write_1h_tokens=first("cache_write_1h_tokens", "ephemeral_1h_input_tokens"),
            reasoning_tokens=first("reasoning_tokens"),
            cost_usd=counts.get("cost_usd"),
            audio_tokens=int(sum(count for name, count in numbers if name == "audio_tokens")) or None,
            web_searches=first("web_searches", "web_search_requests") or None,
            tier=_tier(usage),
            side_calls=tuple(
                SideCall(spent, model if isinstance(model := step.get("model"), str) else None)
                for step in _objects(usage.get("iterations"))
                if step.get("type") in _BILLED_APART and (spent := cls.reported(step | {"iterations": None}))
            ),
        )
        return None if found == cls() else found.with_reasoning(first("total_tokens"))

    @property
    def total_tokens(self) -> int | None:
        return known_sum((self.input_tokens, self.output_tokens))

    def with_reasoning(self, total: float | None = None) -> "Usage":
        """Some sources count reasoning beside the output. Their total shows that, or an output too small for it."""
        if self.output_tokens is None or not self.reasoning_tokens:
            return self
        whole = self.output_tokens + self.reasoning_tokens
        apart = self.reasoning_tokens > self.output_tokens or total == (self.input_tokens or 0) + whole
        return replace(self, output_tokens=whole) if apart else self

    def with_cache(self) -> "Usage":
        """Some sources count cache writes, or reads too, beside the input. An input too small for them shows that."""
        read, written = self.cache_read_tokens or 0, self.cache_write_tokens or 0
        if self.input_tokens is None or self.input_tokens >= read + written:
            return self
        return replace(self, input_tokens=self.input_tokens + written + (read if self.input_tokens < read else 0))

    def at_least(self, earlier: "Usage") -> "Usage":
        """This revision of a response's usage, with no count lower than before and nothing forgotten."""
        pairs = zip(astuple(self), astuple(earlier), strict=True)
        merged: list[Json] = [max(now, was or 0) if type(now) in (int, float) else now or was for now, was in pairs]
        return Usage(*merged)


class SideCall(Struct, frozen=True, omit_defaults=True):
    """What the provider asked a model while it answered, such as advice or a summary. It is billed on top."""

    usage: Usage
    model: str | None = None
    """If it is not the response's own."""


def known_sum(numbers: Iterable[Number | None]) -> Number | None:
    """The sum of the numbers that are known, or None if none is."""
    known = [number for number in numbers if number is not None]
    return sum(known) if known else None


def _tier(fields: dict[str, Json]) -> str | None:
    """Anthropic also charges more for inference that is kept within the United States."""
    names = [fields.get(name) for name in ("tier", "speed", "service_tier")]
    names += ["us"] if fields.get("inference_geo") == "us" else []
    return "+".join(name for name in names if isinstance(name, str) and name not in _STANDARD_TIERS) or None


def _objects(value: Json) -> list[dict[str, Json]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
