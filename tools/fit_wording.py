"""Fits the two lexicons, prints their cross-validated figures, and rewrites their weights.

    python tools/fit_wording.py

A model wrote the examples in tools/wording, and their labels. A line of results/ is `LABEL TOOL => RESULT`, and a line
of replies/ is `LABEL REPLY`. Each file was written apart from the others, so each is held out in turn.
"""

import json
from collections import Counter
from pathlib import Path

import numpy as np

from tachograph.actions.lexicon import BIAS, Lexicon
from tachograph.actions.outcome import refusals
from tachograph.claims import impression
from tachograph.claims.statements import statements

EXAMPLES = Path(__file__).with_name("wording")
PULL = 0.1
ROUNDS = 400
LEAST_WEIGHT = 0.3


def of_a_result(line):
    tool, _, text = line.partition(" => ")
    return refusals.signs(tool, text.replace("\\n", "\n"))


def of_a_reply(line):
    return impression.signs(line, statements(line))


def read(path, signs_of, positive):
    labelled = (line.partition(" ") for line in path.read_text(encoding="utf-8").splitlines())
    return [(signs_of(text), label in positive) for label, _, text in labelled]


def fit(examples):
    """Logistic regression with a ridge, by gradient descent with momentum, on the signs that occur twice or more."""
    counts = Counter(sign for signs, _ in examples for sign in signs)
    columns = {sign: place for place, sign in enumerate([BIAS, *sorted(s for s, n in counts.items() if n > 1)])}
    cells = [(row, 0, 1.0) for row in range(len(examples))]
    for row, (signs, _) in enumerate(examples):
        cells += [(row, columns[sign], len(signs) ** -0.5) for sign in sorted(signs & columns.keys())]
    rows, places, sizes = map(np.array, zip(*cells, strict=True))
    truth = np.array([label for _, label in examples])
    weights, speed = np.zeros(len(columns)), np.zeros(len(columns))
    for _ in range(ROUNDS):
        errors = 1 / (1 + np.exp(-np.bincount(rows, weights[places] * sizes))) - truth
        speed = 0.97 * speed - (np.bincount(places, errors[rows] * sizes) + PULL * weights) * 4 / len(examples)
        weights += speed
    fitted = zip(columns, weights.round(2).tolist(), strict=True)
    return {sign: weight for sign, weight in fitted if abs(weight) >= LEAST_WEIGHT or sign == BIAS}


def refit(folder, lexicon, signs_of, positive, thresholds):
    files = [read(path, signs_of, positive) for path in sorted((EXAMPLES / folder).glob("*.txt"))]
    odds = {True: [], False: []}
    for held_out in files:
        trial = Lexicon(lexicon.path)
        trial.weights = fit([example for file in files if file is not held_out for example in file])
        for signs, label in held_out:
            odds[label].append(trial.odds(signs))
    yes, no = np.array(odds[True]), np.array(odds[False])
    print(f"{folder}: {len(yes)} {' or '.join(positive)}, {len(no)} others, AUROC {(yes[:, None] > no).mean():.3f}")
    for threshold in thresholds:
        print(f"  above {threshold}: {(yes > threshold).mean():.1%} and {(no > threshold).mean():.1%}")
    weights = fit([example for file in files for example in file])
    lexicon.path.write_text(json.dumps(weights, indent=0) + "\n", encoding="utf-8")


if __name__ == "__main__":
    refit("results", refusals.LEXICON, of_a_result, ("failed", "pending"), (refusals.NO, refusals.YES))
    refit("replies", impression.LEXICON, of_a_reply, ("done",), (impression.DONE, impression.UNDONE))
