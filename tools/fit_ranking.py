"""Fits the weights of the ranking's weak signs, prints their cross-validated figures, and rewrites weights.json.

    python tools/fit_ranking.py CORPORA

CORPORA holds cause.jsonl (Who&When) and outcome.jsonl (tau-bench), each with its .labels.jsonl. Every model is a
conditional logit: it picks one of several alternatives, each described by its signs.
"""

import json
import sys
from collections import defaultdict
from math import exp
from pathlib import Path
from statistics import mean

from tachograph.analysis import signs
from tachograph.analysis.case import Case
from tachograph.ingest.importer import import_paths
from tachograph.store.home import scratch_store
from tachograph.store.reading import load

FOLDS = 7
PENALTY = 1.0
ROUNDS = 400
WEIGHTS = Path(signs.__file__).with_name("weights.json")


def labelled(corpora, task):
    store = scratch_store()
    import_paths(store, [corpora / f"{task}.jsonl"])
    labels = map(json.loads, (corpora / f"{task}.labels.jsonl").read_text().splitlines())
    return [(Case(load(store, label["id"])), label) for label in labels]


def score(weights, alternative):
    return sum(weights[sign] * strength for sign, strength in alternative.items())


def fit(choices):
    """Gradient ascent with momentum. A choice is a list of alternatives and the place of the right one."""
    weights, speed = defaultdict(float), defaultdict(float)
    for _ in range(ROUNDS):
        slope = defaultdict(float, {sign: -PENALTY * weight * (sign != "bias") for sign, weight in weights.items()})
        for alternatives, right in choices:
            odds = [exp(score(weights, alternative)) for alternative in alternatives]
            total = sum(odds)
            for place, alternative in enumerate(alternatives):
                for sign, strength in alternative.items():
                    slope[sign] += ((place == right) - odds[place] / total) * strength
        for sign in slope:
            speed[sign] = 0.9 * speed[sign] + 0.3 * slope[sign] / len(choices)
            weights[sign] += speed[sign]
    return weights


def held_out(choices):
    """The scores of each choice's alternatives, under weights fitted without it."""
    folds = [fit([one for place, one in enumerate(choices) if place % FOLDS != fold]) for fold in range(FOLDS)]
    return [[score(folds[place % FOLDS], one) for one in choice[0]] for place, choice in enumerate(choices)]


def fit_steps(corpora):
    by_model = defaultdict(list)
    for case, label in labelled(corpora, "cause"):
        model, steps = signs.step_signs(case)
        events = [case.session.event(id) for id in steps]
        right = [event.position for event in events].index(label["position"])
        by_model[model].append(((list(steps.values()), right), events, label))
    for model, cases in by_model.items():
        choices = [choice for choice, _, _ in cases]
        picks = [
            (events[s.index(max(s))], label) for s, (_, events, label) in zip(held_out(choices), cases, strict=True)
        ]
        step = mean(event.position == label["position"] for event, label in picks)
        agent = mean(event.actor.lower() == label["agent"].lower() for event, label in picks)
        print(f"{model}: exact step {step:.3f}, agent {agent:.3f} (n={len(cases)}, {FOLDS}-fold)")
        yield model, fit(choices)


def fit_sessions(corpora):
    """The alternatives are "it failed", which has the signs, and "it passed", which has none."""
    choices = [([signs.session_signs(case), {}], int(label["passed"])) for case, label in labelled(corpora, "outcome")]
    scores = [(failing, passed) for (failing, _), (_, passed) in zip(held_out(choices), choices, strict=True)]
    area = mean((a > b) + (a == b) / 2 for a, passed in scores if not passed for b, other in scores if other)
    print(f"session: AUROC {area:.3f} (n={len(choices)}, {FOLDS}-fold)")
    yield "session", fit(choices)


def main(corpora):
    weights = json.loads(WEIGHTS.read_text())
    for model, fitted in (*fit_steps(corpora), *fit_sessions(corpora)):
        weights[model] = {sign: round(weight, 2) for sign, weight in sorted(fitted.items())}
    WEIGHTS.write_text(json.dumps(weights, indent=2) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
