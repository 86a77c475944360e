"""The edits that a session has just made, and may take back without losing anything of anyone else's."""

import hashlib
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from tachograph.actions.workspace import git
from tachograph.actions.workspace.disk import MAX_FILE

_FILES = 32
_VERSIONS = 16
_DIGITS = 12


class Drafts(Struct, omit_defaults=True):
    """Only files that a call names count. What changes while a program runs may be someone else's work."""

    versions: dict[str, list[str]] = {}
    """Git's hashes for a file's latest contents. From each to the next, nothing but one of the calls changed it."""
    writing: dict[str, list[str]] = {}
    """The files that each running call writes."""
    are_unwanted: bool = False
    """The user has asked for them to be undone."""

    def note_start(self, call: str, paths: list[Path]) -> None:
        for path in paths[:_FILES]:
            known, now = self.versions.pop(str(path), []), _hash(path)
            self.versions[str(path)] = known if known[-1:] == [now] else [now]
        self.versions = dict([*self.versions.items()][-_FILES:])
        if paths:
            self.writing = dict([*self.writing.items()][-8:]) | {call: [*map(str, paths[:_FILES])]}

    def note_end(self, call: str) -> None:
        for path in self.writing.pop(call, ()):
            if known := self.versions.get(path):
                self.versions[path] = [*known[1 - _VERSIONS :], _hash(Path(path))]

    def are_all_changes(self, path: Path) -> bool:
        """Whether they are all that the file has beyond its last commit. Raises git.Silent."""
        known = self.versions.get(str(path), [""])
        if not known[-1] or known[-1] != _hash(path):
            return False
        kept = git.hashes(path)
        return bool(kept) and all(each[:_DIGITS] in known for each in kept)


def _hash(path: Path) -> str:
    """Empty for what is missing, huge or no plain file."""
    with suppress(OSError, ValueError):
        if path.is_file() and path.stat().st_size <= MAX_FILE:
            data = path.read_bytes()
            return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()[:_DIGITS]
    return ""
