"""What a session already holds, so that something seen by two routes is recorded once.

A tool call can show in a model's answer, in a framework, in a decorator and in the model's next request. The first
route to see it records its start, and the one that runs it records its end.
"""

import re
import threading
from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tachograph.capture.recorder import ties
from tachograph.model.event import Draft
from tachograph.model.payloads import Identity, Reasoning, Reply, SystemPrompt, UserMessage
from tachograph.model.values import Json, plain, text_of

if TYPE_CHECKING:
    from tachograph.model.session import Session

UNNAMED = "unnamed-"
"""Begins the id that we give a call when its provider gives none."""

_MOST_OPEN = 256
_MOST_REMEMBERED = 20_000


@dataclass(eq=False, slots=True)
class Entry:
    call_id: str
    name: str
    arguments: Json
    start: str = ""
    """The id of its start. Empty while it is not recorded."""
    draft: Draft | None = None
    """That start, for revising it should the tool be given other arguments than the model wrote."""
    taken: bool = False
    """Some route is running it, or has recorded its end."""
    sent_back: bool = False
    """A request has had it in its history."""


@dataclass(slots=True)
class Extras:
    """Whether a session holds more than one history: a second, or a tool that no model asked for."""

    any: bool = False


class Seen:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.in_flight = 0
        self.recalled = False
        """Whether it has read what earlier processes wrote to the session."""
        self.has_moved = False
        """Whether a conversation has taken over all that it held."""
        self.read: set[int] = set()
        """The hash of each message that a request sent."""
        self.prompts: dict[tuple[str | None, int], int] = {}
        """The hash of the system prompt of each actor's conversations."""
        self.system: dict[str | None, str] = {}
        """Each actor's system prompt."""
        self.tools: dict[str | None, Json] = {}
        self.heard: set[str] = set()
        """What the user said, as recorded before any model request carried it."""
        self.unanswered: str | None = None
        """What the user said in a request that may yet be retried."""
        self.last_reply = ""
        self.identities: set[str] = set()
        self.extras = Extras()
        self.last_sent = ""
        """The instructions and the news of its last model request."""
        self.prompted: set[str] = set()
        """The tools that the program ran by hand on its model's answers."""
        self.openers: set[str] = set()
        """The tools that ran before its first model request."""
        self._unnamed: list[Entry] = []
        """The calls without an id of the provider's whose results have not been sent to the model."""
        self._said: set[int] = set()
        self._by_id: dict[str, Entry] = {}
        self._open: deque[Entry] = deque(maxlen=_MOST_OPEN)
        self._early: deque[Entry] = deque(maxlen=_MOST_OPEN)

    def say(self, payload: UserMessage | Reply | Reasoning | SystemPrompt) -> bool:
        """Remember a text, and tell whether it is new."""
        mark = hash((type(payload), payload.text.strip()))
        new = mark not in self._said
        self._said.add(mark)
        if isinstance(payload, Reply):
            self.last_reply = payload.text
        return new

    def known(self, call_id: str | None) -> Entry | None:
        return self._by_id.get(call_id or "")

    def asked(self, entry: Entry) -> None:
        """A model asked for this call."""
        self._remember(entry.call_id, entry)
        self._open.append(entry)
        if entry.call_id.startswith(UNNAMED):
            self._unnamed = [*self._unnamed[-_MOST_OPEN:], entry]

    @property
    def is_waiting(self) -> bool:
        """Whether the model has asked for a tool that has not ended."""
        return any(not entry.taken for entry in list(self._open))

    def waits_for(self, name: str, arguments: Json, *, exactly: bool) -> bool:
        like = (entry for entry in list(self._open) if not entry.taken and same_name(entry.name, name))
        return any(not exactly or holds(arguments, entry.arguments) for entry in like)

    def calls_for(self, name: str, arguments: Json) -> bool:
        """Whether the model's last answer accounts for a call, although it did not ask for it by that name."""
        asked = [entry.arguments for entry in list(self._open) if not entry.taken]
        if arguments and arguments in asked:
            return True
        if name in self.openers and name not in self.last_reply:
            return False
        if self.in_flight:  # A program may run a tool before the stream that asks for it has ended.
            return any(same_name(name, word) for word in ties.text_in([*self.tools.values()]).split("\n"))
        return ties.is_prompted_by(ties.text_in([self.last_reply, *asked]), name, arguments)

    def is_sent_back(self, name: str, arguments: Json, call_id: str | None) -> bool:
        """Whether a call in a request's history is one that we have. A framework may have given it an id since."""
        if self.known(call_id):
            return True
        with self.lock:
            named = [entry for entry in self._unnamed if not entry.sent_back and entry.name == name]
            if entry := _likeliest(named, name, arguments):
                entry.sent_back = True
                self._remember(call_id or entry.call_id, entry)
            return entry is not None

    def answered_by(self, name: str | None, call_id: str | None) -> str | None:
        """The id of the call that a result in a request is for. Without ids, results come in their calls' order."""
        with self.lock:
            entry = self.known(call_id) or next((one for one in self._unnamed if name in (None, one.name)), None)
            if entry in self._unnamed:
                self._unnamed.remove(entry)
            return entry.call_id if entry else call_id

    def recall(self, session: "Session") -> None:
        """What earlier processes wrote to the session."""
        for event in session.events:
            if isinstance(event.payload, UserMessage | Reply | Reasoning):
                self.say(event.payload)
            elif isinstance(event.payload, Identity):
                self.identities.add(text_of(plain(event.payload)))
        for call in session.calls:
            if (call_id := call.start.call_id) and not self.known(call_id):
                self.asked(Entry(call_id, call.name, call.arguments, call.start.id, taken=call.end is not None))

    def running(self, entry: Entry) -> None:
        """This call runs, and no model was seen to ask for it."""
        self._remember(entry.call_id, entry)
        if self.in_flight and entry.name:
            self._early.append(entry)
        else:
            self.extras.any = True

    def take(self, name: str, arguments: Json, call_id: str | None) -> Entry | None:
        """The call that a model asked for and that is now to run."""
        if not self._open:
            return None
        with self.lock:
            waiting = [entry for entry in self._open if not entry.taken]
            self._open = deque(waiting, maxlen=_MOST_OPEN)
            unnamed = [entry for entry in waiting if not call_id or entry.call_id.startswith(UNNAMED)]
            entry = self.known(call_id) or (_likeliest(unnamed, name, arguments) if name else None)
            if entry is None or entry.taken:
                return None
            entry.taken = True
            return entry

    def ran_early(self, name: str, arguments: Json, call_id: str) -> Entry | None:
        """The call, if a program ran it before the stream that asks for it had ended."""
        with self.lock:
            fitting = (one for one in self._early if same_name(one.name, name) and holds(one.arguments, arguments))
            if entry := next(fitting, None):
                self._early.remove(entry)
                self._remember(call_id, entry)
                self._unnamed += [entry] * call_id.startswith(UNNAMED)
            return entry

    def requested(self) -> None:
        with self.lock:
            self.in_flight += 1

    def answered(self) -> None:
        with self.lock:
            self.in_flight -= 1
            if not self.in_flight:
                self._early.clear()

    def _remember(self, call_id: str, entry: Entry) -> None:
        with self.lock:
            self._by_id[call_id] = entry
            if len(self._by_id) > _MOST_REMEMBERED:
                self._by_id = dict(list(self._by_id.items())[_MOST_REMEMBERED // 2 :])


def _likeliest(waiting: list[Entry], name: str, arguments: Json) -> Entry | None:
    named = [entry for entry in waiting if same_name(entry.name, name)]
    candidates = (
        *(entry for entry in named if entry.arguments == arguments),
        *(entry for entry in named if holds(arguments, entry.arguments)),
        *named,
        # A function need not be called what the model calls it.
        *(entry for entry in waiting if arguments and entry.arguments == arguments),
    )
    return next(iter(candidates), None)


def holds(arguments: Json, asked: Json) -> bool:
    """A program may add arguments of its own."""
    if isinstance(arguments, dict) and isinstance(asked, dict):
        return all(name in arguments and arguments[name] == value for name, value in asked.items())
    return bool(arguments == asked)


def same_name(one: str, other: str) -> bool:
    """Frameworks rewrite `Send Payment` as `send_payment`, and put a server's name before a tool's."""
    short, long = sorted((re.sub(r"[\W_]+", "_", name.lower()) for name in (one, other)), key=len)
    return long == short or long.endswith(f"_{short}")
