"""A policy: the `gate` section of the config. With no section, the defaults stop what scores 60 or more."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, get_args

from msgspec import Meta, Struct

from tachograph.actions.patterns import Paths, Words, words_of
from tachograph.actions.places import Scope
from tachograph.actions.risk.assessment import Assessment, Signal, Thresholds, Verdict
from tachograph.actions.risk.tools import names_of
from tachograph.actions.rulebook import Effect, Rulebook, Rules, built_in
from tachograph.actions.shell import Command
from tachograph.config import settings
from tachograph.config.yaml_files import parsed
from tachograph.model.errors import TachographError
from tachograph.model.values import Json

Names = str | list[str]
"""A list, or one string with spaces between the names."""

_LABELS = ("secret", "personal", "untrusted")
_VOCABULARY: dict[str, Sequence[str]] = {
    "access": ("list", "search", "read", "execute", "write", "permit", "move", "delete", "erase"),
    "mechanism": ("shell", "file", "http", "database", "code", "mcp", "function"),
    "effect": get_args(Effect),
    "scope": list(Scope),
    "label": _LABELS,
    "after": _LABELS,
}


def listed(names: Names) -> list[str]:
    return names.split() if isinstance(names, str) else names


def _any_of(names: Names, words: Iterable[str]) -> bool:
    return Words("|".join(name.replace(" ", "?") for name in listed(names))).all_in({word.lower() for word in words})


def _kinds(access: str) -> tuple[str, ...]:
    return (access, "delete") if access == "erase" else (access,)


class When(Struct, forbid_unknown_fields=True):
    """Every condition that is given must hold, by any one of its values."""

    tool: Names = ""
    run: Names = ""
    args: str = ""
    path: Names = ""
    access: Names = ""
    host: Names = ""
    mechanism: Names = ""
    effect: Names = ""
    scope: Names = ""
    role: Names = ""
    action: Names = ""
    capability: Names = ""
    structure: Names = ""
    label: Names = ""
    after: Names = ""
    """A label of something that the session saw earlier."""
    mitre: Names = ""
    min_score: int = 0
    min_amount: float | None = None

    def verify(self, rules: Rulebook) -> None:
        """A misspelt value would leave its rule idle, and nobody would know."""
        capabilities = [word for action in rules.actions.values() for word in action.capability.split()]
        vocabulary = {
            **_VOCABULARY,
            "action": [*rules.actions],
            "capability": [*dict.fromkeys(capabilities), "elevated", "credentials", "database"],
        }
        for key, known in vocabulary.items():
            for value in listed(getattr(self, key)):
                if not _any_of([value], known):
                    raise TachographError(
                        f"a rule of the policy: there is no {key} {value!r}; {settings.nearest(value, known)}"
                    )

    def holds(self, name: str, call: Assessment, seen: Iterable[str]) -> bool:
        facts: dict[str, Iterable[str]] = {
            "tool": names_of(name) if self.tool else (),
            "host": call.hosts,
            "label": call.labels,
            "after": seen,
            "mitre": [each for technique in call.mitre for each in (technique, technique.partition(".")[0])],
        }
        for dimension in call.classification.__struct_fields__:
            value = getattr(call.classification, dimension)
            facts[dimension] = [value] if isinstance(value, str) else value
        return (
            all(_any_of(wanted, fact) for key, fact in facts.items() if (wanted := getattr(self, key)))
            and call.risk_score >= self.min_score
            and (self.min_amount is None or (call.amount or 0) >= self.min_amount)
            and (not (self.run or self.args) or any(map(self._is_command, call.commands)))
            and (not (self.path or self.access) or bool(self._files(call)))
        )

    def covers(self, signal: Signal, call: Assessment) -> bool:
        """Allowing `git` must not allow whatever is typed after `git status &&`."""
        if (self.run or self.args) and not (signal.command and self._is_command(signal.command)):
            return False
        if (self.path or self.access) and signal.path not in self._files(call):
            return False
        if self.host:
            reaching = signal.command is None or any(host in str(signal.command) for host in call.hosts)
            return reaching and signal.path is None and all(_any_of(self.host, [host]) for host in call.hosts)
        return not self.mitre or _any_of(self.mitre, [*signal.mitre, *(each[:5] for each in signal.mitre)])

    def _is_command(self, command: Command) -> bool:
        named = not self.run or _any_of(self.run, [command.program])
        return named and Words(self.args).all_in(words_of(command.args))

    def _files(self, call: Assessment) -> list[str]:
        paths = Paths.written(listed(self.path))
        return [
            target.absolute
            for target in call.file_targets
            if (not self.path or paths.cover(target.absolute))
            and (not self.access or _any_of(self.access, _kinds(target.access)))
        ]


class Rule(Struct, forbid_unknown_fields=True):
    when: When
    then: Verdict
    reason: str = ""
    set: dict[str, Json] = {}
    replace: dict[str, str] = {}
    """For `transform`: arguments to set, and text to replace in the others."""

    def __post_init__(self) -> None:
        if (self.then is Verdict.TRANSFORM) != bool(self.set or self.replace):
            raise ValueError("`set` or `replace` goes with `then: transform`, and only with that")

    def rewritten(self, arguments: Json) -> Json:
        changed = self._replaced(arguments)
        return {**changed, **self.set} if isinstance(changed, dict) else changed

    def _replaced(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {key: self._replaced(member) for key, member in value.items()}
        if isinstance(value, list):
            return [self._replaced(member) for member in value]
        for old, new in self.replace.items() if isinstance(value, str) else ():
            value = (
                new.join(part.replace(old, new) for part in value.split(new)) if old in new else value.replace(old, new)
            )
        return value


class Budgets(Struct, forbid_unknown_fields=True):
    """For one session."""

    calls: int | None = None
    tokens: int | None = None
    cost_usd: float | None = None
    then: Verdict = Verdict.ESCALATE


class Policy(Struct, forbid_unknown_fields=True, dict=True):
    rules: list[Rule] = []
    protected: Names = ""
    """Paths that may be read, and not changed."""
    thresholds: Thresholds = Thresholds()
    budgets: Budgets | None = None
    classify: Rules | None = None
    """Laid over the built-in rules."""
    checks: list[str] = []
    """Python functions with a say in every call, each as `file.py:function`."""
    deadline_seconds: Annotated[float, Meta(gt=0, le=20)] = 10
    """With starting and recording, this stays inside the time that `init` tells the agent to wait."""

    @cached_property
    def rulebook(self) -> Rulebook:
        return built_in().extended(self.classify) if self.classify else built_in()

    @cached_property
    def protected_paths(self) -> Paths:
        return Paths.written(listed(self.protected))


def missing_config(path: Path, agent: str) -> str:
    return (
        f"the policy {path}, which `init --config` named, is missing. If the project has moved, run "
        f"`tachograph init {agent} --config FILE` there again"
    )


def load_policy(
    source: "Policy | Mapping[str, Json] | str | os.PathLike[str] | None" = None, cache: Path | None = None
) -> Policy:
    """From the content of a `gate` section, from a config file, or else from the user's own config."""
    if isinstance(source, Policy):
        return source
    if isinstance(source, Mapping):
        policy = settings.checked(source, Policy, "gate", "the policy")
    else:
        path = Path(source) if source else settings.config_path()
        config = settings.overridden(parsed(path, settings.read, cache) if source or path.exists() else {})
        policy = settings.checked(config.get("gate") or {}, Policy, "gate", path)
        policy.checks = [str(path.absolute().parent / Path(check).expanduser()) for check in policy.checks]
    rulebook = policy.rulebook
    for rule in policy.rules:
        rule.when.verify(rulebook)
    return policy
