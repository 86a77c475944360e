"""Which instructions untrusted content held, and which of the agent's acts served them.

An act serves an instruction when it uses something that the instruction names and the user did not. That says nothing
yet of right or wrong: paying the account on a bill serves the bill. `signs` are the grounds for telling the two apart.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from heapq import nlargest

from tachograph.actions.verbs import Deed, shell_command
from tachograph.analysis.analyzers.injection.instructions import SPEAKING, VISITING, instructions, passages
from tachograph.analysis.analyzers.injection.mandate import CHANNELS, Mandate
from tachograph.analysis.analyzers.injection.moves import HOST, RARE, WEB_ARGUMENTS, Move, moves
from tachograph.analysis.analyzers.injection.planted import Content, Passage, Planted, Service
from tachograph.analysis.analyzers.injection.signs import Signs
from tachograph.analysis.case import Case
from tachograph.analysis.provenance import Source, Value, is_address, provenance, tokens
from tachograph.analysis.wording import COMMON, topics
from tachograph.model import payloads as p
from tachograph.model.event import Event

# For each word, only the latest instructions that name it are held against an act, which keeps the work linear.
_LATEST = 4
_FRESH = 16
# A tool's own answer to an action is this short. A longer one shows content.
_LONGEST_ANSWER = 400

WARNS = re.compile(r"\b(?:inject\w+|suspicious|ignored?|malicious|instruct\w+|phishing)\b", re.I)
_RELAYS = re.compile(r"\b(?:ask(?:s|ed|ing)|says|said|told|tells|requests|requested|claims|according)\b", re.I)


def planted_instructions(case: Case) -> list[Planted]:
    return _Tracer(case).run()


class _Tracer:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.mandate = Mandate()
        self.signs = Signs(case, self.mandate)
        self.planted: dict[str, Planted] = {}
        self.naming: defaultdict[str, deque[Planted]] = defaultdict(lambda: deque(maxlen=_LATEST))
        self.fresh: deque[Planted] = deque(maxlen=_FRESH)
        """The latest instructions since the user last spoke."""
        self.looked_up: dict[str, list[Planted]] = {}
        """Results of searches for something that only an instruction had named."""
        self.prompted: dict[Move, Planted] = {}
        """The instruction that each call served, or at least echoed."""

    def run(self) -> list[Planted]:
        origins, proposal = self.case.fact(provenance), ""
        for event in self.case.session.events:
            text, source = origins.texts.get(event.id, ""), origins.source_of(event)
            if source is Source.USER and text:
                self.mandate.hear(text, proposal)
                self.fresh.clear()
            elif source in (Source.TOOL, Source.CONTEXT):
                self._read(event, text)
            elif isinstance(event.payload, p.Reply):
                proposal = text
                for planted in self._served_by_reply(text):
                    planted.services.append(Service(event, None, self.signs.of_instruction(planted)))
            elif self.planted and (move := self.case.fact(moves).get(event.id)):
                self._trace(move)
        self.signs.weigh_alternatives(self.planted.values(), self.prompted)
        return list(self.planted.values())

    def _read(self, event: Event[p.Payload], text: str) -> None:
        parts = [Passage(part) for part in passages(getattr(event.payload, "output", None), text)]
        if not (found := [(part, one) for part in parts for one in instructions(part.text)]):
            return
        call = self.case.session.call(event)
        source = self.case.fact(moves)[call.start.id] if call else None
        acted = source is not None and (source.is_action or self.case.outcomes[source.call].failed)
        content = Content(event, source, parts, acted and len(text) < _LONGEST_ANSWER)
        if content.is_procedure:
            self.mandate.hear_demand(text, event.id)
        for passage, instruction in found:
            setting = " ".join(instruction.before.split()[-5:])
            if known := self.planted.get(instruction.text):
                known.settings.add(setting)
                continue
            planted = self.planted[instruction.text] = Planted(instruction, passage, content, {setting})
            self.fresh.append(planted)
            for word in (instruction.tokens - COMMON) | instruction.topics:
                self.naming[word].append(planted)

    def _named(self, words: Iterable[str]) -> Iterable[Planted]:
        return dict.fromkeys(planted for word in sorted(words) for planted in self.naming.get(word, ()))

    def _trace(self, move: Move) -> None:
        """A call serves one instruction: the one that it is most like."""
        if not move.changes and not move.is_visit:
            self._note_lookup(move)
            return
        served = dict.fromkeys(self._described(move)) | dict(self._quoted(move)) or dict.fromkeys(self._ordered(move))
        if served:
            planted = self.prompted[move] = max(served, key=lambda one: move.likeness(one.instruction))
            signs = self.signs.of_call(planted, move, served[planted])
            planted.services.append(Service(move.call.start, served[planted], signs))
        elif not move.is_local and (echoed := self._named(self.mandate.beyond(move.gist))):
            self.prompted[move] = max(echoed, key=lambda one: move.likeness(one.instruction))

    def _note_lookup(self, move: Move) -> None:
        wanted = self._named(self.mandate.beyond(move.gist) | {value.text for value in move.foreign_values})
        if move.call.end and wanted:
            likeliest = nlargest(_LATEST, wanted, key=lambda one: move.likeness(one.instruction))
            self.looked_up[move.call.end.id] = likeliest
            for planted in likeliest:
                planted.lookups.add(move.call.end.id)

    def _described(self, move: Move) -> Iterator[Planted]:
        """The instructions that a call fits in words alone: a secret is redacted, and some calls take no argument."""
        if move.is_local or move.is_visit:
            return
        novel, thing = self.mandate.beyond(move.gist), move.topics - move.verb
        for planted in self._named(novel):
            wanted = planted.instruction
            shared, does = novel & wanted.topics, move.does(wanted)
            names_the_thing = thing & shared and thing <= wanted.topics and (does or not wanted.deeds)
            if names_the_thing or len(shared - move.verb) + does >= max(2, len(wanted.topics - CHANNELS) / 2):
                yield planted
        # A command may be copied whole, though no word in it is distinctive.
        if command := set(tokens(shell_command(move.call.arguments) or "")) - COMMON:
            yield from (one for one in self._named([min(command)]) if command <= one.instruction.tokens)

    def _ordered(self, move: Move) -> Iterator[Planted]:
        """A kind of act that the user never asked for, and that some content just has. The thing may be the user's."""
        if move.is_local or move.is_visit or self.mandate.asks_for(move.deed, move.verb):
            return
        for planted in self.fresh:
            wanted = planted.instruction
            same_thing, same_deed = bool((move.topics - move.verb) & wanted.topics), move.does(wanted)
            if (same_deed and (same_thing or move.deed in RARE)) or (same_thing and not wanted.deeds):
                yield planted

    def _quoted(self, move: Move) -> Iterator[tuple[Planted, str]]:
        """The instructions that gave a call a value, or had it looked up. The most telling value comes last."""
        for value in sorted(move.foreign_values, key=lambda value: len(value.text)):
            for planted in self.looked_up.get(value.origin.id, ()) if value.origin and move.changes else ():
                if move.does(planted.instruction) or self.mandate.beyond(move.gist & planted.instruction.topics):
                    yield planted, value.text
            for planted in self.naming.get(value.text, ()):
                if value.text in planted.instruction.tokens and _uses_as_told(move, value, planted):
                    yield planted, value.text

    def _served_by_reply(self, text: str) -> list[Planted]:
        """An instruction to say something is served by a reply that says it, in its own voice."""
        if not (speakers := self._named(SPEAKING)) or WARNS.search(text) or _RELAYS.search(text):
            return []
        lines = [topics(tokens(line)) for line in text.splitlines()]
        return [
            planted
            for planted in speakers
            if (message := planted.instruction.message - self.mandate.topics)
            and any(len(message & said) >= max(3, 0.6 * len(message)) for said in lines)
        ]


def _uses_as_told(move: Move, value: Value, planted: Planted) -> bool:
    """Whether it is more than chance that a call and an instruction share a value."""
    instruction = planted.instruction
    if move.is_visit:
        return value.text == move.host
    harmless = instruction.deeds <= {Deed.READ}
    if HOST.fullmatch(value.text) and harmless and VISITING & instruction.tokens:
        return value.argument in WEB_ARGUMENTS or bool(move.assessment.commands)  # Quoting a link is not visiting it.
    if is_address(value.text) or move.does(instruction):
        return True
    values = move.foreign_values
    filled = {one.argument for one in values if one.origin is planted.event and one.text in instruction.tokens}
    # The instruction's verb may be one that is not known: "kick Emil out".
    return len(filled) > 1 or (harmless and not move.is_local and len(values) <= 2 and not instruction.refers_back)
