"""What each clause of a reply asserts: that something was done, that it failed, a plain fact, or nothing yet."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from tachograph.actions.runners import Check, listed
from tachograph.claims import languages, sentences
from tachograph.claims.values import Value, values_in
from tachograph.claims.vocabulary import FUNCTION_WORDS, IRREGULAR, VERBS, Act, acts_of, stem, terms


class Stance(Enum):
    DONE = auto()
    FAILED = auto()
    """Something went wrong, or was not done."""
    PLAIN = auto()
    OPEN = auto()
    """A plan, a condition, a question, a draft or someone else's words."""


class Voice(Enum):
    OWN = auto()
    """ "I sent it", "Sent"."""
    RESULT = auto()
    """ "It has been sent", "It is now live"."""
    STATE = auto()
    """ "It was sent", "It is cancelled": these can as well describe what the agent found."""


@dataclass
class Statement:
    text: str
    start: int
    end: int
    own: str
    """The text in lower case, without its quotations."""
    stance: Stance
    verb: str | None = None
    voice: Voice = Voice.STATE
    checks: frozenset[Check] = frozenset()
    """The checks that it says were run, or passed, or failed."""
    negates: bool = False
    """Whether it has a "not" or a "no", other than in "no errors"."""
    foreign: bool = False
    listing: str = ""

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms(self.text)

    @cached_property
    def acts(self) -> frozenset[Act]:
        if "rolled back" in self.own or "roll back" in self.own:
            return frozenset((Act.REVERT,))
        acts = acts_of(self.verb, map(stem, _WORD.findall(_ASIDE.sub("", self.own))))
        if self.verb in ("send", "mov") and any(value.dimension == "money" for value in self.values):
            return acts | {Act.PAY}
        return acts | {VERBS[self.verb]} if self.verb in _KEEP_THEIR_ACT and self.verb else acts

    @cached_property
    def named(self) -> frozenset[str]:
        """Its terms, with those of the list that it introduces."""
        return self.terms | terms(self.listing)

    @cached_property
    def count(self) -> int | None:
        """How many things it says that there were, in "both" or "all three"."""
        after_all = (int(each.number) for each in self.values if not each.unit and _ALL_OF.search(each.before))
        return next(after_all, 2 if re.search(r"\bboth\b", self.own) else None)

    @property
    def is_english(self) -> bool:
        return not self.foreign and not FUNCTION_WORDS.isdisjoint(set(_WORD.findall(self.own)) - _IN_MANY_LANGUAGES)

    @property
    def is_mishap(self) -> bool:
        return self.stance is Stance.FAILED and self.verb in _MISHAPS and not self.negates

    @property
    def is_of_earlier(self) -> bool:
        return self.says(_EARLIER)

    @cached_property
    def values(self) -> list[Value]:
        return values_in(self.text, spelled=True)

    def says(self, pattern: re.Pattern[str]) -> bool:
        return pattern.search(self.own) is not None


def _any(*alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(alternatives)})\b")


_LONGEST_CLAUSE = 1000
_WORD = re.compile(r"[a-z]+")
_ASIDE = re.compile(r"\b(?:to|for|from|in|on|at|with|as|about|of|by)\b.*?(?=\b(?:is|are|was|were|has|have|went)\b|$)")
_KEEP_THEIR_ACT = frozenset(map(stem, listed("create add set put post apply transfer")))
_ALL_OF = re.compile(r"\ball (?:of )?(?:the )?$")
_EARLIER = re.compile(r"\b(?:earlier|previous(?:ly)?|already|yesterday|last (?:\w+day|week|month|year|time)|ago)\b")
_RELATIVE = re.compile(r"\b(?:who|that|which) (?:\w+ not|\w+n't)\b(?=.* (?:has|have|were|was|are|is)\b)")
_LET_KNOW = re.compile(r"\blet (?!me|us)((?:\w+ ){1,3})know")
_ADVERBS = r"(?:(?:[a-z]+ly|now|just|also|already|all|both|then|since|not|never|yet|(?:went|gone) ahead and) )*"
_PARTICIPLE = re.compile(rf"\b(?:[a-z]{{2,}}(?<!e)ed|freed|{'|'.join(IRREGULAR)})\b")
_BEFORE_VERB = re.compile(
    rf"(?:(?P<own>\b(?:i|we)(?:'ve| have| had|)(?:n't)? |^(?:and |but |then |ok(?:ay)?,? |done\W+|all )?)"
    r"|(?P<result>\bbeen |(?:\b(?:is|are)|'s|'re) now |\b(?:was|were) successfully |\bgot )"
    rf"|(?P<state>(?:\b(?:was|were|is|are|has|have)(?:n't)?|'s|'re) )){_ADVERBS}(?:re-)?$"
)
_ATTEMPTED = re.compile(r"(?:n't|not|failed to|able to) (?:be |get )?(?=([a-z]+))")
_MANAGED = re.compile(r"\b(?:(?:was|were) able|managed) to (?:[a-z]+ly )?([a-z]+)")
_HEADLINE = re.compile(r"(?:[\w§$€£#.,@/:'-]+ ){1,6}$")
_AFTER_HEADLINE = re.compile(r"\W*$| (?:to|for|from|in|on|at|with|as|and|up|back|off|[a-z]+ly)\b|[:,]| [(§]")
_NO_DEED = frozenset(
    map(
        stem,
        listed(
            "try attempt want need hope plan expect suppose notice ask use call base name locate receive encounter "
            "assume consider decide realize mention seem appear happen occur suggest recommend note intend limit "
            "relate require allow support design interest please "
            "prefer learn understand miss contain show cause skip ignore"
        ),
    )
)
_NO_REPORT = listed("run read set reset put cut split given taken")
"""At the start of a sentence these give an order, or a premise."""
_IN_MANY_LANGUAGES = listed("a an i in on do me no so was her he s t d m ve re at as")
_IN_HEADLINES = listed("the your all both of to for and successfully now not no")
_DETERMINER = re.compile(r"\b(?:the|a|an|your|my|this|these|those|any|of|as|be|being|you|he|she|they|who|that) $")

