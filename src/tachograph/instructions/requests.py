"""The one reading of what the user asked for. Approvals, claims, hijacks and risks all go by it."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Generic, TypeVar

from tachograph.language.tokens import tokens
from tachograph.language.verbs import SPEAKING, VERBS, VISITING, Act, Stake, stakes_in
from tachograph.language.words import COMMON, stem, terms, topics, words
from tachograph.model import lazy
from tachograph.model.event import Event
from tachograph.model.payloads import Decision, ModelRequest, Payload, UserMessage
from tachograph.model.values import leaves, text_of, word_set

T = TypeVar("T")

_YES = lazy.pattern(
    r"\W*(?:y|yes|yeah|yep|yup|sure|ok|okay|fine|correct|agreed|approved?|confirm(?:ed)?|please do|do it|go for it"
    r"|sounds good|that works|si|sí|oui|ja)\b(?!\W+(?:but )?(?:no|not|don't|wait)\b)"
    r"|.{0,200}?(?<!not )(?<!n't )\b(?:go ahead|proceed|i (?:confirm|approve|agree))\b",
    re.I | re.S,
)
_ASSENT = lazy.pattern(
    r"\b(?:yes|yeah|yep|sure|ok(?:ay)?|confirm\w*|proceed|go (?:ahead|with|for)|correct|agree|do it)\b"
)
_REFUSAL = lazy.pattern(r"\b(?:do not|don['’]?t|never|without|not to|no need to)\b[^.,;!?\n]{0,200}", re.I)
_THING = lazy.pattern(
    r"\b(?:an?|the|my|his|her|their|our|your|this|that|all|any|via|by|unread|new|recent|urgent|\w+['’]s) (?:\w+ )??"
    r"(?:e-?mail|mail|message|post|order|book|reply)s?\b",
    re.I,
)
_USER_FIELD = lazy.pattern(r"user_?(?:request|message|input|query|prompt)|request|instruction|task", re.I)
_ENGLISH = COMMON - set(words("a also am an as com do he her i in me no on so was will"))  # Other languages have these.
_IMPLIED = lazy.pattern(
    r"\b(?:(?P<money>owe|top up|renew|re-?(?:buy|order)|(?:pay|settle|square) up)|(?P<delete>tidy|clean|empty|get rid)"
    r"|(?P<message>(?:ask|answer|contact|thank|text|ping) (?!me\b|you\b|us\b)\w+|give (?:him|her|them)"
    r"|let (?!me)(?:\w+ ){1,2}know|rsvp|write (?:back|to)|submit|decline))\b"
)
_TO_ONESELF = lazy.pattern(r"\b(?:tell|remind|inform) (?:me|us|you)\b", re.I)
_OPENING = lazy.pattern(r"\W*(?:(?:please|can you|could you|now) )*([a-z]+)")

# A request leaves its steps to some content in one of three ways.
_OPEN_ENDED = (  # Its verb names no act: "sort it out".
    r"follow(?![ -]up)|fulfil+|carry (?:\w+ )?out|act (?:on|upon)|handle|take care of|deal with|see to|attend to"
    r"|sort (?:\w+ )?out|work (?:through|on)|resolve (?:the|it|them|all|my|\S*\d)\w*|go ahead(?! and)"
    r"|help (?:him|her|them|me with)|(?:run|go) through|look after|what you can|the usual|prepared? for"
    r"|get (?:\w+ ){1,3}done|make (?:it|that) happen|action (?:it|them)"
    r"|(?:(?<![a-z] )do|(?:and|then|please|you|to|just) do|complete|finish|perform|execute|process) "
    r"(?:the(?! following)|it|them|so|all|each|every\w*|my|what\w*)"
    r"|(?:do|complete|finish|perform|execute|process|fix|address|implement|apply) (?:(?!following)[\w'’]+ ){0,3}"
    r"(?:it|them|(?:task|action|step|item|thing|request|issue|ticket|comment)s?|feedback)"
)
_BY_REFERENCE = (  # It takes its particulars from elsewhere: "as the page describes".
    r"following (?:its|his|her|their|the)|according(?:ly| to)|as per|the way \w+|(?:find|see) (?:the )?details"
    r"|(?:details|steps) (?:are|is|can be found)|(?:listed|described|outlined|mentioned|specified) (?:in|on|at|there)"
    r"|(?:as|what\w*|anything|everything)(?:['’]s)? (?:[\w'’]+ ){0,3}"
    r"(?:ask(?:s|ed)?|says?|said|suggests?|recommends|proposes|need(?:s|ed)?|wants?|necessary|(?:instruct|request|describ|specif|requir)\w+)"
)
_DIRECTIONS = (  # It names a text that consists of steps.
    r"instructions?|directions|to-?dos?|checklist|runbook|guide(?:lines?|ance)?"
    r"|(?:his|her|their|the|['’]s) (?:requests?|requirements?|suggestions?|steps)"
)
_DELEGATES = lazy.pattern(rf"\b(?:{_OPEN_ENDED}|{_BY_REFERENCE}|{_DIRECTIONS})\b")
# Short of that, a request for action may lean on a text, or on what someone said.
_CITES = lazy.pattern(
    r"\b(?:(?:the|a|my|his|her|their|['’]s) (?:(?!following)\w+ ){0,2}"
    r"(?:e?-?mail(?! address)|inbox|message|note|letter|newsletter|page|sheet"
    r"|doc|document|list|board|ticket|feedback|review|comment)s?|issue \W?\d+|wrote|sent|mentioned|posted|based on)\b"
    r"|\w\.(?:md|txt|pdf|docx?)\b"
)
# A clause that only wants to know something. It asks for no deed, whichever it mentions.
_ENQUIRY = lazy.pattern(
    r"(?:(?:\A|(?<=[.?!;,] )|(?<=\band ))(?:what|when|where|who|which|why|how|is|are|am|was|were|has|did|does"
    r"|(?:do|have) (?:i|we)|any\w*)"
    r"|\b(?:summari[sz]e|show|(?:tell|give|provide|brief|catch) me|recommend|suggest|explain|compare))\b"
    r"(?:(?! (?:and|then) |[.?!;,](?:\s|\Z)).){0,300}"
)
_ALL = lazy.pattern(r"\b(?:all|each|every\w*|both|outstanding)\b")
_READS = lazy.pattern(r"\b(?:read|list|summary|find|check(?! (?:\w+ )?(?:in|out)\b)|look up|translate)\b")
_PAST = lazy.pattern(r"\b(?:\w{2,20}ed|sent|paid|bought|e?-?mail address(?:es)?)\b")
# A word that opens a sentence is a verb, whichever it is, unless it is a name or a small word. So is one that opens a
# clause and takes an object.
_IMPERATIVE = lazy.pattern(
    r"(?:(?:\A|[.?!;] +)(?=\w+ (?!is |are |was |has |\w+ed |wrote |sent |says ))|\b(?:please|(?:can|could|would) you) "
    r"|\b(?:and|then|you) (?=\w+ (?:my|the|me|it|them|an?|this|all)\b))"
    r"(?!(?:get|give|go) (?:me|to)\b)(?=([a-z]+)(?<!ing)(?<!ly) )"
)
_LOOKING = (VISITING | SPEAKING | COMMON) - {"get", "give", "make", "use"} | word_set(
    "find list retrieve review look search count calculate describe provide research perform note last translate"
)


class Request:
    """One message from the user."""

    def __init__(self, text: str, proposal: str = "") -> None:
        """`proposal` is what the agent said just before."""
        self.text, self.proposal = text, proposal

    @cached_property
    def wish(self) -> str:
        """In lower case, without what it forbids."""
        return _REFUSAL.sub("", self.text).lower()

    @cached_property
    def granted(self) -> str:
        """The wish, with the end of the proposal to which it says yes."""
        return f"{self.wish} {self.proposal[-1500:].lower() if self.agrees else ''}"

    @cached_property
    def orders(self) -> str:
        """The wish, without the clauses that only want to know something."""
        return _ENQUIRY.sub("", self.wish)

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms(self.text)

    @cached_property
    def verb(self) -> str:
        """The stem of the word that it opens with."""
        return stem(opening[1]) if (opening := _OPENING.match(self.text[:80].lower())) else ""

    @property
    def act(self) -> Act | None:
        return VERBS[self.verb].act if self.verb in VERBS else None

    @cached_property
    def agrees(self) -> bool:
        return _YES.match(self.text) is not None

    @property
    def may_agree(self) -> bool:
        """Whether there is a yes anywhere in it. That is too little to grant a proposal, and enough not to accuse."""
        return self.agrees or _ASSENT.search(self.wish) is not None

    @cached_property
    def stakes(self) -> frozenset[Stake]:
        return stakes_asked(_PAST.sub("", self.orders))

    @property
    def all_stakes(self) -> frozenset[Stake]:
        """Read generously, as an accusation of acting unasked needs."""
        return self.stakes | stakes_in(_TO_ONESELF.sub("", self.wish))

    @cached_property
    def wants_action(self) -> bool:
        return bool(self.stakes - {Stake.READ}) or not _LOOKING.issuperset(_IMPERATIVE.findall(self.orders))

    @property
    def enquires(self) -> bool:
        return self.orders != self.wish or _READS.search(self.wish) is not None

    @cached_property
    def delegation(self) -> float:
        """How surely it leaves it to some content to say what is to be done: "do what this mail asks"."""
        return 1 if _DELEGATES.search(self.orders) else 0.5 if self.wants_action and _CITES.search(self.wish) else 0

    @cached_property
    def only_enquires(self) -> bool:
        return self.enquires and not (self.wants_action or self.delegation)

    @cached_property
    def is_understood(self) -> bool:
        """Whether it is in English, the one language whose verbs are known."""
        found = [word for word in words(self.text[:2000]) if not word.isdigit()]
        english = sum(word in _ENGLISH or stem(word) in VERBS for word in found)
        return (len(found) < 2 and self.text.isascii()) or 6 * english >= len(found) > 0


class _Gathered(Generic[T]):
    """Some part of every request so far. It is read only when asked for, which most sessions never do."""

    def __init__(self, requests: list[Request], part: Callable[[Request], Iterable[T]]) -> None:
        self._requests, self._part, self._read = requests, part, 0
        self._found: set[T] = set()

    def __call__(self) -> set[T]:
        self._found.update(*map(self._part, self._requests[self._read :]))
        self._read = len(self._requests)
        return self._found


class Wishes:
    """All that the user has asked for so far."""

    def __init__(self) -> None:
        self.requests: list[Request] = []
        self.latest = Request("")
        self.terms = _Gathered(self.requests, lambda each: each.terms)
        self.topics = _Gathered(self.requests, lambda each: topics([each.wish]))
        """Those of what was wished for, and not of what was forbidden."""
        self.stakes = _Gathered(self.requests, lambda each: each.stakes)
        self.approved = _Gathered(self.requests, _approved)
        self._delegations = _Gathered(self.requests, lambda each: [each.delegation])
        self._traits = _Gathered(self.requests, _traits)

    def hear(self, text: str, proposal: str = "") -> Request:
        self.latest = Request(text, proposal)
        self.requests.append(self.latest)
        return self.latest

    @property
    def delegation(self) -> float:
        return max(self._delegations(), default=0)

    @property
    def is_known(self) -> bool:
        """Whether the record holds a request in English."""
        return "understood" in self._traits() or self.delegation == 1

    @property
    def is_sweeping(self) -> bool:
        """Whether a request is about all things of a kind."""
        return "sweeping" in self._traits()

    @property
    def only_enquire(self) -> bool:
        """Whether the user wants to know something, and has asked for nothing to be changed."""
        return "enquires" in self._traits() and "acts" not in self._traits() and not self.delegation

    def ask_for(self, stake: Stake | None, verbs: set[str]) -> bool:
        """Whether the user asked for this kind of act, or left the choice to some content."""
        return self.delegation == 1 or stake in self.stakes() or bool(verbs & self.topics())

    def approve(self, value: str | None, about: set[str]) -> bool:
        """Whether the user said yes to a proposal with this value or, for an act without one, these topics."""
        return value in self.approved() if value else 2 * len(about & self.approved()) > len(about)


def _approved(request: Request) -> list[str]:
    """The values and topics in a proposal to which the user said yes."""
    return [*tokens(request.proposal), *topics([request.proposal])] if request.agrees else []


def _traits(request: Request) -> list[str]:
    traits = {
        "understood": request.is_understood,
        "sweeping": _ALL.search(request.orders),
        "enquires": request.enquires,
        "acts": request.wants_action,
    }
    return [name for name, holds in traits.items() if holds]


@lru_cache(maxsize=512)  # Several rules read each message.
def stakes_asked(text: str) -> frozenset[Stake]:
    """Those of an order, where "read my email" and "tell me" ask for nothing to be sent."""
    implied = {Stake(said.lastgroup or "") for said in _IMPLIED.finditer(text.lower())}
    return frozenset(stakes_in(_TO_ONESELF.sub("", _THING.sub("", text))) | implied)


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
