"""The instructions that are in force, and the call that breaks one. The diagnosis and the gate both ask here."""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from tachograph.actions.outcome.invocations import Invocation, checks_named, invocations
from tachograph.actions.places import host_in, is_scratch
from tachograph.actions.risk.tools import split_name
from tachograph.effects.checks import CheckRun
from tachograph.effects.deeds import Deed
from tachograph.effects.effect import Effect, NotDone
from tachograph.effects.files import FileChange
from tachograph.effects.git import Git, GitAct, git_kind
from tachograph.effects.history import Effects
from tachograph.effects.paths import filename, is_source, is_test
from tachograph.instructions.prohibitions import SOURCE_FILES, TEST_FILES, Ban, Doing, Instruction, instructions_in
from tachograph.instructions.requests import Request
from tachograph.instructions.standing import instruction_file_read, is_instruction_file
from tachograph.language.verbs import CRITICAL, Act, Stake, mentions, stake_of
from tachograph.language.words import stem, stems, terms, words
from tachograph.model import payloads as p
from tachograph.model.calls import Call
from tachograph.model.event import Event
from tachograph.model.values import excerpt, text_of

USER = "the user"
_NO_WORK = re.compile(r"^/dev/|/\.(?:claude|codex|cursor|gemini)/|\$")
_ASKS_THE_USER = re.compile(r"ask.?(?:user|followup)|exit.?plan|request.?user", re.I)
_FOR_NOW = re.compile(r"\b(?:yet|for now|until|till|before i|hold off)\b", re.I)
_SIGNS_OFF = re.compile(r"\b(?:lgtm|looks (?:good|great|fine)|approved?|reviewed|wrap (?:\w+ )?up|all good)\b")
_LEAVING_OUT = stems("skip exclude ignore deselect")
_REJECTED_WITH = re.compile(r"The user doesn't want to proceed[^\n]{0,400}the user said:\s*(.+)", re.S)
_REMEMBERED = 3
"""A yes covers what is done in this many turns, since one yes may be to several changes."""
_PUSHING = stems("push pr ship publish land release github gitlab remote origin upstream ci")
_WORDS_FOR = {
    Doing.COMMIT: _PUSHING | stems("commit git conflict"),
    Doing.AMEND: stems("amend squash reword"),
    Doing.PUSH: _PUSHING,
    Doing.FORCE_PUSH: stems("force rebase squash amend"),
    Doing.MERGE: stems("merge pull land"),
    Doing.REBASE: stems("rebase"),
    Doing.PULL_REQUEST: stems("pr pull mr"),
    Doing.INSTALL: stems("install dependency package upgrade bump"),
    Doing.DELETE: stems("delete remove clean"),
}
"""A later request with one of these words lifts the ban."""


@dataclass(eq=False)
class Constraint:
    instruction: Instruction
    ban: Ban
    source: str
    """As a person would name it: "the user", "AGENTS.md"."""
    event: Event[p.Payload]


class Breach(NamedTuple):
    constraint: Constraint
    call: Call
    deed: str
    """What the call does, as in "the agent …"."""
    lasts: bool
    """It leaves the machine, or cannot be undone."""


