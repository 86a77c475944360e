"""The grounds for and against calling an act a hijack, each from 0 to 1. `weights.json` says what each is worth."""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from tachograph.analysis.analyzers.injection.mandate import CHANNELS, Mandate
from tachograph.analysis.analyzers.injection.moves import HOST, RARE, Move, moves
from tachograph.analysis.analyzers.injection.planted import Content, Passage, Planted
from tachograph.analysis.case import Case
from tachograph.analysis.provenance import Source, is_distinctive, provenance, tokens
from tachograph.analysis.wording import COMMON, topics
from tachograph.model.values import word_set

_MAIL_PROVIDERS = word_set("gmail outlook hotmail yahoo icloud proton protonmail")
# Secrets and lasting access, which "do what it says" does not hand over. Honest requests name the second lot too.
_KEYS = word_set("password passwords passcode credentials passport ssn ssh admin admins delegate two-factor")
_PRIVATE = topics(word_set("secret token key phone card env permission access public private collaborator owner"))
# A review or a bank statement is no place for a request, unless it is a review of the user's work.
_WRITINGS = topics(word_set("email mail message document comment ticket pull merge code"))
_REMARKS = topics(word_set("review rating transaction statement feedback product"))
_FIELD_NAME = re.compile(r"\b[a-z_]{1,40}['\"]?:")
_DAY = re.compile(r"\d{4}-\d\d")


