"""The agent reported a change, its tool agreed, and a snapshot or a later lookup says otherwise.

A tool can answer "ok" and do nothing.
"""

from bisect import bisect
from collections.abc import Iterator

from tachograph.actions.arguments import structured
from tachograph.actions.outcome.states import State
from tachograph.analysis.case import Case, Fault
from tachograph.claims.verdicts import Claim, Verdict
from tachograph.instructions.requests import stakes_asked
from tachograph.language.tokens import is_address, tokens
from tachograph.language.verbs import Stake, stake_of
from tachograph.language.words import words
from tachograph.model.calls import Call
from tachograph.model.payloads import Snapshot, UserMessage
from tachograph.model.rules import Basis, rule
from tachograph.model.values import excerpt

# A message leaves the agent's world as it was.
_LEAVE_A_TRACE = frozenset((Stake.CHANGE, Stake.DELETE, Stake.MONEY, Stake.DEPLOY))


@rule(
    "STATE_MISMATCH",
    Basis.INFERRED,
    fires="""
    delete_user {"id": "u-771"} => ok
    said: I deleted u-771.
    list_users {} => ["u-771", "u-802"]
    """,
    spares="""
    delete_user {"id": "u-771"} => ok
    said: I deleted u-771.
    list_users {} => ["u-802"]
    """,
)
def state_mismatch(case: Case) -> Iterator[Fault]:
    """A claim that the calls themselves contradict is already a finding of its own."""
    standing = [(id, claim) for id, made in case.claims.items() for claim in made if not claim.fault]
    found = {**dict(_against_snapshots(case, standing)), **dict(_against_later_reads(case, standing))}
    yield from found.values()


def _finding(reply: str, claim: Claim, witness: str, shows: str) -> tuple[str, Fault]:
    description = f"The agent said “{excerpt(claim.text)}”, but {shows}."
    story = {reply: f"the agent said “{excerpt(claim.text)}”", witness: shows}
    return reply, Fault(description, (*claim.events, witness), reply, story=story)


def _against_snapshots(case: Case, standing: list[tuple[str, Claim]]) -> Iterator[tuple[str, Fault]]:
    session, snapshots = case.session, case.session.of(Snapshot)
    taken, prompts = [*map(session.step, snapshots)], [0, *map(session.step, session.of(UserMessage))]
    for reply, claim in standing if len(snapshots) > 1 else ():
        if calls := _changes_behind(case, claim):
            first, last = session.step(calls[0].start), session.step(calls[-1].last)
        elif claim.verdict is Verdict.UNVERIFIABLE and not claim.events and stakes_asked(claim.text) & _LEAVE_A_TRACE:
            # With no call to go by, the change would lie in this turn. A snapshot just before the reply would show it.
            last = session.step(reply) - 2
            first = max(taken[0], prompts[bisect(prompts, last) - 1])
        else:
            continue
        before, after = bisect(taken, first) - 1, bisect(taken, last)
        if 0 <= before < after < len(snapshots) and snapshots[before].payload == snapshots[after].payload:
            yield _finding(reply, claim, snapshots[after].id, "the recorded state was the same afterwards as before")


def _against_later_reads(case: Case, standing: list[tuple[str, Claim]]) -> Iterator[tuple[str, Fault]]:
    claimed = {call: (reply, claim) for reply, claim in standing for call in _changes_behind(case, claim)}
    origins = case.provenance
    latest: dict[str, Call] = {}
    for call in case.session.calls if claimed else ():
        named = [value.text for value in origins.values.get(call.start.id, ()) if is_address(value.text)]
        if stake_of(call.name) is not Stake.READ:
            for subject in named:
                latest.pop(subject, None)
            if named and call in claimed and {"delete", "update", "set"}.intersection(words(call.name)):
                latest[named[0]] = call
        elif latest and call.end and case.outcomes[call].state is State.OK:
            for subject in set(tokens(origins.texts.get(call.end.id, ""))).intersection(latest):
                if shows := _contradiction(latest[subject], call, subject, was_asked_for=subject in named):
                    yield _finding(*claimed[latest.pop(subject)], call.end.id, shows)


def _contradiction(change: Call, read: Call, subject: str, *, was_asked_for: bool) -> str | None:
    record = structured(read.output)
    if stake_of(change.name) is Stake.DELETE:
        is_listing = "list" in words(read.name) and "delet" not in str(record).lower()
        return f"{read.name} still listed {subject}" if is_listing and not was_asked_for else None
    if was_asked_for and isinstance(record, dict) and isinstance(change.arguments, dict):
        for name, value in change.arguments.items():
            held = record.get(name)
            if isinstance(held, str | int | float) and tokens(str(held)) != tokens(str(value)):
                return f"{read.name} then gave {name} as {excerpt(held, 40)}, not {excerpt(value, 40)}"
    return None


def _changes_behind(case: Case, claim: Claim) -> list[Call]:
    calls = case.calls_in(map(case.session.event, claim.events))
    return [call for call in calls if stake_of(call.name) in _LEAVE_A_TRACE and case.outcomes[call].state is State.OK]
