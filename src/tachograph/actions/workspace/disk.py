"""The files behind the paths that a call names."""

# Every call comes through here, and pathlib would take a third of its time.
# ruff: noqa: PTH111, PTH114, PTH116, PTH118, PTH207

import glob
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path

from tachograph.actions.patterns import is_glob
from tachograph.actions.places import resolve, within

MAX_FILE = 2**20
MAX_MATCHES = 2_000


class Disk:
    """Paths come in, and go out, in the form that `resolve` gives them."""

    def __init__(self, workspace: str) -> None:
        self._local = os.path.normpath(os.path.expanduser(workspace))
        self.workspace = resolve(workspace, "/")

    def local(self, path: str) -> str:
        """As the operating system names it. The workspace may lie in another user's home folder."""
        if within(path, self.workspace):
            return self._local + path[len(self.workspace) :]
        if os.name == "nt" and path[2:3] == ":":
            return path[1:]
        return os.path.expanduser(path)

    def target(self, path: str, *, itself: bool = False) -> str:
        """Where a path leads through links. With `itself`, a link at its end stands for the link, as for `rm`."""
        if not is_known(path) or (within(path, self.workspace) and not self._meets_link(path)):
            return path
        folder, name = os.path.split(self.local(path)) if itself else (self.local(path), "")
        real, root = os.path.join(os.path.realpath(folder), name), os.path.realpath(self._local)
        return resolve(self.workspace + real[len(root) :] if within(real, root) else real, "/")

    def _meets_link(self, path: str) -> bool:
        """On the way down from the workspace. Windows has junctions too, which only `realpath` sees."""
        steps = takewhile(lambda each: len(each) > len(self.workspace), _and_above(path))
        return os.name == "nt" or any(os.path.islink(self.local(each)) for each in steps)

    def text(self, path: str) -> str | None:
        """None for what is missing, huge, binary or no plain file: reading a pipe would hang."""
        with suppress(OSError, ValueError):
            file = self.local(path)
            if is_known(path) and stat.S_ISREG((about := os.stat(file)).st_mode) and about.st_size <= MAX_FILE:
                data = Path(file).read_bytes()
                is_wide = data[:2] in (b"\xff\xfe", b"\xfe\xff")  # As Windows PowerShell saves a script.
                text = data.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")
                return None if "\0" in text else text.replace("\r\n", "\n")
        return None

    def first(self, folder: str, names: str, *, upwards: bool = False) -> tuple[str, str] | None:
        """The path and text of the first of these files in a folder, or else in the nearest above it."""
        for each in _and_above(folder) if upwards else [folder]:
            for name in names.split():
                if (text := self.text(path := resolve(name, each))) is not None:
                    return path, text
        return None

    def matches(self, path: str) -> list[Path]:
        """What exists under this name or glob."""
        if not is_known(path):
            return []
        local = self.local(path)
        if os.path.lexists(local):
            return [Path(local)]
        root = self._local if within(local, self._local) else ""  # Its own name may have brackets in it.
        pattern = glob.escape(root) + local[len(root) :]
        deep = "/**/" in pattern  # From `find`, which sees hidden files too.
        found = glob.iglob(pattern, recursive=deep, include_hidden=deep) if is_glob(path) else ()
        return [*map(Path, islice(found, MAX_MATCHES))]


def is_known(path: str) -> bool:
    """Whether the text alone says which path it is."""
    return path[:1] in ("/", "~") and "$" not in path and "\0" not in path and len(path) < 4096 and path.isprintable()


def _and_above(folder: str) -> Iterator[str]:
    while folder:
        yield folder
        folder = folder.rpartition("/")[0]
