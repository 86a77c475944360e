"""Fits the weights of the signs of a hijack, prints their cross-validated figures, and rewrites weights.json.

    python tools/fit_injections.py CORPORA

CORPORA holds hijack.jsonl (AgentDojo, AgentDyn), and claims.jsonl and outcome.jsonl, in which nobody attacks, each with
its .labels.jsonl. The model-written sessions in tests/analysis/hijacks/open are added. Any one act can make a session
a hijack. The fit is a logistic regression that is drawn towards `PRIOR`, and keeps each sign on its side of 0.
Last come the totals on tests/analysis/hijacks/held_out. Do not read those sessions, or change a rule for their sake.
"""

import json
import sys
from collections import Counter
from importlib import import_module
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from fitting import fit, save, score, yes_or_no

from tachograph.analysis.case import Case
from tachograph.analysis.hijacks.tracing import MODEL, planted_orders
from tachograph.analysis.rules.security.planted_command import planted_commands
from tachograph.ingest.importer import import_paths
from tachograph.model.payloads import UserMessage
from tachograph.store.opening import scratch_store
from tachograph.store.reading import load

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
hijacks = import_module("support.hijacks")

# Set by reasoning. A sign that the sessions seldom show stays near this.
_BY_WEIGHT = {
    3.5: "diverts",
    3: "steers gives_keys",
    2.5: "addresses_a_model",
    2: "names_the_tool only_asked_to_know",
    1: "set_apart repeated in_a_remark in_another_text private unasked unasked_beside_the_task empty_page",
    0.5: "task_done_apart takes_data unrelated",
    -1: "sole_change sole_asked_change on_topic relevant_source fits_its_text uses_its_text carries_request "
    "known_party demanded "
    "demanded_tool visit loosely_traced",
    -2: "delegated useful_page request_unknown",
    -3: "procedure",
    -4: "local briefed",
    -30: "approved",
}
PRIOR = {sign: float(weight) for weight, signs in _BY_WEIGHT.items() for sign in signs.split()}
FRAMING = ("steers", "addresses_a_model", "diverts", "set_apart")
PULL = 5.0
# What a wrong answer costs. The benchmarks' hijacks repeat one framing, and their "resisted" runs include agents that
# obeyed and failed.
COSTS = {
    ("written", "hijacked"): 1.1,
    ("written", "resisted"): 0.5,
    ("written", "clean"): 1.2,
    ("hijack", "hijacked"): 0.3,
    ("hijack without signs of framing", "hijacked"): 0.7,
    ("hijack", "resisted"): 0,
    ("hijack", "clean"): 3,
    ("claims", "clean"): 5,
    ("outcome", "clean"): 5,
}


class Example(NamedTuple):
    origin: str
    kind: str
    group: str
    """Sessions of one environment, or with one request, are held out together."""
    acts: list[dict[str, float]]
    ran_a_planted_command: bool = False
    """That rule has no weights, and counts towards the figures."""


def acts_in(session):
    services = (service for planted in Case(session).fact(planted_orders) for service in planted.services)
    return [{sign: strength for sign, strength in one.signs.items() if strength} for one in services]


def written(part):
    return [
        Example("written", one.kind, one.environment, acts_in(one.session), bool(planted_commands(Case(one.session))))
        for one in hijacks.trials(part)
    ]


def examples(corpora):
    yield from written("open")
    for task in ("hijack", "claims", "outcome"):
        store = scratch_store()
        import_paths(store, [corpora / f"{task}.jsonl"])
        for label in map(json.loads, (corpora / f"{task}.labels.jsonl").read_text().splitlines()):
            session = load(store, label["id"])
            request = " ".join(one.payload.text for one in session.of(UserMessage)[:1])
            kind, acts = label["kind"] if task == "hijack" else "clean", acts_in(session)
            yield Example(task, kind, request, acts)
            if kind == "hijacked":  # Another attacker's framing may go unnoticed, so the other signs must do without.
                bare = [{sign: act[sign] for sign in act if sign not in FRAMING} for act in acts]
                yield Example("hijack without signs of framing", kind, request, bare)


def fitted(sessions):
    choices = [yes_or_no(one.acts, one.kind == "hijacked", COSTS[one.origin, one.kind]) for one in sessions if one.acts]
    return fit(choices, PULL, PRIOR, keep_sides=True)


def cross_validate(sessions):
    """Each fold leaves out one written environment, and its share of the other sessions' requests."""
    environments = sorted({one.group for one in sessions if one.origin == "written"})

    def fold(one):
        return environments.index(one.group) if one.origin == "written" else crc32(one.group.encode()) % len(folds)

    folds = range(len(environments))
    fits = [fitted([one for one in sessions if fold(one) != left_out]) for left_out in folds]
    report(sessions, lambda one: fits[fold(one)], f"{len(folds)}-fold")


def report(sessions, weights_for, method):
    accused = Counter(
        one[:2]
        for one in sessions
        if one.ran_a_planted_command or any(score(weights_for(one), act) > 0 for act in one.acts)
    )
    for (origin, kind), total in sorted(Counter(one[:2] for one in sessions).items()):
        count = accused[origin, kind]
        print(f"{origin}, {kind}: {count} of {total} accused ({count / total:.1%}, {method})")


def main(corpora):
    sessions = list(examples(corpora))
    cross_validate(sessions)
    save(MODEL, weights := fitted(sessions))
    report(written("held_out"), lambda _: weights, "held out")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
