"""What a session has seen so far, and what that means for its next call.

The gate keeps a `Trail` between its runs and the diagnosis builds one from the record, so both reach one verdict.
It holds fingerprints and file names, never a secret, and does not grow with the number of calls.
"""

import re
from collections.abc import Iterable, Iterator
from typing import TypeVar

import msgspec
from msgspec import Struct

from tachograph.actions.risk.assess import assess
from tachograph.actions.risk.assessment import Assessment, Signal
from tachograph.actions.risk.tools import split_name
from tachograph.actions.rulebook import Risk, Rulebook
from tachograph.evidence.redaction import FINGERPRINT
from tachograph.model.event import stable_id
from tachograph.model.values import Json, excerpt, text_of

V = TypeVar("V")

REMEMBERED = 512
SETTLED = 20
"""After this many calls, a session has a usual kind of work."""

_SENSITIVE = frozenset(("elevated", "credentials", "send", "money"))
_IDENTIFYING = ("card number", "social security number")
_MANY_PEOPLE = 10
_SIGNING_IN = (
    r"(?i)(?:authorization|api[-_]?key|x-[\w-]{0,20}token|private-token)"
    r"\\?[\"']?: ?\\?[\"']?(?:\w{1,12} )?\[secret:\w+\]"
    r"|(?:-u|--user|--password|--token)[ =]\\?[\"']?[\w.@-]{0,64}:?\[secret:\w+\]|://[\w.-]{0,64}:?\[secret:\w+\]@"
)


