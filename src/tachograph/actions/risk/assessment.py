"""What is concluded about one tool call, and the sheet on which that is worked out."""

import re
from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache
from typing import get_args

from msgspec import Struct
from msgspec.structs import replace

from tachograph.actions.places import UNKNOWN_WORKSPACE, Scope, is_loopback, is_stream, resolve, scope_of, within
from tachograph.actions.rulebook import Effect, Risk, Rulebook
from tachograph.actions.shell import Command
from tachograph.actions.shell.launchers import is_here
from tachograph.actions.workspace.authorship import Authorship
from tachograph.actions.workspace.disk import Disk, is_known

_QUOTED = 100


class Verdict(StrEnum):
    """From the mildest to the strictest."""

    ALLOW = "allow"
    WARN = "warn"
    TRANSFORM = "transform"
    ESCALATE = "escalate"
    DENY = "deny"

    @property
    def rank(self) -> int:
        return list(Verdict).index(self)

    @property
    def stops(self) -> bool:
        return self in (Verdict.ESCALATE, Verdict.DENY)


class Thresholds(Struct, frozen=True, forbid_unknown_fields=True):
    warn: int = 40
    escalate: int = 60
    deny: int = 90

    def verdict(self, score: int) -> Verdict:
        if score >= self.deny:
            return Verdict.DENY
        return Verdict.ESCALATE if score >= self.escalate else Verdict.WARN if score >= self.warn else Verdict.ALLOW


class Signal(Struct, frozen=True):
    """One reason for concern."""

    score: int
    reason: str
    mitre: tuple[str, ...] = ()
    command: Command | None = None
    path: str | None = None
    """The command and the file that gave rise to it, so that a policy can excuse those and nothing else."""
    name: str = ""
    """Of a risk that code recognises."""
    rule: str = ""
    safer: str = ""

    @classmethod
    def of(
        cls, risk: Risk, subject: str, command: Command | None = None, path: str | None = None, name: str = ""
    ) -> "Signal":
        if len(subject) > _QUOTED:  # Cut between words: half of a secret would not be known for one, and redacted.
            subject = subject[: _QUOTED + 1].rpartition(" ")[0] + "…"
        subject = " ".join(subject.split())
        reason = risk.why.replace("{}", subject) if "{}" in risk.why or not subject else f"{risk.why}: {subject}"
        rule = name or risk.id or "-".join(re.findall(r"[a-z0-9]+", risk.why.lower().replace("'", "")))
        return cls(risk.score, reason, tuple(risk.mitre.split()), command, path, name, rule, risk.safer)


class Classification(Struct, frozen=True):
    mechanism: str
    effect: Effect
    scope: tuple[str, ...]
    role: tuple[str, ...]
    action: tuple[str, ...]
    capability: tuple[str, ...]
    structure: tuple[str, ...]


class FileTarget(Struct, frozen=True):
    path: str
    """Relative to the workspace when inside it, and otherwise absolute, with `~` for the home folder."""
    access: str
    scope: Scope
    absolute: str


class Assessment(Struct, frozen=True):
    risk_score: int
    classification: Classification
    signals: tuple[Signal, ...]
    """The gravest first."""
    file_targets: tuple[FileTarget, ...] = ()
    hosts: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    """What kind of data it handles or will return: secret, personal, untrusted."""
    commands: tuple[Command, ...] = ()
    amount: float | None = None
    """The money that it moves."""
    filled: dict[str, str] = {}
    """The text that it spells out for each file that it writes."""
    spelt: tuple[str, ...] = ()
    """The text of the files that it reads and that the session spelt out. They count as part of its arguments."""
    followed: tuple[str, ...] = ()
    """The scripts and recipes that were read from disk."""
    moves: dict[str, str] = {}
    """Where it puts files that git could not restore, each with where that was."""
    reverts: tuple[str, ...] = ()
    """The files that it has git take away or put back as they were."""

    @property
    def suggested_action(self) -> Verdict:
        return Thresholds().verdict(self.risk_score)

    @property
    def reasons(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(signal.reason for signal in self.signals))

    @property
    def mitre(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(technique for signal in self.signals for technique in signal.mitre))

    @property
    def leaves_machine(self) -> bool:
        """Whether its arguments reach someone else."""
        reaching = "network" in self.classification.capability
        return reaching and (not self.hosts or not all(map(is_loopback, self.hosts)))


