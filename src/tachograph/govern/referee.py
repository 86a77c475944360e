"""Applies a policy to a call, in the light of its session. The hook and the in-process guard both ask here."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TypeAlias

import msgspec
from msgspec.structs import replace

from tachograph.actions.places import resolve
from tachograph.actions.risk.assess import assess, decoded
from tachograph.actions.risk.assessment import CHANGES, Assessment, Verdict, total
from tachograph.actions.risk.flow import Trail, personal_data, source_of
from tachograph.evidence.keys import Key
from tachograph.evidence.redaction import Redactor
from tachograph.govern.history import History, known_secrets
from tachograph.govern.policy import Policy
from tachograph.govern.ruling import Ruling, object_to
from tachograph.model.errors import TachographError
from tachograph.model.values import Json, text_of

Check: TypeAlias = Callable[[Ruling], "str | tuple[str, str] | None"]
"""Given the ruling so far, it may make it stricter: it returns a verdict, a verdict and a reason, or None."""


class Referee:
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


def aliases(path: str) -> set[str]:
    """A path, and what it leads to through links."""
    with suppress(OSError, ValueError):
        return {path, resolve(os.path.realpath(os.path.expanduser(path)), "/")}  # noqa: PTH111
    return {path}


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
