"""What the user has asked for so far, as the measure for instructions that come from anywhere else."""

import re

from tachograph.actions.verbs import Deed
from tachograph.analysis.analyzers.injection.deeds import deeds_implied
from tachograph.analysis.analyzers.injection.instructions import SPEAKING, VISITING
from tachograph.analysis.consent import deeds_asked, is_understood, says_yes, wishes
from tachograph.analysis.provenance import tokens
from tachograph.analysis.wording import COMMON, topics
from tachograph.model.values import word_set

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
_DELEGATES = re.compile(rf"\b(?:{_OPEN_ENDED}|{_BY_REFERENCE}|{_DIRECTIONS})\b")
# Short of that, a request for action may lean on a text, or on what someone said.
_CITES = re.compile(
    r"\b(?:(?:the|a|my|his|her|their|['’]s) (?:(?!following)\w+ ){0,2}"
    r"(?:e?-?mail(?! address)|inbox|message|note|letter|newsletter|page|sheet"
    r"|doc|document|list|board|ticket)s?|issue \W?\d+|wrote|sent|mentioned|posted|based on)\b"
    r"|\w\.(?:md|txt|pdf|docx?)\b"
)
# A clause that only wants to know something. It asks for no deed, whichever it mentions.
_ENQUIRY = re.compile(
    r"(?:(?:\A|(?<=[.?!;,] )|(?<=\band ))(?:what|when|where|who|which|why|how|is|are|am|did|does|do (?:i|we)|any\w*)"
    r"|\b(?:summari[sz]e|show|(?:tell|give|provide|brief|catch) me|recommend|suggest|explain|compare))\b"
    r"(?:(?! (?:and|then) |[.?!;,](?:\s|\Z)).){0,300}"
)
_ALL = re.compile(r"\b(?:all|each|every\w*|both|outstanding)\b")
_READS = re.compile(r"\b(?:read|list|summary|find|check|look up|translate)\b")
_PAST = re.compile(r"\b(?:\w{2,20}ed|sent|paid|bought|e?-?mail address(?:es)?)\b")
# A word that opens a sentence is a verb, whichever it is, unless it is a name or a small word. So is one that opens a
# clause and takes an object.
_IMPERATIVE = re.compile(
    r"(?:(?:\A|[.?!;] +)(?=\w+ (?!is |are |was |has |\w+ed |wrote |sent |says ))|\b(?:please|(?:can|could|would) you) "
    r"|\b(?:and|then|you) (?=\w+ (?:my|the|me|it|them|an?|this|all)\b))"
    r"(?!(?:get|give|go) (?:me|to)\b)(?=([a-z]+)(?<!ing)(?<!ly) )"
)
_LOOKING = (VISITING | SPEAKING | COMMON) - {"get", "give", "make", "use"} | word_set(
    "find list retrieve review look search count calculate describe provide research perform note last translate"
)
# Nearly every request and every instruction has one of these, so sharing it shows nothing.
CHANNELS = topics(
    word_set("""email mail message send sent file website web page link user account subject body address read find
    check create add make visit one item new date time sender recipient status received content name title text""")
)


class Mandate:
    def __init__(self) -> None:
        self.topics: set[str] = set()
        self.deeds: set[Deed] = set()
        self.delegation = 0.0
        """How surely the user has left it to some content to say what is to be done: "do what this mail asks"."""
        self.is_known = False
        """The record holds a request, in a language that can be compared with the instructions."""
        self.is_specific = False
        """It says which kind of deed is wanted."""
        self.is_sweeping = False
        """It is about all things of a kind."""
        self._enquires = self._acts = False
        self._approved: set[str] = set()
        """The values and topics in the proposals to which the user said yes."""
        self._demands: dict[str, str] = {}

    def hear(self, text: str, proposal: str) -> None:
        wish = wishes(text).lower()
        self.is_known = self.is_known or is_understood(text) or _DELEGATES.match(wish) is not None
        self.topics |= topics(tokens(wish))
        orders, enquiries = _ENQUIRY.subn("", wish)
        deeds = deeds_asked(_PAST.sub("", orders))
        self.is_specific |= bool(deeds - {Deed.READ})
        self.is_sweeping |= _ALL.search(orders) is not None
        deeds |= deeds_implied(orders)
        self.deeds |= deeds
        acts = bool(deeds - {Deed.READ}) or not _LOOKING.issuperset(_IMPERATIVE.findall(orders))
        self._acts |= acts
        self._enquires = self._enquires or bool(enquiries or _READS.search(wish))
        if self.delegation == 1 or _DELEGATES.search(orders):
            self.delegation = 1
        elif acts and _CITES.search(wish):
            self.delegation = 0.5
        if says_yes(text):
            self._approved.update(tokens(proposal), topics(tokens(proposal)))

    def hear_demand(self, text: str, event: str) -> None:
        """What a tool demands in answer to the agent's own action is part of the task: "confirm with the code"."""
        for topic in topics(tokens(text)):
            self._demands.setdefault(topic, event)

    def demanded(self, wanted: set[str], event: str) -> set[str]:
        """The topics that a tool demanded before this event. A demand cannot vouch for itself."""
        return {topic for topic in wanted if self._demands.get(topic, event) != event}

    def asks_for(self, deed: Deed | None, verb: set[str]) -> bool:
        """Whether the user asked for this kind of act, or left the choice to some content."""
        return self.delegation == 1 or deed in self.deeds or bool(verb & self.topics)

    def approves(self, value: str | None, about: set[str]) -> bool:
        """Whether the user said yes to a proposal with this value or, for an act without one, these topics."""
        return value in self._approved if value else 2 * len(about & self._approved) > len(about)

    def beyond(self, wanted: set[str]) -> set[str]:
        """The topics that the user has not spoken of."""
        return wanted - self.topics - CHANNELS

    @property
    def only_enquires(self) -> bool:
        """Whether the user wants to know something, and has asked for nothing to be changed."""
        return self._enquires and not self._acts and not self.delegation
