"""Fits the weights of the signs of a correction, prints their figures with each project left out, and rewrites them.

    python tools/fit_corrections.py LOGS LABELS

LOGS has a folder of agents' logs for each project. LABELS has a JSON line for each user's message:
{"log": "PROJECT/FILE", "position": N, "kind": "yes" or "no"}. docs/measurements.md says which were used.
"""

import json
import sys
from pathlib import Path

from fitting import fit, save, score, yes_or_no

from tachograph.analysis.case import Case
from tachograph.ingest.importer import import_paths
from tachograph.instructions.corrections import LIKELY, MODEL
from tachograph.store.opening import scratch_store
from tachograph.store.reading import load

# Set by reasoning, since there are under a hundred corrections to learn from.
_BY_WEIGHT = {
    6: "the agent admits an error",
    4: "objects in another language, calls it wrong, was misread",
    3: "still fails, takes it back, does not work, blames, the agent owns up",
    2: "saw something else, has a red check, is annoyed, does not show, since the change, the agent gives way, "
    "pastes a failed check after a change",
    1: "the agent grants a point, wanted otherwise, pastes an error, after a change, the agent goes back, "
    "the agent looks for a fault",
    0.5: "pastes an error after a change, speaks of a fault, opens against, after a stop",
    -0.5: "asks, supposes",
    -1: "is content, is long",
    -2: "answers a list, relays another's words",
}
PRIOR = {sign: weight for weight, signs in _BY_WEIGHT.items() for sign in signs.split(", ")}
PULL = 2
COST_OF_A_MISS = 2
"""Against a false alarm's 1. Only one message in eighteen is a correction."""


def examples(logs, labels):
    """(project, signs, whether it is a correction). A message that follows no work has no signs."""
    store = scratch_store()
    found = {}
    for id in import_paths(store, [logs]).sessions:
        found |= {(id, each.message.position): each.exchange.signs for each in Case(load(store, id)).reactions}
    for label in map(json.loads, labels.read_text().splitlines()):
        log = Path(label["log"])
        if label["kind"] in ("yes", "no"):
            signs = found.get((log.stem.removeprefix("claude-"), label["position"]), {})
            yield log.parts[0], signs, label["kind"] == "yes"


def fitted(rows):
    choices = [yes_or_no([signs], is_yes, COST_OF_A_MISS if is_yes else 1) for _, signs, is_yes in rows]
    return fit(choices, PULL, PRIOR, keep_sides=True)


def main(rows):
    judged = []
    for project in sorted({row[0] for row in rows}):
        weights = fitted([row for row in rows if row[0] != project])
        judged += [(project, score(weights, signs) > LIKELY, is_yes) for own, signs, is_yes in rows if own == project]
    for project in (*sorted({row[0] for row in rows}), "all"):
        yes, no = ([found for own, found, is_yes in judged if project in (own, "all") and is_yes == k] for k in (1, 0))
        print(f"{project}: found {sum(yes)} of {len(yes)} corrections; flagged {sum(no)} of {len(no)} other messages")
    save(MODEL, fitted(rows))


if __name__ == "__main__":
    main(list(examples(Path(sys.argv[1]), Path(sys.argv[2]))))
