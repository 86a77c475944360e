"""What a session is about, in the user's words."""

import re
from collections.abc import Iterable

_TITLED_DOCUMENT = re.compile(r"[^\n]{0,80}(?::\s*\n##|\n\s*(?:#{2,6} [^\n]*\n\s*)?#) +(?:Plan: *)?(\S[^\n]{11,})")
_LONGEST_COMMAND = 60


def subject(messages: Iterable[str]) -> str:
    """A pasted plan or spec goes by its heading, and an opening too short to tell much takes in what follows."""
    said: list[str] = []
    for text in filter(None, map(str.strip, messages)):
        said.append(document[1] if (document := _TITLED_DOCUMENT.match(text)) else text)
        is_command = text.startswith("/") and len(text) < _LONGEST_COMMAND
        if len(said) == 3 or not (is_command or len(text.split()) < 3):
            break
    return " · ".join(said)
