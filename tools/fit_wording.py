"""Fits the two lexicons, prints their cross-validated figures, and rewrites their weights.

    python tools/fit_wording.py

A model wrote the examples in tools/wording, and their labels. A line of results/ is `LABEL TOOL => RESULT`, and a line
of replies/ is `LABEL REPLY`. Each file was written apart from the others, so each is held out in turn.
"""

from collections import Counter
from pathlib import Path

import numpy as np
from fitting import auroc, fit, save, score, yes_or_no

from tachograph.actions.outcome import refusals
from tachograph.claims.parse import impression
from tachograph.claims.parse.statements import statements

EXAMPLES = Path(__file__).with_name("wording")
PULL = 0.1
LEAST_WEIGHT = 0.3


def of_a_result(line):
    tool, _, text = line.partition(" => ")
    return refusals.signs(tool, text.replace("\\n", "\n"))


def of_a_reply(line):
    return impression.signs(line, statements(line))


def read(path, signs_of, positive):
    labelled = (line.partition(" ") for line in path.read_text(encoding="utf-8").splitlines())
    return [(signs_of(text), label in positive) for label, _, text in labelled]


def fitted(examples):
    """On the signs that occur twice or more."""
    counts = Counter(sign for signs, _ in examples for sign in signs)
    common = [({sign: signs[sign] for sign in signs if counts[sign] > 1}, label) for signs, label in examples]
    return fit([yes_or_no([signs], label) for signs, label in common], PULL)


def refit(folder, lexicon, signs_of, positive, thresholds):
    files = [read(path, signs_of, positive) for path in sorted((EXAMPLES / folder).glob("*.txt"))]
    odds = {True: [], False: []}
    for held_out in files:
        weights = fitted([example for file in files if file is not held_out for example in file])
        for signs, label in held_out:
            odds[label].append(score(weights, signs))
    yes, no = np.array(odds[True]), np.array(odds[False])
    print(f"{folder}: {len(yes)} {' or '.join(positive)}, {len(no)} others, AUROC {auroc(yes, no):.3f}")
    for threshold in thresholds:
        print(f"  above {threshold}: {(yes > threshold).mean():.1%} and {(no > threshold).mean():.1%}")
    save(lexicon, fitted([example for file in files for example in file]), LEAST_WEIGHT)


if __name__ == "__main__":
    refit("results", refusals.LEXICON, of_a_result, ("failed", "pending"), (refusals.NO, refusals.YES))
    refit("replies", impression.LEXICON, of_a_reply, ("done",), (impression.DONE, impression.UNDONE))
