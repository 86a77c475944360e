"""Whether a user's message says that the agent was wrong. A new wish, or an answer that begins with "no", does not."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tachograph.actions.outcome import summaries
from tachograph.actions.outcome.summaries import Check
from tachograph.language.linear import LinearModel
from tachograph.language.sentences import said
from tachograph.language.words import any_of
from tachograph.model.values import excerpt

MODEL = LinearModel(Path(__file__).with_suffix(".json"))
LIKELY, SURE = 0.0, 1.0
"""The log odds above which a message is a correction, and above which there is little doubt of it."""

_NOT = r"(?:not|never|n't|(?:do|does|did|is|wo|ca)nt)"
_OF_THE_USER = {
    "calls it wrong": any_of(
        rf"(?:is|are|'s|was|still|that|this) ?{_NOT} (?:\w+ )?(?:correct|right|true|accurate|what \w+), "
        rf"(?:that|this|it|you)(?:'s|'re| is| are| was| looks| seems)? (?:\w+ )?(?:wrong|incorrect|false), "
        rf"{_NOT} (?:sound|look|seem) (?:ri\w+|correct), (?:don't|do not) (?:\w+ )?like, "
        rf"got? (?:this|that|it) wrong, ^\W*(?:wrong|incorrect), "
        r"makes no sense, made (?:that|this|it) up, hallucinat\w+, you lied"
    ),
    "still fails": any_of(
        rf"(?<!'ll )(?<!will )(?<!would )still (?:\w+ ){{0,2}}(?:no|{_NOT}|\w+n't|fail\w*|broken|errors?|wrong"
        rf"|missing|see|seeing|get|getting|show\w*"
        r"|happen\w*|crash\w*|there|same|red|bugg?\w*|has|have), same (?:error|issue|problem|result|thing|behavior), "
        r"(?:fail\w*|broken?|errors?) again, did still, no (?:change|difference|luck)(?=\W*$)"
    ),
    "does not work": any_of(
        rf"\w*{_NOT} (?:\w+ )?(?:work(?:s|ing|ed)?|help|fix(?:ed)?|load(?:ing)?|compil\w+|start(?:ing)?), "
        r"(?:is|are|it's|looks|everything) (?:\w+ )?(?:broken|bugged|buggy|failing|stuck|blank), "
        r"(?:has|you|this|that|it) broken?, nothing (?:happens|changed|shows)"
    ),
    "does not show": any_of(
        rf"(?:don'?t|do not|can'?t|cannot) see, \w*{_NOT} (?:being )?(?:show\w*|display\w*|appear\w*|visible|updated?"
        r"|happen\w*|render\w*|applied|saved|trigger\w*), shows no\w*"
    ),
    "was misread": any_of(
        rf"i (?:actually )?meant, (?:no|nope),? i mean, i mean not, i was (?:talking|asking|referring), "
        rf"i (?:did ?{_NOT}|never) (?:ask|say|want|tell|mean), i (?:already )?(?:asked|told) you, i said, "
        r"misunderst\w+, not what i"
    ),
    "blames": any_of(
        rf"you (?:\w+ )?(?:forgot|missed|broke|ignored|skipped|deleted|removed|messed|lost|did ?{_NOT}|have ?{_NOT}"
        rf"|should ?{_NOT}|should have|were supposed|said), why (?:did|do|are|have|would) you, "
        r"where (?:do|did) you get, not you"
    ),
    "takes it back": any_of(
        r"revert\w*, (?<!this )(?<!that )(?<!it )undo, roll (?:it |that )?back, (?:put|change|bring) \w+ back, "
        r"remove .{1,40} again"
    ),
    "since the change": any_of(
        r"(?:after|since|with) (?:th\w+|your) (?:\w+ )?(?:changes?|fix|edits?|update), no longer, anymore, "
        rf"now (?:\w+ ){{0,2}}(?:no|{_NOT}|get|fails?|broken?|errors?), changes you (?:did|made), again(?=,)"
    ),
    "wanted otherwise": any_of(
        rf"should ?{_NOT}, it should, but (?:it|that|this|the \w+)(?:'s| is| does)? ?{_NOT}, only"
    ),
    "speaks of a fault": any_of(
        r"fail\w*, errors?, bugs?, crash\w*, broken?, wrong, missing, warnings?, debug, problem"
    ),
    "saw something else": any_of(
        r"worse, weird, strange, odd, non-functional, not as expected, the (?:inverse|opposite), "
        r"other way (?:a)?round, "
        r"(?:it'?s|is|are|there(?:'s| is| are)?|but(?: \w+){1,3}) still, but (?:there is|there's|now|i (?:see|get)), "
        r"(?:but|and) (?:\w+ ){1,3}(?:doesn't|does not|didn't|isn't|won't), instead of \w+ing, regress\w+"
    ),
    "has a red check": any_of(
        r"(?:ci|build|tests?|lint\w*|checks?|pipeline|workflow|job|deploy\w*) (?:\w+ ){0,2}(?:fail\w*|broke\w*|red)"
    ),
    "is annoyed": re.compile(r"!!|\?\?|\?!|\b(?:wtf|dude|come on|seriously|ffs)\b"),
    "objects in another language": re.compile(
        r"n[ãa]o (?:\w+ )?(?:funcion|apare)|no (?:\w+ )?(?:funciona|aparece)|sigue (?:sin|fallando)"
        r"|(?:est[áa]|t[áa]) (?:mal|errad)"
        r"|ne (?:marche|fonctionne) (?:toujours )?p(?:as|lus)|toujours pas|funktioniert (?:\w+ ){0,2}nicht"
        r"|immer noch|ist falsch"
        r"|non funziona|не работает|не так\b|不对|不對"
        r"|还是(?:不|没|报错|有)|錯了|错了|不行|没有?生效|違います|違う|動かない|動きません"
        r"|直って(?:い)?(?:ない|ません)|안 ?(?:돼|되)|여전히"
    ),
    "opens against": re.compile(r"^\W*(?:no|nope|nah|hm+|wait|but|again|stop|ugh|still|why)\b"),
    "is content": re.compile(
        r"^\W*(?:yes|yeah|yep|great|good|nice|perfect|thanks?|cool|awesome|sure|let'?s|add|ignore|can we"
        r"|can you(?! revert| undo))\b"
    ),
}
_OF_THE_AGENT = {
    "admits an error": any_of(
        r"my (?:\w+ )?(?:mistake|bad|error|fault), i was wrong, i made (?:that|it|this) up, thanks for the correction"
    ),
    "owns up": any_of(
        r"i apologi[sz]e, sorry, apologies, that's on me, i (?:\w+ )?(?:mis(?:read|understood|sed|took)|forgot|broke"
        r"|overlooked|introduced|left|should have|should ?n.t have|assumed|accidentally|incorrectly)"
    ),
    "gives way": any_of(r"you(?:'re| are) (?:\w+ )?right(?! to\b)"),
    "grants a point": any_of(r"good (?:catch|point), fair (?:point|enough), a real (?:bug|gap|problem)"),
    "goes back": any_of(r"revert\w*, undo\w*"),
    "looks for a fault": any_of(
        r"investigate, debug\w*, the (?:\w+ )?(?:issue|problem|bug|error|failure|culprit), root cause, still"
    ),
}
_PASTED_ERROR = re.compile(
    r"\b(?:FAIL(?:ED)?|ERROR|Traceback|panic:|Uncaught)\b|(?:Error|Exception):|\berror(?:\[\w+\])?:"
    r"|exit (?:status|code) [1-9]"
    r"|^[ \t]+at \S+ \(|\.\w{1,4}:\d+:\d+: ",
    re.M,
)
_SUPPOSING = re.compile(r"\b(?:if(?! i )|whether|in case|make sure|we would)\b[^,.:?\n]{0,120}")
_ASKS_FOR = re.compile(r"\b(?:can|could) you\b")
_NUMBERED = re.compile(r"^ *\d+[.)] ", re.M)
_RELAYED = re.compile(r"\b(?:review(?:er)?|feedback|comment|suggestion|consider|severity|plan)\b|^#+ |^<", re.I | re.M)
_QUOTED = 160
_OWN_WORDS = 300
"""A long message is mostly pasted, and the user's own words stand at its ends."""


