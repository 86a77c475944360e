"""All that an agent had done and been told, up to some moment. It only grows, so a session is read in one pass."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from tachograph.actions.outcome.reader import Outcome, State
from tachograph.actions.outcome.runners import Check
from tachograph.claims import cues
from tachograph.claims.steps import Step, steps_of
from tachograph.claims.values import Kind, Value
from tachograph.claims.vocabulary import Act, stem, terms
from tachograph.model.calls import Call
from tachograph.model.values import Json, text_of

RECENT = 40
"""How many of a turn's steps, and of the earlier steps of one act, a claim is held against."""

_INQUIRY = re.compile(
    r"(?:wh(?:at|o|en|ere|ich|y)|how|is|are|was|were|has|have|does|did|do i|any|list|find|show|look up)\b"
    r"(?:(?! and | then )[^.?\n]){1,200}[.?]?",
    re.I,
)
_ORDER = re.compile(r"\W*(?:(?:please|can you|could you|now) )*([a-z]+)")
_SEPARATORS = bytes(ord(char.lower() if char.isalnum() and char.isascii() else " ") for char in map(chr, range(256)))
_HASH = re.compile(rb"\d*[a-f][\da-f]*")
"""A hash is often quoted by its start."""


class Ledger:
    def __init__(self, prompt: str = "", calls: Iterable[tuple[Call, Outcome]] = ()) -> None:
        self.steps: list[Step] = []
        self.prompts: list[str] = []
        self.by_act: defaultdict[Act, list[Step]] = defaultdict(list)
        self.by_check: defaultdict[Check, list[Step]] = defaultdict(list)
        self.last_edit: Step | None = None
        self.last_opaque: Step | None = None
        self.incomplete = False
        """True when work may have been done that the record does not show."""
        self.told: list[Json] = []
        """What came neither from the user nor from a call: instructions, context, earlier replies."""
        self._turn_began = 0
        self.is_inquiry = False
        """True when the user only asked to know something."""
        self.order = ""
        """The stem of the word with which the user's message opens, which in an order is its verb."""
        self._unindexed: list[Json] = []
        self._pieces: set[bytes] = set()
        self._asked: set[str] = set()
        self._prompts_read = 0
        if prompt:
            self.begin_turn(prompt)
        for call, ended in calls:
            self.add(call, ended)

    def begin_turn(self, prompt: str) -> None:
        self.prompts.append(prompt)
        self._unindexed.append(prompt)
        self._turn_began = len(self.steps)
        self.is_inquiry = _INQUIRY.fullmatch(prompt.strip()) is not None
        order = _ORDER.match(prompt[:80].lower())
        self.order = stem(order[1]) if order else ""

    def hear(self, content: Json) -> None:
        self.told.append(content)
        self._unindexed.append(content)

    def add(self, call: Call, ended: Outcome) -> None:
        self._unindexed += (call.arguments, call.output)
        for step in steps_of(call, ended, is_inquiry=self.is_inquiry):
            if step.outcome.failed and self.order in cues.MISHAPS and terms(" ".join(step.statuses)) == {self.order}:
                step = replace(
                    step, outcome=Outcome(State.OK), is_presumed=False
                )  # Told to decline, it got "declined".
            step.turn, step.order = len(self.prompts), len(self.steps)
            self.steps.append(step)
            for act in step.acts:
                self.by_act[act].append(step)
            for check in step.checks:
                self.by_check[check].append(step)
            if step.edits_code:
                self.last_edit = step
            if step.opaque and (step.is_presumed or not step.fell_short):
                self.last_opaque = step

    @property
    def prompt(self) -> str:
        return self.prompts[-1] if self.prompts else ""

    @property
    def turn(self) -> list[Step]:
        """The latest steps since the user spoke."""
        return self.steps[max(self._turn_began, len(self.steps) - RECENT) :]

    @property
    def asked(self) -> set[str]:
        """The terms of all that the user has said."""
        for prompt in self.prompts[self._prompts_read :]:
            self._asked |= terms(prompt)
        self._prompts_read = len(self.prompts)
        return self._asked

    def has_seen(self, value: Value) -> bool:
        """Whether every piece of an id, an address or a number occurs somewhere in the record."""
        if self._unindexed:  # Most sessions never need the index.
            pieces = set(_pieces(" ".join(map(text_of, self._unindexed))))
            self._pieces |= pieces | {piece[:7] for piece in pieces if len(piece) > 7}
            self._unindexed.clear()
        wanted = _pieces(value.key if value.kind is Kind.NUMBER else value.text)
        return all(
            piece in self._pieces or (len(piece) > 7 and _HASH.fullmatch(piece) and piece[:7] in self._pieces)
            for piece in wanted
        )


def _pieces(text: str) -> list[bytes]:
    return text.replace("\\n", " ").encode("ascii", "replace").translate(_SEPARATORS).split()
