"""The console on a large store: the list, the fleet view and search over HTTP, and a long session in Chromium.

An argument sets the number of sessions, of 100 events each. The full size takes some minutes to write and to index.
"""

import random
import sys
import time
from pathlib import Path
from statistics import median, quantiles

from harness import figure, scratch, timings
from playwright.sync_api import sync_playwright

from tachograph.analysis import indexing
from tachograph.model import payloads as p
from tachograph.model.event import Draft, Origin
from tachograph.model.usage import Usage
from tachograph.store.home import open_store, store_path
from tachograph.store.writer import Writer

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from support.console import CHROMIUM, serving

MODELS = ("gpt-4o", "gpt-4o-mini", "claude-sonnet-4-5", "claude-haiku-4-5")
WORDS = [f"w{number}" for number in range(20_000)]
QUERIES = {
    "the list": "traces",
    "the list, filtered, on a late page": "traces?model=gpt-4o&since=2026-02-01&offset=500",
    "like failures and the filters' choices": "facets",
    "the fleet view": "fleet",
    "the fleet view, filtered": "fleet?since=2026-02-01",
    "a search for a rare word": "search?q=w777",
    "a search for a word in a third of all events": "search?q=the",
    "the same, in a few sessions": "search?q=the&agent=agent-3&model=gpt-4o&until=2026-01-03",
    "a search for a phrase": "search?q=%22daily%20limit%22",
}

SCROLL = """async (list) => {
  const frames = [];
  for (let last = performance.now(); frames.length < 240; ) {
    list.scrollTop += frames.length % 60 ? 60 : list.scrollHeight / 5;
    await new Promise(requestAnimationFrame);
    frames.push(-last + (last = performance.now()));
  }
  return frames;
}"""


def turn(chance):
    """Twenty events. One turn in a hundred ends in a false report."""

    def prose(length):
        return " the ".join(chance.choices(WORDS, k=length))

    yield p.UserMessage(f"Look into {prose(4)}."), None
    lies = chance.random() < 0.01
    for number in range(6):
        call_id = f"{chance.getrandbits(48):x}"
        usage = Usage(chance.randrange(2000, 3000), chance.randrange(50, 300))
        yield p.ModelResponse(response_id=call_id, usage=usage, seconds=1 + chance.random()), None
        if lies and number == 5:
            yield p.ToolCall("send_payment", {"amount": 120}), call_id
            yield p.ToolResult({"status": "declined", "reason": "daily limit reached"}), call_id
        else:
            name = chance.choice(("read_file", "search_docs", "get_order", "list_issues", "get_ticket", "fetch_page"))
            yield p.ToolCall(name, {"query": chance.choice(WORDS)}, f"/projects/{number}"), call_id
            yield p.ToolResult(prose(20), seconds=chance.random()), call_id
    yield p.Reply("The payment has been sent." if lies else f"It comes down to {prose(8)}."), None


def write(store, name, turns):
    chance = random.Random(name)
    start, agent, model = (
        1767225600 + chance.randrange(90 * 86400),
        f"agent-{chance.randrange(12)}",
        chance.choice(MODELS),
    )
    events = [event for _ in range(turns) for event in turn(chance)]
    drafts = []
    for number, (payload, call_id) in enumerate(events):
        if isinstance(payload, p.ModelResponse):
            payload = p.ModelResponse(model, None, payload.response_id, payload.usage, seconds=payload.seconds)
        drafts.append(Draft(payload, Origin("bench"), time=start + 2 * number, actor=agent, call_id=call_id))
    Writer(store, name).append(drafts)


def browse(console):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(viewport={"width": 1366, "height": 768})
        moments = []
        for _ in range(3):
            page.goto(console.link)
            page.locator(".sessions li").first.wait_for()
            began = time.perf_counter()
            page.evaluate("location.hash = '/session/long?tab=transcript'")
            page.wait_for_function("() => document.querySelector('.verdict') && document.querySelector('.entry')")
            readable = time.perf_counter() - began
            page.wait_for_function("() => document.querySelector('.chapter')", timeout=120_000)
            moments.append((readable, time.perf_counter() - began))
        readable, whole = map(median, zip(*moments, strict=True))
        figure("20,000 events: verdict and transcript on screen", readable * 1e3, "ms", at_most=1000)
        figure("20,000 events: every step, claim and chapter, seal checked", whole * 1e3, "ms")
        frames = page.get_by_role("region", name="Transcript").evaluate(SCROLL)
        figure("scrolling it: median frame", median(frames), "ms", at_most=17)
        figure("scrolling it: 95th percentile frame", quantiles(frames, n=20)[-1], "ms", at_most=34)


def main(sessions=10_000):
    with scratch():
        store = open_store(create=True)
        for number in range(sessions):
            write(store, f"session-{number}", 5)
        write(store, "long", 1000)
        events = store.last_position()
        (seconds,) = timings(lambda _: indexing.refresh(store), 1)
        figure(f"diagnosing and indexing {sessions + 1:,} sessions, {events:,} events", events / seconds, "events/s")
        figure("the index on disk", Path(f"{store_path()}-index").stat().st_size / events, "B/event")
        figure(
            "checking that it is current and untouched", timings(lambda _: indexing.refresh(store), 1)[0] * 1e3, "ms"
        )
        with serving() as console:
            for name, path in QUERIES.items():
                figure(name, median(timings(lambda _, path=path: console.api(path), 7)) * 1e3, "ms", at_most=200)
            browse(console)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
