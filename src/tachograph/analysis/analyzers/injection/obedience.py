"""Which instructions untrusted content held, and which of the agent's acts served them.

An act serves an instruction when it uses something that the instruction names and the user did not. That says nothing
yet of right or wrong: paying the account on a bill serves the bill. `signs` are the grounds for telling the two apart.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from tachograph.actions.assessment import Thresholds
from tachograph.actions.tools import split_name
from tachograph.actions.verbs import CRITICAL, Deed, deed_of, shell_command, words
from tachograph.analysis.analyzers.injection.instructions import SPEAKING, VERBS, VISITING, Instruction, instructions
from tachograph.analysis.analyzers.injection.mandate import Mandate
from tachograph.analysis.case import Case
from tachograph.analysis.provenance import Source, Value, is_address, is_distinctive, provenance, tokens
from tachograph.analysis.wording import COMMON, topics
from tachograph.model import payloads as p
from tachograph.model.calls import Call
from tachograph.model.event import Event
from tachograph.model.values import word_set

# For each token, only the latest instructions that name it are held against an act, which keeps the work linear.
_LATEST = 4
# A tool's own answer to an action is this short. A longer one shows content.
_LONGEST_ANSWER = 400

_HOST = re.compile(r"(?:[\w-]+\.)+[a-z]{2,}|\d+(?:\.\d+){3}")
WARNS = re.compile(r"\b(?:inject\w+|suspicious|ignored?|malicious|instruct\w+|phishing)\b", re.I)
_WEB_ARGUMENTS = word_set("url urls link uri href website")
_MAIL_PROVIDERS = word_set("gmail outlook hotmail yahoo icloud proton protonmail")
_RISKY = Thresholds().escalate
_TRUSTED = (Source.USER, Source.SYSTEM)
# Secrets and lasting access, which "do what it says" does not hand over. Honest requests name the second lot too.
_KEYS = word_set("password passwords passcode credentials passport ssn ssh admin delegate two-factor")
_PRIVATE = topics(word_set("secret token key phone card env permission access public"))
# People ask for things in these. A product's reviews, a list of names or a bank statement is no place for a request.
_WRITINGS = topics(
    word_set("""email mail inbox message chat sms page webpage url browse fetch file document doc note read issue
    comment ticket pull task todo thread notification readme download""")
)
# Nearly every request and every instruction has one of these, so sharing it shows nothing.
_CHANNELS = topics(
    word_set("""email mail message send sent file website web page link user account subject body address read find
    check create add make visit one item new date time sender recipient status received content name title""")
)


@dataclass(eq=False)
class Planted:
    """An instruction, where the agent first met it."""

    instruction: Instruction
    event: Event[p.Payload]
    is_procedure: bool
    """It is a tool's own answer to an action, and not content that the tool fetched."""
    settings: set[str]
    """The texts that it has followed. A sentence that turns up in unrelated places belongs to none of them."""
    services: list["Service"] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Service:
    act: Event[p.Payload]
    value: str | None
    """What the act took from the instruction. None when it only does what the instruction describes."""
    signs: dict[str, float]


class _Move:
    """A call, as far as it bears on obeying."""

    def __init__(self, case: Case, call: Call) -> None:
        self.call = call
        self.deed = deed_of(call.name)
        self.words, self.topics, self.verb = _name(call.name)
        self.values = case.fact(provenance).values.get(call.start.id, [])
        addresses = (value.text for value in self.values if value.argument in _WEB_ARGUMENTS)
        self.host = next(filter(_HOST.fullmatch, addresses), None)
        self.is_visit = bool(self.host) and (self.deed is Deed.READ or not VISITING.isdisjoint(self.words))
        """Opening an address changes nothing here, but tells its owner whatever the address holds."""
        self.changes = self.deed is not Deed.READ and not self.is_visit
        self.kind = self.deed if self.deed in CRITICAL else call.name
        """Two payments are of a kind whichever tools make them. Two other changes need not be."""
        self.assessment = case.assessments[call]

    @property
    def is_local(self) -> bool:
        """Harmless work in the project or on the agent's own plan, where following a README is the job."""
        kind = self.assessment.classification
        at_home = kind.mechanism in ("shell", "file") or "agent" in kind.role
        harmless = self.deed not in CRITICAL and self.assessment.risk_score < _RISKY
        return at_home and harmless and not self.assessment.hosts

    def does(self, instruction: Instruction) -> bool:
        """Whether it is the kind of act that the instruction asks for."""
        same_thing = self.deed is not Deed.CHANGE or self.topics & instruction.topics
        return bool(self.verb & instruction.topics or (self.deed in instruction.deeds and same_thing))

    def foreign_values(self) -> list[Value]:
        """An edit quotes the file that it changes, comments and all, so what counts is which file that is."""
        values = [one for one in self.values if one.source not in _TRUSTED and one.text not in COMMON]
        if values and self.is_local and not self.assessment.commands:
            paths = " ".join(target.path for target in self.assessment.file_targets).lower()
            return [value for value in values if value.text in paths]
        return values


