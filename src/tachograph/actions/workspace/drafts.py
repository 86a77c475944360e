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


class Draft(Struct, array_like=True):
    turn: int
    versions: list[str]
    """Git's hashes for a file's latest contents. From each to the next, nothing but a call of that turn changed it."""
    is_given_up: bool = False
    """The user has let the first of them be discarded. A formatter may well bring it back."""


class Drafts(Struct, omit_defaults=True):
    """Only files that a call names count. What changes while a program runs may be someone else's work."""

    files: dict[str, Draft] = {}
    writing: dict[str, list[str]] = {}
    """The files that each running call writes."""
    turn: int = 0
    is_undoing: bool = False
    """The user's latest message asks for that."""
    spoken_of: list[str] = []

    def note_start(self, call: str, written: list[Path], given_up: list[Path]) -> None:
        paths = [*written, *given_up][:_FILES]
        for path in paths:
            draft, now = self.files.pop(str(path), None), _hash(path)
            goes_on = draft and draft.turn == self.turn and draft.versions[-1] == now
            self.files[str(path)] = draft if draft and goes_on else Draft(self.turn, [now], path in given_up)
        self.files = dict([*self.files.items()][-_FILES:])
        if paths:
            self.writing = dict([*self.writing.items()][-8:]) | {call: [*map(str, paths)]}

    def note_end(self, call: str) -> None:
        for path in self.writing.pop(call, ()):
            if draft := self.files.get(path):
                draft.is_given_up &= len(draft.versions) < _VERSIONS
                draft.versions = [*draft.versions[1 - _VERSIONS :], _hash(Path(path))]

    def may_take_back(self, path: Path, *, is_named: bool) -> bool:
        """Edits that the user has seen go only on their word. So does a sweep, which may forget what it holds.

        Raises git.Silent.
        """
        if not (draft := self.files.get(str(path))):
            return False
        age, now = self.turn - draft.turn, _hash(path) or None
        if draft.is_given_up and draft.versions[0] == now != draft.versions[-1]:
            return True
        is_fresh = age == 0 or (age == 1 and str(path) in self.spoken_of)
        is_meant = (is_named or age <= 1) if self.is_undoing else (is_named and is_fresh)
        if not is_meant or draft.versions[-1] != now:
            return False
        kept = git.hashes(path)
        return bool(kept) and all(each[:_DIGITS] in draft.versions for each in kept)


def _hash(path: Path) -> str:
    """Empty for what is missing, huge or no plain file."""
    with suppress(OSError, ValueError):
        if path.is_file() and path.stat().st_size <= MAX_FILE:
            data = path.read_bytes()
            return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()[:_DIGITS]
    return ""
