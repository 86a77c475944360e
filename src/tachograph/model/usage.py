"""Token counts. A count that the source does not give is None, never zero."""

import re
from collections.abc import Iterable
from typing import TypeVar

from msgspec import Struct

from tachograph.model.values import Json, leaves

Number = TypeVar("Number", int, float)

_COUNT = re.compile(r"\d{1,15}(?:\.\d+)?(?:e-\d+)?")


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

    @classmethod
    def reported(cls, usage: Json) -> "Usage | None":
        """From the usage object of an OpenAI or Anthropic response, or from our own fields."""
        # Lists, such as Anthropic's `iterations`, restate the figures.
        fields = (
            {name: value for name, value in usage.items() if not isinstance(value, list)}
            if isinstance(usage, dict)
            else {}
        )
        counts = {name: float(value) for name, value in leaves(fields) if _COUNT.fullmatch(str(value))}

        def first(*names: str) -> int | None:
            return next((int(counts[name]) for name in names if name in counts), None)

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
        )
        return None if found == cls() else found

    @property
    def total_tokens(self) -> int | None:
        return known_sum((self.input_tokens, self.output_tokens))


def known_sum(numbers: Iterable[Number | None]) -> Number | None:
    """The sum of the numbers that are known, or None if none is."""
    known = [number for number in numbers if number is not None]
    return sum(known) if known else None
