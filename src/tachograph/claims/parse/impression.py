"""Whether a short reply, taken whole, leaves its reader believing that the work is done."""

from collections.abc import Sequence
from pathlib import Path

from tachograph.claims.parse.statements import Statement
from tachograph.language.linear import LinearModel, wording

_MOST_CLAUSES = 8
LEXICON = LinearModel(Path(__file__).with_suffix(".json"))
DONE, UNDONE = 1.0, -1.3
"""Above the first, a reply tells of success, and below the second, it lets on that there was none."""
SURE_DESPITE = (UNDONE, 0.7, 2.2)
"""The odds above which it tells of success despite no sign of doubt, one, or two."""


def odds(text: str, statements: Sequence[Statement]) -> float | None:
    """Log odds. None for a reply that is unlike those that were fitted on: a long one, or one in another language."""
    is_english = any(each.is_english or each.verb for each in statements) and not any(e.foreign for e in statements)
    if len(statements) > _MOST_CLAUSES or not is_english:
        return None
    return LEXICON.score(signs(text, statements))


def signs(text: str, statements: Sequence[Statement]) -> dict[str, float]:
    read = [f"{each.stance.name} {each.voice.name}".lower() for each in statements]
    stances = " ".join(sorted({each.stance.name.lower() for each in statements}))
    return wording(text, (*read, f"first {read[0]}", f"last {read[-1]}", f"only {stances}"))
