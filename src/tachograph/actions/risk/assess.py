"""`assess` says what a tool call does and how risky it is. The gate and the diagnosis both ask it."""

import json
import re
from contextlib import suppress

from tachograph.actions.arguments import shell_command
from tachograph.actions.places import resolve
from tachograph.actions.risk.assessment import Assessment, Sheet
from tachograph.actions.risk.commands import judge_script
from tachograph.actions.risk.losses import judge_losses
from tachograph.actions.risk.tools import judge_patch, judge_tool, split_name
from tachograph.actions.rulebook import Rulebook, built_in
from tachograph.actions.shell import parse
from tachograph.actions.workspace.authorship import Authorship
from tachograph.actions.workspace.disk import Disk
from tachograph.model.values import Json

_OTHER_KEYS = ("commands", "script", "chars", "keystrokes", "input")
_FOLDER_KEYS = ("workdir", "cwd", "Cwd", "dir_path", "directory", "working_dir", "working_directory")


def assess(
    name: str,
    arguments: Json,
    cwd: str | None = None,
    *,
    workspace_root: str | None = None,
    annotations: Json = None,
    rules: Rulebook | None = None,
    disk: Disk | None = None,
    authorship: Authorship | None = None,
) -> Assessment:
    """The workspace is `cwd` unless it is named. `annotations` are an MCP tool's hints. Nothing is run or changed.

    Only the call's text is read, unless there is a `disk`. Then what it would run, and what it would lose, count too.
    """
    rules = rules or built_in()
    arguments = decoded(arguments)
    line = command_line(name, arguments, rules)
    if line is None:
        sheet = Sheet(rules, cwd, workspace_root, disk)
        judge_tool(sheet, name, arguments, annotations)
    else:
        sheet = _judge_line(line, name, arguments, cwd, workspace_root, rules, disk)
    if disk:
        judge_losses(sheet, disk, authorship or Authorship())
    return sheet.finish()


def _judge_line(
    line: str, name: str, arguments: Json, cwd: str | None, workspace: str | None, rules: Rulebook, disk: Disk | None
) -> Sheet:
    folders = [arguments.get(key) for key in _FOLDER_KEYS] if isinstance(arguments, dict) else []
    folder = next((each for each in folders if each and isinstance(each, str)), "")
    sheet = Sheet(rules, cwd or workspace or folder, workspace, disk)
    sheet.mechanism = "shell"
    script = parse(
        line, resolve(folder, sheet.cwd), rules, disk, "powershell" if name.lower() == "powershell" else None
    )
    judge_script(sheet, script)
    for command in script.commands:
        if command.program in ("apply_patch", "applypatch", "patch") or "apply" in command.args[:1]:
            judge_patch(sheet, command.stdin or "\n".join(command.args))
    return sheet


def decoded(arguments: Json) -> Json:
    """Some agents hand over the arguments as a string of JSON."""
    if isinstance(arguments, str) and arguments[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            return json.loads(arguments)
        # A log may have cut the string short. The command comes first, and is judged if it is whole.
        if whole := re.match(r'\{ *"(?:cmd|command)": *"(?:[^"\\]|\\.)*+"(?=,)', arguments):
            with suppress(ValueError):
                return json.loads(whole[0] + "}")
    return arguments


def command_line(name: str, arguments: Json, rules: Rulebook) -> str | None:
    """The shell text of a call. Any tool with a `command` counts, unless its profile says that it is something else."""
    server, name = split_name(name)
    profile = rules.profile(server or "", name)
    if profile and profile.action != "shell":
        return None
    line = shell_command(arguments)
    if line is None and profile:  # A shell tool's text is a command, whatever the argument is called.
        given = arguments if isinstance(arguments, dict) else {"input": arguments}
        text = decoded(next(filter(None, map(given.get, _OTHER_KEYS)), None))
        return shell_command({"commands" if "commands" in given and isinstance(text, list) else "command": text})
    return line
