"""The cost of one recorded, sealed and committed event with a 500-byte payload, beside agent-forensics."""

import json
import sys
from importlib import import_module
from statistics import mean

from harness import answer_of, figure, microseconds, peer, timings

NOTES = "The customer wants a wireless mouse under fifty dollars, delivered to the office by Friday. " * 5
LONG_SESSION = 100_000
WINDOW = 2_000


def recording(package, name):
    forensics = import_module(package).Forensics(session=name, agent="shopper", db_path=f"{name}.db")
    return lambda step: forensics.decision(
        "search", input={"step": step, "notes": NOTES}, reasoning="Asked by the user"
    )


def measure(package):
    seconds = timings(recording(package, "window"), WINDOW)
    return {"median": microseconds(seconds), "mean": mean(seconds) * 1e6}


def growth():
    """Young sessions and an old one take turns, so that a change in the machine's load falls on both."""
    old = recording("tachograph", "old")
    timings(old, LONG_SESSION)
    early, late = [], []
    for number in range(20):
        early += timings(recording("tachograph", f"young-{number}"), 150)[50:]
        late += timings(old, 100)
    return {"early": microseconds(early), "late": microseconds(late)}


def main():
    theirs = answer_of(peer("agent-forensics==0.4.0"), __file__, "agent_forensics")
    ours = answer_of(sys.executable, __file__, "tachograph")
    grown = answer_of(sys.executable, __file__, "growth")
    figure("record an event, median", ours["median"], "µs", at_most=100)
    figure("record an event, mean", ours["mean"], "µs")
    figure("agent-forensics (waits for the disk on each commit), median", theirs["median"], "µs")
    figure("faster than agent-forensics by", theirs["median"] / ours["median"], "times", at_least=10)
    figure("around event 100", grown["early"], "µs")
    figure(f"after event {LONG_SESSION:,}", grown["late"], "µs")
    figure("late over early", grown["late"] / grown["early"], "times", at_most=1.05)


if __name__ == "__main__":
    match sys.argv[1:]:
        case []:
            main()
        case ["growth"]:
            print(json.dumps(growth()))
        case [package]:
            print(json.dumps(measure(package)))
