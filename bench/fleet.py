"""A fleet on a two-shard ClickHouse cluster: ingest, CPU and bytes per event, and the console on a large store.

Waves of four machines push 100,000 events each to a new store, in each of `WAYS`. A store of one wave is diagnosed.
The engine copies its rows, under other ids and on other days, until it holds a million events. An argument sets another
number, such as 10000000.
"""

import json
import os
import resource
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import cycle, product
from operator import sub
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

import psutil
from console import drafts
from harness import figure, scratch, timings

from tachograph.evidence.chain import pseudonym
from tachograph.fleet import tokens
from tachograph.store import reading
from tachograph.store.clickhouse import Client
from tachograph.store.opening import open_store
from tachograph.store.writer import Writer

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from support import clickhouse
from support.fleet import Machine, Served, say
from support.spans import otlp, payment

PUSHED, TURNS = 100_000, 10
SESSIONS = PUSHED // (20 * TURNS)
ROUNDS, WAVES = 3, 5
WAYS = {"four writers": (4, 4), "one, in turn": (1, 1), "one, at once": (1, 4)}
"""How many servers write, and how many machines push at a time. Pushes that meet at one server share a commit."""
QUERIES = {
    "fleet totals": ("fleet", 1000),
    "fleet totals, filtered": ("fleet?model=gpt-4o&since=2026-01-03", 1000),
    "the list": ("traces", None),
    "a search for a rare word": ("search?q=w777", None),
    "a search for a common word, in one agent's sessions": ("search?q=the&agent=agent-3", None),
}


class Taken(NamedTuple):
    push: float
    serve: float
    clickhouse: float
    clock: float

    @property
    def central(self):
        return self.serve + self.clickhouse


def cpu(processes):
    return sum(sum(psutil.Process(process.pid).cpu_times()[:2]) for process in processes)


def children_cpu():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def per_event(name, seconds):
    figure(f"CPU: {name}", seconds / PUSHED * 1e6, "µs/event")


def record(wave):
    machines = [Machine(f"{wave}-machine-{number}") for number in range(4)]
    for number in range(SESSIONS):
        Writer(machines[number % 4].store, f"{wave}-{number}").append(drafts(number, TURNS))
    return machines


@contextmanager
def on_one_core():
    """For the processes that are started meanwhile."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def await_merges(client):
    while any(client.rows("SELECT 1 FROM system.merges", host=host) for host in client.shards):
        time.sleep(0.1)


def ingest(db, shards, waves, writers, at_once):
    """What each wave takes, with the merges that it starts."""
    store = open_store(db, create=True)
    token, taken = tokens.issue(store, "machines", "send"), []

    def push(machine, server):
        assert not machine.command(token, "push", "--all", server.url).communicate()[1]

    def spent():
        await_merges(Client(db))
        return children_cpu(), cpu(server.process for server in servers), cpu(shards), time.perf_counter()

    with ExitStack() as stack, ThreadPoolExecutor(at_once) as pool:
        servers = [stack.enter_context(Served("--db", db, "--no-work")) for _ in range(writers)]
        for machines in waves:
            before = spent()
            list(pool.map(push, machines, cycle(servers)))
            taken.append(Taken(*map(sub, spent(), before)))
    assert store.size() == PUSHED * len(waves)
    return taken


def compare_writers(folder, waves):
    """On one core, as processes that run side by side on the threads of a core each count as slower.

    In the first wave each server also pays for the memory that it keeps from then on, so that one is shown apart.
    """
    first, later = {way: [] for way in WAYS}, {way: [] for way in WAYS}
    with on_one_core(), clickhouse.cluster(folder) as engine:
        shards = [node.process for node in engine.nodes]
        for number, way in enumerate([*WAYS] * ROUNDS):
            cold, *warm = ingest(engine.url(f"round_{number}"), shards, waves, *WAYS[way])
            first[way].append(cold)
            later[way].append(Taken(*map(mean, zip(*warm, strict=True))))
    for way, part in product(WAYS, ("push", "serve", "clickhouse")):
        per_event(f"{way}: {part}", median(getattr(one, part) for one in later[way]))
    four, *others = WAYS
    for (name, taken), way in product((("later waves", later), ("first wave", first)), others):
        ratios = [ours.central / theirs.central for ours, theirs in zip(taken[four], taken[way], strict=True)]
        figure(f"CPU: {four} over {way}; {name} ({min(ratios):.2f} to {max(ratios):.2f})", median(ratios), "×")


def diagnose(store, db, shards):
    before = children_cpu(), cpu(shards)
    subprocess.run([sys.executable, "-m", "tachograph", "work", "--once", "--db", db], check=True, capture_output=True)
    per_event("a worker", children_cpu() - before[0])
    per_event("ClickHouse, for that worker", cpu(shards) - before[1])
    began = time.process_time()
    assert reading.verify(store).intact
    per_event("verify", time.process_time() - began)


def sizes(client):
    query = f"SELECT table, sum(bytes_on_disk) FROM system.parts WHERE active AND database = '{client.database}'"
    rows = [row for host in (0, 1) for row in client.rows(f"{query} GROUP BY table", host=host)]
    record = sum(size for table, size in rows if table in ("chains_shard", "registers_shard", "roster_shard"))
    figure("on disk: the record", record / PUSHED, "B/event")
    figure("on disk: the index", (sum(size for _, size in rows) - record) / PUSHED, "B/event")


def multiply(client, times):
    """The copies' seals do not hold, which no query that is timed here depends on."""
    names = [pseudonym(f"session-{number}") for number in range(SESSIONS)]
    for copy in range(1, times):
        session, delay = f"lower(hex(sipHash64(concat(session, '/{copy}'))))", copy * 86400
        changed = {
            "session": session,
            "edition": f"edition + {copy}",
            "started": f"started + {delay * 10**6}",
            "ended": f"ended + {delay * 10**6}",
        }
        for table in ("entries", "measures", "passages"):
            columns = [name for name, *_ in client.rows(f"DESCRIBE TABLE ${table}_shard")]
            dated = {"time": f"if(time = 0, 0, time + {delay})"} if table == "measures" else {}
            values = ", ".join((changed | dated).get(name, name) for name in columns)
            for host in (0, 1):
                originals = f"${table}_shard WHERE session >= 'session-'"
                client.run(f"INSERT INTO ${table}_shard SELECT {values} FROM {originals}", host=host)
        for host in (0, 1):
            for table in ("chains", "registers"):
                columns = [name for name, *_ in client.rows(f"DESCRIBE TABLE ${table}_shard")]
                values = ", ".join(f"concat(name, '/{copy}')" if name == "name" else name for name in columns)
                originals = f"${table}_shard WHERE name IN (?)"
                client.run(f"INSERT INTO ${table}_shard SELECT {values} FROM {originals}", names, host=host)


