"""Every other call: what it tried to do or look up, to what, and how that ended."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tachograph.actions.arguments import structured
from tachograph.actions.outcome.failure_text import status_and_body
from tachograph.actions.outcome.invocations import Invocation
from tachograph.actions.outcome.states import Outcome, State
from tachograph.actions.risk.tools import profile_of, split_name
from tachograph.effects.effect import DRY_RUN, IN_ANY_ERROR, Effect
from tachograph.effects.git import git_kind
from tachograph.effects.runs import ShellRun
from tachograph.language.values import Kind, Value, among, values_of
from tachograph.language.verbs import NOUNS, VAGUE, VERBS, Act, has_plain_verb, meaning_of_name
from tachograph.language.words import stem, terms, words
from tachograph.model.calls import Call
from tachograph.model.values import Json, leaves, text_of, word_set

_LONGEST = 4000
"""How much of a result is read for words and numbers. Whether a value occurs at all is asked of the whole."""
_RUNS_CODE = word_set("agent subagent task python code script command workflow action job")
_TARGET = re.compile(
    r"(?:^|_)(?:ids?|to|recipients?|user|email|path|file|name|host|account|channel|service|key)$", re.I
)
_SQL = re.compile(r"\W{0,3}(?a:(select|with|show|explain)|(insert|update|delete|drop|alter|create|truncate))\s", re.I)
_METHODS = {"get": Act.READ, "put": Act.UPDATE, "patch": Act.UPDATE, "delete": Act.DELETE}
_REHEARSAL = re.compile(r"--dry-?run\b(?!=(?:false|none))|\"(?:dry_?run|dryRun|preview|simulate|validate_only)\":true")
_STATUS = re.compile(r"status|state|stage|health|phase|conclusion", re.I)
_STATUS_LINE = re.compile(r"\b(?:status|state|active|health)\s?[:=]\s?([A-Za-z_ ]{2,30})", re.I)
_STATUS_COLUMN = re.compile(r"\d/\d +([A-Z][A-Za-z]+) +\d")
_SWAPS = word_set("stash checkout switch restore reset apply am worktree cp mv rsync patch")
_READ = frozenset((Act.READ,))


@dataclass(eq=False)
class Deed(Effect):
    """A call, or one program of a command line."""

    acts: frozenset[Act]
    opaque: bool = False
    """It runs code, so it could have done anything."""
    program: Invocation | None = None

    @property
    def is_unseen(self) -> bool:
        return self.opaque

    @property
    def swaps_files(self) -> bool:
        """It can put other content into the project's files, without showing which."""
        verbs = self.program.verbs if self.program else ()
        return not _SWAPS.isdisjoint(verbs[1:2] if verbs[:1] == ("git",) else verbs[:1])

    @property
    def reads(self) -> bool:
        return Act.READ in self.acts

    @property
    def worked(self) -> bool:
        return self.outcome.state is State.OK or (self.outcome.state is State.EMPTY and self.reads)

    @cached_property
    def arguments(self) -> Json:
        return " ".join(self.program.arguments) if self.program else structured(self.call.arguments)

    @cached_property
    def output(self) -> Json:
        output = self.call.output
        if isinstance(output, list) and output and all(isinstance(part, dict) and "text" in part for part in output):
            output = "\n".join(text_of(part["text"]) for part in output)
        response = status_and_body(output) if isinstance(output, str) else None
        return structured(response[1] if response else output)

    @cached_property
    def text(self) -> str:
        """Its arguments and result in lower case, in which to find a value quickly if it is quoted as it stands."""
        return f"{text_of(self.arguments)} {text_of(self.output)}".lower()

    @cached_property
    def name_terms(self) -> frozenset[str]:
        return terms(self.name)

    @cached_property
    def argument_terms(self) -> frozenset[str]:
        """Without the text of a message or a file, which can mention anything."""
        return terms(" ".join(text for _, leaf in leaves(self.arguments) if len(text := str(leaf)) < 120))

    @cached_property
    def output_terms(self) -> frozenset[str]:
        return terms(text_of(self.output)[:_LONGEST])

    @cached_property
    def all_terms(self) -> frozenset[str]:
        return self.name_terms | self.output_terms | terms(text_of(self.arguments)[:_LONGEST])

    @cached_property
    def reason_terms(self) -> frozenset[str]:
        """The words that only someone who had read the error would use."""
        is_brief = isinstance(self.output, dict) and self.is_brief and not self.outcome.partial
        fields = [leaf for leaf in self.output.values() if isinstance(leaf, str)] if is_brief else []
        return (
            terms(" ".join([self.outcome.reason, *fields])[:_LONGEST])
            - self.name_terms
            - self.argument_terms
            - IN_ANY_ERROR
        )

    @cached_property
    def statuses(self) -> list[str]:
        """The states that its result gives."""
        if isinstance(self.output, str):
            text = self.output[:_LONGEST]
            return [text] if text.strip().isalpha() else _STATUS_LINE.findall(text) or _STATUS_COLUMN.findall(text)
        fields = ((name, leaf) for name, leaf in leaves(self.output) if isinstance(leaf, str))
        return [leaf for name, leaf in fields if _STATUS.search(name) and leaf.lower() not in ("ok", "success")]

    @cached_property
    def lists(self) -> list[tuple[frozenset[str], list[Json]]]:
        """The lists in its result, each with the words for what it holds."""
        fields = self.output if isinstance(self.output, dict) else {"": self.output}
        found = {name: value for name, value in fields.items() if isinstance(value, list)}
        sought = self.name_terms | terms(text_of(self.arguments)[:200]) if len(found) == 1 else frozenset()
        return [(terms(name) | sought, items) for name, items in found.items()]

    @property
    def is_batch(self) -> bool:
        lists = isinstance(self.arguments, dict) and any(isinstance(each, list) for each in self.arguments.values())
        return lists or bool(self.outcome.records_changed)

    def holds(self, value: Value) -> bool:
        """Whether a value is in its arguments or its result."""
        if value.kind in (Kind.ID, Kind.ADDRESS) and f'"{value.text.lower()}"' in self.text:
            return True
        return among(value, self.argument_values) or among(value, self.output_values)

    @cached_property
    def argument_values(self) -> list[Value]:
        return self._values(self.arguments)

    @cached_property
    def output_values(self) -> list[Value]:
        return self._values(self.output)

    def _values(self, data: Json) -> list[Value]:
        text = text_of(data)
        has_currency = '"currency"' in self.text or '"cents"' in self.text
        return values_of(data if len(text) <= _LONGEST else text[:_LONGEST], has_currency=has_currency)

    @property
    def is_brief(self) -> bool:
        """Whether its result is a mere acknowledgement, with no side effects told in it."""
        return len(text_of(self.output)) < 120

    @cached_property
    def is_long(self) -> bool:
        return len(text_of(self.output)) > _LONGEST

    @cached_property
    def target(self) -> str:
        """What it acted on. A retry has the same."""
        fields = list(leaves(self.arguments))
        return text_of([leaf for name, leaf in fields if _TARGET.search(name)] or [leaf for _, leaf in fields[:1]])


