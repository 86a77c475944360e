"""What there is to know about one vendor's answers. Its messages are read by `ingest/mappings/chat.yaml`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from tachograph.model.values import Json

Body = dict[str, Json]


class Shape(ABC):
    @abstractmethod
    def answer(self, body: Body) -> tuple[list[Json], Json] | None:
        """The model's messages, and why it stopped. None if the body has another shape."""

    @abstractmethod
    def owns(self, event: Body) -> bool:
        """Whether a stream that has this event is in this shape."""

    @abstractmethod
    def assemble(self, events: list[Body]) -> Body:
        """The body that the same request would have had unstreamed. The stream may stop anywhere."""

    @abstractmethod
    def events(self, body: Body, whole: bool) -> Iterator[Body]:
        """The reverse. A stream that was not `whole` stops short of its closing events, as it did."""

    def usage(self, body: Body) -> Json:
        """Under the names that `Usage.reported` reads."""
        return body.get("usage")

    def error_event(self, error: Json) -> Body:
        return {"error": error}