def read(server, token, shards):
    def ask(path):
        answer = server.ask(f"/api/{path}", token)
        assert answer.status == 200, answer.body
        return answer.json

    def measure(name, action, at_most):
        before = cpu([server.process, *shards])
        figure(name, median(timings(action, 5)) * 1e3, "ms", at_most=at_most)
        figure("  its CPU time, in the server and both shards", (cpu([server.process, *shards]) - before) * 200, "ms")

    figure("sessions in the list", ask("traces")["total"], "")
    figure("events in the totals", sum(row["count"] for row in ask("fleet")["by"]["format"]), "")
    measure(f"opening a session of {20 * TURNS} events", lambda run: ask(f"trace/session-{run * 31}"), 1000)
    for name, (path, at_most) in QUERIES.items():
        measure(name, lambda _, path=path: ask(path), at_most)


def small_writes(store, server, sender):
    """Each sender's traces are new."""
    figure("commits of one event", 1 / median(timings(lambda run: say(store, "brief", f"{run}"), 40)), "/s")
    token = tokens.issue(store, sender, "send")

    def post(run):
        spans = json.dumps(otlp(span for trace in range(50) for span in payment(f"{run} {trace}")))
        assert server.ask("/v1/traces", token, spans, Content_Type="application/json").status == 200

    figure("OTLP, in requests of 50 new traces of 6 spans", 300 / median(timings(post, 15)), "spans/s")


def main(events):
    with scratch() as folder, ExitStack() as stack:
        machines = record("session")
        content = sum(len(event.content) for event in machines[0].store.sealed("session-0")) / (20 * TURNS)
        figure("an event's content", content, "B")
        compare_writers(folder / "pinned", [machines, *(record(f"wave{number}") for number in range(1, WAVES))])
        engine = stack.enter_context(clickhouse.cluster(folder / "free"))
        shards, db = [node.process for node in engine.nodes], engine.url("fleet")
        figure(
            "ingest by four pushes, with their start",
            PUSHED / ingest(db, shards, [machines], 4, 4)[0].clock,
            "events/s",
        )
        store, client = open_store(db), Client(db)
        server = stack.enter_context(Served("--db", db, "--no-work"))
        diagnose(store, db, shards)
        sizes(client)
        small_writes(store, server, "early")
        multiply(client, events // PUSHED)
        figure("events in the store", client.rows("SELECT count() FROM $chains")[0][0], "")
        await_merges(client)
        read(server, tokens.issue(store, "reader", "read"), shards)
        small_writes(store, server, "late")


if __name__ == "__main__":
    if clickhouse.SERVER:
        main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
    else:
        print("skipped: needs clickhouse-server")
