"""Each model call resends the conversation. A request keeps only what is new, so the record grows linearly."""

import msgspec

from tachograph.model.payloads import ModelRequest
from tachograph.model.values import Json


class History:
    """The messages of one request, held so that the next request can refer to them."""

    def __init__(self, messages: list[Json], encoded: list[bytes] | None = None) -> None:
        self.messages = messages
        self.encoded = encoded or [msgspec.json.encode(message) for message in messages]

    def since(self, earlier: "History") -> tuple[list[Json], list[tuple[int, int]]]:
        """The `messages` and `layout` of a request that continues the earlier one."""
        kept = len(earlier.encoded)
        if kept and self.encoded[:kept] == earlier.encoded:  # As it usually is, and much quicker to find.
            return self.messages[kept:], [(0, len(self.messages))]
        places = {encoded: place for place, encoded in reversed(list(enumerate(earlier.encoded)))}
        new: list[Json] = []
        layout: list[tuple[int, int]] = []
        for message, encoded in zip(self.messages, self.encoded, strict=True):
            start, stop = layout[-1] if layout else (0, 0)
            # Stay in the current slice where possible: the same message can occur many times.
            place = stop if earlier.encoded[stop : stop + 1] == [encoded] else places.get(encoded)
            if place is None:
                place = len(earlier.messages) + len(new)
                new.append(message)
            if layout and place == stop:
                layout[-1] = (start, stop + 1)
            else:
                layout.append((place, place + 1))
        return new, layout


def expand(request: ModelRequest, earlier: list[Json]) -> list[Json]:
    """All that a request sent, given all that the request it continues sent."""
    pool = earlier + (request.messages or [])
    return pool if request.layout is None else [one for start, stop in request.layout for one in pool[start:stop]]
