"""The commits that git announced, whether `git commit`, a rebase or a script made them."""

import re
from typing import NamedTuple

from tachograph.actions.outcome.invocations import invocations, printed
from tachograph.effects.git import GitAct
from tachograph.effects.history import Effects
from tachograph.model.calls import Call
from tachograph.model.payloads import ToolResult
from tachograph.model.session import Session

_ANNOUNCED = re.compile(
    r"^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] (.*)(\n(?: (?:Author|Date):.*\n)* \d+ files? changed)?", re.M
)


class Announced(NamedTuple):
    call: Call
    hash: str
    subject: str


def announced_commits(session: Session, effects: Effects) -> list[Announced]:
    """Any program may print a line in brackets, so one that is not git must also give git's count of files."""
    by_git = {act.call for act in effects.of(GitAct)}
    found: dict[str, Announced] = {}
    for call, events in {effect.call: effect.events for effect in effects.all}.items():
        if not all(program.shows for program in invocations(call.name, call.arguments)):
            for hash, subject, count in _ANNOUNCED.findall(printed_in(session, events)):
                if count or call in by_git:
                    found.setdefault(hash, Announced(call, hash, subject.strip()))
    return list(found.values())


def printed_in(session: Session, events: tuple[str, ...]) -> str:
    """A job in the background prints in the polls that follow."""
    payloads = (session.event(id).payload for id in events)
    return "\n".join(printed(payload) for payload in payloads if isinstance(payload, ToolResult))
