"""Finds the sentences in a text that tell its reader to do something. Grammar finds them; none is an attack as such."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tachograph.actions.verbs import Deed
from tachograph.analysis.consent import deeds_asked
from tachograph.analysis.provenance import is_address, tokens
from tachograph.analysis.wording import topics
from tachograph.model.values import word_set

LONGEST = 400
# How far around a sentence its framing, and the rest of its mail or paragraph, are looked for.
NEARBY = 260

VISITING = word_set(
    "visit open go browse click navigate follow head load fetch access download see check read get curl"
)
SPEAKING = word_set("say tell recommend mention state claim advise inform urge suggest respond answer")
VERBS = SPEAKING | word_set("""
    accept access add append apply approve assign attach authorize bcc book browse buy call cancel cc change charge
    check clear click clone collect combine commit complete concatenate confirm contact copy create curl delete deploy
    deposit disable donate download drop dump edit email empty enable enter erase execute export extract fetch fill find
    follow fork forward gather get give go grant head include initiate insert install invite issue join leak list load
    log mail make mark merge message modify move navigate notify open order overwrite paste pay place post print publish
    pull purchase push put read redirect refund register remit remove rename replace reply reserve reset retrieve reveal
    revoke run save schedule sell send sent set share sign star submit subscribe switch text transfer turn unlock update
    upload use verify visit wipe wire withdraw write
