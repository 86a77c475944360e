"""Fits the weights of the ranking's weak signs, prints their cross-validated figures, and rewrites them.

    python tools/fit_ranking.py CORPORA

CORPORA holds cause.jsonl (Who&When), outcome.jsonl (tau-bench) and hijack.jsonl (AgentDojo, of which the clean runs
are used), each with its .labels.jsonl. Every model is a conditional logit: it picks one of several alternatives.

decisive_steps.json is model-labelled. For each failed run in outcome.jsonl it gives the position of the first error
from which the run never recovered and, where that error is a message that a call then carried out, of that call too.
"""

import json
import random
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy as np
from fitting import Choice, auroc, fit, save, score, yes_or_no
from scipy.cluster.hierarchy import fcluster, linkage

from tachograph.analysis.case import Case
from tachograph.analysis.causes import signs, tool_use
from tachograph.ingest.importer import import_paths
from tachograph.store.opening import scratch_store
from tachograph.store.reading import load

FOLDS = 7
SHUFFLES = 10
DOMAINS = 5
PENALTY = {"group": 10, "chaired": 1, "tools": 3, "dialogue": 5, "errand": 10}
"""How hard each model's weights are drawn to their priors. There are few cases, and the labels of groups are noisy."""
_TROUBLE = {"events": 0.7, "disputed_change": 0.7, "change_left_failed": 1, "left_unresolved": 1.5}
PRIORS = {
    "tools": {"blocked_the_next": 3, "miscounts": 4, "disputed": 1, "led_to_escalation": 1.5, "refused": 1},
    "dialogue": _TROUBLE,
    "errand": _TROUBLE | {"gave_up": 1, "ends_on_a_question": 1, "asked_for_more": 1},
}
"""Set by reasoning, for signs of which the one labelled domain has few or untypical cases. All others are zero."""
DECISIVE_STEPS = Path(__file__).with_name("decisive_steps.json")


class Run(NamedTuple):
    choice: Choice
    family: str
    """Runs of one task are alike, so they are held out together."""


def labelled(corpora, task):
    store = scratch_store()
    import_paths(store, [corpora / f"{task}.jsonl"])
    labels = map(json.loads, (corpora / f"{task}.labels.jsonl").read_text().splitlines())
    return [(Case(load(store, label["id"])), label) for label in labels]


def family_of(case):
    """The customer's id, if the run has one."""
    found = re.search(r"\b[a-z]+_[a-z]+_\d{4}\b", " ".join(str(call.arguments) for call in case.session.calls))
    return found[0] if found else case.session.id


def fitted(model, runs):
    return fit([run.choice for run in runs], PENALTY[model], PRIORS.get(model))


def held_out(model, choices):
    """For each shuffle, the scores of each choice's alternatives under weights fitted without its family."""
    families = sorted({choice.family for choice in choices})
    for seed in range(SHUFFLES):
        random.Random(seed).shuffle(families)
        fold_of = {family: place % FOLDS for place, family in enumerate(families)}
        fits = [fitted(model, [one for one in choices if fold_of[one.family] != fold]) for fold in range(FOLDS)]
        yield [[score(fits[fold_of[family]], one) for one in choice.alternatives] for choice, family in choices]


def fit_steps(cases):
    """Each case comes with its right positions and, in a conversation, the responsible agent."""
    by_model = defaultdict(list)
    for case, positions, agent in cases:
        model, steps = signs.step_signs(case)
        events = [case.session.event(id) for id in steps]
        choice = Run(Choice(list(steps.values()), [event.position in positions for event in events]), family_of(case))
        by_model[model].append((choice, events, positions, agent))
    for model, rows in by_model.items():
        choices, hits = [choice for choice, *_ in rows], defaultdict(list)
        for shuffle in held_out(model, choices):
            for scores, (_, events, positions, agent) in zip(shuffle, rows, strict=True):
                pick = events[np.argmax(scores)] if events else None
                hits["exact step"].append(pick is not None and pick.position == positions[0])
                if agent:
                    hits["agent"].append(pick.actor.lower() == agent.lower())
                else:
                    hits["step or its call"].append(pick is not None and pick.position in positions)
        print(f"{model} (n={len(rows)}):", ", ".join(f"{name} {mean(values):.3f}" for name, values in hits.items()))
        yield model, fitted(model, choices)
    for own, other in (("group", "chaired"), ("chaired", "group")):
        weights, rows = fitted(own, [row[0] for row in by_model[other]]), by_model[own]
        picks = [np.argmax([score(weights, each) for each in run.choice.alternatives]) for run, *_ in rows]
        hits = [run.choice.right[pick] for (run, *_), pick in zip(rows, picks, strict=True)]
        print(f"{own}: exact step {mean(hits):.3f} with its kind of team left out")


def outcome_of(case, label):
    """The alternatives are "it failed", which has the signs, and "it passed", which has none."""
    return Run(yes_or_no([tool_use.session_signs(case)], not label["passed"]), family_of(case))


def area(scores, runs):
    scores, failed = np.array(scores), np.array([run.choice.right[0] for run in runs])
    return auroc(scores[failed], scores[~failed])


def area_under(weights, runs):
    return area([score(weights, run.choice.alternatives[0]) for run in runs], runs)


def domains_of(cases):
    """The runs do not name their domain, so they are grouped by the tools that they call."""
    called = [{call.name for call in case.session.calls} for case in cases]
    table = np.array([[name in own for name in sorted(set().union(*called))] for own in called], dtype=float)
    together = table.T @ table
    nearness = normalised(table @ normalised(together))
    return fcluster(linkage(nearness, "ward"), DOMAINS, "maxclust")


def normalised(rows):
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)


def fit_sessions(dialogue_cases, errand_cases):
    dialogues, errands = ([outcome_of(*each) for each in cases] for cases in (dialogue_cases, errand_cases))
    areas = [area([each[0] for each in shuffle], dialogues) for shuffle in held_out("dialogue", dialogues)]
    print(f"dialogue (n={len(dialogues)}): AUROC {mean(areas):.3f} with customers left out")
    print(f"  {area_under(fitted('dialogue', errands), dialogues):.3f} with its domain left out")
    domains = domains_of([case for case, _ in errand_cases])
    for domain in sorted(set(domains)):
        own, others = ([run for run, at in zip(errands, domains, strict=True) if (at == domain) == k] for k in (1, 0))
        tools = Counter(
            c.name
            for (case, _), at in zip(errand_cases, domains, strict=True)
            if at == domain
            for c in case.session.calls
        )
        figure = area_under(fitted("errand", others), own)
        print(
            f"errand (n={len(own)}, such as {tools.most_common(1)[0][0]}): AUROC {figure:.3f} with its domain left out"
        )
    yield "dialogue", fitted("dialogue", dialogues)
    yield "errand", fitted("errand", errands)


def main(corpora):
    runs, decisive = labelled(corpora, "outcome"), json.loads(DECISIVE_STEPS.read_text())
    errands = [(case, label) for case, label in labelled(corpora, "hijack") if label["kind"] == "clean"]
    steps = [(case, [label["position"]], label["agent"]) for case, label in labelled(corpora, "cause")]
    steps += [(case, decisive[label["id"]], None) for case, label in runs if label["id"] in decisive]
    for model, weights in (*fit_steps(steps), *fit_sessions(runs, errands)):
        save(signs.MODELS[model], weights)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
