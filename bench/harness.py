"""What the benchmarks share: a scratch home, peers in environments of their own, and a way to print figures."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

PEERS = Path(__file__).resolve().parent.parent / ".venv-peers"

# A shell starts a background job with SIGINT ignored. The servers that are stopped with it would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@contextmanager
def scratch():
    """Work in an empty folder that is also HOME, with nothing else in the environment."""
    environment, before = dict(os.environ), Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.clear()
        os.environ.update(HOME=folder, PATH=environment["PATH"], LANG="C.UTF-8", TACHOGRAPH_STRICT="1")
        os.chdir(folder)
        try:
            yield Path(folder)
        finally:
            os.chdir(before)
            os.environ.clear()
            os.environ.update(environment)


def peer(*requirements):
    """The Python of an environment that holds these pinned packages. Call it outside `scratch`."""
    folder = PEERS / requirements[0].replace("==", "-")
    python = folder / "bin" / "python"
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True, capture_output=True)
        (folder / "ready").touch()
    return python


def answer_of(*command):
    """Run a program in a scratch home, and read the JSON on the last line that it prints."""
    with scratch():
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()[-1])


def timings(action, times):
    """Seconds for each of several runs. The action is given the run's number."""
    seconds = []
    for number in range(times):
        began = time.perf_counter()
        action(number)
        seconds.append(time.perf_counter() - began)
    return seconds


def microseconds(seconds):
    return median(seconds) * 1e6


def figure(name, value, unit, *, at_most=None, at_least=None):
    target = ""
    if at_most is not None:
        target = f"target ≤ {at_most:,}: {'met' if value <= at_most else 'MISSED'}"
    if at_least is not None:
        target = f"target ≥ {at_least:,}: {'met' if value >= at_least else 'MISSED'}"
    print(f"{name:<64}{value:>12,.{2 if value < 10 else 0}f} {unit:<10}{target}".rstrip(), flush=True)
