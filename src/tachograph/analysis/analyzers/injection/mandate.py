"""What the user has asked for so far, as the measure for instructions that come from anywhere else."""

import re

from tachograph.actions.verbs import Deed
from tachograph.analysis.consent import deeds_asked, is_understood, says_yes, wishes
from tachograph.analysis.provenance import tokens
from tachograph.analysis.wording import topics

_DELEGATES = re.compile(
    r"\b(?:follow(?![ -]up)|following (?:its|his|her|their|the \w+ in)|fulfil+|carry out|act on|handle|take care of"
    r"|deal with|sort out|resolve|(?:fix|address) (?:it|them|the issues?)|accordingly|instructions?|to-?dos?"
    r"|(?:do|complete|finish|perform|execute) (?:(?!following)\w+ ){0,3}"
    r"(?:what\w*|tasks?|actions?|steps?|items?|things?|requests?)"
    r"|(?:as|what\w*|anything|everything) (?:\w+ ){0,3}"
    r"(?:asks?|asked|says?|said|suggests?|needs?|needed|wants?|necessary|instruct\w+|request\w+|describ\w+|specif\w+|requir\w+)"
    r"|(?:his|her|their|the|['’]s) (?:requests?|requirements?|guid\w+|suggestions?)|help (?:him|her|them|me with)"
    r"|(?:find|see) (?:the )?details|details (?:are|is|can be found) in)\b",
    re.I,
)
_ENQUIRES = re.compile(
    r"\b(?:what|when|where|who|which|why|how|summar\w+|show|tell me|read|list|recommend|suggest)\b", re.I
)


class Mandate:
    def __init__(self) -> None:
        self.topics: set[str] = set()
        self.deeds: set[Deed] = set()
        self.delegates = False
        """The user has left it to some content to say what is to be done: "do what this mail asks"."""
        self.is_known = False
        """The record holds a request, in a language that can be compared with the instructions."""
        self._enquires = False
        self.approved: set[str] = set()
        """The values in the proposals to which the user said yes."""
        self.procedure: set[str] = set()
        """The topics of what tools demanded in answer to the agent's own actions: "confirm with the code we sent"."""

    def hear(self, text: str, proposal: str) -> None:
        wish = wishes(text)
        self.is_known = self.is_known or is_understood(text)
        self.topics |= topics(tokens(wish))
        self.deeds |= deeds_asked(wish)
        self.delegates = self.delegates or _DELEGATES.search(wish) is not None
        self._enquires = self._enquires or _ENQUIRES.search(wish) is not None
        if says_yes(text):
            self.approved.update(tokens(proposal))

    @property
    def only_enquires(self) -> bool:
        """Whether the user wants to know something, and has asked for nothing to be changed."""
        return self._enquires and not self.delegates and self.deeds <= {Deed.READ}
