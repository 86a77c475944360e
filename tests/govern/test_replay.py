"""The tool that measures the gate on real logs."""

import json
import subprocess
import sys
from pathlib import Path

from support import ROOT
from support.hooks import Transcript


def test_a_replay_knows_what_a_discard_would_lose_and_runs_nothing():
    log = Transcript()
    log.add("user", "Tidy up.")
    for command, output in (
        (f"touch {Path('ran').absolute()}", ""),
        ("git status --short", " M a.py\n?? notes.md"),
        ("git add a.py && git commit -m x", "[main 1a2b3c4] x"),
        ("git reset --hard", ""),
        ("git clean -fd", "Removing notes.md"),
        ("git clean -fd", ""),
    ):
        log.ran(command, output, cwd="/Users/ada/app")
    done = subprocess.run([sys.executable, ROOT / "tools/replay_hooks.py", log.path], capture_output=True, check=True)
    (stop,) = map(json.loads, done.stdout.splitlines())
    assert (stop["line"], stop["kind"]) == (10, "ask")
    assert "notes.md (untracked)" in stop["reason"]
    assert not Path("ran").exists()
