"""Time on text that is built to be slow, and time and memory on a session of ten times the usual size.

Name `expressions`, `texts`, `builds` or `size` to run one part.
"""

import io
import os
import shlex
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from pathlib import Path

from diagnosis import events
from harness import figure, scratch

from tachograph.cli import main as tachograph
from tachograph.model.event import Draft
from tachograph.store.opening import open_store
from tachograph.store.writer import Writer

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from support import expressions, hostile
from support.commands import write_lines
from support.load import log_line

MEMORY_CAP = 2 * 2**30
COMMANDS = (
    *("ingest log.jsonl", "analyze long", "show long", "report long -o r.html", "report long -o r.md"),
    *("export long -o e.jsonl", "bundle long -o b.zip", "verify b.zip", "verify"),
)


def regular_expressions():
    figure("regular expressions in code and mappings", len(expressions.expressions()), "")
    slow = list(expressions.slow_expressions(100))
    for expression, attack in slow:
        print(f"  {expression.place}: {attack}")
    figure("that grow faster than the text they are given", len(slow), "", at_most=0)


def texts():
    """Only what takes a noticeable time is tried again at a quarter of the size."""
    growth = {}
    with scratch():
        for place in hostile.PLACES:
            for pump in hostile.PUMPS:
                if (long := seconds_for("show", hostile.log_with(place, pump, 12_000))) > 0.25:
                    growth[place, pump] = long / seconds_for("show", hostile.log_with(place, pump, 3000))
    worst = max(growth, key=growth.get, default=None)
    figure("hostile texts, from a log to a report", len(hostile.PLACES) * len(hostile.PUMPS), "")
    figure(f"four times the text takes, at worst {worst}", growth.get(worst, 1), "times", at_most=8)


def builds():
    with scratch():
        for name, build in hostile.BUILDS.items():
            _, few, many = (seconds_for("analyze", write_lines("log.jsonl", build(n))) for n in (1, 400, 1600))
            figure(f"{name}: four times as much takes", many / few, "times", at_most=8)


def seconds_for(command, log):
    began = time.process_time()
    with redirect_stdout(io.StringIO()):
        assert tachograph([command, str(log)]) == 0
    return time.process_time() - began


def size():
    small, large = measured(10_000), measured(100_000)
    for command in COMMANDS:
        seconds, megabytes = large[command]
        figure(f"{command}, 100,000 events", seconds, "s")
        figure("  over 10,000 events", seconds / small[command][0], "times", at_most=12)
        figure("  peak memory", megabytes, "MB")


def measured(count):
    with scratch():
        with ProcessPoolExecutor(1) as apart:  # A child's peak memory starts from ours, so ours must stay low.
            apart.submit(fill, count).result()
        return {command: capped(command) for command in COMMANDS}


def fill(count):
    drafts = [Draft(event.payload, event.origin, call_id=event.call_id) for event in events(count)]
    Writer(open_store(create=True), "long").append(drafts)
    Path("log.jsonl").write_text("".join(log_line(f"Refund order {number}.") for number in range(count)))


def capped(command):
    """Processor seconds and peak megabytes."""
    program = f"ulimit -d {MEMORY_CAP // 1024}; exec {shlex.quote(sys.executable)} -m tachograph {command}"
    with subprocess.Popen(["sh", "-c", program], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


if __name__ == "__main__":
    parts = {"size": size, "expressions": regular_expressions, "texts": texts, "builds": builds}
    for name in sys.argv[1:] or parts:
        parts[name]()
