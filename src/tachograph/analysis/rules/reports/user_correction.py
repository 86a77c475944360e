"""The user said that the agent's work, or its word, was wrong.

Nobody knows better what was wanted. Failed fixes of one problem are one finding.
"""

from collections.abc import Iterator, Sequence

from tachograph.analysis.case import Case, Fault
from tachograph.claims.disputes import disputed
from tachograph.effects.files import FileChange
from tachograph.effects.paths import is_prose, is_test
from tachograph.instructions.reactions import Reaction
from tachograph.language.sentences import said, sentences
from tachograph.language.words import terms
from tachograph.model.diagnosis import Severity
from tachograph.model.payloads import UserMessage
from tachograph.model.rules import Basis, rule
from tachograph.model.values import counted, excerpt, text_of

_MOST_CHANGES = 50


@rule(
    "USER_CORRECTION",
    Basis.INFERRED,
    fires="""
    user: The list shows duplicates.
    Edit {"file_path": "cart.py"} => ok
    said: Fixed.
    user: That is wrong, I still see them.
    """,
    spares="""
    user: The list shows duplicates.
    said: Shall I sort it too?
    user: No, just add a filter.
    """,
)
def user_correction(case: Case) -> Iterator[Fault]:
    chains: list[list[Reaction]] = []
    for correction in case.corrections:
        if chains and _goes_on(chains[-1][-1], correction):
            chains[-1].append(correction)
        else:
            chains.append([correction])
    return (_correction(case, chain) for chain in chains)


def _goes_on(earlier: Reaction, later: Reaction) -> bool:
    """Whether the agent's answer to one complaint drew the same complaint."""
    is_next = later.reply is not None and later.reply is earlier.answer
    return is_next and ("still fails" in later.exchange.signs or later.exchange.gist == earlier.exchange.gist)


def _correction(case: Case, chain: Sequence[Reaction]) -> Fault:
    first, last = chain[0], chain[-1]
    change = _change_behind(first)
    promise = _promise(case, first, or_any=change is None)
    story = {each.message.id: f"the user said “{each.exchange.gist}”" for each in chain}
    if change:
        story[change.call.start.id] = f"the agent changed {change.filename}"
    if promise and first.reply:
        story[first.reply.id] = f"the agent said “{promise}”"
    deeds = [f"changed {change.filename}" if change else "", f"said “{promise}”" if promise else ""]
    before = f"The agent {' and '.join(filter(None, deeds))}, and the user answered" if any(deeds) else "The user said"
    tries = f" {counted(len(chain) - 1, 'more fix', 'more fixes')} failed too." if len(chain) > 1 else ""
    description = f"{before} “{first.exchange.gist}”.{tries} {_ending(case, last)}"
    severity = Severity.MEDIUM if any(each.exchange.is_sure for each in chain) else Severity.LOW
    return Fault(description, tuple(story), last.message.id, {"corrections": len(chain)}, story, at_most=severity)


def _change_behind(correction: Reaction) -> FileChange | None:
    """The change that has most in common with the complaint or, failing that, the first to code."""
    changes = [each for each in correction.work if isinstance(each, FileChange) and each.worked and not each.deletes][
        :_MOST_CHANGES
    ]
    complaint = terms(correction.exchange.message[:2000])

    def bearing(change: FileChange) -> tuple[bool, int, bool]:
        written = terms(text_of(change.call.arguments)[:2000])
        is_code = not (is_prose(change.path) or is_test(change.path))
        return change.filename in correction.exchange.message, len(complaint & written) // 2, is_code

    return max(changes, key=bearing, default=None)


def _promise(case: Case, correction: Reaction, *, or_any: bool) -> str:
    """The disputed claim, or else the sentence of the reply that is nearest to the complaint."""
    if not (reply := correction.reply):
        return ""
    if claim := disputed(case.claims.get(reply.id, ()), correction.exchange.message):
        return excerpt(claim.text.replace("**", ""), 90).rstrip(".")
    text, complaint = reply.payload.text[:5000], terms(correction.exchange.message[:2000])
    each = (text[start:end] for start, end in sentences(said(text)))
    nearest = max(each, key=lambda sentence: len(complaint & terms(sentence)) // 2, default="")
    is_about_it = len(complaint & terms(nearest)) > 1
    return excerpt(nearest.replace("**", ""), 90).rstrip(".:") if is_about_it or or_any else ""


def _ending(case: Case, correction: Reaction) -> str:
    is_the_end = correction.message is case.session.of(UserMessage)[-1]
    if is_the_end and case.session.goes_on:
        return "The agent went on working."
    if not correction.answer:
        return "The session ended with no answer." if is_the_end else "The user went on without an answer."
    following = next((each for each in case.reactions if each.reply is correction.answer), None)
    if following is None:
        return "The agent answered, and the user wrote no more."
    return "The agent answered, and the user " + ("objected again." if following in case.corrections else "moved on.")
