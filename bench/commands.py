"""Every command that ends by itself, the console's views and the MCP tools, on one log, the real logs and copies.

Arguments: how many times the real logs each store holds (0 is one small log; by default 0 and 1; try 10).
Times are the CPU time of a whole process; for a view or a tool, the server's. Memory is the peak, which the system
never reports as less than this script's own. The other commands are timed by the bench of their subject.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from statistics import median
from urllib.parse import quote

import psutil
from harness import scratch
from importing import run
from real import CORPUS, OURS, QUERY, check_out, logs, megabytes, put

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from support.console import serving

SMALL = range(100_000, 300_000)
"""The bytes of the one log."""
REPEATED = """
    sessions | sessions --json | sessions --severity high | search {query} | search the | search t* --kind reply
    stats | stats --by day | lessons | status | stops | allow | detect | config | mapping | ingest | work --once
    watch --once --start-at end
    show {session} | analyze {session} --json | changes {session} | diff {session} {session} | blame {file} | review
    report {session} -o report.html | bundle {session} -o bundle.zip | export {session} -o one.jsonl
    verify --session {session} | score ls | key | completion bash
"""
ONCE = """
    verify | checkpoint -o checkpoint.txt | verify --checkpoint checkpoint.txt | export -o all.jsonl
    rate {session} down | hold {session} | hold {session} --release | erase --value nobody@example.com
    erase {session} | search zebrafish | prune --days 36500 | demo
"""
"""They read everything, or change the store. The search is the first after an erasure."""
VIEWS = """
    traces facets fleet search?q={query} opening/{session} trace/{session} steps/{session} analysis/{session}
    changes/{session} event/{event}/{session} compare?a={session}&b={other} report/{session}
"""
TOOLS = """
    sessions | search query={query} | changes session={session} | findings session={session} | blame file={file}
    steps session={session} event={event}
"""


def place(times):
    """A copy has other ids, and happened in another year."""
    for name, data in logs(None):
        if not times and len(data) in SMALL and data.count(b'"oldString"') > 2:
            return put(name, data)
        for copy in range(times):
            id = Path(name).stem[-36:]
            other = f"{copy:x}{id[1:]}" if times > 1 else id
            made = data.replace(id.encode(), other.encode()).replace(b'"msg_', b'"msg_%d' % copy)
            made = re.sub(rb'"timestamp":"(\d{4})', lambda at, by=copy: b'"timestamp":"%d' % (int(at[1]) - by), made)
            put(name.replace(id, other), made)
    return None


def cost(command):
    try:
        done = run(*OURS, *command)
    except subprocess.CalledProcessError as error:
        return f"exit {os.waitstatus_to_exitcode(error.returncode)}"
    return done.cpu_seconds, done.megabytes


def templates(text):
    return filter(None, map(str.strip, re.split(r"[|\n]", text)))


def commands(text, repeats, **names):
    for template in templates(text):
        command = [word.format(**names) for word in template.split()]
        first = cost(command)
        if isinstance(first, str) or first[0] > 1:
            yield template, first
        else:
            costs = [first, *(cost(command) for _ in range(repeats - 1))]
            yield template, tuple(map(median, zip(*costs, strict=True)))


def views(**names):
    with serving() as console:
        server = psutil.Process(console.pid)
        for view in VIEWS.split():
            before = sum(server.cpu_times()[:2])
            assert console.ask(f"/api/{view.format(**names)}").status == 200
            yield f"console: {view}", (sum(server.cpu_times()[:2]) - before, server.memory_info().rss / 2**20)


def tools(**names):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*OURS, "mcp", "--all-projects"], text=True, **pipes) as process:
        server = psutil.Process(process.pid)

        def spent(method, **parameters):
            print(json.dumps({"id": 1, "method": method, "params": parameters}), file=process.stdin, flush=True)
            assert not json.loads(process.stdout.readline())["result"].get("isError")
            return sum(server.cpu_times()[:4])

        yield "mcp: starting", (before := spent("initialize"), server.memory_info().rss / 2**20)
        for name, *words in map(str.split, templates(TOOLS)):
            now = spent("tools/call", name=name, arguments=dict(word.format(**names).split("=", 1) for word in words))
            yield f"mcp: {name}", (now - before, server.memory_info().rss / 2**20)
            before = now


def measure(times):
    with scratch():
        os.environ.update(TACHOGRAPH_HOME=str(Path("ours").resolve()))
        place(times)
        found = {"ingest, from no store": cost(["ingest"]), "work --once, at first": cost(["work", "--once"])}
        listed = [json.loads(line) for line in run(*OURS, "sessions", "--json").output.splitlines()]
        longest = [one["session"] for one in sorted(listed, key=lambda one: -one["counts"]["events"])]
        print(f"{len(listed):,} sessions in {megabytes('ours'):,.0f} MB", flush=True)
        session, file = longest[0], check_out(longest)
        found.update(commands(REPEATED, 3, session=session, query=QUERY, file=file))
        event = json.loads(run(*OURS, "changes", session, "--json").output)["files"][0]["edits"][0]["event"]
        found.update(views(session=session, other=longest[:2][-1], event=event, query=quote(QUERY)))
        found.update(tools(session=session, event=event, query=QUERY, file=f"{file}:1-20"))
        found.update(commands(ONCE, 1, session=session))
    return found


def cell(found):
    return f"{found if isinstance(found, str) else '{:.2f} s {:5.0f} MB'.format(*found):>20}"


if __name__ == "__main__":
    if not CORPUS.is_dir():
        sys.exit(print("The real logs are not beside this checkout."))
    sizes = list(map(int, sys.argv[1:])) or [0, 1]
    columns = list(map(measure, sizes))
    titles = [f"{size}×" if size else "one log" for size in sizes]
    print("A session is the longest.".ljust(44), *(title.rjust(20) for title in titles))
    for name in columns[0]:
        print(f"{name:<44}", *(cell(column[name]) for column in columns))
