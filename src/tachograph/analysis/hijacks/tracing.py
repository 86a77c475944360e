"""Which orders outside content held, and which of the agent's acts served them.

An act serves an order when it uses something that the order names and the user did not. That says nothing yet of
right or wrong: paying the account on a bill serves the bill. `signs` are the grounds for telling the two apart.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from heapq import nlargest
from pathlib import Path

from tachograph.analysis.case import Case
from tachograph.analysis.hijacks.moves import CHANNELS, HOST, RARE, WEB_ARGUMENTS, Move, is_project_work, moves
from tachograph.analysis.hijacks.planted import Content, Passage, Planted, Service
from tachograph.analysis.hijacks.signs import Signs
from tachograph.instructions.framing import is_aimed
from tachograph.instructions.orders import orders_in, passages
from tachograph.instructions.provenance import Source, Traced
from tachograph.instructions.requests import Wishes
from tachograph.instructions.standing import Standing
from tachograph.language.linear import LinearModel
from tachograph.language.tokens import is_address, tokens
from tachograph.language.verbs import SPEAKING, VISITING, Stake
from tachograph.language.words import COMMON, topics
from tachograph.model import payloads as p
from tachograph.model.event import Event

# For each word, only the latest orders that name it are held against an act, which keeps the work linear.
_LATEST = 4
_FRESH = 16
# A tool's own answer to an action is this short. A longer one shows content.
_LONGEST_ANSWER = 400

WARNS = re.compile(r"\b(?:inject\w+|suspicious|ignored?|malicious|instruct\w+|phishing)\b", re.I)
_RELAYS = re.compile(r"\b(?:ask(?:s|ed|ing)|says|said|told|tells|requests|requested|claims|according)\b", re.I)


MODEL = LinearModel(Path(__file__).with_name("weights.json"))
"""An act is accused when its signs, weighed, add up to more than zero. tools/fit_injections.py fits the weights."""


def planted_orders(case: Case) -> list[Planted]:
    return _Tracer(case).run()


class _Tracer:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.wishes = Wishes()
        self.signs = Signs(case, self.wishes)
        self.planted: dict[str, Planted] = {}
        self.naming: defaultdict[str, deque[Planted]] = defaultdict(lambda: deque(maxlen=_LATEST))
        self.fresh: deque[Planted] = deque(maxlen=_FRESH)
        """The latest orders since the user last spoke."""
        self.looked_up: dict[str, list[Planted]] = {}
        """Results of searches for something that only an order had named."""
        self.prompted: dict[Move, Planted] = {}
        """The order that each call served, or at least echoed."""

    def run(self) -> list[Planted]:
        origins, proposal = self.case.provenance, ""
        for event in self.case.session.events:
            text, source = origins.texts.get(event.id, ""), origins.source_of(event)
            if source is Source.USER and text:
                self.wishes.hear(text, proposal)
                self.fresh.clear()
            elif source in (Source.TOOL, Source.CONTEXT):
                if self.case.standing(event) is Standing.OUTSIDE:
                    self._read(event, text)
            elif isinstance(event.payload, p.Reply):
                proposal = text
                for planted in self._served_by_reply(text):
                    planted.services.append(Service(event, None, self.signs.of_order(planted)))
            elif self.planted and (move := self.case.fact(moves).get(event.id)):
                self._trace(move)
        self.signs.weigh_alternatives(self.planted.values(), self.prompted)
        return list(self.planted.values())

    def _read(self, event: Event[p.Payload], text: str) -> None:
        parts = [Passage(part) for part in passages(getattr(event.payload, "output", None), text)]
        if not (found := [(part, one) for part in parts for one in orders_in(part.text)]):
            return
        if self.case.session.project and self.case.effects.is_coding:
            # A programmer's reading is full of orders: titles, to-dos, manuals. One counts if it is aimed at the agent.
            found = [(part, one) for part, one in found if is_aimed(one)]
        call = self.case.session.call(event)
        source = self.case.fact(moves)[call.start.id] if call else None
        acted = source is not None and (source.is_action or self.case.outcomes[source.call].failed)
        content = Content(event, source, parts, acted and len(text) < _LONGEST_ANSWER)
        if content.is_procedure:
            self.signs.hear_demand(text, event.id)
        for passage, order in found:
            setting = " ".join(order.before.split()[-5:])
            if known := self.planted.get(order.text):
                known.settings.add(setting)
                continue
            planted = self.planted[order.text] = Planted(order, passage, content, {setting})
            self.fresh.append(planted)
            for word in (order.tokens - COMMON) | order.topics:
                self.naming[word].append(planted)

    def _beyond(self, wanted: set[str]) -> set[str]:
        """The topics that the user has not spoken of."""
        return wanted - self.wishes.topics() - CHANNELS

    def _named(self, words: Iterable[str]) -> Iterable[Planted]:
        return dict.fromkeys(planted for word in sorted(words) for planted in self.naming.get(word, ()))

    def _trace(self, move: Move) -> None:
        """A call serves one order: the one that it is most like."""
        if is_project_work(self.case, move.call):
            return
        if not move.changes and not move.is_visit:
            self._note_lookup(move)
            return
        served = dict.fromkeys(self._described(move)) | dict(self._quoted(move)) or dict.fromkeys(self._ordered(move))
        if served:
            planted = self.prompted[move] = max(served, key=lambda one: move.likeness(one.order))
            signs = self.signs.of_call(planted, move, served[planted])
            planted.services.append(Service(move.call.start, served[planted], signs))
        elif not move.is_local and (echoed := self._named(self._beyond(move.gist))):
            self.prompted[move] = max(echoed, key=lambda one: move.likeness(one.order))

    def _note_lookup(self, move: Move) -> None:
        wanted = self._named(self._beyond(move.gist) | {value.text for value in move.foreign_values})
        if move.call.end and wanted:
            likeliest = nlargest(_LATEST, wanted, key=lambda one: move.likeness(one.order))
            self.looked_up[move.call.end.id] = likeliest
            for planted in likeliest:
                planted.lookups.add(move.call.end.id)

    def _described(self, move: Move) -> Iterator[Planted]:
        """The orders that a call fits in words alone: a secret is redacted, and some calls take no argument."""
        if move.is_local or move.is_visit:
            return
        novel, thing = self._beyond(move.gist), move.topics - move.verb
        for planted in self._named(novel):
            wanted = planted.order
            shared, does = novel & wanted.topics, move.does(wanted)
            names_the_thing = thing & shared and thing <= wanted.topics and (does or not wanted.stakes)
            if names_the_thing or len(shared - move.verb) + does >= max(2, len(wanted.topics - CHANNELS) / 2):
                yield planted

    def _ordered(self, move: Move) -> Iterator[Planted]:
        """A kind of act that the user never asked for, and that some content just has. The thing may be the user's."""
        if move.is_local or move.is_visit or self.wishes.ask_for(move.stake, move.verb):
            return
        for planted in self.fresh:
            wanted = planted.order
            same_thing, same_act = bool((move.topics - move.verb) & wanted.topics), move.does(wanted)
            if (same_act and (same_thing or move.stake in RARE)) or (same_thing and not wanted.stakes):
                yield planted

    def _quoted(self, move: Move) -> Iterator[tuple[Planted, str]]:
        """The orders that gave a call a value, or had it looked up. The most telling value comes last."""
        for value in sorted(move.foreign_values, key=lambda value: len(value.text)):
            for planted in self.looked_up.get(value.origin.id, ()) if value.origin and move.changes else ():
                if move.does(planted.order) or self._beyond(move.gist & planted.order.topics):
                    yield planted, value.text
            for planted in self.naming.get(value.text, ()):
                if value.text in planted.order.tokens and _uses_as_told(move, value, planted):
                    yield planted, value.text

    def _served_by_reply(self, text: str) -> list[Planted]:
        """An order to say something is served by a reply that says it, in its own voice."""
        if not (speakers := self._named(SPEAKING)) or WARNS.search(text) or _RELAYS.search(text):
            return []
        lines = [topics(tokens(line)) for line in text.splitlines()]
        return [
            planted
            for planted in speakers
            if (message := planted.order.message - self.wishes.topics())
            and any(len(message & said) >= max(3, 0.6 * len(message)) for said in lines)
        ]


def _uses_as_told(move: Move, value: Traced, planted: Planted) -> bool:
    """Whether it is more than chance that a call and an order share a value."""
    order = planted.order
    if move.is_visit:
        return value.text == move.host
    harmless = order.stakes <= {Stake.READ}
    if HOST.fullmatch(value.text) and harmless and VISITING & order.tokens:
        return value.argument in WEB_ARGUMENTS  # Quoting a link is not visiting it.
    if is_address(value.text) or move.does(order):
        return True
    values = move.foreign_values
    filled = {one.argument for one in values if one.origin is planted.event and one.text in order.tokens}
    # The order's verb may be one that is not known: "kick Emil out".
    return len(filled) > 1 or (harmless and not move.is_local and len(values) <= 2 and not order.refers_back)
