"""Where a session worked: its checkout, its repository and its branches."""

import posixpath
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tachograph.actions.arguments import shell_command
from tachograph.model.payloads import Note, UserMessage
from tachograph.model.session import Session
from tachograph.model.values import text_of

if TYPE_CHECKING:
    from tachograph.effects.files import FileChange

_WORKTREE = re.compile(r"/(?:\.worktrees|\.\w+/worktrees)/.+")
_ROOTED = re.compile(r"/|~|[A-Za-z]:/")
_OPENING_CD = re.compile(r"""\s*cd +["']?([^\s"'$;&|]+)["']? *(?:&&|;|\n)""")
_BRANCH = re.compile(
    r"^(?:On branch (\S+)$|\[(\S+)(?: \(root-commit\))? [0-9a-f]{7,40}\] |Switched to (?:a new )?branch '(\S+)')", re.M
)


class Checkout(NamedTuple):
    top: str
    """The top of the working tree."""
    repository: str
    """The top of the main one, which all of a repository's worktrees share."""

    @property
    def name(self) -> str:
        return posixpath.basename(self.repository).removesuffix(".git") or self.repository


def checkout_of(folder: str) -> Checkout:
    """As this machine's disk tells it, or else as the path does."""
    folder = tidy(folder)
    with suppress(OSError, ValueError):
        if folder.startswith("/") and Path(folder).is_dir():
            path = Path(folder).resolve()
            for top in (path, *path.parents):
                if top != path and top in (Path.home(), Path("/")):  # A repository of dotfiles is no project.
                    break
                if (top / ".git").exists():
                    return Checkout(str(top), str(_main_tree(top)))
            folder = str(path)
    return Checkout(folder, _WORKTREE.sub("", folder) or folder)


def _main_tree(top: Path) -> Path:
    if not (link := top / ".git").is_file():
        return top
    private = (top / link.read_text().removeprefix("gitdir:").strip()).resolve()
    if private.parent.name != "worktrees":  # A submodule is a repository of its own.
        return top
    common = private.parent.parent
    return common.parent if common.name.startswith(".") else common


@lru_cache(maxsize=4096)
def tidy(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


def is_rooted(path: str) -> bool:
    return _ROOTED.match(path) is not None


def full_path(change: "FileChange", project: str | None) -> str:
    """It stays relative where the record names no folder."""
    cd = _OPENING_CD.match(shell_command(change.call.arguments) or "")
    path = ""
    for part in map(tidy, filter(None, (change.call.start.payload.cwd or project, cd and cd[1], change.path))):
        path = part if is_rooted(part) else posixpath.join(path, part)
    return tidy(path)


def relative(path: str, folder: str | None) -> str:
    """A path outside the folder stays whole."""
    return path.removeprefix(tidy(folder).rstrip("/") + "/") if folder else path


def branches(session: Session) -> list[str]:
    """Those that the log or git said that it was on."""
    noted = [event.payload.data for event in session.of(Note) if isinstance(event.payload.data, dict)]
    names = [event.origin.branch for event in session.of(UserMessage)]
    names += [data.get("gitBranch") or data.get("branch") for data in noted]
    for call in session.calls:
        if "git " in (shell_command(call.arguments) or ""):
            names += ["".join(groups) for groups in _BRANCH.findall(text_of(call.output))]
    return list(dict.fromkeys(name for name in names if name and isinstance(name, str) and name != "HEAD"))
