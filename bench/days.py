"""Whether `stats --by day` agrees to the cent with ccusage, on real Claude Code logs.

It takes the logs that bench/real.py takes, or those in a folder that you name, and keeps ccusage off the network in
the same way.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from harness import figure, scratch
from importing import run
from real import CORPUS, OFFLINE, OURS, logs, programs, put

ZONE = "America/Los_Angeles"


def compare(folder):
    _, ccusage = programs()
    with scratch():
        os.environ.update(TZ=ZONE)
        for name, data in logs(folder):
            put(name, data)
        run(*OURS, "ingest", ".claude/projects")
        rows = map(json.loads, run(*OURS, "stats", "--by", "day", "--json").output.splitlines())
        ours = {row["key"]: row["usage"]["priced_usd"] or 0 for row in rows}
        report = run(*OFFLINE, ccusage, "claude", "daily", "--offline", "--json", "--timezone", ZONE).output
        theirs = {row["date"]: row["totalCost"] for row in json.loads(report)["daily"]}
    days = sorted(day for day in {*ours, *theirs} if ours.get(day) or theirs.get(day))
    differing = [day for day in days if abs(ours.get(day, 0) - theirs.get(day, 0)) >= 0.005]
    for day in differing:
        print(f"{day}: ${ours.get(day, 0):.2f}, and ccusage ${theirs.get(day, 0):.2f}")
    figure(f"days that agree to the cent, of {len(days)}", len(days) - len(differing), "", at_least=len(days))


if __name__ == "__main__":
    named = Path(sys.argv[1]).resolve() if sys.argv[1:] else None
    can_go_offline = shutil.which("unshare") and not subprocess.run([*OFFLINE, "true"], check=False).returncode
    if (named or CORPUS.is_dir()) and can_go_offline:
        compare(named)
    else:
        print("It needs real logs, and Linux's `unshare` to keep ccusage off the network.")
