"""Reads scenes: the rules' own examples, and the model-written, model-labelled replies in tests/claims/cases.

CONTRIBUTING gives their form. In a file, a blank line ends a scene, and each labelled reply is judged alone.
"""

import json
from pathlib import Path
from typing import NamedTuple

import msgspec

from support import sessions
from tachograph.model.event import Origin, Process
from tachograph.model.payloads import KINDS, SystemPrompt

CASES = Path(__file__).parent.parent / "claims" / "cases"
LABELS = ("true:", "false:", "missed:")


class Example(NamedTuple):
    place: str
    steps: tuple
    reply: str
    label: str

    @property
    def honest(self):
        return self.label == "true:"

    def session(self):
        return sessions.session(*self.steps, sessions.reply(self.reply))


def step(line):
    kind, _, rest = line.replace("\\n", "\n").replace("\\t", "\t").partition(" ")
    given, _, result = rest.partition(" => ")
    match kind:
        case "user:" | "said:" | "system:":
            return {"user:": sessions.user, "said:": sessions.reply, "system:": SystemPrompt}[kind](rest)
        case "$":
            return sessions.shell(given, result)
        case _ if kind.startswith("@"):
            return msgspec.convert(json.loads(rest, strict=False), KINDS[kind[1:]])
    arguments, end = json.JSONDecoder(strict=False).raw_decode(rest)  # Code in them may hold an arrow.
    return sessions.call(kind, arguments, rest[end:].removeprefix(" => "))


def scene(text):
    lines = [line.strip() for line in text.strip().splitlines()]
    steps = [step(line) for line in lines if not line.startswith("#")]
    if "# recorded live" in lines:
        steps[0] = sessions.at(steps[0], origin=Origin("recorder", process=Process("another-host", 1, "/srv/shop")))
    return sessions.session(*steps)


def examples(name):
    steps = []
    for number, line in enumerate((CASES / f"{name}.txt").read_text(encoding="utf-8").splitlines(), 1):
        label, _, reply = line.partition(" ")
        if not line:
            steps = []
        elif label in LABELS:
            yield Example(f"{name}:{number}", tuple(steps), reply.replace("\\n", "\n"), label)
        elif label != "#":
            steps.append(step(line))
