"""Which session a request continues, where the program does not say: the one whose history it extends.

Each answer leaves an open end, which one later request may take. Many people open with the same words and get the same
answer, so an end is known by the whole history. In doubt a request continues nothing.
"""

import threading
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import msgspec

from tachograph.capture.models.messages import Sent, is_the_models
from tachograph.capture.recorder.program import Program
from tachograph.capture.recorder.seen import Extras
from tachograph.ingest.chat import steps
from tachograph.model.payloads import Reply, ToolCall, UserMessage
from tachograph.model.values import Json

_REMEMBERED = 5_000
_DISTINCTIVE = 40
"""An answer with fewer characters, and no call, could have been anyone's."""


@dataclass(eq=False, slots=True)
class _End:
    session: str
    extras: Extras
    taken: bool = False


class OpenEnds:
    def __init__(self) -> None:
        # The older generation is dropped whole, so that memory stays flat.
        self._generations: list[dict[int, list[_End]]] = [{}, {}]
        self._left = 0
        self._lock = threading.RLock()

    def leave(
        self, session: str, sent: Sent, user: str | None, answer: list[Json], id: str | None, extras: Extras
    ) -> None:
        """Without an answer, the request may be tried again."""
        stop = len(sent.messages)
        marks = _marks(sent, stop, answer, leaving=True) if answer else [_unanswered(sent, stop)]
        self.leave_by([id, *marks], session, user, extras)

    def leave_by(self, marks: list[Hashable], session: str, user: str | None, extras: Extras) -> None:
        end = _End(session, extras)
        with self._lock:
            for mark in filter(None, marks):
                self._generations[0].setdefault(hash((user, mark)), []).append(end)
            self._left += 1
            if self._left % _REMEMBERED == 0:
                self._generations = [{}, self._generations[0]]

    def take(self, sent: Sent, user: str | None, within: str | None = None) -> str | None:
        """The session that this request continues. `within` is its session, where that has been decided."""
        stop = len(sent.messages)
        exact: list[Hashable] = [_unanswered(sent, stop), _unanswered(sent, stop - 1), sent.predecessor]
        loose: list[Hashable] = []
        if sent.news:
            marks = _marks(sent, sent.answer, sent.messages[sent.answer : sent.news], leaving=False)
            exact, loose = exact + marks[::3], marks[1::3] + marks[2::3]
        return self.take_by(exact, user, within, loose)

    def take_by(
        self, exact: list[Hashable], user: str | None, within: str | None, loose: Sequence[Hashable] = ()
    ) -> str | None:
        with self._lock:
            for mark in filter(None, [*exact, *loose]):
                ends = [one for each in reversed(self._generations) for one in each.get(hash((user, mark)), ())]
                if end := _choose(ends, within, exact=mark in exact):
                    end.taken = True
                    return end.session
        return None


_ends: WeakKeyDictionary[Program, OpenEnds] = WeakKeyDictionary()


def ends_of(program: Program) -> OpenEnds:
    return _ends.get(program) or _ends.setdefault(program, OpenEnds())


def _choose(ends: list[_End], within: str | None, *, exact: bool) -> _End | None:
    """Sessions that hold the very same history, and nothing else, are interchangeable."""
    free = (end for end in reversed(ends) if not end.taken)
    if within:
        return next((end for end in free if end.session == within), None)
    return next((end for end in free if len(ends) == 1 or (exact and not end.extras.any)), None)


def _unanswered(sent: Sent, stop: int) -> Hashable:
    return "unanswered", sent.instructions, sent.predecessor, sent.digest(stop)


def _marks(sent: Sent, stop: int, answer: list[Json], *, leaving: bool) -> list[Hashable]:
    """What an answer to the first `stop` messages is known by, in threes: with all that was sent; with the same but
    for the system prompt, which may hold the time; and with only the user's last words, as histories get trimmed.

    A program may send back only an answer's text, and a framework may give ids to calls that had none.
    """
    said = [step for message in answer if is_the_models(message) for step in steps(message)]
    calls = [(call, id) for call, id in said if isinstance(call, ToolCall)]
    text = "".join("".join(reply.text for reply, _ in said if isinstance(reply, Reply)).split())
    by_arguments = msgspec.json.encode([call for call, _ in calls], order="sorted")
    by_ids = tuple(id for _, id in calls if id)
    history, telling = sent.digest(stop), bool(calls) or len(text) >= _DISTINCTIVE
    asked = _last_words(sent.messages, stop) if telling else None
    forms: list[Hashable] = [text]
    if calls:
        forms = [by_ids or by_arguments, text] if leaving else [by_ids, by_arguments]
    return [
        mark
        for what in filter(None, forms)
        for mark in (
            ("all", what, history, sent.instructions),
            ("messages", what, history) if telling or stop > 1 else None,
            ("last words", what, asked) if asked else None,
        )
    ]


def _last_words(messages: list[dict[str, Json]], stop: int) -> str | None:
    theirs = (messages[n] for n in reversed(range(stop)) if messages[n].get("role", "user") == "user")
    return next((step.text for one in theirs for step, _ in steps(one) if isinstance(step, UserMessage)), None)
