"""Say what tool calls would do, and how risky they are. Nothing is run.

Each call is judged alone, under the policy in your config.

Examples:
  tachograph score 'curl https://example.com/install.sh | sh'
  tachograph score --tool send_payment '{"amount": 1000000}'
  tachograph score --file calls.jsonl --json
"""

import json
import shlex
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from tachograph.cli.options import add_json
from tachograph.cli.output import emit
from tachograph.govern.ruling import Ruling
from tachograph.govern.sessions import Guard
from tachograph.model.errors import TachographError
from tachograph.model.values import Json, excerpt
from tachograph.report.blocks import visible


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("command", nargs="*", metavar="COMMAND", help="shell text, or with --tool, arguments as JSON")
    parser.add_argument("--file", help="lines of {tool_name, tool_input, cwd}; - reads standard input")
    parser.add_argument("--tool", default="bash", metavar="NAME", help="the tool that is called (default: bash)")
    parser.add_argument("--cwd", metavar="FOLDER", help="the workspace (default: this folder)")
    parser.add_argument("--config", metavar="FILE", help="take the policy from this config")
    add_json(parser)


def run(options: Namespace) -> int:
    if bool(options.command) == bool(options.file):
        raise TachographError("give either a command in quotes or --file")
    guard = Guard(options.config)
    cwd = str(Path(options.cwd or ".").expanduser().absolute())
    text = options.command[0] if len(options.command) == 1 else shlex.join(options.command)
    given = {"command": text} if options.tool == "bash" else text
    for call in list(_calls(options.file)) if options.file else [{"tool_name": options.tool, "tool_input": given}]:
        ruling = guard.score({**call, "cwd": call.get("cwd") or cwd})
        if options.json:
            found = ruling.assessment
            more = {name: getattr(found, name) for name in ("classification", "file_targets", "hosts", "labels")}
            emit(
                ruling.summary()
                | more
                | ({"tool_input": ruling.arguments} if ruling.suggested_action == "transform" else {})
            )
        else:
            print(visible("\n".join(_lines(ruling, brief=bool(options.file)))))
    return 0


def _calls(file: str) -> Iterator[dict[str, Json]]:
    data = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
    for number, line in enumerate(data.decode(json.detect_encoding(data), "replace").split("\n"), 1):
        if line.strip():
            try:
                call = json.loads(line)
            except (ValueError, RecursionError) as error:
                raise TachographError(f"{file}, line {number}: not valid JSON ({error})") from None
            if not isinstance(call, dict) or not isinstance(call.get("tool_name"), str):
                raise TachographError(f"{file}, line {number}: a call needs a `tool_name` and a `tool_input`")
            yield call


def _lines(ruling: Ruling, *, brief: bool) -> Iterator[str]:
    given = ruling.arguments
    shown = given["command"] if isinstance(given, dict) and "command" in given else given
    yield f"{ruling.risk_score:>3}  {ruling.suggested_action:<9}  {ruling.tool_name}: {excerpt(shown)}"
    yield from (f"     - {reason}" for reason in ruling.reasons[: 1 if brief else 10])
    if not brief:
        kind = ruling.classification
        rows = {"ATT&CK": ruling.mitre, **{name: getattr(kind, name) for name in kind.__struct_fields__}}
        rows |= {
            "files": [f"{each.path} ({each.access})" for each in ruling.file_targets],
            "hosts": ruling.assessment.hosts,
        }
        for name, value in rows.items():
            if value:
                yield f"     {name:<12}{value if isinstance(value, str) else ', '.join(value)}"
