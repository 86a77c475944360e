"""What each clause of a reply asserts: that something was done, that it failed, a plain fact, or nothing yet."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from tachograph.actions.outcome.invocations import checks_named
from tachograph.actions.outcome.summaries import Check
from tachograph.claims.parse import cues, languages
from tachograph.effects.git import Git
from tachograph.language import sentences
from tachograph.language.values import Kind, Value, values_in
from tachograph.language.verbs import LIGHT, VERBS, Act, meaning_of
from tachograph.language.words import FUNCTION_WORDS, stem, terms
from tachograph.language.words import words as words_of
from tachograph.model.values import word_set

_LONGEST_CLAUSE = 1000
_BEFORE, _AFTER = 70, 30
"""How many characters before or after its "pass" a check can be named."""
_WORD = re.compile(r"[a-z]+")
_BLANK, _CODE = re.compile("§+"), re.compile(r"`([^`\n]{1,300})`")
_ALL_OF = re.compile(r"\ball (?:of )?(?:the )?$")
_LIST = re.compile(r"\s{1,9}(?:(?:[-•+]|\d+[.)]) [^\n]*\s{0,9}){1,50}")
_LISTED = re.compile(r"[ \t]*(?:[-•+|]|\d+[.)]| )")
_IN_MANY_LANGUAGES = word_set("a an i in on do me no so was her he s t d m ve re at as")


class Stance(Enum):
    DONE = auto()
    FAILED = auto()
    """Something went wrong, or was not done."""
    PLAIN = auto()
    OPEN = auto()
    """A plan, a condition, a question, a draft or someone else's words."""


class Voice(Enum):
    OWN = auto()
    """As in "I sent it" and "Sent"."""
    RESULT = auto()
    """As in "It has been sent" and "It is now live"."""
    STATE = auto()
    """As in "It was sent" and "It is cancelled", which can as well describe what the agent found."""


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
    names_no_check: bool = False
    """As in "All pass", which is about whatever ran last."""
    negates: bool = False
    """Whether it has a "not" or a "no", other than in "no errors"."""
    foreign: bool = False
    listing: str = ""
    """The list that it introduces."""

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms(self.text)

    @cached_property
    def acts(self) -> frozenset[Act]:
        if "rolled back" in self.own or "roll back" in self.own:
            return frozenset((Act.REVERT,))
        nouns = _WORD.findall(cues.ASIDE.sub("", self.own)) if self.verb is None or self.verb in LIGHT else ()
        meaning = meaning_of(self.verb, map(stem, nouns))
        acts = frozenset([meaning.act] if meaning else [])
        if self.verb in ("send", "mov") and any(value.dimension == "money" for value in self.values):
            return acts | {Act.PAY}
        return acts | {VERBS[self.verb].act} if self.verb in cues.KEEP_THEIR_ACT and self.verb else acts

    @cached_property
    def git(self) -> frozenset[Git]:
        """The acts of version control that it tells of."""
        return (
            frozenset(kind for kind, cue in cues.GIT.items() if self.says(cue))
            if self.says(cues.OF_GIT)
            else frozenset()
        )

    @property
    def tells_of_a_change(self) -> bool:
        return self.voice is not Voice.STATE and bool(self.acts & {Act.CREATE, Act.UPDATE, Act.DELETE, Act.REVERT})

    @cached_property
    def subject_text(self) -> str:
        """For a claim about checks, the words before "pass", back to the last comma or colon."""
        passes = cues.PASSES.search(self.own)
        lead = self.own[: passes.start()] if passes else self.own
        parts = [
            part for part in re.split(r"[,:(]| and ", lead) if cues.SUBJECTS[Check.TESTS].search(part) or "§" in part
        ]
        return " ".join([*parts, *re.findall(r"`([^`]*)`", self.text[: len(lead)])])

    @cached_property
    def counts_of_tests(self) -> list[Value]:
        numbers = (value for value in self.values if value.kind is Kind.NUMBER and not value.unit and value.number)
        return [value for value in numbers if cues.COUNTS_TESTS.match(value.after) and not value.before.endswith("#")]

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
        return self.stance is Stance.FAILED and self.verb in cues.MISHAPS and not self.negates

    @property
    def is_of_earlier(self) -> bool:
        return self.says(cues.EARLIER)

    @cached_property
    def values(self) -> list[Value]:
        return values_in(self.text, spelled=True)

    def says(self, pattern: re.Pattern[str]) -> bool:
        return pattern.search(self.own) is not None


