"""Real logs beside agentsview and ccusage: import, diagnosis, disk, a growing log, and commands as whole processes.

It takes every fourth log of `../shared/corpora/sessions`, or the logs in a folder that you name. Times are CPU time,
children included. The peers would fetch prices, so they run with no network, which needs Linux's `unshare`.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from statistics import median

from harness import PEERS, figure, peer, scratch
from importing import run, transcript

CORPUS = Path(__file__).resolve().parents[2] / "shared/corpora/sessions"
OURS = (sys.executable, "-m", "tachograph")
OFFLINE = ("unshare", "--map-root-user", "--net")
QUIET = {"AGENTSVIEW_NO_DAEMON": "1", "AGENTSVIEW_TELEMETRY_ENABLED": "0", "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1"}
GIT = ("git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com")
QUERY = "File has not been read yet"
LONG_LOG = 200 * 2**20


def logs(folder):
    """Each as its name and its bytes."""
    if folder:
        yield from ((path.name, path.read_bytes()) for path in sorted(folder.rglob("*.jsonl")))
        return
    for archive in sorted(CORPUS.glob("*.tar.xz")):
        with tarfile.open(archive) as tar:
            members = (member for member in tar if member.name.endswith(".jsonl"))
            for number, member in enumerate(members):
                if number % 4 == 0:
                    yield Path(member.name).name, tar.extractfile(member).read()


def put(name, data):
    """Where the agent would have put it."""
    id = name.removeprefix("claude-").removeprefix("codex-")
    is_codex = b'"session_meta"' in data[:1000]
    path = Path(
        f".codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-{id}" if is_codex else f".claude/projects/p/{id}"
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.write_bytes(data)


def check_out(sessions):
    """Go into a repository whose branch adds a file that the first of them to write one wrote. Returns its path."""
    for session in sessions:
        made = json.loads(run(*OURS, "changes", session, "--json").output)
        if made["project"] and (file := max(made["files"], key=lambda one: one["added"], default=None)):
            break
    path = Path(Path(made["project"]).name, file["path"]).resolve()
    path.parent.mkdir(parents=True)
    lines = (line for edit in file["edits"] for hunk in edit["hunks"] for line in hunk["lines"])
    path.write_text("".join(f"{line[1:]}\n" for line in lines if line[0] != "-"))
    os.chdir(Path(made["project"]).name)
    for step in ("init -b main", "commit --allow-empty -m Start", "checkout -b work", "add .", "commit -m Work"):
        subprocess.run([*GIT, *step.split()], check=True, capture_output=True)
    return path


def megabytes(folder):
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()) / 1e6


def typical(*command):
    return median(run(*command).cpu_seconds for _ in range(5))


def programs():
    """agentsview's own program, without the Python that starts it, and ccusage."""
    agentsview = next(peer("agentsview==0.46.1").parents[1].glob("lib/*/site-packages/agentsview/bin/agentsview"))
    agentsview.chmod(0o755)
    folder = PEERS / "ccusage-20.0.24"
    if not (ccusage := folder / "node_modules/.bin/ccusage").exists():
        install = ["npm", "install", "--prefix", folder, "--no-audit", "--no-fund", "ccusage@20.0.24"]
        subprocess.run(install, check=True, capture_output=True)
    return agentsview, ccusage


def beside_the_peers(folder):
    agentsview, ccusage = programs()
    with scratch():
        os.environ.update(QUIET, TACHOGRAPH_HOME=str(Path("ours").resolve()))
        sizes = [put(*log) for log in logs(folder)]
        figure(f"{len(sizes)} logs", sum(sizes) / 1e6, "MB")
        theirs = run(*OFFLINE, agentsview, "sync").cpu_seconds
        searchable = run(*OURS, "ingest").cpu_seconds + run(*OURS, "search", QUERY).cpu_seconds
        diagnosed = searchable + run(*OURS, "work", "--once").cpu_seconds
        figure("agentsview, from no store", theirs, "s")
        figure("from no store until searchable", searchable, "s")
        figure("  over agentsview's", searchable / theirs, "×", at_most=1.5)
        figure("until every session is diagnosed", diagnosed, "s")
        figure("  over agentsview's", diagnosed / theirs, "×", at_most=3)
        figure("disk, with the index", megabytes("ours"), "MB")
        figure("  over agentsview's", megabytes("ours") / megabytes(".agentsview"), "×", at_most=1)
        by_day = typical(*OURS, "stats", "--by", "day", "--json")
        figure("cost by day", by_day, "s")
        figure(
            "  over ccusage's", by_day / typical(*OFFLINE, ccusage, "daily", "--offline", "--json"), "×", at_most=0.5
        )
        sessions = [json.loads(line)["session"] for line in run(*OURS, "sessions", "--json").output.splitlines()]
        figure("a search", typical(*OURS, "search", QUERY), "s", at_most=0.12)
        figure("the list", typical(*OURS, "sessions"), "s", at_most=0.12)
        figure("changes, of the most suspect session", typical(*OURS, "changes", sessions[0]), "s", at_most=0.12)
        figure("blame, of a file that it wrote", typical(*OURS, "blame", check_out(sessions)), "s", at_most=0.12)
        figure("an import with nothing new", typical(*OURS, "ingest"), "s")


def one_more_line():
    with scratch():
        lines, size = transcript(0, 4_000), 0
        with Path("log.jsonl").open("w") as file:
            while size < LONG_LOG:
                size += file.write(next(lines))
        run(*OURS, "ingest", "log.jsonl")
        first = run(*OURS, "work", "--once")
        with Path("log.jsonl").open("a") as file:
            record = json.loads(next(lines))
            file.write(json.dumps(record | {"type": "user", "message": {"content": "One more zebrafish."}}) + "\n")
        steps = run(*OURS, "ingest", "log.jsonl"), run(*OURS, "search", "zebrafish")
        extended = run(*OURS, "work", "--once")
    assert "One more zebrafish" in steps[1].output
    figure("one more line in a 200 MB log, then a search", sum(step.cpu_seconds for step in steps), "s", at_most=0.5)
    figure("  peak memory", max(step.megabytes for step in steps), "MB", at_most=200)
    for name, diagnosis in (("that log's first diagnosis", first), ("extending it by that line", extended)):
        assert "1 session" in diagnosis.output
        figure(name, diagnosis.cpu_seconds, "s")
        figure("  peak memory", diagnosis.megabytes, "MB", at_most=200)


if __name__ == "__main__":
    named = Path(sys.argv[1]).resolve() if sys.argv[1:] else None
    if not (named or CORPUS.is_dir()):
        print("The real logs are not beside this checkout. Name a folder of Claude Code or Codex logs.")
    elif not shutil.which("unshare") or subprocess.run([*OFFLINE, "true"], check=False).returncode:
        print("The peers cannot be kept off the network here, so they were not run.")
    else:
        beside_the_peers(named)
    one_more_line()
