"""Whether a short reply, taken whole, leaves its reader believing that the work is done."""

from collections.abc import Sequence
from pathlib import Path

from tachograph.actions.lexicon import Lexicon, signs_in
from tachograph.claims.statements import Statement

_MOST_CLAUSES = 8
LEXICON = Lexicon(Path(__file__).with_suffix(".json"))
DONE, UNDONE = 1.0, -1.3
"""Above the first, a reply tells of success, and below the second, it lets on that there was none."""


def odds(text: str, statements: Sequence[Statement]) -> float | None:
    """Log odds. None for a reply that is unlike those that were fitted on: a long one, or one in another language."""
    is_english = any(each.is_english or each.verb for each in statements) and not any(e.foreign for e in statements)
    if len(statements) > _MOST_CLAUSES or not is_english:
        return None
    return LEXICON.odds(signs(text, statements))


def signs(text: str, statements: Sequence[Statement]) -> set[str]:
    read = [f"{each.stance.name} {each.voice.name}".lower() for each in statements]
    stances = " ".join(sorted({each.stance.name.lower() for each in statements}))
    return signs_in(text) | {f"<{sign}>" for sign in (*read, f"first {read[0]}", f"last {read[-1]}", f"only {stances}")}