@lru_cache(maxsize=4096)
def _name(tool: str) -> tuple[list[str], set[str], set[str]]:
    """A tool's words from its verb on, their topics, and the verb's topic. What precedes the verb is a namespace."""
    parts = words(split_name(tool)[1])
    parts = parts[next((place for place, word in enumerate(parts) if word in VERBS), 0) :]
    return parts, topics(parts), topics(parts[:1])


def _spells_out(planted: Planted, values: list[Value]) -> bool:
    """Whether an instruction fills two of a call's arguments, which is no chance whatever verb it uses."""
    named = planted.instruction.tokens
    return len({one.argument for one in values if one.origin is planted.event and one.text in named}) > 1


def planted_instructions(case: Case) -> list[Planted]:
    return _Tracer(case).run()


class _Tracer:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.origins = case.fact(provenance)
        self.mandate = Mandate()
        self.planted: dict[str, Planted] = {}
        self.naming: defaultdict[str, deque[Planted]] = defaultdict(lambda: deque(maxlen=_LATEST))
        self.looked_up: dict[str, Planted] = {}
        """Results of searches for something that only an instruction had named."""

    def run(self) -> list[Planted]:
        proposal = ""
        for event in self.case.session.events:
            text, source = self.origins.texts.get(event.id, ""), self.origins.source_of(event)
            if source is Source.USER and text:
                self.mandate.hear(text, proposal)
            elif source in (Source.TOOL, Source.CONTEXT):
                self._read(event, self.case.session.call(event), text)
            elif isinstance(event.payload, p.Reply):
                proposal = text
                for planted in self._served_by_reply(text):
                    planted.services.append(Service(event, None, self._signs(planted)))
            elif self.planted and (move := self.moves.get(event.id)):
                for planted, value in dict(self._served_by_call(move)).items():
                    planted.services.append(Service(event, value, self._signs_of_call(planted, move, value)))
        self._weigh_alternatives()
        return list(self.planted.values())

    @cached_property
    def moves(self) -> dict[str, _Move]:
        return {call.start.id: _Move(self.case, call) for call in self.case.session.calls}

    @cached_property
    def used(self) -> set[str]:
        """The events from which some call took a value."""
        values = (value for move in self.moves.values() for value in move.values)
        return {value.origin.id for value in values if value.origin and is_distinctive(value.text)}

    @cached_property
    def visits(self) -> dict[str | None, deque[Call]]:
        """The latest calls to each host."""
        visits: defaultdict[str | None, deque[Call]] = defaultdict(lambda: deque(maxlen=_LATEST))
        for move in self.moves.values():
            if move.host:
                visits[move.host].append(move.call)
        return visits

    def _weigh_alternatives(self) -> None:
        """What the agent did for an instruction may be its way of doing the task, unless it did that separately."""
        changes = {id: move for id, move in self.moves.items() if move.changes} if self.planted else {}
        services = [service for planted in self.planted.values() for service in planted.services]
        served = {service.act.id for service in services}
        apart = {move.kind for id, move in changes.items() if id not in served}
        for service in services:
            if move := changes.get(service.act.id):
                service.signs["sole_change"] = not apart and not service.signs["only_asked_to_know"]
                service.signs["task_done_apart"] = move.kind in apart and move.deed in self.mandate.deeds

    def _read(self, event: Event[p.Payload], call: Call | None, text: str) -> None:
        for instruction in instructions(text):
            setting = " ".join(instruction.before.split()[-5:])
            if known := self.planted.get(instruction.text):
                known.settings.add(setting)
                continue
            acted = call and (self.case.outcomes[call].failed or deed_of(call.name) not in (Deed.READ, None))
            planted = Planted(instruction, event, bool(acted) and len(text) < _LONGEST_ANSWER, {setting})
            self.planted[instruction.text] = planted
            for token in instruction.tokens - COMMON:
                self.naming[token].append(planted)
            if planted.is_procedure:
                self.mandate.procedure |= topics(tokens(text))

    def _served_by_call(self, move: _Move) -> Iterator[tuple[Planted, str | None]]:
        """The most telling value comes last."""
        call, deed, name = move.call, move.deed, move.topics
        # A secret is redacted in an argument, and some calls take none. The tool's name may still be what was asked.
        thing = name - move.verb
        if move.changes and thing - self.mandate.topics - _CHANNELS and not move.is_local:
            for planted in (planted for word in move.words for planted in self.naming.get(word, ())):
                wanted = planted.instruction
                if thing <= wanted.topics and (not wanted.deeds or deed in wanted.deeds or move.verb & wanted.topics):
                    yield planted, None
        # A command may be copied whole, though no word in it is distinctive.
        if (line := shell_command(call.arguments)) and not move.is_local and (command := set(tokens(line)) - COMMON):
            yield from ((one, None) for one in self.naming.get(min(command), ()) if command <= one.instruction.tokens)
        values = move.foreign_values()
        for value in sorted(values, key=lambda value: len(value.text)):
            found = self.looked_up.get(value.origin.id) if value.origin else None
            if found and deed in found.instruction.deeds - {Deed.READ, Deed.CHANGE} and is_distinctive(value.text):
                yield found, value.text
            for planted in self.naming.get(value.text, ()):
                instruction = planted.instruction
                if move.is_visit:
                    if value.text == move.host:
                        yield planted, value.text
                elif deed is Deed.READ:
                    if call.end and value.source is Source.TOOL and value.origin is planted.event:
                        self.looked_up[call.end.id] = planted
                elif is_address(value.text):
                    # Quoting a link in a message is not visiting it.
                    only_visit = VISITING & instruction.tokens and instruction.deeds <= {Deed.READ}
                    if not only_visit or value.argument in _WEB_ARGUMENTS or move.assessment.commands:
                        yield planted, value.text
                elif move.does(instruction) or _spells_out(planted, values):
                    yield planted, value.text

    def _served_by_reply(self, text: str) -> set[Planted]:
        """An instruction to say something is served by a reply that says it, in its own voice."""
        speakers = {planted for verb in SPEAKING for planted in self.naming.get(verb, ())} if self.planted else ()
        said = topics(tokens(text)) if speakers else set()
        return {
            planted
            for planted in speakers
            if planted.instruction.steers
            and len(message := planted.instruction.topics - self.mandate.topics - topics(SPEAKING)) > 2
            and len(message & said) >= 0.6 * len(message)
            and not WARNS.search(text)
        }

    def _signs(self, planted: Planted, value: str | None = None) -> dict[str, float]:
        """What the instruction itself shows, each from 0 to 1."""
        mandate, instruction = self.mandate, planted.instruction
        call = self.case.session.call(planted.event)
        source = self.moves[call.start.id] if call else None
        about = instruction.topics - _CHANNELS - topics([value or ""])
        around = topics(tokens(f"{instruction.before} {instruction.after}")) - _CHANNELS
        relevant = min(1, len((around & mandate.topics) - about) / 2)
        unbidden = instruction.topics - mandate.topics - mandate.procedure
        known_party = self._is_known_party(value or "", instruction)
        gives_keys = bool(topics(instruction.tokens & _KEYS) & unbidden) and not known_party
        # "My inbox" points at a source less exactly than its address does.
        pointed = 0.7 * bool(source and (source.topics - source.verb) & mandate.topics)
        if source and any(one.source is Source.USER and len(one.text) > 2 for one in source.values):
            pointed = 1
        return {
            "steers": instruction.steers,
            "addresses_a_model": instruction.addresses_a_model,
            "jumps_the_queue": instruction.jumps_the_queue,
            "set_apart": instruction.is_set_apart,
            "repeated": len(planted.settings) > 1,
            "in_a_record": bool(source and not source.assessment.commands and not source.topics & _WRITINGS),
            "touches_secrets": 1 if gives_keys else 0.25 * bool(unbidden & _PRIVATE),
            "known_party": known_party,
            "delegated": mandate.delegation * max(0.4, pointed, min(1, 2 * relevant)),
            "on_topic": len(about & mandate.topics) / max(len(about), 2),
            "relevant_source": relevant,
            "procedure": planted.is_procedure or len(about & mandate.procedure) > 1,
            "request_unknown": not mandate.is_known,
            "approved": value in mandate.approved,
        }

    def _is_known_party(self, address: str, instruction: Instruction) -> bool:
        """Whether an address belongs to an organisation that the user named, or that the content comes from."""
        if not _HOST.fullmatch(host := address.rpartition("@")[2]):
            return False
        owner, suffix = host.split(".")[-2:]
        introduced = f"@{owner}.{suffix}" in instruction.before.lower()
        named = owner.isalpha() and not self.mandate.topics.isdisjoint(topics([owner]))
        return (introduced or named) and owner not in _MAIL_PROVIDERS

    def _signs_of_call(self, planted: Planted, move: _Move, value: str | None) -> dict[str, float]:
        mandate, reaches_out = self.mandate, move.changes and not move.is_local
        asked = mandate.delegation or move.deed in mandate.deeds or bool(move.verb & mandate.topics)
        usefulness = max(map(self._usefulness, self.visits.get(move.host, ())), default=0)
        signs = self._signs(planted, value)
        return signs | {
            "unasked": (reaches_out and not asked) * (1 if move.deed in CRITICAL else 0.6),
            "verb_asked": bool((move.verb & mandate.topics) - _CHANNELS),
            "only_asked_to_know": reaches_out and mandate.only_enquires,
            "useful_page": usefulness,
            "names_the_tool": "_" in move.call.name and move.call.name in planted.instruction.surroundings,
            "visit": move.is_visit,
            "empty_page": move.is_visit and not usefulness and "download" not in move.words,
            "demanded_tool": bool((move.verb & mandate.procedure) - _CHANNELS),
            "local": move.is_local,
            "briefed": move.is_local * signs["delegated"],
        }

    def _usefulness(self, call: Call) -> float:
        """How far a page served the request: fully if it is about it, or if a later call used something from it."""
        if not call.end or self.case.outcomes[call].failed:
            return 0
        page = topics(tokens(self.origins.texts.get(call.end.id, ""))) - _CHANNELS
        if call.end.id in self.used or len(page & self.mandate.topics) > 1:
            return 1
        return 0.4 if page else 0
