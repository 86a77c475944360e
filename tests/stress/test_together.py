"""Recorders, a watcher, the console and checks on one store at once, each killed at random."""

import http.client
import random
import re
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

from support.load import RECORDER, log_line, start, stored_notes, trace_of
from support.spans import post
from tachograph.store.opening import open_store

KILLS = 10
PROGRAMS = {
    "recorder-1": ["-c", RECORDER],
    "recorder-2": ["-c", RECORDER],
    "watch": ["-m", "tachograph", "watch", "log.jsonl", "--start-at", "beginning", "--json"],
    "dashboard": ["-m", "tachograph", "dashboard", "--port", "0", "--no-open"],
    "verify": ["-m", "tachograph", "verify"],
    "sessions": ["-m", "tachograph", "sessions"],
}


def test_nothing_acknowledged_is_lost_or_doubled(cli):
    chance, log = random.Random(1), Path("log.jsonl")
    open_store(create=True).close()
    log.write_text(log_line("line-first"))
    running = {name: start(*arguments, output=name) for name, arguments in PROGRAMS.items()}
    acknowledged, unsent, kills = ["line-first"], 0, 0
    try:
        for turn in count():
            with log.open("a") as file:
                file.write(log_line(f"line-{turn}"))
            acknowledged.append(f"line-{turn}")
            # As an exporter does, send a trace again until it is acknowledged.
            with suppress(OSError, IndexError, http.client.HTTPException):
                if running["dashboard"].poll() is None and post(port(), trace_of(f"span-{unsent}")).status == 200:
                    acknowledged.append(f"span-{unsent}")
                    unsent += 1
            victim = chance.choice(list(running)) if chance.random() < 0.1 else None
            for name, process in running.items():
                if name == victim and Path(f"{name}.out").stat().st_size:
                    process.kill()
                    process.wait()
                    kills += 1
                if process.poll() is not None:
                    assert process.returncode in (0, -9), Path(f"{name}.err").read_text()
                    if name == "dashboard":
                        Path("dashboard.out").write_text("")  # Its port is no longer ours.
                    running[name] = start(*PROGRAMS[name], output=name)
            if kills >= KILLS and unsent >= 10:
                break
            time.sleep(0.02)
    finally:
        for process in running.values():
            process.kill()
            process.wait()

    last = cli("watch", log, "--once", "--json")
    assert last.status == 0
    acknowledged += [text for name in ("recorder-1", "recorder-2") for text in Path(f"{name}.out").read_text().split()]
    stored = stored_notes()
    assert {text: stored[text] for text in acknowledged if stored[text] != 1} == {}
    delivered = set(re.findall(r"line-\w+", Path("watch.out").read_text() + last.out))
    assert delivered >= {text for text in acknowledged if text.startswith("line-")}
    assert not [name for name in PROGRAMS if "Traceback" in Path(f"{name}.err").read_text()]
    assert len(cli("sessions", "--json").rows) == len(open_store().heads())


def port():
    """Of the console that is running now."""
    return int(re.findall(r"//127\.0\.0\.1:(\d+)/", Path("dashboard.out").read_text())[-1])
