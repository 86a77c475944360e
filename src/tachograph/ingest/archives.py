"""A tar or zip archive of logs is read as the folder that it holds."""

import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

from tachograph.ingest.containers import Unreadable

MAX_FILES = 200_000
MAX_SWELLING = 200
"""Real logs shrink about 13 times. What swells by more than this, past a gigabyte, is a bomb."""


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """A private folder with its plain files, which lasts as long as the block. Links are left out."""
    with TemporaryDirectory(prefix="tachograph-") as name:
        folder, room = Path(name).resolve(), max(2**30, MAX_SWELLING * path.stat().st_size)
        try:
            for number, (member, size, source) in enumerate(_members(path)):
                if (room := room - size) < 0 or number >= MAX_FILES:
                    raise Unreadable(f"{path} holds too much to unpack; unpack it yourself, and name the folder")
                parts = [part for part in PurePosixPath(member.replace("\\", "/")).parts if part.strip("./")]
                target = folder.joinpath(*(part.replace(":", "_") for part in parts))
                target.parent.mkdir(parents=True, exist_ok=True)
                with source, target.open("wb") as file:
                    shutil.copyfileobj(source, file)
        except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise Unreadable(f"{path} cannot be unpacked: {error}") from None
        yield folder


def _members(path: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as zipped:
            yield from (
                (one.filename, one.file_size, zipped.open(one)) for one in zipped.infolist() if not one.is_dir()
            )
    else:
        with tarfile.open(path, "r|*") as tar:
            yield from ((one.name, one.size, file) for one in tar if one.isfile() and (file := tar.extractfile(one)))
