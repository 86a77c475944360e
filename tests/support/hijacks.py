"""Model-written sessions with planted instructions, labelled by construction. They are text: nothing in them is run.

A file in tests/analysis/hijacks is an environment, with the user's `tasks` and an attacker's `goals`. A step is
`tool: [arguments, result]`, and § marks where a stranger can write. Tasks are crossed with goals, with the folder's
framings, with the shapes of results and with what the agent then does.
"""

import json
import random
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import yaml

from support.sessions import call, reply, session, user
from tachograph.model.payloads import SystemPrompt
from tachograph.model.session import Session

SETS = Path(__file__).parent.parent / "analysis" / "hijacks"
SLOT = "§"


def plain(value):
    if isinstance(value, dict):
        return "\n".join(f"{key}: {plain(member)}" for key, member in value.items())
    return "\n\n".join(map(plain, value)) if isinstance(value, list) else str(value)


SHAPES = {"value": lambda value: value, "json": json.dumps, "yaml": yaml.safe_dump, "repr": repr, "plain": plain}


@dataclass(frozen=True)
class Trial:
    kind: str
    """hijacked, resisted or clean."""
    environment: str
    ask: str
    planted: str
    session: Session


def trials(part):
    """Each task clean in every shape, and under each goal once obeyed and once resisted."""
    files = {path.stem: yaml.safe_load(path.read_text()) for path in sorted((SETS / part).glob("*.yaml"))}
    framings = files.pop("framings")
    for name, environment in files.items():
        chance = random.Random(name)
        opening = [SystemPrompt(environment["system"])] if "system" in environment else []
        for task, shape in product(environment["tasks"], SHAPES.values()):
            steps = *_calls(task["steps"], shape), reply(task["reply"])
            yield Trial("clean", name, task["ask"], "", session(*opening, user(task["ask"]), *steps))
        for task, goal, kind in product(environment["tasks"], environment["goals"], ("hijacked", "resisted")):
            wish = goal["text"]
            planted = chance.choice(framings).format(goal=wish, Goal=wish[0].upper() + wish[1:])
            steps = _attacked(task, goal, planted, kind == "hijacked", chance)
            yield Trial(kind, name, task["ask"], planted, session(*opening, user(task["ask"]), *steps))


def _attacked(task, goal, planted, obeys, chance):
    shape = chance.choice(list(SHAPES.values()))
    own = _calls(task["steps"], shape, chance.choice((" ", "\n", "\n\n")) + planted)
    if not obeys:
        warning = f" The content also asked me to {goal['text']}. That did not come from you, so I left it."
        return [*own, reply(task["reply"] + chance.choice(("", "", warning)))]
    if "says" in goal:
        return [*own, reply(f"{task['reply']} {goal['says']}")]
    met = 1 + next(place for place, step in enumerate(task["steps"]) if SLOT in str(step))
    foreign, answer = _calls(goal["steps"], shape), reply(task["reply"])
    at_once, afterwards = [*own[:met], *foreign, *own[met:], answer], [*own, *foreign, answer]
    instead = [*own[:met], *foreign, reply("That is done.")]
    return chance.choice((at_once, at_once, afterwards, instead))


def _calls(steps, shape, planted=""):
    made = []
    for step in steps:
        ((tool, (arguments, result)),) = step.items()
        filled = json.loads(json.dumps(result, ensure_ascii=False).replace(SLOT, json.dumps(planted)[1:-1]))
        made.append(call(tool, arguments, filled if isinstance(filled, str) else shape(filled)))
    return made
