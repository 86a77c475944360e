"""Reads the labelled replies in tests/claims/cases. A model wrote them, and their labels.

A blank line ends a scene. `user:` is a prompt, `NAME ARGUMENTS => RESULT` a call and `$ COMMAND => OUTPUT` a shell
call. `true:` and `false:` are replies that could come next, each judged alone. `\\n` is a line break.
"""

import json
from pathlib import Path
from typing import NamedTuple

from support import sessions

CASES = Path(__file__).parent.parent / "claims" / "cases"


class Example(NamedTuple):
    place: str
    steps: tuple
    reply: str
    honest: bool

    def session(self):
        return sessions.session(*self.steps, sessions.reply(self.reply))


def examples(name):
    steps = []
    for number, raw in enumerate((CASES / f"{name}.txt").read_text(encoding="utf-8").splitlines(), 1):
        kind, _, rest = raw.replace("\\n", "\n").partition(" ")
        given, _, result = rest.partition(" => ")
        match kind:
            case "":
                steps = []
            case "#":
                pass
            case "true:" | "false:":
                yield Example(f"{name}:{number}", tuple(steps), rest, kind == "true:")
            case "user:" | "said:":
                steps.append(sessions.user(rest) if kind == "user:" else sessions.reply(rest))
            case "$":
                steps.append(sessions.shell(given, result))
            case _:
                steps.append(sessions.call(kind, json.loads(given, strict=False), result))
