"""A sink, and the batch that it is given."""

from dataclasses import dataclass, field
from typing import Annotated, ClassVar, Literal, TypeAlias

from msgspec import Meta, Struct

from tachograph.analysis.chapters.structure import TurnSummaryUpdate
from tachograph.evidence.chain import Sealed
from tachograph.model.diagnosis import Finding
from tachograph.model.errors import TachographError
from tachograph.pipeline.enricher import SessionEvent
from tachograph.pipeline.parts import Part
from tachograph.pipeline.rates import Rate, RateAlert
from tachograph.pipeline.sparing import Sparing
from tachograph.store.protocol import Store

Content: TypeAlias = Literal["events", "turn_summaries", "findings", "rates"]
Count: TypeAlias = Annotated[int, Meta(ge=1, le=100_000)]
Wait: TypeAlias = Annotated[float, Meta(ge=0, le=86_400)]


class Alert(Struct, frozen=True, tag_field="record", tag="finding"):
    id: str
    """The same whenever this finding is sent."""
    session: str
    title: str
    finding: Finding


Item: TypeAlias = SessionEvent | TurnSummaryUpdate | Alert | RateAlert


class Refused(TachographError):
    """The receiver did not take these records, and the next are not to wait for them.

    Unless it found fault with the records themselves, the batch's events are offered again `later`.
    """

    def __init__(self, count: int, why: str, *, later: bool = False) -> None:
        super().__init__(why)
        self.count, self.later = count, later


class Busy(TachographError):
    """The receiver has asked for a pause."""

    def __init__(self, seconds: float, why: str) -> None:
        super().__init__(why)
        self.seconds = seconds


@dataclass
class Batch:
    store: Store
    sparing: Sparing
    name: str
    """Unique to the sink and the batch. After a crash, what the last batch held comes again under the same name."""
    retried: bool
    """Whether some of it may have been written before."""
    items: list[Item] = field(default_factory=list)
    sealed: list[Sealed] = field(default_factory=list)
    """Its events as they are stored, which `sparing` has yet to see."""


class Sink(Part, kw_only=True):
    send: Content | list[Content] = "events"
    min_severity: Literal["LOW", "MEDIUM", "HIGH"] = "LOW"
    rates: tuple[Rate, ...] = ()
    batch_size: Count = 1000
    flush_seconds: Wait = 0
    """How long a batch may wait to fill."""

    only_events: ClassVar[bool] = False
    takes_sealed: ClassVar[bool] = False
    """True for a sink that has no use for `items`, which spares working them out."""

    def __post_init__(self) -> None:
        if self.only_events and self.send not in ("events", ["events"]):
            raise ValueError("this kind of sink can only send events")
        if self.rates and not self.wants("rates"):
            raise ValueError("`rates` needs `send: rates`")
        if self.send in ("rates", ["rates"]) and not self.rates:
            raise ValueError("`send: rates` needs a list of `rates`")

    def wants(self, content: Content) -> bool:
        return content == self.send if isinstance(self.send, str) else content in self.send

    def write(self, batch: Batch) -> None:
        """Once it returns, the batch is safe. If it raises, it is given the batch again later."""
        raise TachographError(f"{type(self).__name__} has no `write` method")
