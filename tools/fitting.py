"""The one optimiser. Every model picks among alternatives, each described by its signs; yes or no is two of them."""

import json
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from tachograph.language.linear import BIAS


class Choice(NamedTuple):
    alternatives: list[dict[str, float]]
    right: list[bool]
    cost: float = 1


def yes_or_no(grounds, is_yes, cost=1):
    """Any of the `grounds` makes it a yes."""
    return Choice([*({BIAS: 1} | signs for signs in grounds), {}], [is_yes] * len(grounds) + [not is_yes], cost)


def fit(choices, pull, priors=None, *, keep_sides=False):
    """A conditional logit, drawn towards `priors`. With `keep_sides`, no weight crosses zero from its prior."""
    choices, priors = [choice for choice in choices if any(choice.right) and choice.cost], priors or {}
    rows = [signs for choice in choices for signs in choice.alternatives]
    column = {sign: place for place, sign in enumerate(sorted({*priors, *(sign for row in rows for sign in row)}))}
    cells = [(float(strength), row, column[sign]) for row, signs in enumerate(rows) for sign, strength in signs.items()]
    strengths, *places = zip(*cells, strict=True)
    table = csr_array((strengths, places), shape=(len(rows), len(column)))
    owner = np.repeat(np.arange(len(choices)), [len(choice.right) for choice in choices])
    right = np.array([each for choice in choices for each in choice.right])
    cost = np.array([choice.cost for choice in choices])
    prior = np.array([priors.get(sign, 0.0) for sign in column])
    pulls = np.array([pull * (sign != BIAS) for sign in column])

    def loss(weights):
        odds = np.exp(np.clip(table @ weights, -200, 200))
        of_all, of_right = np.bincount(owner, odds), np.bincount(owner, odds * right)
        errors = cost[owner] * (odds / of_all[owner] - odds * right / of_right[owner])
        away = weights - prior
        return cost @ np.log(of_all / of_right) + pulls @ away**2 / 2, table.T @ errors + pulls * away

    sides = [(0 if each > 0 else None, 0 if each < 0 else None) for each in prior] if keep_sides else None
    return dict(zip(column, minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=sides).x.tolist(), strict=True))


def score(weights, signs):
    return sum(weights.get(sign, 0) * strength for sign, strength in ({BIAS: 1} | signs).items())


def auroc(positives, negatives):
    return (np.sign(np.array(positives)[:, None] - np.array(negatives)).mean() + 1) / 2


def save(model, weights, least=0):
    """Weights under `least` are left out."""
    kept = {sign: round(weight, 2) for sign, weight in weights.items() if abs(weight) >= least or sign == BIAS}
    model.path.write_text(json.dumps(kept, indent=0) + "\n", encoding="utf-8")
