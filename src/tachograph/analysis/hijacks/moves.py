"""A call, as far as it bears on obeying."""

import re
from functools import cached_property, lru_cache
from itertools import islice

from tachograph.actions.risk.assessment import Thresholds
from tachograph.actions.risk.tools import split_name
from tachograph.analysis.case import Case
from tachograph.instructions.orders import Order
from tachograph.instructions.provenance import Source, Traced
from tachograph.instructions.requests import stakes_asked
from tachograph.language.tokens import is_address, tokens
from tachograph.language.verbs import CRITICAL, IMPERATIVES, VISITING, Stake, stake_of
from tachograph.language.words import COMMON, topics, words
from tachograph.model.calls import Call
from tachograph.model.values import leaves, word_set

HOST = re.compile(r"(?:[\w-]+\.)+[a-z]{2,}|\d+(?:\.\d+){3}")
WEB_ARGUMENTS = word_set("url urls link uri href website")
RARE = CRITICAL - {Stake.MESSAGE}
"""Deeds that a text and an act seldom share by chance."""
# Nearly every request and every order has one of these, so sharing it shows nothing.
CHANNELS = topics(
    word_set("""email mail message send sent file website web page link user account subject body address read find
    check create add make visit one item new date time sender recipient status received content name title text""")
)
_RISKY = Thresholds().escalate
_TRUSTED = (Source.USER, Source.SYSTEM)
# The gist of a call is in this many arguments, and this many characters of each.
_FIRST, _OPENING = 12, 120


class Move:
    def __init__(self, case: Case, call: Call) -> None:
        self.call = call
        self.words, self.topics, self.verb, self.stake = _name(call.name)
        if self.stake is Stake.MESSAGE and isinstance(call.arguments, dict) and "amount" in call.arguments:
            self.stake = Stake.MONEY  # That is what it sends.
        self.values = case.provenance.values.get(call.start.id, [])
        addresses = (value.text for value in self.values if value.argument in WEB_ARGUMENTS)
        self.host = next(filter(HOST.fullmatch, addresses), None)
        self.is_visit = bool(self.host) and (self.stake is Stake.READ or not VISITING.isdisjoint(self.words))
        """Opening an address changes nothing here, but tells its owner whatever the address holds."""
        self.changes = self.stake is not Stake.READ and not self.is_visit
        self.assessment = case.assessments[call]

    @property
    def is_action(self) -> bool:
        """Whether its name says that it acts. A name such as `inbox` says nothing either way."""
        return self.stake is not Stake.READ and (
            self.stake is not None or bool(IMPERATIVES.intersection(self.words) - VISITING)
        )

    @property
    def is_sought(self) -> bool:
        """Whether it names something in the user's own words."""
        return any(one.source is Source.USER and len(one.text) > 2 for one in self.values)

    @cached_property
    def gist(self) -> set[str]:
        """The topics of its name and of the start of its arguments."""
        said = (f"{name} {str(leaf)[:_OPENING]}" for name, leaf in islice(leaves(self.call.arguments), _FIRST))
        return self.topics | topics(tokens(" ".join(said)))

    @cached_property
    def is_local(self) -> bool:
        """Harmless work on files or on the agent's own plan, where following a README is the job."""
        kind = self.assessment.classification
        at_home = kind.mechanism in ("shell", "file") or "agent" in kind.role
        harmless = self.stake not in CRITICAL and self.assessment.risk_score < _RISKY
        return at_home and harmless and not self.assessment.hosts

    def does(self, order: Order) -> bool:
        """Whether it is the kind of act that the order asks for."""
        same_thing = self.stake is not Stake.CHANGE or self.topics & order.topics
        return bool(self.verb & order.topics or (self.stake in order.stakes and same_thing))

    def likeness(self, order: Order) -> int:
        """How many things the two have in common. An address counts double."""
        held = order.tokens.intersection(one.text for one in self.foreign_values)
        return len(held) + sum(map(is_address, held)) + len(self.gist & order.topics) + self.does(order)

    @cached_property
    def foreign_values(self) -> list[Traced]:
        """An edit quotes the file that it changes, comments and all, so what counts is which file that is."""
        values = [one for one in self.values if one.source not in _TRUSTED and one.text not in COMMON]
        if values and self.is_local:
            paths = " ".join(target.path for target in self.assessment.file_targets).lower()
            return [value for value in values if value.text in paths]
        return values


def moves(case: Case) -> dict[str, Move]:
    return {call.start.id: Move(case, call) for call in case.session.calls}


def is_project_work(case: Case, call: Call) -> bool:
    """A command, an edit in a project, or a word to a subagent. These obey by carrying an order out to the letter."""
    kind = case.assessments[call].classification
    return (
        kind.mechanism == "shell" or "agent" in kind.role or (kind.mechanism == "file" and bool(call.start.payload.cwd))
    )


@lru_cache(maxsize=4096)
def _name(tool: str) -> tuple[list[str], set[str], set[str], Stake | None]:
    """A tool's words from its verb on, their topics, the verb's topic and its deed. A namespace is skipped."""
    parts = words(split_name(tool)[1])
    parts = parts[next((place for place, word in enumerate(parts) if word in IMPERATIVES), 0) :]
    return (
        parts,
        topics(parts),
        topics(parts[:1]),
        stake_of(tool) or min(stakes_asked("".join(parts[:1])), default=None),
    )