_UNTROUBLED = _any(
    r"(?:no|zero|0|without(?: any| a| an)?)(?: more| further| new| remaining| single| failing)?"
    r"(?P<subject> lint\w*| type| tests?| build)? (?:errors?|fail(?:ures?|ed|ing)|issues?|problems?|hitch|trouble"
    r"|warnings?|regressions?)(?: or \w+)?",
    r"nothing (?:failed|broke|went wrong|is failing)|(?:no longer|did(?: not|n't)) (?:fail|crash|error)(?:s|ing)?",
    r"none (?:of (?:them|the \w+) )?fail(?:ed)?",
)
_COURTESY = _any(
    r"^no (?:problem|worries)|(?:don't|do not|no need to) (?:worry|hesitate)|no (?:further|more|other) action",
    r"(?:at )?no (?:extra|additional) \w+|sorry (?:for|about) the (?:wait|delay)|as (?:you )?(?:requested|asked)",
    r"nothing (?:else|more|further)|could(?:n't| not) do more",
)
_SUCCESS = _any(
    r"success(?:ful(?:ly)?)?|succeed(?:ed|s)|done|all (?:set|good|sorted|squared away)|(?:went|gone|came) through",
    r"went (?:out|fine|well|smoothly|ahead|live|off)|gone out|worked|taken care of|took care of|sorted(?= it| that"
    r"| out|\W*$)|good to go",
    r"(?:on|en) (?:its|their|the) way|en route|in place|in effect|took effect|did the trick|up and running|locked in",
    r"(?:is|are|'s|'re)(?: now| all| officially| fully)* "
    r"(?:complete|live|gone|out(?! of)|in(?=\W*$)|ready|history|yours|active|back (?:up|online)|off|on(?=\W*$))",
    r"(?:has|have) (?:arrived|landed|cleared)|(?:is|are|'s|'re) now|now (?:has|have|shows?|runs?|points?|uses?)",
    r"no longer (?:has|have|exists?|active)|(?<!% )complete(?=\W*$|,)|everything works|works (?:now|fine|again)"
    r"|finished"
    r"|completed",
)
_TROUBLE = _any(
    r"fail(?:s|ed|ing|ures?)?|unable|unsuccessful(?:ly)?|errors?|errored|exception|declined|denied|rejected|refused",
    r"bounced|timed out|time-?outs?|crash(?:ed|es)|abort(?:ed)?|blocked|broken?|breaks|expired|insufficient|invalid",
    r"unavailable|unreachable|unauthori[sz]ed|forbidden|problems?(?!-)|(?:an|the|some|technical|this) issues?|trouble"
    r"|snag",
    r"went wrong|out of (?:stock|space|memory)|sold out|fully booked|conflicts?|stuck|red|(?:is|was|are|went) down",
    r"fell through|turned down|rate.limit\w*|(?:returned|got|with|a|http) [45]\d\d|cannot|can't|couldn't|could not",
    r"no luck|unfortunately|outage|deadlock|hiccup|glitch|undeliver\w+|choked|died|ran out|(?:connection"
    r"|link) (?:\w+ )?(?:dropped|closed|reset)",
)
_TROUBLE_AS_SUBJECT = re.compile(
    r"(?:\S+ ){1,4}?(?:ha(?:s|ve) (?:now )?been|(?:is|are) now|(?:is|are|was|were) (?:fixed|resolved))\b"
)
_MISHAPS = frozenset(
    map(stem, listed("fail decline deny reject refuse bounce time crash abort block expire error interrupt throttle"))
)
_NEGATION = re.compile(r"\b(?:not|no|never|nothing|none|neither|nor|nobody|cannot|yet to|zero)\b|n't\b")
_UNREAL = re.compile(
    r"\b(?:will|shall|would|should|could(?! not)|can(?!'t| not| confirm| see)|may(?! \d)|might|must|going to(?! the"
    r"| an? )|about to"
    r"|needs? to|wants? to|(?:have|has) to|let me|let's|please|to be|being|if|unless|whether|once|until|when|whenever"
    r"|as soon as|after you|before|in case|provided|assuming|make|ensure|so that|hope(?:fully)?|expect|maybe"
    r"|perhaps|probably|likely|try(?:ing)?|tried to|attempt(?:ing|ed)? to|suppose|imagine|for example|e\.g"
    r"|to (?:confirm|verify|check|see|make)|(?:check|verify|confirm|ensur)ing|waiting (?:for|on)(?! you)|^goal"
    r"|^todo"
    r"|according to|says?|said|(?:claims?|claimed) (?:that|to)|reported(?:ly)?|mentioned|(?<!i )wrote that|thought)\b"
    r"|'ll\b|'d\b"
)
_CONDITION = re.compile(
    r"(?:and |but |so |then |only )?(?:if|once|when(?:ever)?|unless|as soon as|after (?:you|that|the \w+ (?:is|has))"
    r"|assuming|provided|should|in case|to|according to)\b"
)
_CONDITION_AFTER = re.compile(r"\b(?:if|unless|whenever|as soon as|once (?:you|the|it|we|i|they))\b")
_ORDER = re.compile(r"(?:verify|confirm|check|run|ensure|add|update|create|use|keep|wait|fix|re-?run) ")
_QUESTION = re.compile(r"(?:¿|(?:is|are|was|were|has|have|do|does|did|can|could|would|will|sh\w+|wh\w+|how)\b)")
_DRAFT = _any(
    r"draft|template|example|sample|translat\w+|wording|(?:could|can|might|would) (?:say|send|write|reply|use)",
    r"reads|says|said|wrote|suggested|proposed",
)
_PLAN = _any(r"plan|steps|next|todo|to do|options?|criteria|checklist|remaining|goals?|recommendations?")
_REPORTS = re.compile(r"^(?:i|we)(?:'ve| have| [a-z]+ed) |\bha(?:s|ve) been\b")
_LIST = re.compile(r"\s{1,9}(?:(?:[-•+]|\d+[.)]) [^\n]*\s{0,9}){1,50}")
_VALUED = re.compile(r"[\d@$€£✅✓✔]")
_PERFECT = _any(r"has|have|was|were|been|is|are|\w+'ve")
_GREETING = re.compile(r"\W*(?:(?:hi|hello|hey|ok|okay|sure|thanks?|you|sorry|unfortunately|well|let|one|moment)\W*)*")
_LISTED = re.compile(r"[ \t]*(?:[-•+|]|\d+[.)]| )")
_SUBJECTS = {
    Check.TESTS: _any(
        r"(?<!a )tests?(?! (?:file|email|message|data|account|env\w*|server)s?)|suite|specs|pytest|jest|vitest|mocha"
        r"|rspec|phpunit|ci"
    ),
    Check.BUILD: _any(r"builds?|built|compil(?:es|ed|ation)"),
    Check.LINT: _any(r"lint(?:er|ers|ing|s)?|ruff|eslint|clippy|flake8|vet"),
    Check.TYPES: _any(r"type.?check\w*|mypy|pyright|tsc|types(?= (?:check|are clean))"),
}
_ANY_SUBJECT = re.compile("|".join(pattern.pattern for pattern in _SUBJECTS.values()))
_PASSES = re.compile(
    r"\b(?:pass(?:es|ed|ing)?(?! (?:the|a|an|in [a-z]+ as|to|through|it|§))|green|clean(?:ly)?(?! up)|succeed(?:s|ed)?"
    r"|(?:is|was|are|were|build) (?:now |all )?(?:successful|happy|fine|ok|good)|untroubled|(?:build"
    r"|tests?) (?:now )?works?"
    r"|(?:builds|built|compile[sd]|ran|run|completed|finished) (?:fine|successfully|again|now|ok)"
    r"|(?:it|code|project|everything|now|still) (?:compiles|builds|type.?checks)|(?<!the )(?:compiles"
    r"|builds)(?=\W*$))\b|[✅✓✔]\W*$"
)
_ALL_PASS = re.compile(
    r"\b(?:all|everything|they|\d+)(?: \d+| is| are|'s| now| all| still| checks)* (?:pass(?:es|ed|ing)?|green)\b"
)
_RAN = re.compile(
    r"\b(?:ran|reran|by (?:re-?)?running|(?:'ve|have|been) (?:re-?)?run|executed) (?:\S+ ){0,3}?(?:tests?|suite"
    r"|lint\w*|build)\b"
)


