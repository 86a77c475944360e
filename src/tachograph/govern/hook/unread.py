"""A glance at what is new in a transcript. Between most calls the user says nothing, and it need not be parsed."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_MOST_BYTES = 4 * 2**20
_OF_THE_USER = rb'"(?:user(?:.message)?|queued_command)"'
_OF_A_TOOL = rb'"tool_use_id"|"functionResponse"'


class Unread(NamedTuple):
    start: int
    end: int
    user_may_speak: bool


def unread(transcript: Path, start: int) -> Unread:
    with suppress(OSError, ValueError), transcript.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        file.seek(start if start <= size else 0)
        if size - file.tell() > _MOST_BYTES:
            file.seek(size - _MOST_BYTES)
            file.readline()
        start, lines = file.tell(), file.read(_MOST_BYTES).split(b"\n")
        unfinished = b"" if lines[-1].endswith(b"}") else lines.pop()
        is_spoken = any(re.search(_OF_THE_USER, line) and not re.search(_OF_A_TOOL, line) for line in lines)
        return Unread(start, file.tell() - len(unfinished), is_spoken)
    return Unread(start, start, False)
