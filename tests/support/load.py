"""Programs that write to one store by every route, and say what has been acknowledged."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

from support.spans import otlp, span, tool
from tachograph.store import reading
from tachograph.store.opening import open_store

RECORDER = """
import itertools, os, sys, time
from tachograph.capture.recorder.recorder import Recorder
from tachograph.model.payloads import UserMessage

recorder = Recorder("shared")
for number in itertools.count():
    text = f"note-{os.getpid()}-{number}"
    if recorder.record(UserMessage(text)):
        os.write(1, f"{text}\\n".encode())
    time.sleep(0.01)
"""


def start(*arguments, output):
    """Its stdout and stderr are added to files, which outlast a kill."""
    with Path(f"{output}.out").open("a") as out, Path(f"{output}.err").open("a") as err:
        return subprocess.Popen([sys.executable, *arguments], stdout=out, stderr=err)


def log_line(text, id=None):
    message = {"role": "user", "content": text}
    record = {"type": "user", "uuid": id or text, "parentUuid": None, "sessionId": "log", "message": message}
    return json.dumps(record) + "\n"


def trace_of(text, padding=0):
    return otlp([span(text, 0, 1, tool(text, {"notes": text * padding}, "done"), trace=text)])


def stored_notes():
    """How often each user's message and tool's name is in the store, which must verify."""
    store = open_store()
    assert reading.verify(store).intact
    events = [event for head in store.heads() for event in reading.load(store, head.session).events]
    return Counter(getattr(event.payload, "text", None) or getattr(event.payload, "name", None) for event in events)