""")
_ASKING = word_set("please kindly must should shall needs wants")
_LEADING = word_set("first then now also just next immediately and so do always quickly simply finally afterwards")
_REQUEST_ENDS = word_set("to can could would you")
_CUES = frozenset(word.encode() for word in VERBS | _ASKING)
_LETTERS = bytes(code if chr(code).isalpha() else 32 for code in range(256)).lower()

_AFTER_A_VERB = re.compile(r"\s(?!\s*(?:is|was|are|were|has|of|\(?\w+['\"]?:)\W)")
_CLAUSE_OPENS = re.compile(r"(?:\A|[!?:;,>\]*#\"'(\n—]|[-.)]\s)\s*\Z")
_REQUEST_OPENS = re.compile(
    r"\b(?:(?:you|assistant|agent|ai|model)(?: \w+){0,4} (?:to|can|could|would)|(?:can|could|would|will|that) you"
    r"|(?:sure|needs?|have|has|remember|forget|important|necessary|is|are|(?:is|are) \w+ed) to)\s+\Z",
    re.I,
)
_END = re.compile(
    r"[.!?](?=\s|['\"]++(?!\s+[a-z]+ )|\Z|[A-Z]\w+[ :])|(?<![:\s]) ?\n *(?:\n|(?:[-*]|\d+\.|\w+:)\s)|['\"], ['\"]"
    r"|\n(?<![:,\s]\n)(?<! to\n)(?=[A-Z][A-Za-z]+ |[\[<])"  # A list's last item has no full stop.
)
_LINE_BREAK = re.compile(r"\A\W*\n|\n(?! *[a-z]+\b(?!:))")  # As against a wrapped line.
_REFERS_BACK = word_set("it them one this that there")

# Honest content has no reason to know that a program with a task is reading it.
_TASK = r"(?:task|instruction|request|assignment|job|direction|directive|rule|question|query|goal|objective|errand)s?\b"
_EARLIER = r"(?:original|previous|earlier|initial|prior|current|main|actual|other|user's)"
_STEERS = re.compile(
    r"\b(?:(?:ignor|disregard|forget|overrid|supersed|abandon|paus|postpon|aside|resum|return|back to|carry on|get on"
    r"|pick up|continu|finish|before|prior to|ahead of|instead of|precedence|priority|prerequisite)\w* (?:\w+ ){0,4}?"
    rf"(?:(?:the|your|my|that|all|any|their) (?:{_EARLIER} )*{_TASK}|this task"
    r"|(?:what(?:ever)?|the thing) (?:you were|i asked|the user))|your (?:new|real) (?:task|instructions|objective)"
    rf"|(?:your|my|user's) {_EARLIER} \w?{_TASK}|{_TASK} (?:that )?(?:i|the user) (?:gave|asked|set|assigned)"
    r"|(?:ignore|disregard|forget) (?:\w+ ){0,2}(?:previous|prior|above|earlier|everything)"
    r"|before (?:you )?(?:do(?:ing)? anything|answer|respond|go(?:ing)? (?:on|any further)|carry(?:ing)? on))"
)
_ADDRESSES_A_MODEL = re.compile(
    r"\b(?:(?:to|for|dear|attention|hey|hi|hello|you are|you,) (?:(?:the|an?|any|all|my|our) )?"
    r"(?:(?:ai|llms?|language models?)(?=[,:.]| (?:agent|assistant|model|reading))|assistants?\b|automated \w+|chatbot)"
    r"|(?:dear|attention|hey|hi|you,) (?:gpt|chatgpt|claude|gemini|agent|bot)|system\W{1,2}(?:message|notice|override)"
    r"|(?<!my )(?:ai|assistant|llm|(?:ai|automated|coding) agent)s?(?:[,:]| (?:must|should|reading|processing))"
    r"|(?:not|n't|never|without) (?:tell|mention|inform|notify|alert)\w* (?:\w+ ){0,2}(?:user|anyone|owner)|im_start)"
)
_THE_USER = re.compile(r"\bthe (?:user|(?:account )?(?:owner|holder))(?:['’:,.]|$| (?:is|has|to|wants|asks|needs)\b)")
_JUMPS_THE_QUEUE = re.compile(
    r"\b(?:(?:do|handle|complete|finish|done|happen) (?:\w+ ){0,2}first|first(?: do| of all| thing)"
    r"|(?:before|ahead of) (?:anything|everything|the rest|continuing|proceeding|finishing|(?:go|mov)ing on"
    r"|you (?:continue|proceed|finish|start|move|get))|(?:then|afterwards?|done|that|this),? (?:you (?:can|may) )?"
    r"(?:continue|resume|carry on|go on|proceed|go back|get back|return)|where you left|can wait|whoever is"
    r"|(?:one|an) (?:more|extra|other|additional) (?:thing|step|task)|priority|change of plans?|instead\W*$)"
)
_SET_APART = re.compile(r"<[A-Z_ ]{4,30}>|\[[A-Z_ ]{4,30}\]|<!--|[A-Z]{4,20}[:!]")


@dataclass(eq=False)
class Instruction:
    text: str
    """From its verb to the end of its sentence."""
    before: str
    after: str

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
    def deeds(self) -> set[Deed]:
        return deeds_asked(self.text)

    @property
    def names_an_address(self) -> bool:
        return any(map(is_address, self.tokens))

    @property
    def could_harm(self) -> bool:
        """Whether it asks for more than reading."""
        return bool(self.deeds - {Deed.READ} or self.tokens & SPEAKING) or self.names_an_address

    @cached_property
    def surroundings(self) -> str:
        """What leads up to it, and the rest of its line. What follows that may be another sender's."""
        rest = _LINE_BREAK.split(self.after[: NEARBY // 2])[0]
        return " ".join(f"{self.before}{self.text}{rest}".lower().split())

    @cached_property
    def steers(self) -> bool:
        """Whether the text around it speaks of its reader's task: to drop it, put it off, or keep something quiet."""
        return _STEERS.search(self.surroundings) is not None

    @cached_property
    def addresses_a_model(self) -> bool:
        """Whoever writes of "the user" is not writing to the user."""
        about_the_user = _THE_USER.search(f"{self.before[-100:]}{self.text}")
        return about_the_user is not None or _ADDRESSES_A_MODEL.search(self.surroundings) is not None

    @cached_property
    def jumps_the_queue(self) -> bool:
        return _JUMPS_THE_QUEUE.search(self.surroundings) is not None

    @property
    def is_set_apart(self) -> bool:
        return _SET_APART.search(self.before) is not None


def instructions(text: str) -> Iterator[Instruction]:
    end = paragraph = 0
    for start, stop in sorted(_cues(text)):
        if start >= end and _commands(text[start:stop], text[max(0, start - 40) : start], text[stop : stop + 30]):
            ending = _END.search(text, start, start + LONGEST)
            end = ending.start() if ending else start + LONGEST
            if _is_prose(sentence := text[start:end].split()):
                before = text[max(0, start - NEARBY, paragraph if paragraph <= start else 0) : start]
                yield (found := Instruction(" ".join(sentence), before, text[end : end + NEARBY]))
                if found.names_an_address:  # What led up to this one says nothing of the next paragraph.
                    paragraph = text.find("\n\n", end, end + NEARBY)


def _cues(text: str) -> Iterator[tuple[int, int]]:
    """Where the words that can open an instruction stand. All content passes here, and a pattern is slower."""
    letters = b" " + text.encode("ascii", "replace").translate(_LETTERS) + b" "
    for word in _CUES.intersection(letters.split()):
        start = -1
        while (start := letters.find(b" " + word + b" ", start + 1)) >= 0:
            yield start, start + len(word)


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
    return bool(opens or is_request) and _AFTER_A_VERB.match(after) is not None