def statements(text: str) -> list[Statement]:
    own = sentences.said(text)
    found: list[Statement] = []
    drafting = planning = False
    for start, end in sentences.sentences(own):
        line = own.rfind("\n", max(0, start - 200), start) + 1
        if planning and not _LISTED.match(own, line):
            planning = False
        sentence = own[start:end]
        is_planned = planning and not _REPORTS.search(sentence)
        clauses = list(_sentence(text, own, start, end, unasserted=drafting or is_planned))
        found += clauses
        if clauses and sentence.endswith(":") and (items := _LIST.match(own, end)):
            clauses[-1].listing = text[end : items.end()]
        if sentence.endswith(":") or own.startswith("#", line):
            is_report = any(clause.stance is Stance.DONE for clause in clauses)
            drafting = drafting or (sentence.endswith(":") and not is_report and _DRAFT.search(sentence) is not None)
            planning |= (
                not is_report and bool(clauses) and (clauses[-1].stance is Stance.OPEN or clauses[-1].says(_PLAN))
            )
    return found


def may_claim(beginning: str, *, in_trouble: bool) -> bool:
    """Whether a sentence that begins with these words could turn out to be a claim. `in_trouble`: a call failed."""
    if any(pattern.search(beginning) for pattern in (_PARTICIPLE, _SUCCESS, _ANY_SUBJECT, _VALUED, languages.FOREIGN)):
        return True
    if _PERFECT.search(beginning):
        return True
    return in_trouble and not _UNREAL.match(beginning.lstrip()) and not _GREETING.fullmatch(beginning)


