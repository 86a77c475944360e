"""Runs a command so that each Python it starts imports one of our modules first."""

import os
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from tachograph.model.errors import TachographError


def launch(
    command: Sequence[str],
    settings: Mapping[str, str],
    module: str = "tachograph.auto",
    cwd: str | os.PathLike[str] | None = None,
) -> tuple[int, bool]:
    """The exit status, as a shell would give it, and whether any Python imported the module."""
    if command[0].endswith(".py") and not shutil.which(command[0]):
        raise TachographError(f"name the Python too, as in `-- python {command[0]}`")
    path = [str(Path(__file__).parent / "startup"), *filter(None, [os.environ.get("PYTHONPATH")])]
    with tempfile.TemporaryDirectory() as folder:
        receipt = Path(folder, "receipt")
        ours = {"PYTHONPATH": os.pathsep.join(path), "TACHOGRAPH_STARTUP": module, "TACHOGRAPH_RECEIPT": str(receipt)}
        with subprocess.Popen(command, env={**os.environ, **settings, **ours}, cwd=cwd) as child:
            return wait_for(child), receipt.exists()


def wait_for(child: "subprocess.Popen[bytes]") -> int:
    """Its exit status, as a shell would give it."""
    status = _wait(child) if threading.current_thread() is threading.main_thread() else child.wait()
    return 128 - status if status < 0 else status


def _wait(child: "subprocess.Popen[bytes]") -> int:
    # The terminal sends Ctrl-C to the child too, and what it means is the child's to decide.
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    on_terminate = signal.signal(signal.SIGTERM, lambda number, _: child.send_signal(number))
    try:
        return child.wait()
    finally:
        signal.signal(signal.SIGINT, on_interrupt)
        signal.signal(signal.SIGTERM, on_terminate)
