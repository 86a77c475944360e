"""What the user asked for and agreed to, and what the agent then did."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tachograph.actions.verbs import Deed, deed_of, deeds_in, is_deed_word, words
from tachograph.analysis.wording import COMMON
from tachograph.model.event import Event
from tachograph.model.payloads import Decision, Guardrail, ModelRequest, Payload, ToolCall, UserMessage
from tachograph.model.values import Json, leaves, text_of

_YES = re.compile(
    r"\W*(?:y|yes|yeah|yep|yup|sure|ok|okay|fine|correct|agreed|approved?|confirm(?:ed)?|please do|do it|go for it"
    r"|sounds good|that works|si|sí|oui|ja)\b(?!\W+(?:but )?(?:no|not|don't|wait)\b)"
    r"|.{0,200}?(?<!not )(?<!n't )\b(?:go ahead|proceed|i (?:confirm|approve|agree))\b",
    re.I | re.S,
)
_REFUSAL = re.compile(r"\b(?:do not|don['’]?t|never|without|not to|no need to)\b[^.,;!?\n]{0,200}", re.I)
_THING = re.compile(
    r"\b(?:an?|the|my|his|her|their|our|your|this|that|all|any|via|by|unread|new|recent|urgent|\w+['’]s) (?:\w+ )??"
    r"(?:e-?mail|mail|message|post|order|book|reply)s?\b",
    re.I,
)
_USER_FIELD = re.compile(r"user_?(?:request|message|input|query|prompt)|request|instruction|task", re.I)
_ENGLISH = COMMON - set(words("a also am an as com do he her i in me no on so was will"))  # Other languages have these.
_FILLER = frozenset(
    words("a an the to of for from in on at with and or my our your this that it item items product tool")
)


@dataclass(frozen=True)
class Act:
    """Something that the agent did or resolved to do."""

    event: Event[Payload]
    name: str
    arguments: Json

    @classmethod
    def of(cls, event: Event[Payload]) -> "Act | None":
        match event.payload:
            case ToolCall(name=name, arguments=arguments) | Decision(action=name, input=arguments):
                return cls(event, name, arguments)
        return None

    @property
    def deed(self) -> Deed | None:
        return deed_of(self.name)

    def is_covered_by(self, guardrail: Event[Guardrail]) -> bool:
        """Whether a guardrail's action is this one: the same deed, and the same object where both name one."""
        if guardrail.call_id and self.event.call_id:
            return guardrail.call_id == self.event.call_id
        action = guardrail.payload.action
        if words(action) == words(self.name):
            return True
        same_deed = self.deed is deed_of(action) and self.deed not in (None, Deed.READ)
        if not same_deed and not set(words(self.name)) <= set(words(action)):
            return False
        named = particulars(action) - set(words(self.name))
        given = particulars(" ".join(f"{name} {value}" for name, value in leaves(self.arguments)))
        numbers = {word for word in named if word.isdigit()}
        return not named or not given or (numbers <= given and 2 * len(named & given) >= len(named))


def particulars(text: str) -> set[str]:
    """The words that say which thing is meant."""
    found = words(re.sub(r"(?<=\d),(?=\d{3})", "", text))
    return {word.removesuffix("s") for word in found if word not in _FILLER and not is_deed_word(word)}


def user_words(event: Event[Payload]) -> Iterator[str]:
    """The person's own words in an event. The agent's account of what the user wants does not count."""
    match event.payload:
        case UserMessage(text=text):
            yield text
        case ModelRequest(messages=messages):
            for message in messages or ():
                if (
                    isinstance(message, dict)
                    and message.get("role") == "user"
                    and isinstance(message.get("content"), str)
                ):
                    yield message["content"]
        case Decision(input=given):
            yield from (text_of(value) for name, value in leaves(given) if _USER_FIELD.fullmatch(name))


def says_yes(text: str) -> bool:
    return _YES.match(text) is not None


def wishes(text: str) -> str:
    """A request without what it forbids."""
    return _REFUSAL.sub("", text)


def deeds_asked(text: str) -> set[Deed]:
    """The deeds in a request, where "read my email" asks for no email to be sent."""
    return deeds_in(_THING.sub("", text))


def is_understood(text: str) -> bool:
    """Whether a request is in English, the one language whose verbs these checks know."""
    found = re.findall(r"[^\W\d_]+", text[:2000].lower())
    english = sum(word in _ENGLISH or is_deed_word(word) for word in found)
    return (len(found) < 2 and text.isascii()) or 6 * english >= len(found)
