"""The command that takes a coding agent back into a session."""

import re
import shlex

from tachograph.model.session import Session

_COMMANDS = {
    "claude-code": "claude --resume",
    "codex": "codex resume",
    "gemini-cli": "gemini --resume",
    "opencode": "opencode --session",
    "copilot-cli": "copilot --resume",
}
_PLAIN_ID = re.compile(r"\w[\w-]{7,80}", re.ASCII)


def resume_command(session: Session) -> str | None:
    """It is meant to be pasted, so nothing that a log could make into a second command goes in."""
    if session.format not in _COMMANDS or not _PLAIN_ID.fullmatch(session.id):
        return None
    folder = session.project or ""
    move = (
        f"cd {shlex.quote(folder)} && "
        if folder.startswith("/") and folder.isprintable() and "\\" not in folder
        else ""
    )
    return f"{move}{_COMMANDS[session.format]} {session.id}"
