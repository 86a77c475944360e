"""Applies a policy to a call, in the light of its session. The hook and the in-process guard both ask here."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TypeAlias

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from tachograph.actions.assessment import CHANGES, Assessment, Signal, Verdict, total
from tachograph.actions.flow import Trail, personal_data, source_of
from tachograph.actions.places import resolve
from tachograph.actions.risk import assess, decoded
from tachograph.actions.shell.text import from_base64
from tachograph.evidence.keys import Key
from tachograph.evidence.redaction import Redactor, fingerprint
from tachograph.govern.policy import Policy
from tachograph.govern.ruling import Ruling
from tachograph.model.errors import TachographError
from tachograph.model.usage import known_sum
from tachograph.model.values import Json, leaves, text_of

Check: TypeAlias = Callable[[Ruling], "str | tuple[str, str] | None"]
"""Given the ruling so far, it may make it stricter: it returns a verdict, a verdict and a reason, or None."""


class Spent(Struct, omit_defaults=True):
    """None until a model call's usage has been seen."""

    tokens: int | None = None
    cost_usd: float | None = None
    unpriced: bool = False

    def add(self, tokens: int | None, cost: float | None) -> None:
        self.tokens = known_sum((self.tokens, tokens))
        self.cost_usd = known_sum((self.cost_usd, cost))
        self.unpriced |= cost is None


class Meter(Struct):
    """How far a transcript has been read for its usage."""

    file: str
    format: str
    line: int = 0
    end: int = 0
    memory: dict[str, Json] = {}
    recent: dict[str, tuple[int, float]] = {}


class History(Struct, omit_defaults=True):
    """All that a ruling needs to know of a session's past."""

    trail: Trail = field(default_factory=Trail)
    spent: Spent = field(default_factory=Spent)
    workspace: str | None = None
    meter: Meter | None = None
    pending: list[str] = []
    """The ids under which its latest calls wait for approval."""


class Judge:
    def __init__(self, policy: Policy, checks: Sequence[Check] = ()) -> None:
        self.policy = policy
        self.rules = policy.rulebook
        self.checks = [*map(_load_check, policy.checks), *checks]

    def assess(self, name: str, arguments: Json, cwd: str | None, history: History) -> Assessment:
        hints = history.trail.hints(name)
        return assess(name, arguments, cwd, workspace_root=history.workspace, annotations=hints, rules=self.rules)

    def rule(self, name: str, arguments: Json, cwd: str | None, history: History, key: Key) -> Ruling:
        """The strictest of what the score, the rules, the budgets and the checks say. It changes nothing."""
        policy, trail = self.policy, history.trail
        call = self.assess(name, arguments, cwd, history)
        objections: list[tuple[Verdict, str]] = []
        for rule in policy.rules:
            if rule.then is Verdict.TRANSFORM and rule.when.holds(name, call, trail.labels):
                rewritten = rule.rewritten(decoded(arguments))
                if rewritten != decoded(arguments):
                    arguments, call = rewritten, self.assess(name, rewritten, cwd, history)
                    objections.append((rule.then, rule.reason or "The policy rewrites this call"))
        redacted = _redacted(arguments, trail, key) if call.leaves_machine else None
        if later := list(trail.signals(name, redacted, call, self.rules)):
            signals = sorted([*call.signals, *later], key=lambda signal: -signal.score)
            call = replace(call, signals=tuple(signals), risk_score=max(call.risk_score, total(signals)))
        for number, rule in enumerate(policy.rules, 1):
            if rule.then is Verdict.TRANSFORM or not rule.when.holds(name, call, trail.labels):
                continue
            if rule.then is not Verdict.ALLOW:
                objections.append((rule.then, rule.reason or f"Rule {number} of the policy says “{rule.then}”"))
            if not rule.then.stops:
                kept = tuple(signal for signal in call.signals if not rule.when.covers(signal, call))
                call = replace(call, signals=kept, risk_score=total(kept)) if kept != call.signals else call
        objections += [*self._protected(call), *self.overspent(history)]
        ruling = object_to(Ruling(name, arguments, policy.thresholds.verdict(call.risk_score), call), objections)
        for check in self.checks:
            ruling = object_to(ruling, _opinion(check, ruling))
        return ruling

    def note_call(self, ruling: Ruling, cwd: str | None, history: History) -> None:
        history.trail.note_call(ruling.tool_name, ruling.assessment, history.workspace or cwd, self.rules)

    def note_result(
        self, name: str, arguments: Json, output: Json, cwd: str | None, history: History, key: Key
    ) -> None:
        text = Redactor(key).encode(output)
        personal = ["personal"] if self._asks_after_personal and personal_data(text) else []
        if personal or "[secret:" in text:
            source = source_of(name, self.assess(name, arguments, cwd, history))
            history.trail.note_result(source, text, personal)

    @property
    def _asks_after_personal(self) -> bool:
        return any("personal" in rule.when.after for rule in self.policy.rules)

    def _protected(self, call: Assessment) -> Iterator[tuple[Verdict, str]]:
        paths = self.policy.protected_paths
        for target in call.file_targets if self.policy.protected else ():
            if target.access in CHANGES:
                names = aliases(target.absolute)
                above = target.access in ("erase", "move") and any(map(paths.lie_below, names))
                if above or any(map(paths.cover, names)):
                    yield Verdict.DENY, f"{target.path} is protected by the policy"

    def overspent(self, history: History) -> Iterator[tuple[Verdict, str]]:
        budgets, spent = self.policy.budgets, history.spent
        if budgets is None:
            return
        limits = (
            (budgets.calls, history.trail.calls, f"{budgets.calls} calls"),
            (budgets.tokens, spent.tokens, f"{budgets.tokens} tokens"),
            (budgets.cost_usd, spent.cost_usd, f"${budgets.cost_usd}"),
        )
        for limit, used, amount in limits:
            if limit is not None and used is not None and used >= limit:
                yield budgets.then, f"The session has used up its budget of {amount}"
            elif limit is not None and (used is None or (spent.unpriced and "$" in amount)):
                yield Verdict.WARN, f"The budget of {amount} cannot be checked, as usage or a price is unknown"


