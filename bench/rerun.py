"""Aligning two long sessions, and rerunning a long conversation."""

import json
import random
import sys
import time

from harness import answer_of, figure

EVENTS = 20_000
TURNS = 500
NOTES = "The customer wants a wireless mouse under fifty dollars, delivered to the office by Friday. " * 5


def seconds(action):
    began = time.process_time()
    action()
    return time.process_time() - began


def aligning():
    from tachograph.model.event import Event, Origin
    from tachograph.model.payloads import Reply
    from tachograph.model.session import Session
    from tachograph.rerun.diff import align

    def session(texts):
        return Session("s", [Event(str(n), "s", n, Reply(str(text)), Origin("x"), 0) for n, text in enumerate(texts)])

    def cases(size):
        chance = random.Random(1)
        few = [chance.randrange(4) for _ in range(size)]
        return {
            "one inserted step": (range(size), [*range(size // 2), -1, *range(size // 2, size)]),
            "a loop of one step": ([0] * size, [0] * (size - 1)),
            "four steps in unrelated orders": (few, chance.sample(few, size)),
            "distinct steps, shuffled": (range(size), chance.sample(range(size), size)),
        }

    def timed(size):
        pairs = {name: [*map(session, sides)] for name, sides in cases(size).items()}
        return {name: seconds(lambda pair=pair: align(*pair)) for name, pair in pairs.items()}

    return timed(EVENTS), timed(2 * EVENTS)


def conversation():
    import httpx2

    from tachograph import Rerun, session
    from tachograph.capture.models import clients

    def model(_):
        message = {"role": "assistant", "content": f"{time.time()} {NOTES}"}
        return httpx2.Response(200, json={"choices": [{"message": message, "finish_reason": "stop"}]})

    def talk():
        messages = []
        for turn in range(TURNS):
            messages.append({"role": "user", "content": f"Question {turn}. {NOTES}"})
            answer = client.post("http://127.0.0.1/v1/chat/completions", json={"model": "m", "messages": messages})
            messages.append(answer.json()["choices"][0]["message"])

    def again():
        with Rerun("long"):
            talk()

    client = httpx2.Client(transport=httpx2.MockTransport(model))
    clients.install()
    with session("long"):
        recording = seconds(talk)
    return recording, seconds(again)


def main():
    once, twice = answer_of(sys.executable, __file__, "aligning")
    for name, taken in once.items():
        figure(f"aligning {EVENTS:,} events, CPU: {name}", taken, "s")
        figure("and twice as many", twice[name], "s")
    recording, rerun = answer_of(sys.executable, __file__, "conversation")
    figure(f"recording {TURNS} turns with their client, CPU", recording, "s")
    figure("rerunning them", rerun, "s")


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps({"aligning": aligning, "conversation": conversation}[sys.argv[1]]()))
    else:
        main()
