"""The cost of a tracked tool early and late in a session, and the store's growth over a long conversation."""

import json
import os
import sqlite3
import sys
from contextlib import closing

from harness import answer_of, figure, microseconds, timings

LATE_STEP = 10_000
TURNS = 500
NOTES = "The customer wants a wireless mouse under fifty dollars, delivered to the office by Friday. " * 5


def tools():
    """Young sessions and an old one take turns, so that a change in the machine's load falls on both."""
    from tachograph import Recorder, session, track_tool
    from tachograph.model.payloads import ToolCall, ToolResult

    @track_tool
    def search(step, query):
        return {"step": step, "notes": NOTES}

    def run(name, times):
        with session(name):
            return timings(lambda step: search(step, "wireless mouse"), times)

    def by_hand(step):
        recorder.record(ToolCall("search", {"step": step, "query": "wireless mouse"}), call_id=str(step))
        recorder.record(ToolResult({"step": step, "notes": NOTES}), call_id=str(step))

    run("old", LATE_STEP)
    early, late, floor, recorder = [], [], [], Recorder("by hand")
    for number in range(30):
        early += run(f"young-{number}", 20)[5:15]
        late += run("old", 20)[5:15]
        floor += timings(by_hand, 20)[5:15]
    return {"floor": microseconds(floor), "early": microseconds(early), "late": microseconds(late)}


def conversation():
    """Each turn resends the whole history through the HTTP tap, to a model that answers in this process."""
    import httpx2

    os.environ["TACHOGRAPH_QUIET"] = "1"
    import tachograph.auto  # noqa: F401
    from tachograph.config.paths import store_path

    messages = [{"role": "system", "content": NOTES}]

    def model(_):
        message = {"role": "assistant", "content": f"Answer {len(messages)}. {NOTES}"}
        return httpx2.Response(200, json={"choices": [{"message": message, "finish_reason": "stop"}]})

    def turn(_):
        messages.append({"role": "user", "content": f"Question {len(messages)}. {NOTES}"})
        answer = client.post("http://127.0.0.1/v1/chat/completions", json={"model": "m", "messages": messages})
        messages.append(answer.json()["choices"][0]["message"])

    client, sizes = httpx2.Client(transport=httpx2.MockTransport(model)), []
    for _ in range(5):
        timings(turn, TURNS // 5)
        with closing(sqlite3.connect(store_path())) as store:
            sizes.append(
                store.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()[0]
            )
    return {"sizes": sizes}


def main():
    cost = answer_of(sys.executable, __file__, "tools")
    figure("a tracked tool (two committed events), around step 10", cost["early"], "µs", at_most=250)
    figure(f"after step {LATE_STEP:,}", cost["late"], "µs", at_most=250)
    figure("of which sealing and committing its two events", cost["floor"], "µs")
    grown = answer_of(sys.executable, __file__, "conversation")
    sizes = grown["sizes"]
    figure(f"the store after {TURNS} turns", sizes[-1] / 1000, "kB")
    figure(
        "growth in turns 401 to 500 over 101 to 200",
        (sizes[4] - sizes[3]) / (sizes[1] - sizes[0]),
        "times",
        at_most=1.1,
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps({"tools": tools, "conversation": conversation}[sys.argv[1]]()))
    else:
        main()