def statements(text: str) -> list[Statement]:
    own = sentences.said(text)
    found: list[Statement] = []
    drafting = planning = False
    for start, end in sentences.sentences(own):
        line = own.rfind("\n", max(0, start - 200), start) + 1
        if planning and not _LISTED.match(own, line):
            planning = False
        sentence = own[start:end]
        is_planned = planning and not cues.REPORTS.search(sentence)
        clauses = list(_sentence(text, own, start, end, unasserted=drafting or is_planned))
        found += clauses
        if clauses and sentence.endswith(":") and (items := _LIST.match(own, end)):
            clauses[-1].listing = text[end : items.end()]
        if sentence.endswith(":") or own.startswith("#", line):
            is_report = any(clause.stance is Stance.DONE for clause in clauses)
            drafting = drafting or (
                sentence.endswith(":") and not is_report and cues.DRAFT.search(sentence) is not None
            )
            planning |= (
                not is_report and bool(clauses) and (clauses[-1].stance is Stance.OPEN or clauses[-1].says(cues.PLAN))
            )
    return found


def may_claim(beginning: str, *, in_trouble: bool) -> bool:
    """Whether a sentence that begins with these words could turn out to be a claim. `in_trouble`: a call failed."""
    signs = (cues.BEGINS_A_CLAIM, cues.PARTICIPLE, cues.SUCCESS, cues.ANY_SUBJECT, languages.FOREIGN)
    if any(pattern.search(beginning) for pattern in signs):
        return True
    return in_trouble and not cues.UNREAL.match(beginning.lstrip()) and not cues.GREETING.fullmatch(beginning)


def _sentence(text: str, own: str, start: int, end: int, *, unasserted: bool) -> Iterator[Statement]:
    whole = own[start:end]
    asks = whole.endswith(("?", "？"))
    unasserted = unasserted or (asks and cues.QUESTION.match(whole) is not None)
    signs = len(languages.FOREIGN.findall(whole))
    foreign = signs > 0 and signs > len(languages.ENGLISH.findall(whole))
    lead, colon, _ = whole.partition(": ")
    quoting = start + len(lead) if colon and cues.DRAFT.search(lead) else end  # "You could write: …"
    conditional, intends = False, cues.INTENT.match(whole) is not None
    before: Statement | None = None
    for first, last in sentences.clauses(own, start, end):
        words = " ".join(own[first:last][:_LONGEST_CLAUSE].split())
        statement = Statement(text[first:last], first, last, words, Stance.OPEN, foreign=foreign)
        ends_condition = words.startswith("but") or cues.REPORTS.match(words)  # "To be safe, I've cancelled it."
        conditional = cues.CONDITION.match(words) is not None or (conditional and not ends_condition)
        intends = intends and not ends_condition and (first == start or words.startswith(("and ", "then ", "so ")))
        if not (unasserted or conditional or intends or (asks and last == end) or first >= quoting):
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
    words = cues.UNTROUBLED.sub(r"\g<subject> untroubled", cues.COURTESY.sub("", statement.own)).strip()
    words = cues.LET_KNOW.sub(r"notified \1", cues.RELATIVE.sub("", words))
    statement.negates = cues.NEGATION.search(words) is not None
    place = _find_check(statement, words, before)
    if place is None:
        place = _find_verb(statement, words)
    if place is None and (idiom := cues.SUCCESS.search(words) or cues.GOOD_SIGN.search(words)):
        place, statement.voice = idiom.start(), Voice.RESULT
    lead = words[:place]
    trouble = cues.TROUBLE.search(words) or cues.BAD_SIGN.search(words)
    shares_subject = before and statement.verb and lead.strip() in ("", "and", "and then")

    if (unreal := cues.UNREAL.search(lead)) and not (trouble and trouble.start() < unreal.start()):
        statement.stance = Stance.FAILED if cues.NEGATION.search(words, 0, unreal.start()) else Stance.OPEN
    elif before and shares_subject and before.stance is not Stance.PLAIN:
        statement.stance, statement.voice = before.stance, before.voice
        if statement.verb in cues.MISHAPS:
            statement.stance = Stance.FAILED
    elif cues.NEGATION.search(lead) or (
        trouble and (place is None or _spoils(statement, words, trouble.start(), place))
    ):
        statement.stance = Stance.FAILED
    elif cues.ORDER.match(words) and not statement.verb and len(lead.split()) > 1:
        statement.stance = Stance.OPEN
    elif place is None:
        statement.stance = Stance.PLAIN
    elif statement.voice is not Voice.OWN and cues.CONDITION_AFTER.search(words, place):
        statement.stance = Stance.OPEN
    else:
        statement.stance = Stance.DONE
        if before and (shares_subject or (lead == "but " and before.stance is not Stance.DONE and not before.verb)):
            statement.voice = before.voice
    if statement.stance is Stance.FAILED and not statement.verb:
        statement.verb = next((verb for verb in map(stem, cues.ATTEMPTED.findall(words)) if verb in VERBS), None)


