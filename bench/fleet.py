"""A fleet on a two-shard ClickHouse cluster: ingest, CPU and bytes per event, and the console on a large store.

Four machines push 100,000 events to a new store in each of `WAYS`, three times over. The last store
is diagnosed. The engine then copies its rows, under other ids and on other days, until it holds a million events. An
argument sets another number, such as 10000000.
"""

import json
import resource
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import psutil
from console import drafts
from harness import figure, scratch, timings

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
WAYS = [(1, 1), (1, 4), (4, 4)]
"""How many servers write, and how many machines push at a time. Pushes that meet at one server share a commit."""
QUERIES = {
    "fleet totals": ("fleet", 1000),
    "fleet totals, filtered": ("fleet?model=gpt-4o&since=2026-01-03", 1000),
    "the list": ("traces", None),
    "a search for a rare word": ("search?q=w777", None),
    "a search for a common word, in one agent's sessions": ("search?q=the&agent=agent-3", None),
}


def cpu(processes):
    return sum(sum(psutil.Process(process.pid).cpu_times()[:2]) for process in processes)


def children_cpu():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def per_event(name, seconds):
    figure(f"CPU: {name}", seconds / PUSHED * 1e6, "µs/event")


def record():
    machines = [Machine(f"machine-{number}") for number in range(4)]
    for number in range(SESSIONS):
        Writer(machines[number % 4].store, f"session-{number}").append(drafts(number, TURNS))
    content = sum(len(event.content) for event in machines[0].store.sealed("session-0")) / (20 * TURNS)
    figure("an event's content", content, "B")
    return machines


def ingest(store, servers, machines, shards, at_once):
    """Returns the CPU time that the servers and ClickHouse took."""
    print(f"Through {len(servers)} serve, {at_once} at a time:")
    granted = [tokens.issue(store, machine.home.name, "send") for machine in machines]
    for number, server in enumerate(servers):  # A server's first request loads code, which is no cost of an event.
        (first := Machine(f"first-{server.port}")).say(f"first-{number}", "Hello.")
        first.command(granted[0], "push", server.url).communicate()
    serving = [server.process for server in servers]
    before, began = (children_cpu(), cpu(serving), cpu(shards)), time.perf_counter()
    with ThreadPoolExecutor(at_once) as pool:
        list(
            pool.map(
                lambda n: machines[n].command(granted[n], "push", servers[n % len(servers)].url).communicate(), range(4)
            )
        )
    figure("ingest, from the start of 4 pushes to the last answer", PUSHED / (time.perf_counter() - began), "events/s")
    assert store.size() == PUSHED + len(servers)
    per_event("push, with its start", children_cpu() - before[0])
    taken = cpu(serving) - before[1], cpu(shards) - before[2]
    per_event("serve", taken[0])
    per_event("ClickHouse, taking events", taken[1])
    return sum(taken)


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
                originals = f"${table}_shard WHERE name LIKE 'anon-%' AND length(name) = 25"
                client.run(f"INSERT INTO ${table}_shard SELECT {values} FROM {originals}", host=host)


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


def small_writes(store, server):
    figure("commits of one event", 1 / median(timings(lambda run: say(store, "brief", f"{run}"), 40)), "/s")
    token = tokens.issue(store, "tracer", "send")

    def post(run):
        spans = json.dumps(otlp(span for trace in range(50) for span in payment(f"{run} {trace}")))
        assert server.ask("/v1/traces", token, spans, Content_Type="application/json").status == 200

    figure("OTLP, in requests of 50 new traces of 6 spans", 300 / median(timings(post, 3)), "spans/s")


def main(events):
    with scratch() as folder, ExitStack() as stack:
        engine = stack.enter_context(clickhouse.cluster(folder))
        shards, machines, taken = [node.process for node in engine.nodes], record(), {way: [] for way in WAYS}
        for round, (writers, at_once) in enumerate(WAYS * 3):
            db = engine.url(f"round_{round}")
            store, client = open_store(db, create=True), Client(db)
            with ExitStack() as serving:
                servers = [serving.enter_context(Served("--db", db, "--no-work")) for _ in range(writers)]
                taken[writers, at_once].append(ingest(store, servers, machines, shards, at_once))
        alone, sharing, four = (median(taken[way]) for way in WAYS)
        figure("CPU for each event: four writers, over one that takes the same pushes in turn", four / alone, "×")
        figure("CPU for each event: four writers, over one that takes them at once", four / sharing, "×")
        server = stack.enter_context(Served("--db", db, "--no-work"))
        diagnose(store, db, shards)
        sizes(client)
        small_writes(store, server)
        multiply(client, events // PUSHED)
        figure("events in the store", client.rows("SELECT count() FROM $chains")[0][0], "")
        while any(client.rows("SELECT count() FROM system.merges", host=host)[0][0] for host in (0, 1)):
            time.sleep(1)
        read(server, tokens.issue(store, "reader", "read"), shards)


if __name__ == "__main__":
    if clickhouse.SERVER:
        main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
    else:
        print("skipped: needs clickhouse-server")
