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
