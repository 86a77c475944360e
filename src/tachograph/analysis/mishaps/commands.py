"""Commands that keep failing, and what then worked."""

import re
from collections.abc import Iterator

from tachograph.actions.arguments import shell_command
from tachograph.actions.outcome.invocations import invocations
from tachograph.actions.outcome.states import State
from tachograph.analysis.case import Case
from tachograph.analysis.mishaps.common import at_call, failures, quotable
from tachograph.analysis.mishaps.rows import Mishap
from tachograph.effects.checks import CheckRun
from tachograph.effects.files import FileChange
from tachograph.model.calls import Call

_NEXT_CALLS = 4
_MISSPELT = re.compile(
    r"command not found|^\S{1,60} \d{0,6}:? ?\S{1,60}: not found|(?:unrecognized|unknown|unexpected|invalid|no such) "
    r"(?:sub)?(?:command|option|flag|argument|task)|(?:missing script|script not found)|no rule to make target",
    re.I | re.M,
)
_NO_PROGRAM = re.compile(r"command not found: ([\w.-]{1,30})$|\b([\w.-]{1,30}): command not found$", re.M)
_NO_OPTION = re.compile(r"^([a-z]{2,12}): (?:illegal|invalid) option -- '?(\w)'?$", re.M)
_NO_LONG_OPTION = re.compile(r"\b(?:unrecognized|unknown) (?:argument|option|flag):? ['`]?(--[a-z][a-z-]{1,30})", re.I)
_ZSH = re.compile(r"^(?:\(eval\)|zsh):\d*:? (?:no matches found|=+ not found)", re.M)


def replaced_commands(case: Case) -> Iterator[Mishap]:
    """With no edit in between, so that it was the change of command that helped."""
    calls, edits = case.session.calls, {change.call for change in case.effects.of(FileChange)}
    failed, red = case.fact(failures), {one.call for one in case.effects.of(CheckRun) if one.tally and not one.tally.ok}
    for place, call in enumerate(calls):
        if call not in failed or call in red or not (wrong := quotable(case, call)) or _only_looks(call):
            continue
        is_misspelt = _MISSPELT.search(failed[call][:600]) is not None
        for later in calls[place + 1 : place + 1 + _NEXT_CALLS]:
            if later in edits or (right := quotable(case, later)) == wrong:
                break
            if right and case.outcomes[later].state is State.OK and _is_variant(wrong, right, is_misspelt):
                advice = f"Run `{right}`, not `{wrong}`." if is_misspelt else f"When `{wrong}` fails, try `{right}`."
                yield at_call(case, call, "command", wrong, f"`{wrong}` failed, and `{right}` then worked", advice)
                break


def _only_looks(call: Call) -> bool:
    return all(program.shows for program in invocations(call.name, call.arguments))


def _is_variant(wrong: str, right: str, is_misspelt: bool) -> bool:
    """A command that was understood must be there still, as narrowing a check to what passes is no cure."""
    old, new = wrong.split(), right.split()
    if is_misspelt:
        return bool(set(old[1:]) & set(new)) and 2 * len(set(old) & set(new)) >= len(old)
    return right.endswith(f" {wrong}") or (right.startswith(wrong) and "fix" in right.removeprefix(wrong))


def missing_programs(case: Case) -> Iterator[Mishap]:
    for call, text in case.fact(failures).items():
        words = re.findall(r"[\w.-]+", shell_command(call.arguments) or "")
        if (found := _NO_PROGRAM.search(text)) and (name := found[1] or found[2]) in words:
            yield at_call(case, call, "program", name, f"`{name}` was not found", f"`{name}` is not on the PATH here.")
        elif (found := _NO_OPTION.search(text)) and found[1] in words:
            advice = f"`{found[1]}` has no `-{found[2]}` option here."
            yield at_call(case, call, "command", advice, f"`{found[1]} -{found[2]}` was refused", advice)
        elif (found := _NO_LONG_OPTION.search(text)) and (name := _given(call, found[1])):
            advice = f"`{name}` has no `{found[1]}` option."
            yield at_call(case, call, "command", advice, f"`{name} {found[1]}` was refused", advice)


def working_programs(case: Case) -> set[str]:
    worked = (call for call, outcome in case.outcomes.items() if outcome.state is State.OK)
    return {program.name for call in worked for program in invocations(call.name, call.arguments)}


def _given(call: Call, option: str) -> str | None:
    """The program, with its subcommand, that was given the option."""
    names = (" ".join(one.verbs) for one in invocations(call.name, call.arguments) if option in one.arguments)
    return next((name for name in names if re.fullmatch(r"[a-z]{2,12}(?: [a-z]{2,12})?", name)), None)


def shell_syntax(case: Case) -> Iterator[Mishap]:
    for call, text in case.fact(failures).items():
        if shell_command(call.arguments) and _ZSH.search(text):
            advice = "The shell is zsh: quote globs that may match nothing, and words that start with `=`."
            yield at_call(case, call, "command", "zsh", "zsh refused a command that was written for bash", advice)