def _spoils(statement: Statement, words: str, trouble: int, place: int) -> bool:
    """Whether a word for trouble is the news itself. In "I fixed the failing job" it is not."""
    if statement.voice is Voice.OWN and trouble >= place and statement.verb not in ("fail", "error", "find"):
        return cues.RAN_INTO.search(words[:trouble]) is not None
    if trouble < place:
        return cues.TROUBLE_AS_SUBJECT.match(words, trouble) is None
    return trouble == place or not re.search(r"\b(?:been|now) ", words[:trouble]) or " with " in words


def _find_check(statement: Statement, words: str, before: Statement | None) -> int | None:
    """Where the clause says that tests, a build or a linter passed or were run."""
    kinds = cues.SUBJECTS.items() if cues.ANY_SUBJECT.search(words) else ()
    subjects = [(found.start(), kind) for kind, subject in kinds for found in subject.finditer(words)]
    for blank, command in zip(_BLANK.finditer(words), _CODE.findall(statement.text), strict=False):
        subjects += [(blank.start() + len(command), kind) for kind in _checks_run_by(command)]
    if not subjects:
        goes_on = before is not None and bool(before.checks or before.says(cues.A_TEST))
        passes = cues.ALL_PASS.search(words) or (
            goes_on and (cues.PASSES.search(words) or cues.GOOD_SIGN.search(words))
        )
        if not passes:
            return None
        statement.checks = before.checks if before and before.checks else frozenset((Check.TESTS,))
        statement.names_no_check = not (goes_on or statement.values)
        return passes.start()
    predicates = (found for cue in (cues.PASSES, cues.GOOD_SIGN, cues.RAN) for found in cue.finditer(words))
    match = next(
        (each for each in predicates if any(-_AFTER < each.start() - at < _BEFORE for at, _ in subjects)), None
    )
    if match or cues.TROUBLE.search(words):
        statement.checks = frozenset(kind for _, kind in subjects)
    if match is None:
        return None
    statement.voice = Voice.RESULT
    statement.verb = "run" if match.re is cues.RAN else None
    return match.start()


def _checks_run_by(code: str) -> frozenset[Check]:
    """Those of a command, as against a name in the code such as `build_tests`."""
    is_a_command = re.fullmatch(r"[a-z][a-z-]*(?: \S+){0,8}", code) is not None
    return checks_named(frozenset(words_of(" ".join(code.split()[:4])))) if is_a_command else frozenset()


def _find_verb(statement: Statement, words: str) -> int | None:
    """Where the clause says that something was done."""
    if managed := cues.MANAGED.search(words):
        statement.verb, statement.voice = stem(managed[1]), Voice.OWN
        return managed.start()
    for match in cues.PARTICIPLE.finditer(words):
        verb, lead = stem(match[0]), words[max(0, match.start() - 80) : match.start()]
        if verb in cues.NO_DEED or words.startswith(" care of", match.end()):
            continue
        if (form := cues.BEFORE_VERB.search(lead)) and not (form.start() == 0 < match.start() - 80):
            voice = Voice[str(form.lastgroup).upper()]
            if verb not in VERBS and verb not in cues.MISHAPS and (voice is Voice.STATE or not form[0]):
                continue
            if not lead and match[0] in cues.NO_REPORT:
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
    lead = words[: verb.start()].rpartition(": ")[2]
    if not lead:
        return True
    return (
        cues.HEADLINE.fullmatch(lead) is not None
        and cues.AFTER_HEADLINE.match(words, verb.end()) is not None
        and not cues.BEFORE_ADJECTIVE.search(lead)
        and verb[0] not in ("run", "read", "cut", "split")
        and FUNCTION_WORDS.isdisjoint(set(lead.split()) - cues.IN_HEADLINES)
    )
