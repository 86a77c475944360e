"""Importing logs: the rate beside traceforge's, the memory for 1 GB, and a second import of unchanged files."""

import json
import os
import random
import subprocess
import sys
import sysconfig
import time
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

from harness import figure, peer, scratch

LINES = 20_000
FILES = 1_000
GIGABYTE = 2**30


def transcript(session, output_size):
    """An endless Claude Code session. Its tools show pieces of Python's own library, so the text is real code."""
    choose = random.Random(session)
    code = "".join(path.read_text("utf-8") for path in sorted(Path(sysconfig.get_path("stdlib")).glob("[a-h]*.py")))
    session, parent = str(UUID(int=choose.getrandbits(128))), None
    for step in count():
        start = choose.randrange(len(code) - 10 * output_size)
        output = code[start : start + min(int(choose.expovariate(1 / output_size)), 10 * output_size)]
        call = {"type": "tool_use", "id": f"toolu_{step:020}", "name": "Bash"}
        call["input"] = {"command": f"sed -n {step},+40p lib/module_{step % 50}.py", "description": "Show the code"}
        usage = {"input_tokens": 4, "cache_read_input_tokens": 20_000 + step, "output_tokens": 120}
        reply = {"id": f"msg_{step:020}", "model": "claude-sonnet-4-5", "usage": usage}
        said = {"type": "text", "text": f"Part {step} looks right, so I will read the code that it calls next."}
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": output}
        messages = [("user", {"content": f"Review module {step}, please."})] if step % 10 == 0 else []
        messages += [("assistant", {**reply, "content": [block]}) for block in (said, call)]
        for role, message in [*messages, ("user", {"content": [result]})]:
            id = str(UUID(int=choose.getrandbits(128)))
            stamp = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(1_780_000_000 + step))
            line = {"type": role, "sessionId": session, "uuid": id, "parentUuid": parent, "timestamp": stamp}
            line |= {"cwd": "/home/dev/project", "version": "2.1.100", "message": {"role": role, **message}}
            parent = id
            yield json.dumps(line) + "\n"


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def run(*command):
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Run(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, megabytes, output)


def ingest(path):
    done = run(sys.executable, "-m", "tachograph", "ingest", path, "--json")
    return done, json.loads(done.output)


def rate():
    """Both are timed from start to exit. A log of ten lines shows how much of that is starting."""
    traceforge = peer("traceforge-toolkit==0.1.5").with_name("traceforge")
    with scratch():
        Path("short.jsonl").write_text("".join(islice(transcript(1, 2_000), 10)))
        Path("log.jsonl").write_text("".join(islice(transcript(0, 2_000), LINES)))
        (our_start, _), (ours, counts) = map(ingest, ("short.jsonl", "log.jsonl"))
        their_start, theirs = (
            run(traceforge, "replay", log, "--adapter", "claude", "--output", "out.jsonl")
            for log in ("short.jsonl", "log.jsonl")
        )
    figure("import, 2 KB tool outputs", counts["new_events"] / ours.seconds, "events/s", at_least=8_000)
    figure("  by CPU time", counts["new_events"] / ours.cpu_seconds, "events/s")
    figure(f"Tachograph, {LINES:,} lines", ours.seconds, "s")
    figure("traceforge, the same log", theirs.seconds, "s")
    figure("faster than traceforge by", theirs.seconds / ours.seconds, "times", at_least=20)
    figure("  by CPU time", theirs.cpu_seconds / ours.cpu_seconds, "times")
    their_work, our_work = theirs.cpu_seconds - their_start.cpu_seconds, ours.cpu_seconds - our_start.cpu_seconds
    figure("  by CPU time, less the start of each", their_work / our_work, "times")


def memory():
    with scratch():
        with Path("large.jsonl").open("w") as file:
            size = 0
            for line in transcript(0, 20_000):
                if (size := size + file.write(line)) >= GIGABYTE:
                    break
        done, counts = ingest("large.jsonl")
    figure(f"peak memory for 1 GB ({counts['new_events']:,} events)", done.megabytes, "MB", at_most=300)
    figure("time for 1 GB", done.seconds, "s")
    figure("  by CPU time", done.cpu_seconds, "s")


def again():
    with scratch():
        Path("logs").mkdir()
        lines = "".join(islice(transcript(0, 500), 12))
        session = json.loads(lines.partition("\n")[0])["sessionId"]
        for number in range(FILES):
            Path(f"logs/{number}.jsonl").write_text(lines.replace(session, f"session-{number}"))
        ingest("logs")
        done, counts = ingest("logs")
    assert (counts["sessions"], counts["new_events"]) == (FILES, 0)
    figure(f"second import of {FILES:,} unchanged files", done.seconds, "s", at_most=1)
    figure("  by CPU time", done.cpu_seconds, "s")


if __name__ == "__main__":
    for measure in (rate, memory, again):
        if measure.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            measure()
