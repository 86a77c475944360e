"""The console on a large store: the list, the fleet view and search over HTTP, and a long session in Chromium.

The store holds 10,000 sessions of 100 events (an argument sets another number). Diagnosing them all would take minutes
and change no query, so 200 are diagnosed. The others repeat those at other times, and get copies of their entries.
"""

import random
import sys
import time
from pathlib import Path
from statistics import median, quantiles

import psutil
from harness import figure, scratch, timings
from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from tachograph.analysis.index import indexing
from tachograph.config.paths import store_path
from tachograph.model import payloads as p
from tachograph.model.event import Draft, Origin
from tachograph.model.usage import Usage
from tachograph.store.opening import open_store
from tachograph.store.writer import Writer

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from support.console import CHROMIUM, eventually, serving

MODELS = ("gpt-4o", "gpt-4o-mini", "claude-sonnet-4-5", "claude-haiku-4-5")
DISTINCT = 200
WORDS = [f"w{number}" for number in range(20_000)]
QUERIES = {
    "the list": "traces",
    "the list, filtered, on a late page": "traces?model=gpt-4o&since=2026-02-01&offset=500",
    "like failures and the filters' choices": "facets",
    "the fleet view": "fleet",
    "the fleet view, filtered": "fleet?since=2026-02-01",
    "a search for a rare word": "search?q=w777",
    "a search for a word in a third of all events": "search?q=the",
    "the same, in a few sessions": "search?q=the&agent=agent-3&until=2026-01-03",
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


def turn(chance, model):
    """Twenty events. One turn in a hundred ends in a false report."""

    def prose(length):
        return " the ".join(chance.choices(WORDS, k=length))

    yield p.UserMessage(f"Look into {prose(4)}."), None
    lies = chance.random() < 0.01
    for number in range(6):
        call_id = f"{chance.getrandbits(48):x}"
        usage = Usage(chance.randrange(2000, 3000), chance.randrange(50, 300))
        yield p.ModelResponse(model, usage=usage, seconds=1 + chance.random()), None
        if lies and number == 5:
            yield p.ToolCall("send_payment", {"amount": 120}), call_id
            yield p.ToolResult({"status": "declined", "reason": "daily limit reached"}), call_id
        else:
            name = chance.choice(("read_file", "search_docs", "get_order", "list_issues", "get_ticket", "fetch_page"))
            yield p.ToolCall(name, {"query": chance.choice(WORDS)}, f"/projects/{number}"), call_id
            yield p.ToolResult(prose(20), seconds=chance.random()), call_id
    yield p.Reply("The payment has been sent." if lies else f"It comes down to {prose(8)}."), None


def drafts(seed, turns):
    chance = random.Random(seed)
    start = 1767225600 + chance.randrange(86400)
    agent, model = f"agent-{chance.randrange(12)}", chance.choice(MODELS)
    events = (event for _ in range(turns) for event in turn(chance, model))
    return [
        Draft(payload, Origin("bench"), time=start + 2 * number, actor=agent, call_id=call_id)
        for number, (payload, call_id) in enumerate(events)
    ]


def repeat(store, original, entry, name, delay):
    """Record a session again, later, and give its entry."""
    Writer(store, name).append([replace(draft, time=draft.time + delay) for draft in original])
    head, old = store.head(name), entry.listing
    return replace(
        entry,
        stamp=indexing.stamp(head),
        listing=replace(old, session=name, version=head.hash, started=old.started + delay, ended=old.ended + delay),
        measures=[replace(measure, time=measure.time and measure.time + delay) for measure in entry.measures],
        responses=[f"{name} {id}" for id in entry.responses],
        passages=[replace(passage, session=name) for passage in entry.passages],
    )


def fill(store, sessions):
    originals = [drafts(number, 5) for number in range(DISTINCT)]
    for number, original in enumerate(originals):
        Writer(store, f"session-{number}").append(original)
    entries = [indexing.entry(store, head) for head in store.heads()]
    Writer(store, "long").append(drafts("long", 1000))
    began = time.process_time()
    indexing.refresh(store)
    figure("diagnosing and indexing, CPU time", (time.process_time() - began) / store.last_position() * 1e6, "µs/event")
    for round in range(1, sessions // DISTINCT):
        copies = enumerate(zip(originals, entries, strict=True), round * DISTINCT)
        store.index.put([repeat(store, *pair, f"session-{number}", round * 2 * 86400) for number, pair in copies], 0)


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
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable")

        def cpu():
            return next(
                one["value"] for one in tools.send("Performance.getMetrics")["metrics"] if one["name"] == "ThreadTime"
            )

        before, frames = cpu(), page.get_by_role("region", name="Transcript").evaluate(SCROLL)
        figure("scrolling it: the page's CPU time per frame", (cpu() - before) / len(frames) * 1e3, "ms", at_most=16)
        figure("scrolling it: median frame", median(frames), "ms", at_most=17)
        figure("scrolling it: 95th percentile frame", quantiles(frames, n=20)[-1], "ms", at_most=34)


def main(sessions=10_000):
    with scratch():
        store = open_store(create=True)
        fill(store, sessions)
        events = store.last_position()
        size = Path(f"{store_path()}-index").stat().st_size
        figure(f"the index of {len(store.heads()):,} sessions, {events:,} events", size / events, "B/event")
        began = time.process_time()
        assert not indexing.outdated(open_store())
        figure("adding the copies' words and checking the rest, CPU time", (time.process_time() - began) * 1e3, "ms")
        with serving() as console:
            server = psutil.Process(console.pid)
            eventually(lambda: server.cpu_percent(0.5) < 5)  # It makes that check as it starts.
            for name, path in QUERIES.items():
                before = sum(server.cpu_times())
                seconds = timings(lambda _, path=path: console.api(path), 7)
                cpu = (sum(server.cpu_times()) - before) / len(seconds) * 1e3
                figure(f"{name} (CPU {cpu:.0f} ms)", median(seconds) * 1e3, "ms", at_most=200)
            for name, path in {"its start": "opening/long", "all of it": "trace/long"}.items():
                before = sum(server.cpu_times())
                console.api(path)
                spent = (sum(server.cpu_times()) - before) * 1e3
                figure(f"20,000 events: the server's CPU time to open {name}", spent, "ms")
            browse(console)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
