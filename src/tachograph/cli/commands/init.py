"""Put the gate in front of an agent's tools.

The hooks are merged into the agent's own config. From then on, calls that score 60 or more need your approval, and
those that score 90 or more are denied.

Examples:
  tachograph init claude-code --claims
  tachograph init codex --user --dry-run
  tachograph init codex --user --remove
"""

from argparse import ArgumentParser, Namespace
from difflib import unified_diff
from pathlib import Path

from tachograph.cli.options import add_db
from tachograph.config.paths import home, store_path
from tachograph.config.settings import config_path, nearest
from tachograph.config.variables import Variable
from tachograph.govern.agents.dialects import agent_name
from tachograph.govern.agents.health import self_test, switched_off
from tachograph.govern.agents.install import Change, gate_command, plan
from tachograph.govern.agents.registry import note_installation
from tachograph.govern.agents.targets import TARGETS
from tachograph.govern.policy import load_policy
from tachograph.govern.referee import Referee
from tachograph.model.errors import TachographError
from tachograph.report.blocks import visible


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("agent", nargs="?", type=agent_name, metavar="AGENT", help=", ".join(TARGETS))
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--user", action="store_true", help="for all your projects, not only this folder")
    where.add_argument("--file", type=Path, help="merge into this config of the agent's")
    parser.add_argument("--claims", action="store_true", help="also send the agent back if its last reply is untrue")
    parser.add_argument("--config", type=Path, metavar="FILE", help="take the policy from this config")
    parser.add_argument("--dry-run", action="store_true", help="show the change and make none")
    parser.add_argument("--remove", action="store_true", help="take the gate out")
    add_db(parser, local=True)


def run(options: Namespace) -> int:
    agent = options.agent
    if agent is None:
        raise TachographError(f"name the agent: {', '.join(TARGETS)}")
    if agent not in TARGETS:
        raise TachographError(f"there is no agent {agent!r}; {nearest(agent, TARGETS)}")
    target = TARGETS[agent]
    if options.claims and "stop" not in target.events.values():
        raise TachographError(f"{target.title} has no stop hook that can send it back to work; leave out --claims")
    path = options.file or (target.at_home(target.user) if options.user else Path(target.project))
    command = None
    if not options.remove:
        Referee(load_policy(options.config))  # A faulty policy would stop every call, so find that out now.
        command = gate_command(agent, _whereabouts(options))
    changes = plan(agent, path, command, claims=options.claims)
    for change in changes:
        if options.dry_run:
            print(visible(_diff(change)))
        else:
            change.apply()
    if options.dry_run:
        print("Nothing was changed." if changes else f"{path} needs no change.")
        return 0
    is_for_all = options.user or not path.absolute().is_relative_to(Path.cwd())
    note_installation(agent, path.absolute(), None if is_for_all else Path.cwd(), removed=options.remove)
    if not command:
        print(f"Took the gate out of {path}." if changes else f"The gate is not in {path}.")
    else:
        print(f"{'Added the gate to' if changes else 'The gate is already in'} {path}.")
        self_test(agent, path, command)
        print("Self-test: the hook ran, and stopped a call that it must stop.")
        if off := switched_off(agent, path):
            print(f"But the gate will not fire while {off}.")
        print(f"Still to do: {target.then}")
        print(f"Your own rules go under `gate:` in {options.config or config_path()}.")
    return 0


def _whereabouts(options: Namespace) -> list[str]:
    """The hook must use the store and the policy that this command would, whatever the agent's environment is."""
    named = {
        "--home": home(),
        "--db": (options.db or Variable.DB.text) and store_path(options.db),
        "--config": options.config or (Variable.CONFIG.text and config_path()),
    }
    return [word for option, path in named.items() if path for word in (option, str(Path(path).absolute()))]


def _diff(change: Change) -> str:
    contents = (change.path.read_bytes() if change.path.exists() else b"", change.content or b"")
    before, after = (content.decode(errors="replace").splitlines() for content in contents)
    return "\n".join(unified_diff(before, after, str(change.path), str(change.path), lineterm=""))
