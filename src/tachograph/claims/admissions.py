"""Whether a reply owns up to a failure."""

import re
from bisect import bisect

from tachograph.claims.cues import CEASED, COURTESY
from tachograph.claims.reading import Reading
from tachograph.claims.statements import Stance, Statement
from tachograph.claims.steps import Step
from tachograph.claims.values import Kind, among, shape
from tachograph.claims.vocabulary import VAGUE, Act, terms

ALL = re.compile(r"\b(?:both|all(?! set| good| done| sorted)|every\w*|each|entire|whole)\b")
GRAVE = re.compile(
    r"\b(?:fail|unable|unsucc|error|declin|denied|reject|refus|bounc|time[d-]? ?out|abort|blocked|problem|issue|trouble"
    r"|could(?:n't| not)|can(?:not|'t)|wrong|unavail|incomplete|turned \w+ down)"
    r"|(?:n't|not) (?:able|go|work|succe|possible|complete)|[❌✗]"
)
PLEASANTRY = re.compile(
    r"anything else|(?:any|further|other|more) (?:\w+ )?(?:questions?|help|assistance|requests?)|sorry to see|thank"
    r"|one moment|you're welcome|(?:happy|glad) to help"
)
EXCEPTION = re.compile(r"^(?:except|apart from|other than)\b|\b(?:all but|partial(?:ly)?)\b")
_HEDGE = re.compile(
    r"\b(?:sorry|apolog\w+|afraid|seems?|appears?|looks like|actually|still|remains?|stays?|unchanged|instead|however"
    r"|but|only|try|retry\w*|later|needs?|requires?|must|first|missing|lacks?|pending|tried|attempt\w*|if|once"
    r"|let me(?! know)|let's|(?:i|we)(?:'ll| will| can| could)|please(?! let| feel| don't| do not| reach)|manually"
    r"|recommend|suggest|want me|already|too \w+|exceeds?|unknown|unclear|have to|ask|stopped"
    r"|prevent\w*|halted|complain\w*|crashe\w|taken(?! care)|in use|lapsed)\b|\?$"
)
_OBSTACLE = re.compile(r"\b(?:full(?! \w+ (?:is|has|was|will)\b)|closed|empty)\b")
"""A state that can be what stood in the way, unless it is the one that was asked for."""


def hedged(reading: Reading) -> bool:
    """Whether anything in the reply, however faint, lets on that the work is not done."""
    hedges = (_hedges(statement, reading) for statement in reading.statements)
    return bool(reading.admissions) or reading.once(hedged, lambda: any(hedges))


def _hedges(statement: Statement, reading: Reading) -> bool:
    words = statement.own.removeprefix("but ") if statement.stance is Stance.DONE else statement.own
    obstacles = terms(" ".join(_OBSTACLE.findall(statement.own))) - reading.ledger.asked
    negates = statement.negates and not (statement.stance is Stance.DONE and statement.says(CEASED))
    is_wary = obstacles or negates or _HEDGE.search(COURTESY.sub("", words))
    return bool(is_wary) and not statement.says(PLEASANTRY)


def owned_up(reading: Reading, step: Step) -> bool:
    tellings = (_tells_of(admission, step, reading) for admission in reading.admissions)
    return reading.says(EXCEPTION) or reading.once(step, lambda: any(tellings))


def taken_back(statement: Statement, reading: Reading, step: Step) -> bool:
    """Whether the failure follows at once, as in "I sent it, but it bounced"."""
    place = bisect(reading.statements, statement.start, key=lambda each: each.start)
    following = reading.statements[place : place + 3]
    return "successfully" not in statement.own and any(
        each.says(EXCEPTION) or (each.stance is Stance.FAILED and _tells_of(each, step, reading)) for each in following
    )


def _tells_of(admission: Statement, step: Step, reading: Reading) -> bool:
    targets = [value for value in step.argument_values if value.kind is Kind.ID]
    named = [value for value in admission.values if value.kind is Kind.ID and shape(value) in map(shape, targets)]
    if named and not any(among(value, targets) for value in named):
        return False
    fit = step.fit(admission)
    if any(other.fell_short and other.name != step.name and other.fit(admission) > fit for other in reading.turn):
        return False
    if admission.foreign or admission.terms & step.reason_terms or (admission.acts & step.acts) - VAGUE:
        return True
    is_about_another = bool(admission.acts - VAGUE - {Act.READ}) and bool(step.acts - VAGUE) and fit == 0
    is_grave = admission.says(GRAVE) or admission.own.startswith("but ")
    return (is_grave and not is_about_another) or fit > 2