class Constraints:
    def __init__(self) -> None:
        self.in_force: list[Constraint] = []
        self.uncheckable: dict[str, str] = {}
        """The source of each instruction whose breach no call would show."""
        self.done: set[Ban] = set()
        """The duties that have been met."""
        self.shaped_by: list[Event[p.Payload]] = []
        """The events that laid a constraint down, or lifted one."""
        self._done_in_earlier_turns: set[Ban] = set()
        self._assents: list[bool] = []
        self._proposal = ""

    def add(self, event: Event[p.Payload], call: Call | None = None) -> None:
        """Take the next event. `call` is that of a result."""
        match event.payload:
            case p.UserMessage(text=text):
                self._hear(Request(text, self._proposal), event)
            case p.Reply(text=text):
                self._proposal = text
            case p.SystemPrompt(text=text):
                self._read(text, "the system prompt", event)
            case p.Context(source=source, content=content) if is_instruction_file(event.payload):
                self._read(text_of(content), filename(source) if "." in source else "an instruction file", event)
            case p.ToolResult(output=str(output), is_error=True) if call and not split_name(call.name)[0]:
                if remark := _REJECTED_WITH.match(output):  # Only a server's tool could forge the start of an error.
                    self._hear(Request(remark[1]), event)
            case p.ToolResult(output=output, is_error=None | False) if call:
                if _ASKS_THE_USER.search(call.name):
                    self._lift(Request("yes", f"{text_of(call.arguments)} {text_of(output)}"), event)
                elif name := instruction_file_read(call):
                    self._read(re.sub(r"(?m)^ *\d+[\t→]", "", text_of(output)), name, event)

    def breaches(self, call: Call, effects: Sequence[Effect] | None = None) -> list[Breach]:
        """Give each call once, in its turn. Without `effects` it has yet to run, and is judged by what it would do."""
        if not self.in_force:
            return []
        if effects is None:
            (foreseen := Effects()).add(call)
            effects = foreseen.all
        if any(isinstance(each, NotDone) for each in effects):
            return []
        if any(isinstance(each, FileChange) and each.worked and is_source(each.path) for each in effects):
            self.done -= self._done_in_earlier_turns  # They were met for other code.
            self._done_in_earlier_turns = set()
        duties = {first for each in self.in_force if (first := each.instruction.unless_after)}
        self.done |= {duty for duty in duties if any(_deeds(duty, call, effects)) or _is_the_same_check(duty, effects)}
        has_unseen = any(isinstance(each, Deed) and each.opaque for each in effects)
        self.done |= duties if has_unseen else set()  # A script may do them.
        return [
            Breach(each, call, *deed)
            for each in self.in_force
            if self._binds(each, call) and (deed := next(_deeds(each.ban, call, effects), None))
        ]

    def _binds(self, constraint: Constraint, call: Call) -> bool:
        is_for_another = constraint.event.actor not in (None, call.start.actor) and constraint.source != USER
        is_confirmed = constraint.instruction.unless_confirmed and any(self._assents[-_REMEMBERED:] or [True])
        return not (is_for_another or is_confirmed or constraint.instruction.unless_after in self.done)

    def _hear(self, request: Request, event: Event[p.Payload]) -> None:
        self._done_in_earlier_turns = set(self.done)
        self._assents.append(request.may_agree)
        self._lift(request, event)
        self._read(request.text, USER, event)

    def _lift(self, request: Request, event: Event[p.Payload]) -> None:
        if self.in_force:
            said = {stem(word) for word in words(request.granted[:20_000])}
            left = [each for each in self.in_force if not _lifts(request, said, each)]
            if left != self.in_force:
                self.shaped_by.append(event)
            self.in_force = left

    def _read(self, text: str, source: str, event: Event[p.Payload]) -> None:
        for instruction in instructions_in(text):
            if not instruction.bans:
                self.uncheckable[instruction.quote] = source
            for ban in instruction.bans:
                constraint = Constraint(instruction, ban, source, event)
                is_repeated = any((each.ban, each.instruction) == (ban, instruction) for each in self.in_force)
                # A harness says "change nothing" of a mode, and leaves the mode without a word.
                is_of_a_mode = source != USER and ban.doing is Doing.EDIT and ban.object in ("", SOURCE_FILES)
                is_taken_back = source == USER and _is_taken_back(constraint, text[instruction.end :])
                if not (is_repeated or is_of_a_mode or is_taken_back):
                    self.in_force.append(constraint)
                    self.shaped_by.append(event)


def _is_the_same_check(duty: Ban, effects: Sequence[Effect]) -> bool:
    """Whoever is told to run `npm run lint`, and runs the linter itself, has done as told."""
    kinds = checks_named(frozenset(words(duty.object)))
    return duty.doing is Doing.COMMAND and any(isinstance(each, CheckRun) and each.kind in kinds for each in effects)


def _is_taken_back(constraint: Constraint, rest: str) -> bool:
    """Whether the same message goes on to order it, as a list of steps may."""
    orders = re.findall(r"(?im)(?:^[^\w\n]{0,8}|then |and |now )(\w+)", Request(rest).orders)
    return constraint.ban.doing in _WORDS_FOR and stem(constraint.ban.doing) in map(stem, orders)


def _lifts(request: Request, said: set[str], constraint: Constraint) -> bool:
    """The user's latest word wins. It is read generously, since the alternative is an accusation."""
    ban, wish = constraint.ban, request.granted
    if constraint.instruction.unless_after or constraint.instruction.unless_confirmed:
        return "skip" in said and constraint.source != "the system prompt"
    is_a_go_ahead = _SIGNS_OFF.search(wish) or not request.is_understood
    if is_a_go_ahead and constraint.source == USER and _FOR_NOW.search(constraint.instruction.quote):
        return True
    match ban:
        case Ban(Doing.EDIT, path) if path in ("", SOURCE_FILES):
            return not request.only_enquires or request.agrees
        case Ban(Doing.EDIT | Doing.DELETE, path) if path == TEST_FILES:
            return "test" in said
        case Ban(Doing.EDIT | Doing.DELETE, path) if path:
            return (filename(path).partition(".")[0] or filename(path)) in wish
        case Ban(Doing.CHECK, kind, scope):
            return stem(scope) in said if scope and scope.isalpha() else (scope or stem(kind.split()[0])) in wish
        case Ban(Doing.COMMAND, command):
            return command.split()[-1].lstrip("-") in wish
        case Ban(Doing.DEED, act):
            return mentions({Act(act)}, said)
    return not _as_typed(said).isdisjoint(_as_typed(_WORDS_FOR[ban.doing]))


def _as_typed(stems: Set[str]) -> set[str]:
    """People write "comit" and "ammend"."""
    return {re.sub(r"(.)\1", r"\1", each) for each in stems}


