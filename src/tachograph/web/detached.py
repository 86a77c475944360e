"""Starts one of our modules in a process that outlives this one."""

import subprocess
import sys


def detach(module: str, *arguments: str) -> None:
    subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    ).returncode = 0  # Nobody will wait for it, and Python should not warn of that.
