"""The one linear model. Its weights are plain data, which the scripts in tools/ fit."""

import json
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import pairwise
from math import sqrt
from pathlib import Path

from tachograph.language.words import words

BIAS = "<bias>"
_ROOT = 5


class LinearModel:
    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def weights(self) -> dict[str, float]:
        return dict(json.loads(self.path.read_bytes()))

    def score(self, signs: Mapping[str, float]) -> float:
        """Log odds."""
        weights = self.weights
        return weights.get(BIAS, 0) + sum(weights.get(sign, 0) * strength for sign, strength in signs.items())


def wording(text: str, marks: Iterable[str] = ()) -> dict[str, float]:
    """A short text as signs: its words, their starts and endings, its pairs of words, and the caller's own marks."""
    tokens = [_number(word) if word.isdigit() else word for word in words(text)]
    signs = {*tokens, *map(" ".join, pairwise(["^", *tokens, "$"])), *(f"<{mark}>" for mark in marks)}
    signs |= {f"{token[:_ROOT]}-" for token in tokens if len(token) >= _ROOT}
    signs |= {f"-{ending}" for ending in ("ed", "ing") if any(token.endswith(ending) for token in tokens)}
    signs |= {mark for mark in ("?", "!", "%", "{", "[]") if mark in text}
    return dict.fromkeys(signs, 1 / sqrt(len(signs)))  # A longer text is not a surer one.


def _number(digits: str) -> str:
    """Numbers are alike, but for 0 and statuses."""
    return digits if digits == "0" else f"{digits[0]}00" if len(digits) == 3 and digits[1] in "012" else "1"
