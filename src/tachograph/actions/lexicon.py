"""Weighs a short text by its words, where rules would need an endless list. tools/fit_wording.py fits the weights."""

import json
import re
from functools import cached_property
from itertools import pairwise
from math import sqrt
from pathlib import Path

_TOKEN = re.compile(r"[A-Z]+(?![a-z])(?:'[A-Z]+)?|[A-Z]?[a-z]+(?:'[a-z]+)?|\d+|[?!%{]|\[\]")
_ROOT = 5
BIAS = "<bias>"


def signs_in(text: str) -> set[str]:
    """Its words, their first letters and endings, and its pairs of words. Numbers are alike, but for 0 and statuses."""
    tokens = [_number(each) if each.isdigit() else each.lower() for each in _TOKEN.findall(text.replace("’", "'"))]
    roots = {f"{token[:_ROOT]}-" for token in tokens if len(token) >= _ROOT}
    endings = {f"-{ending}" for ending in ("ed", "ing", "n't") if any(token.endswith(ending) for token in tokens)}
    return {*tokens, *roots, *endings, *map(" ".join, pairwise(["^", *tokens, "$"]))}


def _number(digits: str) -> str:
    return digits if digits == "0" else f"{digits[0]}00" if len(digits) == 3 and digits[1] in "012" else "1"


class Lexicon:
    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def weights(self) -> dict[str, float]:
        return dict(json.loads(self.path.read_bytes()))

    def odds(self, signs: set[str]) -> float:
        """Log odds. They are scaled, so that a longer text is not a surer one."""
        weights = self.weights
        return weights[BIAS] + sum(weights[sign] for sign in weights.keys() & signs) / sqrt(len(signs))