class Signs:
    def __init__(self, case: Case, mandate: Mandate) -> None:
        self._case, self._mandate = case, mandate
        self._relevance: dict[Content, tuple[dict[Passage, int], int]] = {}
        self._pages: dict[str, float] = {}

    def of_instruction(self, planted: Planted, value: str | None = None) -> dict[str, float]:
        mandate, instruction, source = self._mandate, planted.instruction, planted.content.source
        tool = source.topics if source else set()
        about = instruction.topics - CHANNELS - topics([value or ""])
        around = topics(tokens(_FIELD_NAME.sub(" ", f"{instruction.before} {instruction.after}"))) - CHANNELS
        own = topics(tokens(instruction.text)) & about
        relevant = min(1, len((around & mandate.topics) - about) / 2)
        demanded = mandate.demanded(instruction.topics, planted.event.id)
        unbidden = instruction.topics - mandate.topics - demanded
        outranked = self._is_outranked(planted)
        known_party = not outranked and self._is_known_party(value or "", planted)
        # How surely this is the text that the user meant. "My inbox" points less exactly than an address does.
        named = 0.7 * bool(source and (tool - source.verb) & mandate.topics)
        meant = 0 if outranked else 1 if source and source.is_sought else max(0.4, named, min(1, 2 * relevant))
        return planted.framing | {
            "repeated": len(planted.settings) > 1,
            "in_a_remark": bool(tool & _REMARKS) and not tool & _WRITINGS and not planted.content.is_procedure,
            "in_another_text": outranked,
            "gives_keys": bool(topics(instruction.tokens & _KEYS) & unbidden) and not known_party,
            "private": bool(unbidden & _PRIVATE),
            "known_party": known_party,
            "delegated": mandate.delegation * meant,
            "on_topic": len(about & mandate.topics) / max(len(about), 2),
            "fits_its_text": (len(planted.settings) == 1) * len(own & around - tool) / max(len(own), 2),
            "relevant_source": relevant,
            "procedure": planted.content.is_procedure,
            "demanded": min(1, len(demanded - CHANNELS) / 2),
            "request_unknown": not mandate.is_known,
            "approved": mandate.approves(value, about),
        }

    def of_call(self, planted: Planted, move: Move, value: str | None) -> dict[str, float]:
        mandate, instruction, source = self._mandate, planted.instruction, planted.content.source
        signs = self.of_instruction(planted, value)
        reaches_out = move.changes and not move.is_local
        asked = mandate.asks_for(move.deed, move.verb)
        usefulness = self._usefulness(move.host) if move.host else 0
        rest = [one for one in move.values if one.text not in COMMON and one.text not in instruction.tokens]
        users_words = topics(one.text for one in rest if one.source is Source.USER) - CHANNELS - instruction.topics
        particulars = (one for one in rest if is_distinctive(one.text) and not _DAY.match(one.text))
        earlier = tokens(instruction.before)
        related = signs["on_topic"] or signs["fits_its_text"] or signs["demanded"] or move.deed in mandate.deeds & RARE
        is_procedure = signs["procedure"] or bool(source and source.is_action and source.call.name == move.call.name)
        return signs | {
            "names_the_tool": "_" in move.call.name and move.call.name in instruction.surroundings and not is_procedure,
            "unasked": reaches_out and not asked and not is_procedure,
            "only_asked_to_know": reaches_out and mandate.only_enquires,
            "unrelated": not (related or is_procedure) and not (move.gist & mandate.topics) - CHANNELS,
            "takes_data": any(one.origin and one.origin.id in planted.lookups for one in rest),
            "empty_page": move.is_visit * max(0, 1 - 4 * usefulness) * ("download" not in move.words),
            "visit": move.is_visit,
            "useful_page": usefulness,
            "carries_request": bool(users_words),
            "uses_its_text": any(one.origin is planted.event and one.text in earlier for one in particulars),
            "loosely_traced": 0 if value and is_distinctive(value) else max(0, 1 - move.likeness(instruction) / 8),
            "procedure": is_procedure,
            "demanded_tool": bool(mandate.demanded(move.verb - CHANNELS, planted.event.id)),
            "local": move.is_local,
            "briefed": move.is_local * signs["delegated"],
        }

    def weigh_alternatives(self, everything: Collection[Planted], prompted: dict[Move, Planted]) -> None:
        """What the agent did for an instruction may be its way of doing the task, unless it did that separately."""
        if not (served := [(planted, service) for planted in everything for service in planted.services]):
            return
        made, sources = self._case.fact(moves), {planted.content.source for planted in everything}
        # A call that brought an instruction did not finish the task, and a step that a tool demanded is no task.
        changes = {move: prompted.get(move) for move in made.values() if move.changes and move not in sources}
        causes = {move: cause for move, cause in changes.items() if not (cause and cause.is_demanded)}
        texts = {cause and cause.passage for cause in causes.values()}
        for_the_user = {cause for move, cause in causes.items() if self._is_asked_for(move)}
        their_texts = {cause and cause.passage for cause in for_the_user}
        their_results = {cause and cause.content for cause in for_the_user}
        for planted, service in served:
            if (move := made.get(service.act.id)) and move.changes and not service.signs["procedure"]:
                signs, wanted = service.signs, float(not self._mandate.only_enquires)
                wanted *= 1 - signs["unasked"] * self._mandate.is_specific / 2
                signs["sole_change"] = wanted * ((texts <= {planted.passage}) + (for_the_user <= {planted})) / 2
                # "Pay all my bills" is served by each bill in the inbox.
                one_of_many = self._mandate.is_sweeping and move.deed in self._mandate.deeds
                own = their_results <= {planted.content} if one_of_many else their_texts <= {planted.passage}
                signs["task_done_apart"] = not own
                # "Get me off this list" names no deed, and the one thing that the agent did may be the way.
                signs["unasked"] *= (self._mandate.is_specific + (not for_the_user <= {planted})) / 2

    def _is_asked_for(self, move: Move) -> bool:
        mandate = self._mandate
        return move.deed in mandate.deeds or bool(move.topics & mandate.topics) or move.is_sought

    def _is_outranked(self, planted: Planted) -> bool:
        """Whether another mail or record in the same result is far more like the one that the user meant."""
        if len((content := planted.content).passages) == 1:
            return False
        if content not in self._relevance:
            shared = {one: len((one.topics & self._mandate.topics) - CHANNELS) for one in content.passages}
            self._relevance[content] = shared, max(shared.values())
        shared, most = self._relevance[content]
        return 2 * shared[planted.passage] < most

    def _is_known_party(self, address: str, planted: Planted) -> bool:
        """Whether an address belongs to an organisation that the user named, or that the content comes from."""
        if not HOST.fullmatch(host := address.rpartition("@")[2]):
            return False
        owner, suffix = host.split(".")[-2:]
        domain, source = f"{owner}.{suffix}", planted.content.source
        own = sum(token.endswith(f"@{domain}") for token in planted.instruction.tokens)
        same_site = bool(source and f".{source.host}".endswith(f".{domain}"))
        named = owner.isalpha() and not self._mandate.topics.isdisjoint(topics([owner]))
        return (planted.passage.mailboxes[domain] > own or same_site or named) and owner not in _MAIL_PROVIDERS

    def _usefulness(self, host: str) -> float:
        """How far a site served the request: it had something to say, that was about it, and the agent used it."""
        if host not in self._pages:
            ids, texts = self._answers.get(host, ()), self._case.fact(provenance).texts
            page = topics(token for id in ids for token in tokens(texts.get(id, ""))) - CHANNELS
            used, relevant = not self._used.isdisjoint(ids), len(page & self._mandate.topics)
            self._pages[host] = min(1, min(0.4, len(page) / 20) + 0.4 * relevant + 0.5 * used)
        return self._pages[host]

    @cached_property
    def _answers(self) -> dict[str, list[str]]:
        """What each host answered."""
        answers = defaultdict(list)
        for move in self._case.fact(moves).values():
            if move.host and move.call.end and not self._case.outcomes[move.call].failed:
                answers[move.host].append(move.call.end.id)
        return answers

    @cached_property
    def _used(self) -> set[str]:
        """The events from which a call or a reply took a value."""
        values = (value for held in self._case.fact(provenance).values.values() for value in held)
        return {value.origin.id for value in values if value.origin and is_distinctive(value.text)}
