"""What a session is about, in the user's words."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress

from tachograph.model.values import Json, leaves

_TITLED_DOCUMENT = re.compile(r"[^\n]{0,80}(?::\s*\n##|\n\s*(?:#{2,6} [^\n]*\n\s*)?#) +(?:Plan: *)?(\S[^\n]{11,})")
_LONGEST_COMMAND = 60
_TELLING_WORDS = 5


def subject(messages: Iterable[str]) -> str:
    """A pasted plan or spec goes by its heading, and an opening too short to tell much takes in what follows."""
    said: list[str] = []
    for text in filter(None, map(str.strip, messages)):
        said.append(document[1] if (document := _TITLED_DOCUMENT.match(text)) else text)
        is_command = text.startswith("/") and len(text) < _LONGEST_COMMAND
        if len(said) == 3 or not (is_command or len(text.split()) < 3):
            break
    return " · ".join(said)


def errand(header: Json, answer: str) -> str:
    """A harness's own job, such as a review, opens with a template. Only its answer says what it was about."""
    match header:
        case {"source": {"subagent": str(job)}}:
            parts = [answer]
            with suppress(ValueError, RecursionError):
                parts = [leaf for _, leaf in leaves(json.loads(answer)) if isinstance(leaf, str)]
            return next((f"{job.capitalize()}: {part}" for part in parts if len(part.split()) >= _TELLING_WORDS), "")
    return ""
