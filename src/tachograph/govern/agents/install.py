"""Works out what an agent's files must hold to call the gate, or no longer call it. All else in them is kept."""

import json
import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tachograph.govern.agents.registry import Installation
from tachograph.govern.agents.targets import TARGETS, WAIT_SECONDS, Target
from tachograph.model.errors import TachographError
from tachograph.model.values import Json

_OURS = re.compile(r"tachograph(?:\.exe)?'? gate --stdin")
_MARK = "Written by `tachograph init`"

_SCRIPT = """#!/bin/sh
# {mark}. A hook that had this name is now {name}.own, and runs when the gate has no objection.
input=$(cat)
answer=$(printf %s "$input" | {command})
if [ "$answer" = '{{"cancel": false}}' ] && [ -x "$0.own" ]; then
  printf %s "$input" | "$0.own"
else
  printf '%s\\n' "$answer"
fi
"""


class Change(NamedTuple):
    path: Path
    content: bytes | None
    """None deletes the file."""
    executable: bool = False

    def apply(self) -> None:
        path = self.path.resolve()  # A config is often a link into a folder of dotfiles.
        if self.content is None:
            path.unlink()
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.tachograph")
        draft.touch()
        if path.exists():
            shutil.copymode(path, draft)
        if self.executable:
            draft.chmod(0o755)
        draft.write_bytes(self.content)
        draft.replace(path)


def gate_command(agent: str, options: Sequence[str]) -> list[str]:
    """By its full path, since an agent's PATH may lack it. `-P` keeps a project's files from standing in for ours."""
    script = shutil.which("tachograph", path=Path(sys.executable).parent)
    return [
        *([script] if script else [sys.executable, "-P", "-m", "tachograph"]),
        "gate",
        "--stdin",
        "--agent",
        agent,
        *options,
    ]


def plan(agent: str, path: Path, command: list[str] | None, *, claims: bool = False) -> list[Change]:
    """With no command, the gate is taken out. Files that are already right are left out."""
    target = TARGETS[agent]
    moments = ("before", "after", "stop", "reply") if claims else ("before", "after")
    wanted = {
        event: shlex.join(command if moment == "before" else [*command, "--event", moment])
        for event, moment in target.events.items()
        if command and moment in moments
    }
    match target.shape:
        case "scripts":
            changes = [change for event in target.events for change in _script(path / event, wanted.get(event))]
        case "plugin":
            changes = [_plugin(path, command)]
        case _:
            changes = [_config(target, path, wanted)]
    return [change for change in changes if change.content != _content(change.path)]


def installed(noted: Iterable[Installation] = ()) -> Iterator[tuple[str, Path]]:
    """The agents that call the gate, for this folder or for the user, each with its config."""
    for agent, target in TARGETS.items():
        named = (Path(each.path) for each in noted if each.agent == agent)
        for path in dict.fromkeys((Path.cwd() / target.project, target.at_home(target.user), *named)):
            with suppress(TachographError, OSError):
                if plan(agent, path, None):
                    yield agent, path


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _script(path: Path, command: str | None) -> Iterator[Change]:
    content, own = _content(path), path.with_name(f"{path.name}.own")
    foreign = content is not None and _MARK.encode() not in content
    if command and foreign:
        if own.exists() or path.is_symlink():
            raise TachographError(
                f"{path} is a hook of your own that cannot be moved to {own.name}; nothing was changed"
            )
        yield Change(own, content, executable=bool(path.stat().st_mode & 0o100))
    if command:
        yield Change(path, _SCRIPT.format(mark=_MARK, name=path.name, command=command).encode(), executable=True)
    elif not foreign:
        yield Change(path, _content(own), executable=True)
        yield Change(own, None)


def _plugin(path: Path, command: list[str] | None) -> Change:
    if path.exists() and _MARK.encode() not in path.read_bytes():
        raise TachographError(f"{path} was not written by Tachograph; it was left as it is")
    text = Path(__file__).with_name("plugin.js").read_text().replace("MILLISECONDS", str(WAIT_SECONDS * 1000))
    text = text.replace("COMMAND", json.dumps(command))
    return Change(path, text.encode() if command else None)


def _config(target: Target, path: Path, wanted: dict[str, str]) -> Change:
    content = _content(path)
    before, config = _parsed(path, content), _parsed(path, content)
    at_top = target.title == "OpenHands" and "hooks" not in config
    hooks = config if at_top else config.get("hooks", {})
    if not isinstance(hooks, dict) or not all(isinstance(hooks.get(event, []), list) for event in target.events):
        raise TachographError(f"the hooks in {path} are not in {target.title}'s form; the file was left as it is")
    for event in target.events:
        if target.title == "OpenHands" and (spelt := event.title().replace("_", "")) in hooks:
            hooks[event] = hooks.pop(spelt) + hooks.get(event, [])  # It refuses a file with both spellings.
        entries = hooks.get(event, [])
        entry = _entry(target, event, wanted[event]) if event in wanted else None
        kept = [rest for each in entries if (rest := each if each == entry else _without_ours(each))]
        if entry and entry not in kept:
            kept.append(entry)
        if kept:
            hooks[event] = kept
        elif entries:
            del hooks[event]
    if not at_top and hooks:
        config["hooks"] = hooks
    elif not at_top and before.get("hooks"):
        del config["hooks"]
    if wanted:
        config = {**target.skeleton, **config} if not before or "version" in target.skeleton else config
    if config == before:
        return Change(path, content)
    if not wanted and config in ({}, target.skeleton) and not path.is_symlink():
        return Change(path, None)
    indent = re.search(rb"\n([ \t]+)\S", content or b"")
    text = json.dumps(config, indent=indent[1].decode() if indent else 2, ensure_ascii=False) + "\n"
    return Change(
        path, text.replace("\n", "\r\n" if b"\r\n" in (content or b"") else "\n").encode(errors="backslashreplace")
    )


def _parsed(path: Path, content: bytes | None) -> dict[str, Json]:
    try:
        config = json.loads(content) if content and content.strip(b"\xef\xbb\xbf \t\r\n") else {}
    except (ValueError, RecursionError) as error:
        raise TachographError(f"{path} is not plain JSON ({error}); it was left as it is") from None
    if not isinstance(config, dict):
        raise TachographError(f"{path} does not hold a JSON object; it was left as it is")
    return config


def _entry(target: Target, event: str, command: str) -> dict[str, Json]:
    handler = {**target.handler, "command": command}
    if target.shape == "flat":
        return handler
    return {"hooks": [handler]} if target.events[event] == "stop" else {"matcher": target.matcher, "hooks": [handler]}


def _without_ours(entry: Json) -> Json:
    if isinstance(entry, dict) and isinstance(entry.get("hooks"), list) and entry["hooks"]:
        others = [handler for handler in entry["hooks"] if _without_ours(handler)]
        return {**entry, "hooks": others} if others else None
    ours = isinstance(entry, dict) and _OURS.search(str(entry.get("command") or entry.get("bash")))
    return None if ours else entry
