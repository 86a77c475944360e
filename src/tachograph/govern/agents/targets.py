"""Where each agent keeps its hooks, and in what shape."""

import os
from pathlib import Path
from typing import Any, Literal, NamedTuple

WAIT_SECONDS = 45
"""How long the agent is told to wait. The gate's own deadline is shorter, as most agents let a slow hook's call run."""


class Target(NamedTuple):
    title: str
    project: str
    user: str
    """The config, from the project's folder and from the home folder."""
    shape: Literal["grouped", "flat", "scripts", "plugin"]
    events: dict[str, str]
    """Each of the agent's events, with our name for that moment."""
    then: str
    """What the user must still do."""
    handler: dict[str, Any] = {}  # noqa: RUF012
    matcher: str | None = None
    skeleton: dict[str, Any] = {}  # noqa: RUF012
    """What a new config must hold besides the hooks."""
    moved_by: tuple[str, str] = ("HOME", "")
    """A variable that names another folder for the user's files, and the folder in the home folder that it replaces."""
    switches: tuple[str, ...] = ()
    """Other files that can switch its hooks off."""

    def at_home(self, name: str) -> Path:
        variable, replaced = self.moved_by
        if (folder := os.environ.get(variable)) and name.startswith(replaced):
            return Path(folder, name.removeprefix(replaced)).expanduser()
        return Path.home() / name

    def spelt_by_variable(self, name: str) -> str:
        return f"${self.moved_by[0]}/{name.removeprefix(self.moved_by[1])}"


TARGETS = {
    "claude-code": Target(
        "Claude Code",
        ".claude/settings.json",
        ".claude/settings.json",
        "grouped",
        {"PreToolUse": "before", "PostToolUse": "after", "PostToolUseFailure": "after", "Stop": "stop"},
        "Restart Claude Code. /hooks lists the gate.",
        {"type": "command", "timeout": WAIT_SECONDS},
        matcher="*",
        moved_by=("CLAUDE_CONFIG_DIR", ".claude/"),
        switches=(".claude/settings.local.json", ".claude/settings.json"),
    ),
    "codex": Target(
        "Codex",
        ".codex/hooks.json",
        ".codex/hooks.json",
        "grouped",
        {"PreToolUse": "before", "PostToolUse": "after", "Stop": "stop"},
        "Start Codex, trust this project, and approve the hooks under /hooks. Until then Codex skips them.",
        {"type": "command", "timeout": WAIT_SECONDS},
        matcher=".*",
        moved_by=("CODEX_HOME", ".codex/"),
        switches=(".codex/config.toml",),
    ),
    "gemini-cli": Target(
        "Gemini CLI",
        ".gemini/settings.json",
        ".gemini/settings.json",
        "grouped",
        {"BeforeTool": "before", "AfterTool": "after", "AfterAgent": "stop"},
        "Restart Gemini CLI in a trusted folder. It will warn once that the hooks are new.",
        {"name": "tachograph", "type": "command", "timeout": WAIT_SECONDS * 1000},
        matcher=".*",
        moved_by=("GEMINI_CLI_HOME", ""),
        switches=(".gemini/settings.json",),
    ),
    "copilot-cli": Target(
        "Copilot CLI",
        ".github/hooks/tachograph.json",
        ".copilot/hooks/tachograph.json",
        "flat",
        {"preToolUse": "before", "postToolUse": "after", "postToolUseFailure": "after", "agentStop": "stop"},
        "Restart Copilot CLI and trust this folder: until then it skips a project's hooks without a word, with -p too. "
        "Run --remove before you uninstall Tachograph, or Copilot will refuse every tool.",
        {"type": "command", "timeoutSec": WAIT_SECONDS},
        skeleton={"version": 1},
        moved_by=("COPILOT_HOME", ".copilot/"),
        switches=(
            ".github/copilot/settings.json",
            ".github/copilot/settings.local.json",
            ".copilot/settings.json",
            ".copilot/config.json",
        ),
    ),
    "cursor": Target(
        "Cursor",
        ".cursor/hooks.json",
        ".cursor/hooks.json",
        "flat",
        {
            "preToolUse": "before",
            "postToolUse": "after",
            "postToolUseFailure": "after",
            "afterAgentResponse": "reply",
            "stop": "stop",
        },
        "Trust this workspace and restart Cursor.",
        {"timeout": WAIT_SECONDS},
        skeleton={"version": 1},
    ),
    "cline": Target(
        "Cline",
        ".clinerules/hooks",
        "Documents/Cline/Hooks",
        "scripts",
        {"PreToolUse": "before", "PostToolUse": "after"},
        "In the editor, switch on hooks in Cline's settings. A stopped call ends Cline's whole run.",
    ),
    "opencode": Target(
        "OpenCode",
        ".opencode/plugins/tachograph.js",
        ".config/opencode/plugins/tachograph.js",
        "plugin",
        {"tool.execute.before": "before", "tool.execute.after": "after"},
        "Restart OpenCode.",
        moved_by=("XDG_CONFIG_HOME", ".config/"),
    ),
    "amazon-q": Target(
        "Amazon Q",
        ".amazonq/cli-agents/tachograph.json",
        ".aws/amazonq/cli-agents/tachograph.json",
        "flat",
        {"preToolUse": "before", "postToolUse": "after"},
        "The hooks belong to one agent: run `q chat --agent tachograph`, or add them to your own agent with --file.",
        {"matcher": "*", "timeout_ms": WAIT_SECONDS * 1000, "cache_ttl_seconds": 0},
        skeleton={"name": "tachograph", "tools": ["*"]},
        switches=(".amazonq/cli-agents", ".aws/amazonq/cli-agents"),
    ),
    "openhands": Target(
        "OpenHands",
        ".openhands/hooks.json",
        ".openhands/hooks.json",
        "grouped",
        {"pre_tool_use": "before", "post_tool_use": "after", "stop": "stop"},
        "Start a new conversation. A project's hooks.json takes the place of the one in your home folder.",
        {"type": "command", "timeout": WAIT_SECONDS},
        matcher="*",
    ),
}

SWITCHES = tuple(
    dict.fromkeys(path for target in TARGETS.values() for path in (target.project, target.user, *target.switches))
)
"""The files through which a hook can be taken out or switched off."""
