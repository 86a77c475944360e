"""What a plain install costs: its size, the import, and `--help`."""

import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from harness import figure, peer, scratch, timings

CHECKOUT = Path(__file__).resolve().parent.parent
RUNS = 21
PEERS = ("traceforge-toolkit==0.1.5", "agenttrace-ai==0.1.1", "agent-forensics==0.4.0")


def megabytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file() and not path.is_symlink()) / 1e6


def milliseconds(*command):
    return 1000 * median(timings(lambda _: subprocess.run(command, check=True, stdout=subprocess.DEVNULL), RUNS))


def main():
    with tempfile.TemporaryDirectory() as folder:
        environment = Path(folder)
        python = environment / "bin" / "python"
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        empty = megabytes(environment)
        subprocess.run([python, "-m", "pip", "install", "--quiet", CHECKOUT], check=True, capture_output=True)
        ours = megabytes(environment) - empty
        figure("the plain install, with bytecode", ours, "MB", at_most=150)
        with scratch():
            bare = milliseconds(python, "-c", "")
            figure("import tachograph adds", milliseconds(python, "-c", "import tachograph") - bare, "ms", at_most=30)
            figure("tachograph --help", milliseconds(environment / "bin" / "tachograph", "--help"), "ms", at_most=150)
    for requirement in PEERS:
        theirs = megabytes(peer(requirement).parent.parent) - empty
        figure(f"{requirement}: its install over ours", theirs / ours, "times")


if __name__ == "__main__":
    main()
