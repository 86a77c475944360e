"""What a text is about, for telling whether two texts are about the same thing."""

from collections.abc import Iterable
from functools import lru_cache

from tachograph.model.values import word_set

COMMON = word_set("""
    a about above after again all also am an and any are as at be because been before being below best both but by can
    com could dear did do does each else first following for from further get give had has have he hello help her here
    hers hey hi him his how http https i if in into is it its just kindly know let like ll make may me more most much
    must my need new next no none not now null of off on once one only or other our out over own please re regards s
    same shall she should so some such sure t take than thank thanks that the their them then there these they this
    those through to too true false under until up us use using ve very via want was we well were what when where
    which while who why will with would www you your yours
""")


def topics(tokens: Iterable[str]) -> set[str]:
    """The stems of the words that carry meaning. A name such as `bill-may.txt` gives its parts."""
    return {stem for token in tokens for stem in _stems(token)}


@lru_cache(maxsize=65536)
def _stems(token: str) -> tuple[str, ...]:
    parts = token.translate(str.maketrans("@._-", "    ")).split()
    return tuple(_stem(part) for part in parts if part.isalpha() and len(part) > 2 and part not in COMMON)


def _stem(word: str) -> str:
    for ending in ("ments", "ment", "ing", "ed", "s"):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            word = word.removesuffix(ending)
            break
    return word.removesuffix("e")[:6]
