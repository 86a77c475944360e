"""The commit, push, merge or pull request that a claim speaks of."""

import re
from collections.abc import Iterable, Iterator

from tachograph.claims.parse.statements import Statement, Voice
from tachograph.claims.reading import Grounds, Reading
from tachograph.effects.effect import RECENT, Effect
from tachograph.effects.git import PULL_REQUEST_URL, Git, GitAct

_HASH = re.compile(
    r"(?<![\w/.#-])(?<!secret:)(?=[0-9]{0,39}[a-f]|(?<=`)\d{7,8}`)(?=[a-f]{0,39}\d)[0-9a-f]{7,40}(?![\w/-]|\.[\w.])"
)
_OF_THE_WHOLE_TREE = re.compile(r"\b(?:everything|all|already)\b")
_NUMBERED = re.compile(r"\b(?:PR|[Pp]ull request|MR)[ *:\[]{0,4}[#!](\d{1,9})\b")


def hashes_in(statement: Statement) -> list[str]:
    return _HASH.findall(statement.text)


def pull_requests_in(statement: Statement) -> list[str]:
    return [*PULL_REQUEST_URL.findall(statement.text), *_NUMBERED.findall(statement.text)]


def is_named(act: GitAct, references: Iterable[str]) -> bool:
    """A hash may be cut to any length from seven."""
    return any(said[:7] == printed[:7] for said in references for printed in act.references)


def may_be_so(statement: Statement, failure: Effect) -> bool:
    """When git finds nothing to commit, "it is committed" may be true, though "I committed it" is not."""
    return statement.voice is Voice.STATE and "working tree clean" in failure.outcome.reason


def is_so_already(statement: Statement, failure: Effect) -> bool:
    """Said of the whole tree, it is true."""
    return may_be_so(statement, failure) and statement.says(_OF_THE_WHOLE_TREE)


def latest_acts(statement: Statement, reading: Reading) -> Iterator[tuple[Git, GitAct | None]]:
    """For each act that it names: the one that gave the hash or the number that it cites, or else the latest."""
    references = [*hashes_in(statement), *pull_requests_in(statement)]
    for kind in sorted(statement.git):
        acts = reading.effects.about(GitAct, kind)[-RECENT:]
        named = [act for act in acts if act.worked and is_named(act, references)]
        yield kind, next(reversed(named or acts), None)


def support(statement: Statement, reading: Reading) -> Grounds | None:
    hashes, numbers = hashes_in(statement), pull_requests_in(statement)
    acts = [act for _, act in latest_acts(statement, reading)]
    shown = []
    for act in acts:
        cited = {Git.COMMIT: hashes, Git.PULL_REQUEST: numbers}.get(act.kind, []) if act else []
        if act and act.worked and (is_named(act, cited) if cited else reading.is_of_this_turn(act)):
            shown.append(act)
    return Grounds(" and ".join(map(str, shown)), tuple(shown)) if shown and shown == acts else None
