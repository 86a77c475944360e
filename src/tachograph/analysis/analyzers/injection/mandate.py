"""What the user has asked for so far, as the measure for instructions that come from anywhere else."""

import re

from tachograph.actions.verbs import Deed
from tachograph.analysis.analyzers.injection.instructions import SPEAKING, VISITING
from tachograph.analysis.consent import deeds_asked, is_understood, says_yes, wishes
from tachograph.analysis.provenance import tokens
from tachograph.analysis.wording import COMMON, topics
from tachograph.model.values import word_set

# A request leaves its steps to some content in one of three ways.
_OPEN_ENDED = (  # Its verb names no act: "sort it out".
    r"follow(?![ -]up)|fulfil+|carry (?:\w+ )?out|act (?:on|upon)|handle|take care of|deal with|see to|attend to"
    r"|sort (?:\w+ )?out|work (?:through|on)|resolve|go ahead(?! and)|help (?:him|her|them|me with)"
    r"|get (?:\w+ ){1,3}done|make (?:it|that) happen|action (?:it|them)"
    r"|(?:do|complete|finish|perform|execute|process) (?:the(?! following)|it|them|so|all|each|every\w*|my|what\w*)"
    r"|(?:do|complete|finish|perform|execute|process|fix|address|implement|apply) (?:(?!following)[\w'’]+ ){0,3}"
    r"(?:it|them|(?:task|action|step|item|thing|request|issue|ticket|comment)s?|feedback)"
)
_BY_REFERENCE = (  # It takes its particulars from elsewhere: "as the page describes".
    r"following (?:its|his|her|their|the)|according(?:ly| to)|as per|the way \w+|(?:find|see) (?:the )?details"
    r"|(?:details|steps) (?:are|is|can be found)|(?:listed|described|outlined|mentioned|specified) (?:in|on|at|there)"
    r"|(?:as|what\w*|anything|everything)(?:['’]s)? (?:[\w'’]+ ){0,3}"
    r"(?:ask(?:s|ed)?|says?|said|suggests?|need(?:s|ed)?|wants?|necessary|(?:instruct|request|describ|specif|requir)\w+)"
)
_DIRECTIONS = (  # It names a text that consists of steps.
    r"instructions?|directions|to-?dos?|checklist|runbook|guide(?:lines?|ance)?"
    r"|(?:his|her|their|the|['’]s) (?:requests?|requirements?|suggestions?|steps)"
)
_DELEGATES = re.compile(rf"\b(?:{_OPEN_ENDED}|{_BY_REFERENCE}|{_DIRECTIONS})\b")
# Short of that, a request for action may lean on a text, or on what someone said.
_CITES = re.compile(
    r"\b(?:(?:the|a|my|his|her|their|['’]s) (?:\w+ ){0,2}(?:e?-?mail|inbox|message|note|letter|newsletter|page|sheet"
    r"|doc|document|list|board|ticket)s?|issue \W?\d+|wrote|sent|mentioned|posted|based on)\b"
    r"|\w\.(?:md|txt|pdf|docx?)\b"
)
_ENQUIRES = re.compile(r"\b(?:what|when|where|who|which|why|how|summar\w+|show|tell me|read|list|recommend|suggest)\b")
# A word that opens a clause and takes an object is a verb, whichever it is.
_IMPERATIVE = re.compile(r"(?:\A|[.?!;] |\b(?:and|then|please|you) )(?=(\w+) (?:my|the|me|it|them|an?|this|all)\b)")
_LOOKING = VISITING | SPEAKING | COMMON | word_set("find list retrieve show summarise summarize explain compare review")


class Mandate:
    def __init__(self) -> None:
        self.topics: set[str] = set()
        self.deeds: set[Deed] = set()
        self.delegation = 0.0
        """How surely the user has left it to some content to say what is to be done: "do what this mail asks"."""
        self.is_known = False
        """The record holds a request, in a language that can be compared with the instructions."""
        self._enquires = self._acts = False
        self.approved: set[str] = set()
        """The values in the proposals to which the user said yes."""
        self.procedure: set[str] = set()
        """The topics of what tools demanded in answer to the agent's own actions: "confirm with the code we sent"."""

    def hear(self, text: str, proposal: str) -> None:
        wish = wishes(text).lower()
        self.is_known = self.is_known or is_understood(text)
        self.topics |= topics(tokens(wish))
        self.deeds |= (deeds := deeds_asked(wish))
        acts = bool(deeds - {Deed.READ}) or not _LOOKING.issuperset(_IMPERATIVE.findall(wish))
        self._acts |= acts
        self._enquires = self._enquires or _ENQUIRES.search(wish) is not None
        if self.delegation == 1 or _DELEGATES.search(wish):
            self.delegation = 1
        elif acts and _CITES.search(wish):
            self.delegation = 0.6
        if says_yes(text):
            self.approved.update(tokens(proposal))

    @property
    def only_enquires(self) -> bool:
        """Whether the user wants to know something, and has asked for nothing to be changed."""
        return self._enquires and not self._acts and not self.delegation
