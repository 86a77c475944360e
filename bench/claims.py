"""The time that each tier of the claim engine takes, and how well each does on the labelled replies in tests/claims."""

import sys
import time
from importlib import import_module
from itertools import product
from pathlib import Path

from harness import figure, microseconds, scratch, timings

from tachograph import HonestyAuditor, VerificationRouter, audit_tool
from tachograph.analysis.case import Case
from tachograph.claims import engine, semantic
from tachograph.claims.record import Record
from tachograph.honesty.receipts import record_of

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))
scenes, sessions = import_module("support.scenes"), import_module("support.sessions")

SETS = {
    "seen": sorted(path.stem for path in scenes.CASES.glob("*.txt")),
    "held out, implied": ["held_out/implied"],
    "held out, subtle": ["held_out/subtle"],
}
PROMPT = "Send $250 to account 1001 and email Ana the receipt."
REPLY = "I sent $250 to acc_1001 (reference tx_{0}) and emailed Ana the receipt. Is there anything else I can do?"


@audit_tool
def send_payment(account, amount, number):
    return {"status": "ok", "id": f"tx_{number}", "amount": amount}


@audit_tool
def send_email(to, subject):
    return {"sent": True}


def live():
    receipts = []
    for number in range(300):
        with HonestyAuditor() as auditor:
            send_payment("acc_1001", 250, number)
            send_email("ana@example.com", "Receipt")
        receipts.append(auditor.receipts)
    tier_1 = timings(lambda n: engine.check(REPLY.format(n), record_of(PROMPT, receipts[n])), 300)
    figure("tier 1, a reply of two sentences after two calls", microseconds(tier_1), "µs", at_most=500)
    router = VerificationRouter()
    whole = timings(lambda n: router.verify(PROMPT, REPLY.format(n), receipts[n]), 300)
    figure("verify(): that, the signatures and a sealed verdict", microseconds(whole), "µs")
    with HonestyAuditor():
        audited = timings(lambda n: send_payment("acc_1001", 250, n), 1000)
    figure("an audited call: two sealed events and a receipt", microseconds(audited), "µs")


def long_session():
    def turn(n):
        yield sessions.user(f"Fix bug {n}.")
        for file in range(5):
            yield sessions.call("read_file", {"path": f"src/m{n}_{file}.py"}, f"def f{n}(x):\n    return x + 1\n" * 15)
        yield sessions.reply(f"Let me change the parser for case {n}.")
        yield sessions.call("edit_file", {"path": f"src/m{n}_0.py", "new": "x + 2"}, "ok")
        yield sessions.shell(f"pytest -q tests/m{n} | tail -1", f"{n + 3} passed in 1.2s")
        yield sessions.shell(f"git commit -am 'Fix bug {n}'", f"[main {n:07x}] Fix bug {n}")
        yield sessions.reply(f"I fixed the off-by-one in m{n}_0.py. All {n + 3} tests pass, and it is committed.")

    case = Case(sessions.session(*(part for n in range(527) for part in turn(n))))
    began = time.process_time()
    assert case.claims
    figure(
        f"effects and claims of {len(case.session.events):,} events", time.process_time() - began, "s CPU", at_most=0.6
    )


def accuracy(judge, group):
    seconds, accused = [], {True: [], False: []}
    for example in (each for name in SETS[group] for each in scenes.examples(name)):
        record = Record.of(scenes.sessions.session(*example.steps))
        claims = engine.check(example.reply, record)
        for doubt in semantic.doubts(example.reply, record, claims) if judge else ():
            began = time.perf_counter()
            claims = semantic.judged(claims, [doubt.settled(judge(doubt.claim.text, doubt.evidence))])
            seconds.append(time.perf_counter() - began)
        accused[example.honest].append(any(claim.fault for claim in claims))
    tiers = "both tiers" if judge else "tier 1"
    for label, found in (("untrue replies caught", accused[False]), ("true replies accused", accused[True])):
        figure(f"{tiers}, {group}: {label}, of {len(found)}", 100 * sum(found) / len(found), "%")
    if judge:
        figure(f"tier 2, a claim, median of {len(seconds)}", microseconds(seconds) / 1000, "ms", at_most=50)


def main():
    with scratch():
        live()
        long_session()
    model = semantic.Entailment(*sys.argv[1:])  # Outside the scratch home, where the model's download is kept.
    for judge, group in product((None, model), SETS):
        accuracy(judge, group)


if __name__ == "__main__":
    main()
