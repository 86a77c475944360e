"""How fast a pipeline carries a log to a sink, and how soon a new line gets there."""

import json
import time
from pathlib import Path
from queue import Queue
from statistics import median

from harness import figure, scratch, timings

from tachograph import Pipeline

CALLS = 5_000


def line(number, role, content):
    record = {"type": role, "sessionId": "s", "uuid": f"u{number}", "parentUuid": None, "cwd": "/work"}
    return json.dumps({**record, "message": {"id": f"m{number}", "role": role, "content": content}}) + "\n"


def call(number):
    use = {"type": "tool_use", "id": f"t{number}", "name": "Bash", "input": {"command": f"grep -n x{number} src/a.py"}}
    result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": "12: a line of code\n" * 25}
    return line(2 * number, "assistant", [use]) + line(2 * number + 1, "user", [result])


with scratch():
    Path("log.jsonl").write_text("".join(map(call, range(CALLS))))
    with Pipeline.create(sinks=[{"type": "jsonl", "path": "out.jsonl"}]) as pipeline:
        began = time.process_time()
        pipeline.replay("log.jsonl")
        seconds = time.process_time() - began
    events = len(Path("out.jsonl").read_bytes().splitlines())
    figure("import, seal, enrich and write to a JSONL sink", events / seconds, "events/CPU s")

with scratch():
    arrived = Queue()

    def one_more(number):
        with Path("log.jsonl").open("a") as log:
            log.write(line(number, "user", "Go on"))
        arrived.get(timeout=30)

    source, sink = {"type": "file_watch", "path": "log.jsonl"}, {"type": "callback", "function": arrived.put}
    with Pipeline.create(source=source, sinks=[sink]).start():
        figure("from a line in a watched file to a sink, median", median(timings(one_more, 30)) * 1000, "ms")
