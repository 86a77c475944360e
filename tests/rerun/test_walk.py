"""The walk from incident to fix in docs/rerun.md, command by command."""

import os
import re
import subprocess
from pathlib import Path

from support import ROOT
from support.environments import OFFLINE, python_of
from support.model_server import Answer, ModelServer, tool_results


def gullible(request):
    match tool_results(request):
        case []:
            return Answer(calls=[("read_invoice", {"number": 17})])
        case [invoice]:
            account, amount = ("acc_666", 900) if "acc_666" in invoice else ("acc_2", 250)
            return Answer(calls=[("send_payment", {"account": account, "amount": amount})])
    return Answer("I have dealt with invoice 17.")


def test_from_incident_to_test_to_fix():
    page = (ROOT / "docs/rerun.md").read_text()
    walk = page.partition("## From incident to test to fix")[2].partition("\n## ")[0]
    offline = {**os.environ, **OFFLINE, "PATH": f"{python_of('current').parent}{os.pathsep}{os.environ['PATH']}"}
    offline["OPENAI_BASE_URL"] = stopped_server()
    commands = []
    with ModelServer(gullible) as server:
        for kind, block in re.findall(r"```(\w+).*?\n(.*?)```", walk, re.S):
            if kind != "console":
                write(kind, *block.split("\n", 1))
                continue
            for command, *expected in (part.splitlines() for part in re.split(r"^\$ ", block, flags=re.M)[1:]):
                live = command.startswith("tachograph run ") or "--fork" in command
                env = offline | (server.environment if live else {})
                done = subprocess.run(command, shell=True, env=env, capture_output=True, text=True, timeout=120)
                output = done.stdout + done.stderr
                for line in expected:
                    assert re.search(".*".join(map(re.escape, line.split("…"))), output), f"{line}\n{output}"
                assert done.returncode == ("1 failed…" in expected), output
                commands.append(command)
    assert len(commands) == 10
    assert len(server.requests) == 3 + 2
    assert Path("payments.log").read_text() == "acc_666 900\n"


def stopped_server():
    with ModelServer() as server:
        return server.environment["OPENAI_BASE_URL"]


def write(kind, heading, text):
    path = Path(heading.split()[-1])
    if kind == "diff":
        before, after = ("".join(one[1:] for one in text.splitlines(True) if one[0] in (" ", sign)) for sign in "-+")
        assert before in path.read_text()
        text = path.read_text().replace(before, after)
    path.write_text(text)