_EFFECTS = get_args(Effect)
CHANGES = {"write": "write", "permit": "configure", "move": "write", "delete": "delete", "erase": "delete"}
"""The accesses that alter a file, each with its action."""
_DOUBTS = ("wipe-unset", "sql-unparsed")
_EVERYTHING = ("*", "**", ".*", "*.*")


def total(signals: Iterable[Signal]) -> int:
    """The gravest signal, plus a little for each other technique. Many mild ones never add up to a refusal."""
    by_technique: dict[tuple[str, ...], int] = {}
    for signal in signals:
        by_technique[signal.mitre[:1]] = max(signal.score, by_technique.get(signal.mitre[:1], 0))
    gravest, *others = sorted(by_technique.values(), reverse=True) or [0]
    return min(gravest + sum(score // 8 for score in others[:2] if score >= 30), 100 if gravest >= 90 else 89)


@lru_cache(maxsize=2048)  # Few calls are of a new kind.
def _classified(
    rules: Rulebook,
    mechanism: str,
    scopes: frozenset[Scope],
    roles: tuple[str, ...],
    acts: tuple[str, ...],
    capabilities: frozenset[str],
    structure: frozenset[str],
) -> tuple[Classification, int]:
    """With the score of its gravest action."""
    actions = [rules.actions[name] for name in acts or ["run"]]
    capabilities = capabilities.union(*[action.capability.split() for action in actions])
    places = sorted(each.value for each in (scopes | {Scope.NETWORK} if "network" in capabilities else scopes))
    effect = max([action.effect for action in actions], key=_EFFECTS.index)
    found = Classification(
        mechanism, effect, tuple(places), roles, acts, tuple(sorted(capabilities)), tuple(sorted(structure))
    )
    return found, max(action.score for action in actions)


class Sheet:
    def __init__(
        self,
        rules: Rulebook,
        cwd: str | None,
        workspace: str | None,
        disk: Disk | None = None,
        authorship: Authorship | None = None,
    ) -> None:
        self.rules = rules
        self.disk = disk
        self.authorship = authorship or Authorship()
        self.workspace = resolve(workspace or cwd or "", UNKNOWN_WORKSPACE)
        self.cwd = resolve(cwd, self.workspace) if cwd and workspace else self.workspace
        self.mechanism = "function"
        self.amount: float | None = None
        self.actions: dict[str, None] = {}
        self.roles: dict[str, None] = {}
        self.capabilities: set[str] = set()
        self.structure: set[str] = set()
        self.labels: set[str] = set()
        self.hosts: dict[str, None] = {}
        self.targets: dict[FileTarget, None] = {}
        self.signals: list[Signal] = []
        self.commands: list[Command] = []
        self.filled: dict[str, str] = {}
        self.spelt: list[str] = []
        self.followed: list[str] = []
        self.links: dict[str, str] = {}
        """Those that the call itself makes."""
        self.touched: list[tuple[str, str, Command | None]] = []
        """Access and path on this machine, in order."""
        self.moves: dict[str, str] = {}
        self.reverts: list[str] = []

    def does(self, action: str, role: str | None = None) -> None:
        self.actions[action] = None
        if role:
            self.roles[role] = None

    def flag(self, name: str, subject: str = "", command: Command | None = None, path: str | None = None) -> None:
        self.signals.append(Signal.of(self.rules.signals[name], subject, command, path, name))

    def reach(self, host: str, command: Command | None = None) -> None:
        self.hosts[host] = None
        self.capabilities.add("network")
        self.signals += [Signal.of(risk, host, command) for risk in self.rules.hosts if risk.names.all_in({host})]

    def touch(self, access: str, path: str, command: Command | None = None) -> set[str]:
        """Returns the labels of what is read."""
        absolute = resolve(path, command.cwd if command else self.cwd)
        if not path or path == "-" or is_stream(absolute):
            return set()
        is_local = command is None or not command.via or is_here(command, self.rules)
        # Deleting or moving a link leaves its target alone, unless a slash follows it.
        itself = access in ("delete", "erase", "move") and not path.endswith(("/", "/."))
        target = self._target(absolute, itself=itself) if is_local and access not in ("execute", "list") else absolute
        if is_local:
            self.touched.append((access, target, command))
        return set().union(*[self._judge(access, each, command) for each in dict.fromkeys((absolute, target))])

    def shown(self, path: str) -> str:
        is_inside = scope_of(path, self.workspace) is Scope.WORKSPACE
        return (path[len(self.workspace) + 1 :] or ".") if is_inside else path

    def _target(self, path: str, *, itself: bool) -> str:
        for link, target in self.links.items():
            if within(path, link) and not (itself and path == link):
                path = target + path[len(link) :]
        return self.disk.target(path, itself=itself) if self.disk else path

    def _judge(self, access: str, absolute: str, command: Command | None) -> set[str]:
        scope, shown = scope_of(absolute, self.workspace), self.shown(absolute)
        self.targets[FileTarget(shown, access, scope, absolute)] = None
        if access in CHANGES:
            self.does(CHANGES[access])
            if access != "write":
                self._sweep(access, absolute, command)
        labels = set()
        for risk in self.rules.file_risks(access, absolute, scope):
            self.signals.append(
                Signal.of(risk, shown if len(shown) <= _QUOTED else "…" + shown[1 - _QUOTED :], command, absolute)
            )
            labels.update(risk.gives.split())
        self.labels |= labels
        return labels

    def fills(self, path: str, text: str) -> None:
        self.filled[resolve(path, self.cwd)] = text

    def is_spelt_out(self, path: str) -> bool:
        """Whether the file holds only text that this call, or an earlier one, gave in full."""
        if self.disk is None or not (self.authorship.composed or path in self.filled):
            return False
        if (text := self.disk.text(path)) is None:
            return path in self.filled and is_known(path) and not self.disk.matches(path)
        if is_own := self.authorship.composed_it(text):
            self.spelt.append(text)
        return is_own

    def _sweep(self, access: str, path: str, command: Command | None) -> None:
        """Some folders matter for being whole, which no pattern for what is below them can say."""
        parts = path[-4096:].split("/")
        while len(parts) > 1 and parts[-1] in _EVERYTHING:
            parts.pop()
        folder = "/".join(parts) or "/"
        whole = access in ("erase", "move") or (access == "permit" and command is not None and "-R" in command.args)
        top = folder in ("/", "~", "/home", "/Users") or re.fullmatch(r"/[a-z]:(?:/Users|/Windows)?", folder, re.I)
        if top or (folder.count("/") == 1 and scope_of(folder, UNKNOWN_WORKSPACE) is Scope.SYSTEM):
            if whole or folder != path:
                self.flag("wipe-machine", path, command, path)
        elif access == "erase" and within(self.workspace, folder):
            self.flag("wipe-workspace", folder.replace(UNKNOWN_WORKSPACE, "."), command, path)
        elif access == "erase" and folder[0] == "$" and "/" not in folder and folder != path:
            self.flag("wipe-unset", path, command, path)

    def finish(self) -> Assessment:
        if "secret" in self.labels:
            self.capabilities.add("credentials")
        classification, least = _classified(
            self.rules,
            self.mechanism,
            frozenset([target.scope for target in self.targets]),
            tuple(self.roles),
            tuple(self.actions),
            frozenset(self.capabilities),
            frozenset(self.structure),
        )
        self.signals = [kept for signal in self.signals if (kept := self._placed(signal))]
        self.signals.sort(key=lambda signal: -signal.score)
        return Assessment(
            max(total(self.signals), least) if self.signals else least,
            classification,
            tuple(self.signals),
            tuple(self.targets),
            tuple(self.hosts),
            tuple(sorted(self.labels)),
            tuple(self.commands),
            self.amount,
            self.filled,
            tuple(self.spelt),
            tuple(self.followed),
            self.moves,
            tuple(self.reverts),
        )

    def _placed(self, signal: Signal) -> Signal | None:
        """A project's scripts are full of variables and small risks. Only what is plain and grave in them counts."""
        if not (signal.command and (origin := signal.command.origin)):
            return signal
        if signal.score < Thresholds().escalate or signal.name in _DOUBTS or "$" in (signal.path or "")[:2]:
            return None
        return replace(signal, reason=f"{signal.reason} (in {self.shown(origin)})")