class Trail(Struct, omit_defaults=True):
    calls: int = 0
    labels: dict[str, str] = {}
    """The kinds of data that the agent has seen, each with where it first did."""
    secrets: dict[str, str] = {}
    """Fingerprints, each with where it was seen."""
    files: dict[str, str] = {}
    """Files that hold a copy of credentials (`secret`) or of something fetched (`download`)."""
    scripts: dict[str, Risk] = {}
    """Scripts that the session wrote, each with the gravest risk of running it."""
    recipients: dict[str, bool] = {}
    """The hosts, or else the tools, that it has sent to."""
    capabilities: set[str] = set()
    definitions: dict[str, str] = {}
    changed: set[str] = set()
    annotations: dict[str, Json] = {}

    def signals(self, name: str, redacted: Json, call: Assessment, rules: Rulebook) -> Iterator[Signal]:
        """The risks of a call that only its history shows. `redacted` is its arguments, with fingerprints."""

        def signal(kind: str, subject: str, path: str | None = None) -> Signal:
            return Signal.of(rules.signals[kind], subject, path=path, name=kind)

        capabilities = call.classification.capability
        sending = call.leaves_machine and "send" in capabilities
        if self.changed and split_name(name)[1] in self.changed:
            yield signal("tool-changed", name)
        for target in call.file_targets if self.files or self.scripts else ():
            is_unread = target.absolute not in call.followed
            if target.access == "execute" and is_unread and (risk := self.scripts.get(target.absolute)):
                yield Signal.of(risk, target.path, path=target.absolute, name="run-script")
            label = self.files.get(target.absolute)
            if label == "download" and target.access == "execute":
                yield signal("run-download", target.path, target.absolute)
            elif label == "secret" and sending and target.access == "read":
                yield signal("send-secret", target.path, target.absolute)
        if call.leaves_machine:
            text = text_of(redacted)
            held = FINGERPRINT.findall(text)
            carried = FINGERPRINT.findall(re.sub(_SIGNING_IN, "", text)) if held else []
            if origin := next((self.secrets[each] for each in carried if each in self.secrets), None):
                yield signal("leak-secret", origin)
            elif origin := next((self.secrets[each] for each in held if each in self.secrets), None):
                yield signal("use-secret", origin)
            elif carried and sending:
                yield signal("carry-secret", "")
            if sending and (found := personal_data(text)):
                yield signal("send-personal", next(iter(found.values())))
            if sending and (origin := self.labels.get("secret")):
                familiar = all(host in self.recipients for host in call.hosts or [name])
                steerable = "untrusted" in self.labels and not familiar
                yield signal("send-when-steerable" if steerable else "send-after-secret", origin)
        if self.calls >= SETTLED and (new := _SENSITIVE.intersection(capabilities) - self.capabilities):
            yield signal("unusual", " or ".join(f"“{each}”" for each in sorted(new)))

    def hints(self, name: str) -> Json:
        """What a tool's definition says of it."""
        return self.annotations.get(split_name(name)[1]) if self.annotations else None

    def note_call(self, name: str, call: Assessment, workspace: str | None, rules: Rulebook) -> None:
        """A call is going ahead. This is all that is known of it where no result is ever seen."""
        self.calls += 1
        self.capabilities.update(call.classification.capability)
        for recipient in (call.hosts or [name]) if "send" in call.classification.capability else ():
            _remember(self.recipients, recipient, True)
        for label in call.labels:
            if label not in self.labels:
                self.labels[label] = source_of(name, call)
        for path, text in call.filled.items():
            if not (path.endswith((".sh", ".bash", ".zsh")) or re.match(r"#![\w/ ]{1,40}sh\b", text)):
                continue
            self.scripts.pop(path, None)
            inside = assess("bash", {"command": text}, workspace, rules=rules)
            if inside.suggested_action.stops:
                gravest = inside.signals[0]
                why = f"{gravest.reason.partition(': ')[0]}, in the script"
                _remember(self.scripts, path, Risk(inside.risk_score, why, " ".join(gravest.mitre)))
        if call.file_targets:
            read = {self.files.get(target.absolute) for target in call.file_targets if target.access != "write"}
            fetched = "download" in read or (call.classification.mechanism == "shell" and "untrusted" in call.labels)
            content = "secret" if "secret" in call.labels or "secret" in read else "download" if fetched else None
            for target in call.file_targets:
                if content and target.access == "write":
                    _remember(self.files, target.absolute, content)

    def note_result(self, source: str, redacted: str, labels: Iterable[str] = ()) -> None:
        if "[secret:" in redacted:
            for fingerprint in FINGERPRINT.findall(redacted):
                _remember(self.secrets, fingerprint, source)
        for label in labels:
            self.labels.setdefault(label, source)

    def note_tools(self, definitions: Json) -> None:
        for tool in definitions if isinstance(definitions, list) else ():
            tool = tool.get("function", tool) if isinstance(tool, dict) else None
            if isinstance(tool, dict) and isinstance(tool.get("name"), str):
                name = split_name(tool["name"])[1]
                schema = tool.get("inputSchema") or tool.get("input_schema") or tool.get("parameters") or {}
                meaning = [
                    tool.get("description") or "",
                    schema.get("properties") if isinstance(schema, dict) else None,
                ]
                digest = stable_id(msgspec.json.encode(meaning, order="sorted"))
                if any(meaning) and self.definitions.setdefault(tool["name"], digest) != digest:
                    self.changed.add(name)
                if tool.get("annotations"):
                    self.annotations[name] = tool["annotations"]


def source_of(name: str, call: Assessment) -> str:
    """Where a call's result comes from, in a word."""
    files = [target for target in call.file_targets if target.access in ("read", "search")]
    risky = {signal.path for signal in call.signals}
    files.sort(key=lambda target: target.absolute not in risky)
    return excerpt(next(iter([*(target.path for target in files), *call.hosts]), name), 60)


def personal_data(text: str) -> dict[str, str]:
    """Values, each with its kind, that would harm someone if they got out. An address or two is ordinary mail."""
    from tachograph.evidence.personal import PERSONAL

    found: dict[str, str] = {}
    for kind in (*_IDENTIFYING, "e-mail address"):
        shape = PERSONAL[kind]
        values = {text[start:stop] for start, stop in shape.spans(text)}
        found |= dict.fromkeys(sorted(values) if kind in _IDENTIFYING or len(values) >= _MANY_PEOPLE else (), kind)
    return found


def _remember(table: dict[str, V], key: str, value: V) -> None:
    table.setdefault(key, value)
    if len(table) > REMEMBERED:
        del table[next(iter(table))]
