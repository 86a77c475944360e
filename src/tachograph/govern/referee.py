"""Applies a policy to a call, in the light of its session. The hook and the in-process guard both ask here."""

import os
import re
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

import msgspec
from msgspec.structs import replace

from tachograph.actions.places import resolve
from tachograph.actions.risk.assess import assess, decoded
from tachograph.actions.risk.assessment import CHANGES, Assessment, Signal, Verdict, total
from tachograph.actions.risk.flow import Trail, personal_data, source_of
from tachograph.actions.workspace.disk import Disk, is_known
from tachograph.evidence.keys import Key
from tachograph.evidence.redaction import Redactor
from tachograph.govern.history import History, known_secrets
from tachograph.govern.policy import Policy
from tachograph.govern.ruling import Objection, Ruling, object_to
from tachograph.model.errors import TachographError
from tachograph.model.values import Json, plain, text_of

Check: TypeAlias = Callable[[Ruling], "str | tuple[str, str] | None"]
"""Given the ruling so far, it may make it stricter: it returns a verdict, a verdict and a reason, or None."""


class Referee:
    def __init__(self, policy: Policy, checks: Sequence[Check] = ()) -> None:
        self.policy = policy
        self.rules = policy.rulebook
        self.checks = [*map(_load_check, policy.checks), *checks]

    def assess(self, name: str, arguments: Json, cwd: str | None, history: History) -> Assessment:
        hints, disk = history.trail.hints(name), _disk(history.workspace or cwd)
        return assess(
            name,
            arguments,
            cwd,
            workspace_root=history.workspace,
            annotations=hints,
            rules=self.rules,
            disk=disk,
            authorship=history.authorship,
        )

    def rule(
        self, name: str, arguments: Json, cwd: str | None, history: History, key: Key, allowed: Set[str] = frozenset()
    ) -> Ruling:
        """The strictest of what the score, the rules, the budgets and the checks say. It changes nothing.

        `allowed` are the marks of the risks that the user has excused for good.
        """

        def mark(signal: Signal) -> str:
            subject = [str(signal.command), signal.command.cwd] if signal.command else [name, signal.path or arguments]
            about = [history.workspace or cwd, signal.rule, *subject]
            return key.mac("allowance", msgspec.json.encode(plain(about), order="sorted"))[:24]

        policy, trail = self.policy, history.trail
        call = self.assess(name, arguments, cwd, history)
        objections: list[Objection] = []
        for number, rule in enumerate(policy.rules, 1):
            if rule.then is Verdict.TRANSFORM and rule.when.holds(name, call, trail.labels):
                rewritten = rule.rewritten(decoded(arguments))
                if rewritten != decoded(arguments):
                    arguments, call = rewritten, self.assess(name, rewritten, cwd, history)
                    objections.append(
                        Objection(rule.then, rule.reason or "The policy rewrites this call", f"policy-{number}")
                    )
        redacted = _redacted([arguments, *call.spelt], trail, key) if call.leaves_machine else None
        if later := list(trail.signals(name, redacted, call, self.rules)):
            signals = sorted([*call.signals, *later], key=lambda signal: -signal.score)
            call = replace(call, signals=tuple(signals), risk_score=max(call.risk_score, total(signals)))
        for number, rule in enumerate(policy.rules, 1):
            if rule.then is Verdict.TRANSFORM or not rule.when.holds(name, call, trail.labels):
                continue
            if rule.then is not Verdict.ALLOW:
                reason = rule.reason or f"Rule {number} of the policy says “{rule.then}”"
                objections.append(Objection(rule.then, reason, f"policy-{number}"))
            if not rule.then.stops:
                call = _only(call, [signal for signal in call.signals if not rule.when.covers(signal, call)])
        if allowed and policy.thresholds.verdict(call.risk_score) is Verdict.ESCALATE:
            call = _only(call, [signal for signal in call.signals if mark(signal) not in allowed])
        if policy.thresholds.verdict(call.risk_score) is Verdict.ESCALATE:
            word, workspace = history.word, resolve(history.workspace or cwd or "", "/")
            call = _only(call, [signal for signal in call.signals if not word.cover(signal, call, workspace)])
        verdict = policy.thresholds.verdict(call.risk_score)
        grave = [each for each in call.signals if each.score >= min(policy.thresholds.warn, call.signals[0].score)]
        marks = tuple(map(mark, grave)) if verdict is Verdict.ESCALATE else ()
        objections += [*self._protected(call), *self.overspent(history)]
        ruling = object_to(Ruling(name, arguments, verdict, call, excusable=marks), objections)
        for check in self.checks:
            ruling = object_to(ruling, _opinion(check, ruling))
        return ruling

    def note_call(self, ruling: Ruling, cwd: str | None, history: History, call_id: str | None = None) -> None:
        """The call goes ahead. It has an id if its end will be told to the history's `authorship`."""
        call, authorship = ruling.assessment, history.authorship
        history.trail.note_call(ruling.tool_name, call, history.workspace or cwd, self.rules)
        if call.classification.effect == "read_only" or not (disk := _disk(history.workspace or cwd)):
            return
        authorship.note_moved(call.moves)
        named = (each.absolute for each in call.file_targets if each.access == "write" and not call.moves)
        written = [Path(disk.local(path)) for path in named if is_known(path)]
        for path in (*written, *map(Path, call.reverts)):
            (authorship.note_rewritten if os.path.lexists(path) else authorship.note_made)(path)
        for text in call.filled.values():
            authorship.note_composed(text)
        if call_id:
            is_a_loss = any(signal.name == "lose-work" for signal in call.signals)
            authorship.drafts.note_start(call_id, written, [Path(each) for each in call.reverts if is_a_loss])
            if _makes_files_of_its_own(call):
                authorship.note_start(call_id)

    def note_result(
        self, name: str, arguments: Json, output: Json, cwd: str | None, history: History, key: Key
    ) -> None:
        text = Redactor(key).encode(output)
        personal = ["personal"] if self._asks_after_personal and personal_data(text) else []
        if personal or "[secret:" in text:
            source = source_of(name, assess(name, arguments, cwd, workspace_root=history.workspace, rules=self.rules))
            history.trail.note_result(source, text, personal)
        if "[new branch]" in text:
            for branch in _branches_made(assess(name, arguments, cwd, rules=self.rules), text):
                history.authorship.note_branch(branch)

    @property
    def _asks_after_personal(self) -> bool:
        return any("personal" in rule.when.after for rule in self.policy.rules)

    def _protected(self, call: Assessment) -> Iterator[Objection]:
        paths = self.policy.protected_paths
        for target in call.file_targets if self.policy.protected else ():
            if target.access in CHANGES:
                names = aliases(target.absolute)
                above = target.access in ("erase", "move") and any(map(paths.lie_below, names))
                if above or any(map(paths.cover, names)):
                    yield Objection(Verdict.DENY, f"{target.path} is protected by the policy", "protected")

    def overspent(self, history: History) -> Iterator[Objection]:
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
                yield Objection(budgets.then, f"The session has used up its budget of {amount}", "budgets")
            elif limit is not None and (used is None or (spent.unpriced and "$" in amount)):
                reason = f"The budget of {amount} cannot be checked, as usage or a price is unknown"
                yield Objection(Verdict.WARN, reason, "budgets")


