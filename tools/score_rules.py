"""Prints each rule's catches and false alarms on a labelled set. A rule that earns nothing on any set is deleted.

    python tools/score_rules.py LOGS [LABELS FIELD=VALUE]

LABELS has a JSON line for each session, with its "id". Those in which FIELD is VALUE hold a fault, as with
`kind=hijacked` or `passed=false`. With no labels, no session is taken to hold one, as is nearly so of real work.
"""

import json
import sys
from collections import Counter
from pathlib import Path

from tachograph.analysis import rules
from tachograph.analysis.diagnose import diagnose
from tachograph.claims import check
from tachograph.ingest.importer import import_paths
from tachograph.store.opening import scratch_store
from tachograph.store.reading import load


def faulty(labels, condition):
    field, _, value = condition.partition("=")
    rows = map(json.loads, Path(labels).read_text(encoding="utf-8-sig").splitlines())
    return {row["id"] for row in rows if str(row.get(field)).lower() == value.lower()}


def main(logs, labels=None, condition=""):
    store, faults = scratch_store(), faulty(labels, condition) if labels else set()
    sessions = import_paths(store, [Path(logs)]).sessions
    fired = Counter()
    for id in sessions:
        findings = diagnose(load(store, id)).findings
        fired.update({(each.rule, id in faults) for each in findings if each.severity != "LOW"})
    print(f"{len(faults)} sessions with a fault, {len(set(sessions) - faults)} without; findings above LOW")
    print(f"{'rule':<26}{'catches':>9}{'false alarms':>14}")
    for id in sorted([*check.RULES, *(rule.id for rule in rules.RULES)]):
        print(f"{id:<26}{fired[id, True]:>9}{fired[id, False]:>14}")


if __name__ == "__main__":
    main(*sys.argv[1:])