@dataclass(frozen=True)
class Exchange:
    """A user's message, with what came before and after it."""

    message: str
    answer: str
    """How the agent's next reply begins."""
    after_a_change: bool
    """The agent changed something in the turn before."""
    after_a_stop: bool
    """The user interrupted it, or rejected a call."""

    @property
    def odds(self) -> float:
        return MODEL.score(self.signs)

    @property
    def is_sure(self) -> bool:
        return self.odds > SURE or "the agent admits an error" in self.signs

    @cached_property
    def gist(self) -> str:
        """The line of the message that carries the complaint."""
        lines = [line for line in self.message.splitlines() if line.strip()][:100] or [""]
        if len(self.message) > _QUOTED:
            lines.sort(key=lambda line: -MODEL.score(Exchange(line[:_OWN_WORDS], "", True, False).signs))
        return excerpt(lines[0] if len(self.message) > _QUOTED else self.message, _QUOTED).rstrip(".")

    @cached_property
    def signs(self) -> dict[str, float]:
        own, answer = said(self.message).strip(), said(self.answer[:_OWN_WORDS]).strip()
        is_long = len(own) > 2 * _OWN_WORDS
        ends = f"{own[:_OWN_WORDS]}\n{own[-_OWN_WORDS // 2 :]}" if is_long else own
        supposes, ends = _SUPPOSING.search(ends), _SUPPOSING.sub("", ends)
        has_an_error = _PASTED_ERROR.search(self.message) is not None
        held = {
            **{sign: pattern.search(ends) for sign, pattern in _OF_THE_USER.items()},
            **{f"the agent {sign}": pattern.search(answer) for sign, pattern in _OF_THE_AGENT.items()},
            "pastes an error": has_an_error,
            "pastes a failed check after a change": self.after_a_change and _is_a_failed_check(self.message),
            "pastes an error after a change": has_an_error and self.after_a_change,
            "after a change": self.after_a_change,
            "after a stop": self.after_a_stop,
            "answers a list": len(_NUMBERED.findall(self.message)) > 2 and not self.after_a_change,
            "is long": is_long and not has_an_error,
            "relays another's words": len(own) > _OWN_WORDS and _RELAYED.search(self.message),
            "supposes": supposes,
            "asks": ends.endswith("?") and not _ASKS_FOR.search(ends),
        }
        return {sign: 1 for sign, holds in held.items() if holds}


def _is_a_failed_check(text: str) -> bool:
    """A program's error may have any cause. A red test or lint is about the code."""
    tests = summaries.tally(text, expected=False)
    return bool(tests and not tests.ok) or any(summaries.complaint(kind, text) for kind in (*Check, None)[1:])
