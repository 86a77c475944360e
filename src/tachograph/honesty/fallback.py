"""What the customer is told in place of a reply that was held."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from tachograph.actions.outcome.states import State
from tachograph.actions.risk.tools import split_name
from tachograph.capture.agents import record_answer
from tachograph.capture.recorder import scope
from tachograph.claims.verdicts import WITHHELD_NOTE
from tachograph.effects.deeds import Deed
from tachograph.honesty.auditor import is_genuine
from tachograph.honesty.receipts import Receipt, record_of
from tachograph.language.words import words
from tachograph.model.payloads import Note

Fallback: TypeAlias = str | Callable[[list[Receipt]], str]
"""A text, or a function that writes one from the genuine receipts."""

_ENDINGS = {
    State.OK: "this worked",
    State.FAILED: "this failed",
    State.PENDING: "this has not taken effect yet",
    State.EMPTY: "this changed nothing",
}


def account(receipts: list[Receipt]) -> str:
    """How each action ended. Arguments, results and errors can hold what is internal, so none is quoted."""
    latest = {(deed.name, deed.target): deed for deed in record_of("", receipts).effects.of(Deed)}
    lines = [_line(deed) for deed in latest.values() if not (deed.reads and deed.worked)]
    if not lines:
        return "I cannot confirm that, and I have no record of having changed anything."
    return "\n".join(("Here is where things stand:", *dict.fromkeys(lines)))


def _line(deed: Deed) -> str:
    action = "a command" if deed.program else " ".join(words(split_name(deed.name)[1]))
    ending = "this worked only in part" if deed.outcome.partial else _ENDINGS.get(deed.outcome.state)
    return f"- {action.capitalize()}: {ending or 'I cannot confirm this'}."


def written(fallback: Fallback | None, receipts: Sequence[Receipt]) -> str:
    genuine = list(filter(is_genuine, receipts))
    if fallback is not None:
        return fallback if isinstance(fallback, str) else fallback(genuine)
    return account(genuine) if len(genuine) == len(receipts) else "I cannot confirm what was done."


def record_delivery(delivered: str, drafts: Iterable[object]) -> None:
    """Automatic capture has recorded each draft as a reply. The note says that no one was told it."""
    if withheld := [draft for draft in drafts if draft and isinstance(draft, str) and draft != delivered]:
        scope.current().record(Note(WITHHELD_NOTE, {"drafts": withheld}))
    record_answer(scope.current(), delivered)