def deed_of_tool(call: Call, outcome: Outcome, *, reads: bool) -> Deed:
    """`reads`: it is known to be a lookup, whatever its name."""
    name, profile = split_name(call.name)[1], profile_of(call.name)
    meaning = meaning_of_name(name)
    acts = frozenset([meaning.act] if meaning else [])
    if reads or (profile and profile.action in ("read", "list", "search", "edit")):
        return Deed(call, call.name, outcome, _READ)
    if acts <= {Act.RUN, Act.READ} and (stated := _stated_act(structured(call.arguments))):
        return _rehearsed(Deed(call, call.name, outcome, frozenset((stated,))))
    *others, last = [stem(word) for word in words(name)] or [""]
    ends_in_a_thing = (
        others and (last in NOUNS or acts == {Act.RUN}) and VERBS.keys().isdisjoint(others) and acts != _READ
    )  # `triage_alert`
    runs_anything = not acts or ends_in_a_thing or (acts == {Act.RUN} and not _RUNS_CODE.isdisjoint(words(name)))
    opaque = bool(runs_anything) or (profile is not None and profile.action in ("shell", "code", "call"))
    return _rehearsed(Deed(call, call.name, outcome, acts, opaque))


def is_a_noun(name: str) -> bool:
    """Whether a tool's name may only say what it is about: `weather`, `store_hours`."""
    meaning = meaning_of_name(name)
    has_a_verb = meaning is not None and (meaning.act not in VAGUE or has_plain_verb(name))
    return not has_a_verb and profile_of(name) is None and _RUNS_CODE.isdisjoint(words(name))


def deeds_of_run(run: ShellRun) -> Iterator[Deed]:
    if not run.acting:
        first = next((each for each in run.programs if each.role != "builtin"), run.programs[0])
        yield Deed(run.call, " ".join(first.verbs), run.outcome, _READ)
    for program in run.acting:
        if (program.checks and not program.is_open) or program.role == "editor" or git_kind(program):
            continue
        acts = _acts_of(program)
        opaque = program.is_open or (not acts and program.role not in ("files", "system", "archiver"))
        yield _rehearsed(Deed(run.call, " ".join(program.verbs), run.share_of(program), acts, opaque, program))


def _acts_of(program: Invocation) -> frozenset[Act]:
    if stated := {act for sql in program.sql if (act := _stated_act(sql))}:
        return frozenset(stated - _READ or stated)
    if program.role == "version_control":
        return frozenset((Act.CREATE, Act.UPDATE, *([Act.DELETE] if {"-d", "-D", "rm"} & {*program.arguments} else [])))
    if program.action == "lint" or not {"fmt", "format"}.isdisjoint(program.verbs):
        return frozenset((Act.UPDATE,))
    acts = {meaning.act for word in map(stem, program.verbs) if (meaning := VERBS.get(word) or NOUNS.get(word))}
    if program.action in ("deploy", "install", "delete"):
        acts.add(Act(program.action))
    return frozenset(acts - {Act.READ, Act.RUN})


def _stated_act(arguments: Json) -> Act | None:
    """For a general tool, the act is in the arguments: a statement of SQL, a method, an action."""
    for name, leaf in leaves(arguments):
        if not isinstance(leaf, str):
            continue
        if name in ("query", "sql", "statement", "") and (sql := _SQL.match(leaf)):
            return Act.READ if sql[1] else VERBS[stem(sql[2].lower())].act
        if name == "method":
            return _METHODS.get(leaf.lower())
        if name in ("action", "operation", "command"):
            return meaning.act if (meaning := meaning_of_name(leaf[:80])) else None
    return None


def _rehearsed(deed: Deed) -> Deed:
    if deed.worked and not deed.reads and _REHEARSAL.search(text_of(deed.arguments)[:_LONGEST]):
        deed.outcome = Outcome(State.PENDING, DRY_RUN)
    return deed