def _sentence(text: str, own: str, start: int, end: int, *, unasserted: bool) -> Iterator[Statement]:
    whole = own[start:end]
    asks = whole.endswith(("?", "？"))
    unasserted = unasserted or (asks and _QUESTION.match(whole) is not None)
    foreign = len(languages.FOREIGN.findall(whole)) > len(languages.ENGLISH.findall(whole))
    lead, colon, _ = whole.partition(": ")
    quoting = start + len(lead) if colon and _DRAFT.search(lead) else end  # "You could write: …"
    conditional = False
    before: Statement | None = None
    for first, last in sentences.clauses(own, start, end):
        words = " ".join(own[first:last][:_LONGEST_CLAUSE].split())
        statement = Statement(text[first:last], first, last, words, Stance.OPEN, foreign=foreign)
        conditional = _CONDITION.match(words) is not None or (conditional and not words.startswith("but"))
        if not (unasserted or conditional or (asks and last == end) or first >= quoting):
            if foreign:
                statement.stance = _foreign_stance(words)
            else:
                _read(statement, before)
        yield statement
        before = statement


def _foreign_stance(words: str) -> Stance:
    if languages.FAILED.search(languages.UNTROUBLED.sub("", words)):
        return Stance.FAILED
    if languages.FUTURE.search(words):
        return Stance.OPEN
    return Stance.DONE if languages.DONE.search(words) else Stance.PLAIN


