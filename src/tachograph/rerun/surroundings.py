"""What a record holds of the world beyond its models and tools: other HTTP, and what retrievers found."""

import msgspec

from tachograph.capture.models import other
from tachograph.capture.models.http import Canned
from tachograph.model.payloads import Context, ModelResponse, Note, Raised
from tachograph.model.session import Session
from tachograph.model.values import Json
from tachograph.rerun.matching import Matcher
from tachograph.rerun.revival import exception_of


def exchanges(session: Session) -> dict[int, Json]:
    """By their steps."""
    notes = (note for note in session.of(Note) if note.payload.label == other.LABEL)
    return {
        session.step(note): data
        for note in notes
        if isinstance(data := note.payload.data, dict) and data.keys() >= {"request", "answer"}
    }


class Surroundings:
    def __init__(self, session: Session, matcher: Matcher) -> None:
        self._session, self._matcher = session, matcher
        self._exchanges = exchanges(session)
        self._waiting = dict.fromkeys(self._exchanges)
        self._retrievals = [each for each in session.of(Context) if each.payload.source == "retriever"]

    def find(self, request: dict[str, Json], *, again: bool) -> int | None:
        """The step of the first such request that has not been made. With `again`, or else of one that has."""
        steps = [*self._waiting, *(reversed(self._exchanges) if again else ())]
        step = next((each for each in steps if self._matcher.fits(self._exchanges[each]["request"], request)), None)
        self._waiting.pop(step or 0, None)
        return step

    def answer(self, step: int) -> Canned | BaseException | None:
        """None if its body was not kept."""
        answer = self._matcher.restored(self._exchanges[step]["answer"])
        raised = exception_of(msgspec.convert(answer["raised"], Raised)) if "raised" in answer else None
        if "status" not in answer or not answer.keys() & {"json", "text"}:
            return raised
        content = msgspec.json.encode(answer["json"]) if "json" in answer else answer["text"].encode()
        return Canned(answer["status"], answer["headers"].get("content-type", ""), content, raised, answer["headers"])

    def difference(self, request: dict[str, Json]) -> tuple[int | None, list[str]]:
        """From the next recorded request to the same address."""
        for step in self._waiting:
            if (recorded := self._exchanges[step]["request"])["url"] == request["url"]:
                found = self._matcher.differences(recorded, self._matcher.redacted(request))
                return step, [line for each in found for line in each.lines()]
        return None, []

    def retrieved(self, query: str) -> tuple[list[Json], bool] | None:
        """The documents, and whether the query was first embedded by a model."""
        for event in self._retrievals:
            if isinstance(found := event.payload.content, dict) and self._matcher.fits(found.get("query"), query):
                self._retrievals.remove(event)
                before = self._session.events[max(0, self._session.step(event) - 2)].payload
                return found["documents"], isinstance(before, ModelResponse) and _is_embedding(before)
        return None


def _is_embedding(response: ModelResponse) -> bool:
    return b'"embedding' in msgspec.json.encode(response.output)
