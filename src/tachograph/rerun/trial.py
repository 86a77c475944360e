"""One change tried on many sessions, and how often each finding occurs before and after it."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct

from tachograph.analysis.diagnose import diagnose
from tachograph.model.diagnosis import Diagnosis
from tachograph.model.errors import TachographError
from tachograph.model.payloads import UserMessage
from tachograph.model.session import Session
from tachograph.rerun.fork import Fork
from tachograph.rerun.runner import Diverged, Rerun


class Attempt(Struct, frozen=True):
    """One session's fork."""

    fork: str | None = None
    findings: tuple[str, ...] = ()
    stubbed: bool = False
    """A tool was called in a way that the record does not hold, so the model was given a made-up result."""
    stopped: str | None = None
    """Why it did not run to its end."""


class Outcome(Struct, frozen=True, omit_defaults=True):
    session: str
    name: str
    recorded: tuple[str, ...]
    changed: Attempt
    unchanged: Attempt | None = None

    @property
    def stopped(self) -> str | None:
        return self.changed.stopped or (self.unchanged.stopped if self.unchanged else None)


def try_on(session: Session, fork: Fork, command: Sequence[str], *, control: bool = False, **rules: Any) -> Outcome:
    """With `control`, the model is also asked again with no change, which shows what chance alone would do."""
    changed = _attempt(session, fork, command, rules)
    unchanged = _attempt(session, Fork(), command, rules) if control and not changed.stopped else None
    return Outcome(session.id, session.name, _types(diagnose(session)), changed, unchanged)


def _attempt(session: Session, fork: Fork, command: Sequence[str], rules: dict[str, Any]) -> Attempt:
    try:
        rerun = Rerun(session, fork=fork, quiet=True, **rules)
        status = rerun.run([_filled(word, session) for word in command])
    except (Diverged, TachographError) as error:
        return Attempt(stopped=str(error))
    # A program that crashed would have no finding but the crash, and so pass for a cure.
    stopped = f"the program ended with exit status {status}" if status else None
    return Attempt(rerun.session.id, _types(rerun.diagnosis), rerun.has_stubbed, stopped)


def _filled(word: str, session: Session) -> str:
    """Only a whole word is replaced, so that what a user once typed cannot become a part of a script."""
    if word != "{input}":
        return session.name if word == "{session}" else word
    text = next((event.payload.text for event in session.of(UserMessage)), None)
    if text is None or text.startswith("-") or "\0" in text or len(os.fsencode(text)) > 100_000:
        raise TachographError("it has no first message that can be given as an argument")
    return text


def _types(diagnosis: Diagnosis) -> tuple[str, ...]:
    return tuple(sorted({finding.type for finding in diagnosis.findings}))


def tally(outcomes: Iterable[Outcome]) -> dict[str, Counter[str]]:
    """For each type of finding, how many sessions have it in each column. Those that stopped are in none."""
    counts: dict[str, Counter[str]] = {}
    for each in (each for each in outcomes if not each.stopped):
        control = each.unchanged.findings if each.unchanged else ()
        for column, types in {
            "recorded": each.recorded,
            "unchanged": control,
            "changed": each.changed.findings,
        }.items():
            for type in types:
                counts.setdefault(type, Counter())[column] += 1
    return dict(sorted(counts.items(), key=lambda pair: (-pair[1].total(), pair[0])))