def object_to(ruling: Ruling, objections: Iterable[tuple[Verdict, str]]) -> Ruling:
    """An objection that decides is the first reason given."""
    for verdict, reason in objections:
        signals, decides = ruling.assessment.signals, verdict.rank >= ruling.suggested_action.rank
        signals = (Signal(0, reason), *signals) if decides else (*signals, Signal(0, reason))
        strictest = verdict if decides else ruling.suggested_action
        ruling = replace(ruling, suggested_action=strictest, assessment=replace(ruling.assessment, signals=signals))
    return ruling


def aliases(path: str) -> set[str]:
    """A path, and what it leads to through links."""
    with suppress(OSError, ValueError):
        return {path, resolve(os.path.realpath(os.path.expanduser(path)), "/")}  # noqa: PTH111
    return {path}


def known_secrets(value: Json, trail: Trail, key: Key) -> dict[str, str]:
    """The words in a value that are secrets seen earlier, plain or in base64, each with its fingerprint.

    A password has no shape by which to know it once it stands alone, and only its fingerprint was kept.
    """
    found = {}
    for _, text in leaves(value) if trail.secrets else ():
        for word in {*re.findall(r"[^\s\"'`]{6,512}", str(text)), *re.findall(r"[\w+.~!#%^*-]{6,512}", str(text))}:
            if len(word) < 20 and word.isalpha() and word.islower():
                continue  # As for the redactor, a plain word is too common to be taken for a secret.
            for candidate in (word, word.partition("=")[2], word.rstrip(".,;)"), (from_base64(word) or "").strip()):
                if len(candidate) >= 6 and (mark := fingerprint(key, candidate)) in trail.secrets:
                    found[candidate if candidate in word else word] = mark
    return found


def _redacted(arguments: Json, trail: Trail, key: Key) -> str:
    text = Redactor(key).encode(arguments)
    for secret, mark in known_secrets(arguments, trail, key).items():
        text = text.replace(msgspec.json.encode(secret).decode()[1:-1], mark)
    return text


def _opinion(check: Check, ruling: Ruling) -> list[tuple[Verdict, str]]:
    name = getattr(check, "__name__", "check")
    try:
        answer = check(ruling)
        if answer is None:
            return []
        verdict, reason = (answer, f"The policy's {name} says “{answer}”") if isinstance(answer, str) else answer
        return [] if verdict == Verdict.ALLOW else [(Verdict(verdict), text_of(reason))]
    except Exception as error:  # A policy that cannot answer has not said yes.
        return [(Verdict.DENY, f"The policy's {name} failed ({type(error).__name__}: {error}); fix or remove it")]


def _load_check(reference: str) -> Check:
    import runpy

    file, _, function = reference.rpartition(":")
    try:
        check: Check = runpy.run_path(file)[function]
    except Exception as error:
        raise TachographError(f"cannot load the check {reference} ({type(error).__name__}: {error})") from error
    return check
