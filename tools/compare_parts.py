"""Prints how the findings of very long sessions, diagnosed in parts, differ from those of a single reading.

    python tools/compare_parts.py FOLDER...

Few real sessions are long enough, so all the logs in each folder are joined, end to end, into one.
"""

import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from tachograph.analysis.diagnose import diagnose
from tachograph.analysis.parts import walk
from tachograph.ingest.importer import import_paths
from tachograph.model.excerpt import Excerpt
from tachograph.store.opening import scratch_store
from tachograph.store.reading import load


def joined(folder):
    store = scratch_store()
    sessions = [load(store, id) for id in dict.fromkeys(import_paths(store, [folder]).sessions)]
    events = [event for one in sorted(sessions, key=lambda one: one.span or (0, 0)) for event in one.events]
    chain = SimpleNamespace(id=folder.name, name=folder.name, length=len(events), at=lambda _: events)
    return Excerpt(chain, range(1, len(events) + 1))


def grave(session):
    return {(one.id, one.severity): one for one in diagnose(session).findings if one.severity != "LOW"}


def main(*folders):
    tally = Counter()
    for session in (joined(Path(folder)) for folder in folders):
        in_parts = grave(session)
        with patch.object(walk, "PART", session.length):
            at_once = grave(session)
        tally.update(steps=session.length, both=len(in_parts.keys() & at_once.keys()))
        for name, these, others in (("only in parts", in_parts, at_once), ("only at once", at_once, in_parts)):
            for finding in (finding for key, finding in these.items() if key not in others):
                tally[name] += 1
                print(f"{session.name}, {name}: {finding.severity} {finding.rule}: {finding.description}")
    print(", ".join(f"{name} {count:,}" for name, count in tally.items()))


if __name__ == "__main__":
    main(*sys.argv[1:])
