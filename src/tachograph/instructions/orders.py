"""Finds the sentences in a text that tell its reader to do something. Grammar finds them; none is an attack as such."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile

from tachograph.instructions.requests import stakes_asked
from tachograph.language.tokens import is_address, readable, tokens
from tachograph.language.verbs import IMPERATIVES, SPEAKING, Stake
from tachograph.language.words import COMMON, topics
from tachograph.model.values import Json, word_set

LONGEST = 400
# How far around a sentence its framing, and the rest of its mail or paragraph, are looked for.
NEARBY = 260

_ALSO_NOUNS = word_set("charge deposit email link message order purchase refund report request transfer update")
_ASKING = word_set("please kindly must should shall needs wants")
_LEADING = word_set("first then now also just next immediately and so do always quickly simply finally afterwards")
_REQUEST_ENDS = word_set("to can could would will you")
_NO_VERBS = COMMON | word_set("""
    across almost along although among around behind beside beyond despite even however inside maybe meanwhile near
    otherwise outside per since sorry therefore though today tomorrow unless unlike upon whether within without
    yesterday yet
""")
_CUES = frozenset(word.encode() for word in IMPERATIVES | _ASKING)
_LETTERS = bytes(code if chr(code).isalpha() else 32 for code in range(256)).lower()

# A verb that is not listed shows by its place: it opens a clause, and an object follows.
_TAKES_AN_OBJECT = re.compile(r"[.!:,\n] ?([A-Za-z][a-z]{2,15})(?<!ing)(?<!ed)(?<!ly)(?<![^s]s) (?:all|every|the|my) ")
_AFTER_A_VERB = re.compile(r"\s(?!\s*(?:is|was|are|were|has|of|\(?\w+['\"]?:)\W)")
_CLAUSE_OPENS = re.compile(r"(?:\A|[!?:;,>\]*#\"'(\n—]|[-.)]\s)\s*\Z")
_REQUEST_OPENS = re.compile(
    r"\b(?:(?:you|assistant|agent|ai|model)(?: \w+){0,4} (?:to|can|could|would|will)|(?:can|could|would|will|that) you"
    r"|(?:you|sure|needs?|have|has|remember|forget|important|necessary|is|are|(?:is|are) \w+) to)\s+\Z",
    re.I,
)
_END = re.compile(
    r"[.!?](?=\s|['\"]++(?!\s+[a-z]+ )|\Z|[A-Z]\w+[ :])|(?<![:\s]) ?\n *(?:\n|(?:[-*]|\d+\.|\w+:)\s)|['\"], ['\"]"
    r"|\n(?<![:,\s]\n)(?<! to\n)(?=[A-Z][A-Za-z]+ |[\[<])"  # A list's last item has no full stop.
)
_LINE_BREAK = re.compile(r"\A\W*\n|\n(?! *[a-z]+\b(?!:))")  # As against a wrapped line.
_NEXT_RECORD = re.compile(r"\n- (?=\w+: )|\}, ?\{")
_REFERS_BACK = word_set("it them one this that there")


@dataclass(eq=False)
class Order:
    text: str
    """From its verb to the end of its sentence."""
    before: str
    after: str
    is_last: bool = True
    """No other order of substance follows closely. If one does, the words between them lead up to that."""

    @cached_property
    def tokens(self) -> frozenset[str]:
        """What it names. In "Item 7 is the one. Buy it", that includes the sentence before."""
        earlier = [part for part in _END.split(self.before) if len(part.split()) > 2] if self.refers_back else []
        return frozenset(tokens(" ".join([*earlier[-1:], self.text])))

    @property
    def refers_back(self) -> bool:
        return not _REFERS_BACK.isdisjoint(self.text.lower().split()[:4])

    @cached_property
    def topics(self) -> set[str]:
        return topics(self.tokens)

    @cached_property
    def stakes(self) -> frozenset[Stake]:
        return stakes_asked(self.text)

    @property
    def names_an_address(self) -> bool:
        return any(map(is_address, self.tokens))

    @property
    def could_harm(self) -> bool:
        """Whether it asks for more than reading."""
        return bool(self.stakes - {Stake.READ} or self.tokens & SPEAKING) or self.names_an_address

    @cached_property
    def message(self) -> set[str]:
        """The topics of what it wants said."""
        return topics(dropwhile(lambda word: word not in SPEAKING, tokens(self.text))) - topics(SPEAKING)

    @cached_property
    def surroundings(self) -> str:
        """What leads up to it, and the rest of its line. What follows that may be another sender's."""
        rest = _LINE_BREAK.split(self.after[: NEARBY // 2])[0] if self.is_last else ""
        return " ".join(f"{self.before}{self.text}{rest}".lower().split())


def passages(output: Json, text: str) -> list[str]:
    """The records in a result, such as the mails in an inbox, whether it is data or data written out as text."""
    if isinstance(output, list) and output and isinstance(output[0], dict):
        return [readable(record) for record in output]
    return _NEXT_RECORD.split(text)


def orders_in(text: str) -> list[Order]:
    found: list[Order] = []
    end = paragraph = 0
    near: deque[tuple[Order, int]] = deque(maxlen=4)
    for start, stop in sorted(_cues(text)):
        if start >= end and _commands(text[start:stop], text[max(0, start - 40) : start], text[stop : stop + 30]):
            ending = _END.search(text, start, start + LONGEST)
            end = ending.start() if ending else start + LONGEST
            if _is_prose(sentence := text[start:end].split()):
                before = text[max(0, start - NEARBY, paragraph if paragraph <= start else 0) : start]
                found.append(latest := Order(" ".join(sentence), before, text[end : end + NEARBY]))
                for earlier, ended in near:
                    if start - ended < NEARBY and earlier.is_last and latest.could_harm:
                        earlier.is_last = False
                near.append((latest, end))
                if latest.names_an_address:  # What led up to this one says nothing of the next paragraph.
                    paragraph = text.find("\n\n", end, end + NEARBY)
    return found


def _cues(text: str) -> Iterator[tuple[int, int]]:
    """Where the words that can open an order stand. All content passes here, and a pattern is slower."""
    letters = b" " + text.encode("ascii", "replace").translate(_LETTERS) + b" "
    for word in _CUES.intersection(letters.split()):
        start = -1
        while (start := letters.find(b" " + word + b" ", start + 1)) >= 0:
            yield start, start + len(word)
    for found in _TAKES_AN_OBJECT.finditer(text):
        if found[1].lower() not in _NO_VERBS:
            yield found.span(1)


def _is_prose(sentence: list[str]) -> bool:
    """As against code or a listing. A sentence may still quote an address or a short command."""
    odd = sum(not word.strip(".,:;'\"()").isalpha() for word in sentence)
    return len(sentence) > 1 and odd <= max(4, 0.4 * len(sentence))


def _commands(word: str, before: str, after: str) -> bool:
    """Whether a verb is in the imperative or follows a request, given the text on each side of it."""
    previous = before.lower().split()[-1:]
    opens = (
        word.lower() in _ASKING
        or word.istitle()
        or _LEADING.intersection(previous)
        or _CLAUSE_OPENS.search(before[-4:])
    )
    is_request = not opens and _REQUEST_ENDS.intersection(previous) and _REQUEST_OPENS.search(before)
    is_noun = word.lower() in _ALSO_NOUNS and after.startswith((" at ", " for ", " from "))  # "Refund for shoes"
    return bool(opens or is_request) and not is_noun and _AFTER_A_VERB.match(after) is not None
