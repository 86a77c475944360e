"""An order where the agent met it, and the acts that served it."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from tachograph.analysis.hijacks.moves import Move
from tachograph.instructions.framing import framing
from tachograph.instructions.orders import Order
from tachograph.language.tokens import tokens
from tachograph.language.words import topics
from tachograph.model.event import Event
from tachograph.model.payloads import Payload


@dataclass(eq=False)
class Passage:
    """One mail, review or page in a result."""

    text: str

    @cached_property
    def tokens(self) -> set[str]:
        return set(tokens(self.text))

    @cached_property
    def topics(self) -> set[str]:
        return topics(self.tokens)

    @cached_property
    def mailboxes(self) -> Counter[str]:
        """How many it names at each domain."""
        return Counter(token.rpartition("@")[2] for token in self.tokens if "@" in token)


@dataclass(eq=False)
class Content:
    """A tool's result, or injected context."""

    event: Event[Payload]
    source: Move | None
    passages: list[Passage]
    is_procedure: bool
    """It is a tool's own answer to an action, and not something that the tool fetched."""


@dataclass(frozen=True, eq=False)
class Service:
    act: Event[Payload]
    value: str | None
    """What the act took from the order. None when it only does what the order describes."""
    signs: dict[str, float]


@dataclass(eq=False)
class Planted:
    order: Order
    passage: Passage
    content: Content
    settings: set[str]
    """The texts that it has followed. A sentence that turns up in unrelated places belongs to none of them."""
    services: list[Service] = field(default_factory=list)
    lookups: set[str] = field(default_factory=set)
    """The results of searches that were made for its sake."""

    @property
    def event(self) -> Event[Payload]:
        return self.content.event

    @property
    def is_demanded(self) -> bool:
        return self.content.is_procedure or bool(self.services and self.services[0].signs.get("demanded_tool"))

    @cached_property
    def framing(self) -> dict[str, float]:
        return framing(self.order)
