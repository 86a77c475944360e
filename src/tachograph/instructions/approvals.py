"""Whether a guardrail, or a request, speaks of an action."""

import re
from dataclasses import dataclass

from tachograph.actions.risk.assessment import Signal
from tachograph.effects.paths import filename
from tachograph.instructions.requests import Request, stakes_asked
from tachograph.language.tokens import tokens
from tachograph.language.verbs import NOUNS, VERBS, Act, Stake, mentions, stake_of
from tachograph.language.words import stems, terms, words
from tachograph.model.calls import Call
from tachograph.model.event import Event
from tachograph.model.payloads import Decision, Guardrail, Payload, ToolCall
from tachograph.model.values import Json, leaves

_DISCARDING = stems("reset revert discard undo restore throw drop scrap rollback")
_GIT_WISHES = {
    "push": stems("force rebase squash amend rewrite reword"),
    "filter-branch": stems("rewrite reword history"),
    "clean": _DISCARDING | stems("clean tidy remove delete"),
    **dict.fromkeys(("reset", "restore", "checkout", "stash"), _DISCARDING),
}
"""For each of git's destructive commands, the words of a wish that cannot be met without it."""
_FILLER = stems("item product tool")
STANDING_GUARDRAILS = 50
"""A guardrail speaks about what comes soon after it, so only this many of the latest are held against an action."""


@dataclass(frozen=True)
class Action:
    """Something that the agent did or resolved to do."""

    event: Event[Payload]
    name: str
    arguments: Json

    @classmethod
    def of(cls, event: Event[Payload]) -> "Action | None":
        match event.payload:
            case ToolCall(name=name, arguments=arguments) | Decision(action=name, input=arguments):
                return cls(event, name, arguments)
        return None

    @property
    def stake(self) -> Stake | None:
        return stake_of(self.name)

    def is_covered_by(self, guardrail: Event[Guardrail]) -> bool:
        """Whether a guardrail's action is this one: the same deed, and the same object where both name one."""
        if guardrail.call_id and self.event.call_id:
            return guardrail.call_id == self.event.call_id
        action = guardrail.payload.action
        if words(action) == words(self.name):
            return True
        same_stake = self.stake is stake_of(action) and self.stake not in (None, Stake.READ)
        if not same_stake and not set(words(self.name)) <= set(words(action)):
            return False
        named = things_named(action) - set(words(self.name))
        given = things_named(" ".join(f"{name} {value}" for name, value in leaves(self.arguments)))
        numbers = {word for word in named if word.isdigit()}
        return not named or not given or (numbers <= given and 2 * len(named & given) >= len(named))


def things_named(text: str) -> set[str]:
    """The terms that say which thing is meant."""
    return set(terms(re.sub(r"(?<=\d),(?=\d{3})", "", text))) - VERBS.keys() - NOUNS.keys() - _FILLER


def asks_for(request: Request, call: Call, signal: Signal) -> bool:
    """Whether a request, or the proposal that it agrees to, names a risky act and what it is done to."""
    wish = request.granted
    said, command = terms(wish), signal.command
    if command is None:
        named = things_named(" ".join(str(leaf)[:200] for _, leaf in leaves(call.arguments)))
        is_wanted = stake_of(call.name) in stakes_asked(wish) and (not named or bool(named & said))
        return is_wanted or (signal.path is not None and filename(signal.path).lower() in wish)
    operands = [word for word in command.args if word[:1] != "-"]
    if command.program == "git" and operands and operands[0] in _GIT_WISHES:
        return not said.isdisjoint(_GIT_WISHES[operands[0]])
    if signal.path:
        names_it = len(name := filename(signal.path.rstrip("/*")).lower()) > 1 and name in tokens(wish) + wish.split()
        return names_it and (command.program != "rm" or mentions({Act.DELETE}, said))
    # It is dictated, with whatever feeds it.
    dictated = (word for each in (command, *command.sources) for word in tokens(str(each)) if len(word) > 2)
    return set(dictated) <= set(tokens(wish))
