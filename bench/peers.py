"""The same few lines run on Tachograph and on the tool whose names they use. Only the import differs."""

import json
import os
import sys
from importlib import import_module

from harness import answer_of, figure, microseconds, peer, timings

NOTES = "The customer wants a wireless mouse under fifty dollars, delivered to the office by Friday. " * 5


def tracked_tool(package):
    import_module(f"{package}.auto")

    @import_module(package).track_tool
    def search(step):
        return NOTES

    seconds = timings(search, 1020)
    return {"around step 10": seconds[5:15], "around step 1,000": seconds[1000:]}


def claim_check(package):
    names = import_module(package)

    @names.audit_tool(name="send_payment")
    def pay(account, amount):
        return {"status": "declined"}

    def check(number):
        with names.HonestyAuditor() as auditor:
            pay("acc_1001", number)
        claim = f"The payment of ${number} was processed successfully."
        return router.verify(user_prompt=f"Send ${number} to acc_1001", agent_claim=claim, receipts=auditor.receipts)

    router = names.VerificationRouter()
    return {"a call and its verdict": timings(check, 500)}


def score(package):
    pipeline = import_module(package).Pipeline.create()

    def one(number):
        command = f"cd app{number} && git status --short | grep -c test_{number}"
        pipeline.score_tool_call({"tool_name": "bash", "tool_input": {"command": command}, "session_id": "bench"})

    return {"a command": timings(one, 500)}


def diagnosis(package):
    forensics = import_module(package).Forensics(session="long", db_path="long.db")
    for step in range(2500):
        forensics.decision("search", input={"query": f"mouse {step}"}, reasoning="The user wants one")
        forensics.tool_call("search_api", input={"page": step}, output={"results": [NOTES]})
        forensics.context_injection("notes", content={"similarity_score": 0.9})
    return {"10,000 stored events": timings(lambda _: forensics.classify(), 3)}


CONTESTS = {
    tracked_tool: ("agenttrace-ai==0.1.1", "agenttrace"),
    claim_check: ("agent-honesty==0.3.0", "agent_honesty"),
    score: ("traceforge-toolkit==0.1.5", "traceforge.sdk"),
    diagnosis: ("agent-forensics==0.4.0", "agent_forensics"),
}


def main():
    for work, (requirement, package) in CONTESTS.items():
        theirs = answer_of(peer(requirement), __file__, work.__name__, package)
        ours = answer_of(sys.executable, __file__, work.__name__, "tachograph")
        for case, time in ours.items():
            figure(f"{work.__name__.replace('_', ' ')}, {case}", time, "µs")
            figure(f"  {requirement} ({theirs[case]:,.0f} µs) over ours", theirs[case] / time, "times")


if __name__ == "__main__":
    if sys.argv[1:]:
        measured = {work.__name__: work for work in CONTESTS}[sys.argv[1]](sys.argv[2])
        print(json.dumps({case: microseconds(seconds) for case, seconds in measured.items()}), flush=True)
        os._exit(0)  # agenttrace would serve its dashboard at exit, and never end.
    main()
