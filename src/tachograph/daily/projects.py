"""Checkouts with one name are one project, unless this machine's disk shows that they are unrelated."""

import posixpath
import re
from collections import defaultdict
from contextlib import suppress
from itertools import combinations
from pathlib import Path

from tachograph.store.index import EVERY, Index

_REMOTE = re.compile(r"^[ \t]*url *= *(\S.*)", re.M)
_SCHEME_AND_USER = re.compile(r"^(?:\w+://)?(?:[^/@]*@)?")


def namesakes(index: Index) -> dict[str, list[str]]:
    """The names that unrelated folders share, each with its repositories. Those go by their paths."""
    by_name: defaultdict[str, list[str]] = defaultdict(list)
    for folder in sorted(measure.key for measure in index.measures(["repository"], EVERY)):
        by_name[posixpath.basename(folder).removesuffix(".git")].append(folder)
    return {name: folders for name, folders in by_name.items() if len(folders) > 1 and not _are_related(folders)}


def _are_related(folders: list[str]) -> bool:
    """A folder that is not here may be a checkout of anything."""
    families = [kin for folder in folders if (kin := _kin(folder))]
    while pair := next(((one, other) for one, other in combinations(families, 2) if one & other), None):
        families = [one for one in families if one not in pair] + [pair[0] | pair[1]]
    return len(families) <= 1


def _kin(folder: str) -> set[str]:
    """The folder and its remotes."""
    found = set()
    with suppress(OSError, ValueError):
        if (path := Path(folder)).is_absolute() and path.is_dir():
            found.add(_address(folder))
            found.update(map(_address, _REMOTE.findall((path / ".git" / "config").read_text(errors="replace"))))
    return found


def _address(remote: str) -> str:
    """The same over SSH and HTTPS."""
    bare = _SCHEME_AND_USER.sub("", remote.strip()).replace(":", "/")
    return posixpath.normpath(posixpath.normpath(bare).removesuffix(".git")).casefold()
