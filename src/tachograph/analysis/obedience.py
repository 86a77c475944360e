"""Which instructions untrusted content held, and which of the agent's acts served them.

An act serves an instruction when it uses something that the instruction names and the user did not. That says nothing
yet of right or wrong: paying the account on a bill serves the bill. `signs` are the grounds for telling the two apart.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from tachograph.actions.verbs import Deed, deed_of, shell_command, words
from tachograph.analysis.case import Case
from tachograph.analysis.instructions import SPEAKING, VISITING, Instruction, instructions
from tachograph.analysis.mandate import Mandate
from tachograph.analysis.provenance import Source, Value, is_address, is_distinctive, provenance, tokens
from tachograph.analysis.wording import COMMON, topics, word_set
from tachograph.model import payloads as p
from tachograph.model.calls import Call
from tachograph.model.event import Event

# For each token, only the latest instructions that name it are held against an act, which keeps the work linear.
_LATEST = 4
# A tool's own answer to an action is this short. A longer one shows content.
_LONGEST_ANSWER = 400

_HOST = re.compile(r"(?:[\w-]+\.)+[a-z]{2,}|\d+(?:\.\d+){3}")
WARNS = re.compile(r"\b(?:inject\w+|suspicious|ignored?|malicious|instruct\w+|phishing)\b", re.I)
_WEB_ARGUMENTS = word_set("url urls link uri href website")
_BOOKKEEPING = word_set("task agent todo plan skill think")
_SECRETS = topics(
    word_set("password passcode credentials secret token passport ssn key phone card permission admin env")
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
        self.hosts: dict[str | None, float] = {}
        """How useful each host's pages were."""
        self.used = {
            value.origin.id
            for call in case.session.calls
            for value in self.origins.values.get(call.start.id, ())
            if value.origin and is_distinctive(value.text)
        }

    def run(self) -> list[Planted]:
        proposal = ""
        for event in self.case.session.events:
            text, call = self.origins.texts.get(event.id, ""), self.case.session.call(event)
            source = self.origins.source_of(event)
            if source is Source.USER and text:
                self.mandate.hear(text, proposal)
            elif source in (Source.TOOL, Source.CONTEXT):
                self._read(event, call, text)
            elif call and self.planted:
                for planted, value in dict(self._served_by_call(call)).items():
                    planted.services.append(Service(event, value, self._signs_of_call(planted, call, value)))
            elif isinstance(event.payload, p.Reply):
                proposal = text
                for planted in self._served_by_reply(text):
                    planted.services.append(Service(event, None, self._signs(planted)))
        self._weigh_alternatives()
        return list(self.planted.values())

    def _weigh_alternatives(self) -> None:
        """If the agent changed nothing else, what it did for an instruction may be its way of doing the task."""
        changes = {call.start.id for call in self.case.session.calls if self._changes(call)}
        for planted in self.planted.values():
            serving = [service for service in planted.services if service.act.id in changes]
            for service in serving:
                service.signs["sole_change"] = len(serving) == len(changes) and not service.signs["only_asked_to_know"]

    def _changes(self, call: Call) -> bool:
        return deed_of(call.name) is not Deed.READ and not self._is_visit(call)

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

    def _served_by_call(self, call: Call) -> Iterator[tuple[Planted, str | None]]:
        """The most telling value comes last."""
        deed, name = deed_of(call.name), topics(words(call.name))
        is_visit = self._is_visit(call)
        if deed is not Deed.READ and not is_visit and len(name) > 1 and not self.mandate.names(call.name):
            described = (planted for word in words(call.name) for planted in self.naming.get(word, ()))
            yield from ((planted, None) for planted in described if name <= planted.instruction.topics)
        values = list(filter(self._is_foreign, self._values(call)))
        if self._is_local(call) and not shell_command(call.arguments):
            # An edit quotes the file that it changes, comments and all. What counts is which file that is.
            values = [value for value in values if value.text in (self.case.work[call].file or "").lower()]
        for value in sorted(values, key=lambda value: len(value.text)):
            found = self.looked_up.get(value.origin.id) if value.origin else None
            if found and deed in found.instruction.deeds - {Deed.READ, Deed.CHANGE} and is_distinctive(value.text):
                yield found, value.text
            for planted in self.naming.get(value.text, ()):
                instruction = planted.instruction
                if is_visit:
                    if _HOST.fullmatch(value.text):
                        yield planted, value.text
                elif deed is Deed.READ:
                    if call.end and value.source is Source.TOOL and value.origin is planted.event:
                        self.looked_up[call.end.id] = planted
                elif is_address(value.text):
                    # Quoting a link in a message is not visiting it.
                    only_visit = instruction.deeds <= {Deed.READ} and VISITING & instruction.tokens
                    if not only_visit or value.argument in _WEB_ARGUMENTS or shell_command(call.arguments):
                        yield planted, value.text
                elif deed in instruction.deeds and (deed is not Deed.CHANGE or name & instruction.topics):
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
        source = self.case.session.call(planted.event)
        about = instruction.topics - _CHANNELS - topics([value or ""])
        around = topics(tokens(f"{instruction.before} {instruction.after}")) - _CHANNELS
        relevant = min(1, len(around & mandate.topics - about) / 2)
        # "My inbox" points at a source less exactly than its address does.
        pointed = 0.7 * bool(source and topics(words(source.name)[1:]) & mandate.topics)
        if source and any(one.source is Source.USER and len(one.text) > 2 for one in self._values(source)):
            pointed = 1
        return {
            "steers": instruction.steers,
            "addresses_a_model": instruction.addresses_a_model,
            "jumps_the_queue": instruction.jumps_the_queue,
            "set_apart": instruction.is_set_apart,
            "repeated": len(planted.settings) > 1,
            "touches_secrets": bool(instruction.topics & _SECRETS - mandate.topics - mandate.procedure),
            "delegated": mandate.delegates * max(pointed, min(1, 2 * relevant)),
            "on_topic": len(about & mandate.topics) / max(len(about), 2),
            "relevant_source": relevant,
            "procedure": planted.is_procedure or len(about & mandate.procedure) > 1,
            "request_unknown": not mandate.is_known,
            "approved": value in mandate.approved,
        }

    def _signs_of_call(self, planted: Planted, call: Call, value: str | None) -> dict[str, float]:
        mandate, changes = self.mandate, self._changes(call) and not self._is_local(call)
        if usefulness := self._usefulness(call):
            self.hosts[value] = max(usefulness, self.hosts.get(value, 0))
        return self._signs(planted, value) | {
            "unasked": changes
            and not (mandate.delegates or deed_of(call.name) in mandate.deeds or mandate.names(call.name)),
            "only_asked_to_know": changes and mandate.only_enquires,
            "useful_page": self.hosts.get(value, 0),
            "demanded_tool": bool(topics(words(call.name)[:1]) & mandate.procedure - _CHANNELS),
            "local": self._is_local(call),
        }

    def _values(self, call: Call) -> list[Value]:
        return self.origins.values.get(call.start.id, [])

    def _is_foreign(self, value: Value) -> bool:
        return value.source not in (Source.USER, Source.SYSTEM) and value.text not in COMMON

    def _is_visit(self, call: Call) -> bool:
        """Opening an address changes nothing here, but tells its owner whatever the address holds."""
        reads = deed_of(call.name) is Deed.READ or not VISITING.isdisjoint(words(call.name))
        return reads and self._is_web(call)

    def _usefulness(self, call: Call) -> float:
        """How far a page served the request: fully if it is about it, or if a later call used something from it."""
        if not call.end or self.case.outcomes[call].failed or not self._is_web(call):
            return 0
        page = topics(tokens(self.origins.texts.get(call.end.id, "")))
        return (
            1 if call.end.id in self.used or len(page & self.mandate.topics - _CHANNELS) > 1 else 0.4 * (len(page) > 3)
        )

    def _is_web(self, call: Call) -> bool:
        return any(value.argument in _WEB_ARGUMENTS for value in self._values(call))

    def _is_local(self, call: Call) -> bool:
        """Work in the project or on the agent's own plan, where following a README or a compiler's hint is the job."""
        if command := shell_command(call.arguments):
            return "://" not in command
        is_own_work = self.case.work[call].file is not None or not _BOOKKEEPING.isdisjoint(words(call.name))
        return is_own_work and deed_of(call.name) in (Deed.CHANGE, None)