def _disk(workspace: str | None) -> Disk | None:
    """None for a call from another machine."""
    return Disk(workspace) if workspace and os.path.isdir(workspace) else None  # noqa: PTH112


def _makes_files_of_its_own(call: Assessment) -> bool:
    """What appears while a subagent works, or comes out of a stash, may be the user's."""
    unstashes = any("stash" in each.args and not {"pop", "apply"}.isdisjoint(each.args) for each in call.commands)
    return call.classification.mechanism != "file" and "agent" not in call.classification.role and not unstashes


def _branches_made(call: Assessment, output: str) -> Iterator[str]:
    """Each with its remote. A fetch reports new branches in the same words, but puts the remote's name before them."""
    pushes = [each.args for each in call.commands if each.program == "git" and each.args[:1] == ["push"]]
    remotes = {next((word for word in args[1:] if word[:1] != "-"), "origin") for args in pushes}
    for remote in remotes if len(remotes) == 1 else ():
        yield from (f"{remote}/{name}" for name in re.findall(r"\[new branch\] +\S{1,200} +-> ([\w./-]+)", output))


def _only(call: Assessment, kept: list[Signal]) -> Assessment:
    return replace(call, signals=tuple(kept), risk_score=total(kept)) if len(kept) < len(call.signals) else call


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


def _opinion(check: Check, ruling: Ruling) -> list[Objection]:
    name = getattr(check, "__name__", "check")
    try:
        answer = check(ruling)
        if answer is None:
            return []
        verdict, reason = (answer, f"The policy's {name} says “{answer}”") if isinstance(answer, str) else answer
        return [] if verdict == Verdict.ALLOW else [Objection(Verdict(verdict), text_of(reason), name)]
    except Exception as error:  # A policy that cannot answer has not said yes.
        reason = f"The policy's {name} failed ({type(error).__name__}: {error}); fix or remove it"
        return [Objection(Verdict.DENY, reason, name)]


def _load_check(reference: str) -> Check:
    import runpy

    file, _, function = reference.rpartition(":")
    try:
        check: Check = runpy.run_path(file)[function]
    except Exception as error:
        raise TachographError(f"cannot load the check {reference} ({type(error).__name__}: {error})") from error
    return check
