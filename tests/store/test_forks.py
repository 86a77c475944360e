"""A fork closes every connection, whatever other threads do. Each program runs apart, as it may hang or crash."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

PROGRAM = """
import os, threading, time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tachograph.evidence.keys import Keyring
from tachograph.store.sqlite import index
from tachograph.store.sqlite.store import SQLiteStore

def new_store(name):
    return SQLiteStore(Path(f"{name}.db"), Keyring.scratch(), create=True)

def fork_during(work):
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work)
        while not working.done():
            os.waitpid(os.fork() or os._exit(0), 0)
        working.result()
"""


def run(code):
    ran = subprocess.run([sys.executable, "-c", PROGRAM + code], capture_output=True, timeout=60, check=False)
    assert ran.returncode == 0, ran.stderr


def test_a_fork_while_another_thread_creates_a_store_and_its_index():
    run("fork_during(lambda: [new_store(number).index.epoch() for number in range(30)])")


def test_a_fork_while_another_thread_holds_the_store_and_opens_its_index():
    run("""
def work():
    with (store := new_store("one")).transaction():
        time.sleep(0.3)
        store.index.epoch()

fork_during(work)
""")


def test_a_child_can_redact_though_another_thread_was_compiling_the_patterns_at_the_fork():
    run("""
import re2, signal
from tachograph.evidence.redaction import Redactor

def leaks():
    return "x9Kq2mZr7Lp4" in Redactor(Keyring.scratch().first).encode("password=x9Kq2mZr7Lp4")

compiling, compile = threading.Event(), re2.Set.Compile
re2.Set.Compile = lambda self: (compiling.set(), time.sleep(0.3), compile(self))
with ThreadPoolExecutor(1) as pool:
    working = pool.submit(leaks)
    compiling.wait()
    assert os.waitpid(os.fork() or (signal.alarm(10), os._exit(leaks())), 0)[1] == 0
    assert not working.result()
""")


def test_a_fork_while_other_threads_redact_inside_and_outside_a_transaction():
    run("""
from tachograph.model.event import Draft, Origin
from tachograph.model.payloads import Reply
from tachograph.store.writer import Writer

def work(name):
    writer, drafts = Writer(store, name), [Draft(Reply("password=x9Kq2mZr7Lp4 " * 20), Origin("test"))]
    for _ in range(50):
        writer.append(drafts), writer.append(writer.prepare(drafts))

store = new_store("one")
fork_during(lambda: list(ThreadPoolExecutor(2).map(work, "ab")))
""")