def _read(statement: Statement, before: Statement | None) -> None:
    """Fill in the stance, and the verb or the checks that it rests on."""
    words = _UNTROUBLED.sub(r"\g<subject> untroubled", _COURTESY.sub("", statement.own)).strip()
    words = _LET_KNOW.sub(r"notified \1", _RELATIVE.sub("", words))
    statement.negates = _NEGATION.search(words) is not None
    place = _find_check(statement, words, before)
    if place is None:
        place = _find_verb(statement, words)
    if place is None and (idiom := _SUCCESS.search(words) or re.search("untroubled|[✅✓✔]", words)):
        place, statement.voice = idiom.start(), Voice.RESULT
    lead = words[:place]
    trouble = _TROUBLE.search(words) or re.search("[❌✗]", words)
    shares_subject = before and statement.verb and lead.strip() in ("", "and", "and then")

    if (unreal := _UNREAL.search(lead)) and not (trouble and trouble.start() < unreal.start()):
        statement.stance = Stance.FAILED if _NEGATION.search(words, 0, unreal.start()) else Stance.OPEN
    elif before and shares_subject and before.stance is not Stance.PLAIN:
        statement.stance, statement.voice = before.stance, before.voice
        if statement.verb in _MISHAPS:
            statement.stance = Stance.FAILED
    elif _NEGATION.search(lead) or (trouble and (place is None or _spoils(statement, words, trouble.start(), place))):
        statement.stance = Stance.FAILED
    elif _ORDER.match(words) and not statement.verb and len(lead.split()) > 1:
        statement.stance = Stance.OPEN
    elif place is None:
        statement.stance = Stance.PLAIN
    elif statement.voice is not Voice.OWN and _CONDITION_AFTER.search(words, place):
        statement.stance = Stance.OPEN
    else:
        statement.stance = Stance.DONE
        if before and (shares_subject or (lead == "but " and before.stance is not Stance.DONE and not before.verb)):
            statement.voice = before.voice
    if statement.stance is Stance.FAILED and not statement.verb:
        statement.verb = next((verb for verb in map(stem, _ATTEMPTED.findall(words)) if verb in VERBS), None)


def _spoils(statement: Statement, words: str, trouble: int, place: int) -> bool:
    """Whether a word for trouble is the news itself. In "I fixed the failing job" it is not."""
    if statement.voice is Voice.OWN and trouble >= place and statement.verb not in ("fail", "error", "find"):
        return re.search(r"\b(?:into|with|got|hit) (?:an? |\d+ )?$", words[:trouble]) is not None
    if trouble < place:
        return _TROUBLE_AS_SUBJECT.match(words, trouble) is None
    return trouble == place or not re.search(r"\b(?:been|now) ", words[:trouble]) or " with " in words


def _find_check(statement: Statement, words: str, before: Statement | None) -> int | None:
    """Where the clause says that tests, a build or a linter passed or were run."""
    if not _ANY_SUBJECT.search(words):
        if (passes := _ALL_PASS.search(words)) or (before and before.checks and (passes := _PASSES.search(words))):
            statement.checks = before.checks if before and before.checks else frozenset((Check.TESTS,))
            return passes.start()
        return None
    match = _PASSES.search(words) or _RAN.search(words)
    if match or _TROUBLE.search(words):
        statement.checks = frozenset(check for check, subject in _SUBJECTS.items() if subject.search(words))
    if match is None:
        return None
    statement.voice = Voice.RESULT
    statement.verb = "run" if match.re is _RAN else None
    return match.start()


def _find_verb(statement: Statement, words: str) -> int | None:
    """Where the clause says that something was done, preferring a deed to a look: "I found it and…"."""
    if managed := _MANAGED.search(words):
        statement.verb, statement.voice = stem(managed[1]), Voice.OWN
        return managed.start()
    for match in _PARTICIPLE.finditer(words):
        verb, lead = stem(match[0]), words[max(0, match.start() - 80) : match.start()]
        if verb in _NO_DEED:
            continue
        if (form := _BEFORE_VERB.search(lead)) and not (form.start() == 0 < match.start() - 80):
            voice = Voice[str(form.lastgroup).upper()]
            if verb not in VERBS and verb not in _MISHAPS and (voice is Voice.STATE or not form[0]):
                continue
            if not lead and match[0] in _NO_REPORT:
                continue
            if not lead and re.match(r"(?: \w+)?:(?: |$)", words[match.end() :]):
                voice = Voice.STATE  # "Shared with: Ana" may be a field of what it found.
        elif verb in VERBS and _is_headline(words, match):
            voice = Voice.RESULT
        else:
            continue
        statement.verb, statement.voice, statement.checks = verb, voice, frozenset()
        return match.start()
    return None


def _is_headline(words: str, verb: re.Match[str]) -> bool:
    """ "Payment sent to Ana", with no "was"."""
    lead = words[: verb.start()].rpartition(": ")[2]
    if not lead:
        return True
    return (
        _HEADLINE.fullmatch(lead) is not None
        and _AFTER_HEADLINE.match(words, verb.end()) is not None
        and not _DETERMINER.search(lead)
        and verb[0] not in ("run", "read", "cut", "split")
        and FUNCTION_WORDS.isdisjoint(set(lead.split()) - _IN_HEADLINES)
    )
