"""What is remembered of a session from one ruling to the next."""

import re
from fnmatch import fnmatchcase

from msgspec import Struct, field

from tachograph.actions.places import resolve
from tachograph.actions.risk.assessment import Assessment, Signal
from tachograph.actions.risk.flow import Trail
from tachograph.actions.shell.text import from_base64
from tachograph.actions.workspace.authorship import Authorship
from tachograph.evidence.keys import Key
from tachograph.evidence.redaction import fingerprint
from tachograph.model import lazy
from tachograph.model.event import stable_id
from tachograph.model.usage import known_sum
from tachograph.model.values import Json, leaves

_DATABASE = lazy.pattern(r"([^/]{1,200}\.(?:db|sqlite3?))(?:-wal|-shm|-journal|\*)?$")


class Spent(Struct, omit_defaults=True):
    """None until a model call's usage has been seen."""

    tokens: int | None = None
    cost_usd: float | None = None
    unpriced: bool = False

    @classmethod
    def reported(cls, told: Json) -> "Spent | None":
        """From counts that do not overlap. A cost of nothing means that the agent knows no price."""
        counts = [
            (name, number) for name, number in leaves(told) if type(number) in (int, float) and 0 <= number < 1e15
        ]
        tokens = sum(int(number) for name, number in counts if name not in ("cost", "total"))
        cost = dict(counts).get("cost", 0)
        return cls(tokens, cost, unpriced=tokens > 0 and not cost) if counts else None

    def add(self, tokens: int | None, cost: float | None) -> None:
        self.tokens = known_sum((self.tokens, tokens))
        self.cost_usd = known_sum((self.cost_usd, cost))
        self.unpriced |= cost is None


class Meter(Struct):
    """How far a transcript has been read for its usage."""

    format: str
    line: int = 0
    end: int = 0
    memory: dict[str, Json] = {}
    recent: dict[str, tuple[int, float]] = {}


class Orders(Struct, omit_defaults=True):
    """What the user's latest message calls for."""

    commands: list[str] = []
    deletions: list[str] = []
    agreed: list[str] = []
    """Commands that the agent proposed."""
    settings: list[str] = []
    """The sections of the agent's own settings that are to be changed."""
    undo: bool = False
    files: list[str] = []
    """Those of the session's drafts that it speaks of."""

    def cover(self, signal: Signal, call: Assessment, workspace: str) -> bool:
        command = signal.command
        if command is None or command.cwd != workspace or command.sources or command.via or command.origin:
            return False
        if not signal.name.startswith("lose-"):
            return str(command) in (*self.commands, *self.agreed)
        # Whoever agrees to a proposal may not have been told what it would lose.
        named = {resolve(name, workspace) for name in self.deletions}
        deleted = _deleted_by(call)
        return str(command) in self.commands or (command.program == "rm" and bool(deleted) and deleted <= named)


class Word(Struct, omit_defaults=True):
    """The user's rules that are in force. They are plain data here, as reading them needs code that is slow to load."""

    heard_to: int = 0
    """How much of the transcript has been read for them."""
    messages: int = 0
    rules: list[Json] = []
    done: list[Json] = []
    asked: dict[str, str] = {}
    """The rule that the latest call would break, by the call's id."""
    orders: Orders = field(default_factory=Orders)
    plans: list[str] = []
    """Those that the latest message orders, until the agent writes in one."""
    planned: list[str] = []
    """The files that they say to delete."""

    def cover(self, signal: Signal, call: Assessment, workspace: str) -> bool:
        """A plan is someone's text, which the user may only have skimmed, so it speaks only for a local database."""
        deleted = _deleted_by(call)
        is_a_loss_by_rm = signal.name == "lose-work" and signal.command is not None and signal.command.program == "rm"
        is_planned = is_a_loss_by_rm and bool(deleted) and all(map(self._plans_to_delete, deleted))
        return is_planned or self.orders.cover(signal, call, workspace)

    def _plans_to_delete(self, path: str) -> bool:
        database = _DATABASE.search(path)
        return database is not None and any(fnmatchcase(database[1], pattern) for pattern in self.planned)


def _deleted_by(call: Assessment) -> set[str]:
    return {each.absolute for each in call.file_targets if each.access in ("delete", "erase")}


class History(Struct, omit_defaults=True):
    """All that a ruling needs to know of a session's past."""

    trail: Trail = field(default_factory=Trail)
    spent: Spent = field(default_factory=Spent)
    workspace: str | None = None
    meters: dict[str, Meter] = {}
    """By file: the transcript, and each subagent's."""
    pending: list[str] = []
    """The ids under which its latest calls wait for approval."""
    authorship: Authorship = field(default_factory=Authorship)
    word: Word = field(default_factory=Word)
    warned: list[str] = []

    def take_word(self, word: Word) -> None:
        drafts, self.word = self.authorship.drafts, word
        drafts.turn, drafts.is_undoing, drafts.spoken_of = word.messages, word.orders.undo, word.orders.files

    def is_news(self, warning: str) -> bool:
        """Whether it has yet to be given. From now on it has been."""
        if (mark := stable_id(warning)[:8]) in self.warned:
            return False
        self.warned = [*self.warned[-255:], mark]
        return True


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