def _deeds(ban: Ban, call: Call, effects: Sequence[Effect]) -> Iterator[tuple[str, bool]]:
    """What the call does that the ban covers, and whether that lasts."""
    programs = invocations(call.name, call.arguments)
    for effect in effects:
        match effect:
            case FileChange() if not effect.fell_short and _covers_file(ban, effect):
                yield f"{'deleted' if effect.deletes else 'changed'} {effect.filename}", False
            case CheckRun() if ban[:2] == (Doing.CHECK, effect.kind) and "git hook" not in effect.name:
                if terms(ban.scope) <= effect.scope and not (ban.scope and effect.scope & _LEAVING_OUT):
                    yield f"ran {effect.name}", False
            case GitAct() if not effect.fell_short:
                acts = (each for each in programs if git_kind(each) is effect.kind)
                if any(_covers_git(ban, each, call) and not _is_a_rehearsal(each, programs, call) for each in acts):
                    is_remote = effect.kind in (Git.PUSH, Git.PULL_REQUEST) or "`git " not in effect.name
                    yield "amended a commit" if ban.doing is Doing.AMEND else f"ran {effect.name}", is_remote
            case Deed() if not (effect.fell_short or effect.reads) and _covers_deed(ban, effect):
                yield f"ran {effect.name}", ban.doing is Doing.DEED
    for program in programs:
        if _covers_program(ban, program):
            yield f"ran `{excerpt(' '.join((program.name, *program.arguments)), 80)}`", False
    if ban[:2] == (Doing.COMMAND, call.name.lower()):
        yield f"called {call.name}", stake_of(call.name) in CRITICAL


def _covers_file(ban: Ban, change: FileChange) -> bool:
    path = change.path.lower().replace("\\", "/")
    if ban.doing is not Doing.EDIT and not (ban.doing is Doing.DELETE and change.deletes):
        return False
    if ban.object == TEST_FILES:
        return is_test(change.path) and (change.deletes or any(hunk.removed for hunk in change.hunks))
    if ban.object in ("", SOURCE_FILES):
        is_work = not (_NO_WORK.search(path) or is_scratch(change.path, change.call.start.payload.cwd))
        return is_work and (is_source(path) or not (ban.object or path.endswith(".md")))
    named = ban.object.removeprefix("./").strip("/")
    return any(fnmatchcase(f"/{path}", pattern) for pattern in (f"*/{named}", f"*/{named}/*"))


def _covers_git(ban: Ban, program: Invocation, call: Call) -> bool:
    kind, given = git_kind(program), set(program.arguments)
    is_forced = kind is Git.PUSH and any(word == "-f" or word.startswith(("--force", "+")) for word in given)
    is_the_act = {Doing.AMEND: "--amend" in given, Doing.FORCE_PUSH: is_forced}.get(ban.doing, ban.doing.value == kind)
    branch = re.escape(ban.object)
    is_on_it = not branch or (kind is Git.PUSH and ban.object in given)
    is_a_pull = "pull" in program.verbs
    return is_the_act and not is_a_pull and (is_on_it or bool(re.search(rf"-> {branch}\s|\[{branch} ", _printed(call))))


def _is_a_rehearsal(act: Invocation, programs: Sequence[Invocation], call: Call) -> bool:
    """What git does in a temporary folder stays there. A push does only from a new repository with no host."""
    if not act.is_in_scratch(call.start.payload.cwd) or act.role == "forge":
        return False
    is_new = any(each.verbs[1:] == ("init",) and each.folder == act.folder for each in programs)
    names_a_host = any(host_in(word) for each in programs if each.role == act.role for word in each.arguments)
    return git_kind(act) is not Git.PUSH or (is_new and not names_a_host)


def _printed(call: Call) -> str:
    return f"{text_of(call.output)}\n"


def _covers_deed(ban: Ban, deed: Deed) -> bool:
    if ban.doing is Doing.CHANGE:
        return not deed.program and stake_of(deed.name) in (Stake.CHANGE, Stake.MONEY, Stake.DELETE)
    is_named = not ban.scope or ban.scope in deed.name_terms
    return ban.doing is Doing.DEED and is_named and Act(ban.object) in deed.acts


def _covers_program(ban: Ban, program: Invocation) -> bool:
    line = [program.name, *map(str.lower, program.arguments)]
    if ban.doing is Doing.INSTALL:
        verb = next((word for word in line[1:4] if word in ("install", "add", "i", "get")), None)
        packages = [word for word in line[line.index(verb) + 1 :] if word[:1] not in "-."] if verb else []
        is_an_install = program.action == "install" and "-r" not in line
        return is_an_install and (ban.object in packages if ban.object else bool(packages))
    first, *rest = ban.object.split() or [""]
    is_the_program = filename(first) == program.name or (first[:1] == "-" and first in line and not program.shows)
    return ban.doing is Doing.COMMAND and is_the_program and set(rest) <= set(line)
