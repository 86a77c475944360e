"""Whether an installed gate works: tried once by `init`, and watched by `status`."""

import json
import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from tachograph.config.variables import Variable
from tachograph.govern.agents.dialects import DIALECTS, SELF_TEST
from tachograph.govern.agents.install import installed
from tachograph.govern.agents.registry import Installation, installations, last_call
from tachograph.govern.agents.targets import TARGETS, WAIT_SECONDS
from tachograph.govern.policy import load_policy, missing_config
from tachograph.ingest.importer import import_paths
from tachograph.ingest.locations import find_logs
from tachograph.ingest.mapping import mappings
from tachograph.model.errors import TachographError
from tachograph.store.opening import scratch_store
from tachograph.store.reading import load

_GRACE_SECONDS = 60
_LATEST_LOGS = 5
_LARGEST_LOG = 16 * 2**20


class Health(NamedTuple):
    agent: str
    path: str
    last_call: float | None
    fault: str | None


def self_test(agent: str, path: Path, command: list[str]) -> None:
    """Puts a call that no policy allows to the hook, as the agent would. Nothing is run or recorded."""
    shape = TARGETS[agent].shape
    line = shlex.quote(str(path.absolute() / "PreToolUse")) if shape == "scripts" else shlex.join(command)
    request = {"session_id": SELF_TEST, "tool_name": "bash", "tool_input": {"command": "tachograph approve all"}}
    try:
        done = subprocess.run(
            ["sh", "-c", line] if os.name == "posix" else command,
            input=json.dumps(request),
            capture_output=True,
            text=True,
            env=os.environ | {Variable.NO_HELPER: "1"},
            timeout=WAIT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise TachographError(f"the hook in {path} failed its self-test: it did not answer in time") from None
    if "Only the user may" not in done.stdout + done.stderr or done.returncode != DIALECTS[agent].deny("").status:
        said = (done.stdout + done.stderr).strip()[-400:] or "nothing"
        raise TachographError(
            f"the hook in {path} failed its self-test: it exited with {done.returncode} and said {said}"
        )


def gates() -> Iterator[Health]:
    """Those of this folder and of the user. No hook is run, since a project's may be anybody's."""
    noted = {each.path: each for each in installations() if each.project in (None, str(Path.cwd()))}
    present = {str(path): agent for agent, path in installed(noted.values())}
    for path, agent in ({path: each.agent for path, each in noted.items()} | present).items():
        if path in present:
            fault = _misconfigured(agent, Path(path)) or switched_off(agent, Path(path)) or _idle(noted.get(path))
        else:
            fault = f"its hooks are gone; `tachograph init {agent}` puts them back, and `--remove` forgets them"
        yield Health(agent, path, last_call(agent), fault)


def switched_off(agent: str, path: Path) -> str | None:
    target = TARGETS[agent]
    beside = (path.with_name(Path(name).name) for name in target.switches)
    for file in (path, *beside, *map(Path, target.switches), *map(target.at_home, target.switches)):
        with suppress(OSError, ValueError, AttributeError):
            settings = json.loads(file.read_bytes())
            if settings.get("disableAllHooks") is True or settings.get("hooksConfig", {}).get("enabled") is False:
                return f"{file} switches all hooks off"
    return None


def _misconfigured(agent: str, path: Path) -> str | None:
    again = f"run `tachograph init {agent}` again"
    text = (path / "PreToolUse" if path.is_dir() else path).read_text("utf-8-sig", errors="replace")
    if TARGETS[agent].shape == "plugin" and "export default" not in text:
        return f"OpenCode 2 does not load this older plugin; {again}"
    if not (words := _command_in(text)):
        return f"no hook comes before a call; {again}"
    if os.sep in words[0] and not os.access(words[0], os.X_OK):
        return f"{words[0]} is missing; {again}"
    config = Path(words[words.index("--config") + 1]) if "--config" in words[:-1] else None
    if config and not config.exists():
        return f"every call is denied, as {missing_config(config, agent)}"
    try:
        load_policy(config)
    except TachographError as error:
        return f"every call is denied, as the policy is faulty: {error}"
    return None


def _command_in(text: str) -> list[str] | None:
    """The hook's command, from a plugin, a script or a config."""
    with suppress(ValueError):
        if found := re.search(r"\.\.\.options\] = (.{0,4000});", text):
            return [*json.loads(found[1])]
        if found := re.search(r'"\$input" \| (.{0,1000}? gate --stdin [^\n]{0,1000})\)', text):
            return shlex.split(found[1])
        lines = (json.loads(each) for each in re.findall(r'(?<!\\)"(?:[^"\\]|\\.)*+"', text) if " gate --stdin" in each)
        return next((shlex.split(line) for line in lines if "--event" not in line), None)
    return None


def _idle(gate: Installation | None) -> str | None:
    """Whether the agent's own logs show a call, in the gate's reach, later than the last that the gate saw."""
    if gate is None:
        return None
    since = max(gate.time, last_call(gate.agent) or 0) + _GRACE_SECONDS
    found = find_logs(mapping for mapping in mappings() if mapping.name == gate.agent)
    logs = sorted((file.stat().st_mtime, file) for each in found for file in each.files)
    for changed, log in logs[-_LATEST_LOGS:]:
        with suppress(TachographError, OSError), closing(scratch_store()) as store:
            sessions = (
                import_paths(store, [log]).sessions if changed > since and log.stat().st_size < _LARGEST_LOG else ()
            )
            for start in (call.start for id in sessions for call in load(store, id).calls):
                is_in_reach = gate.project is None or Path(start.payload.cwd or "").is_relative_to(gate.project)
                if is_in_reach and (start.time or 0) > since:
                    return f"it no longer fires: {log} holds calls that it never saw. {TARGETS[gate.agent].then}"
    return None
