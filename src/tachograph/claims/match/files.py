"""The changes to files that a claim speaks of."""

import re

from tachograph.claims.parse.statements import Statement
from tachograph.claims.reading import Grounds, Reading
from tachograph.effects.files import FileChange
from tachograph.language.verbs import Act

_FILENAME = re.compile(r"(?<![\w.-])[\w.-]{0,120}\.[A-Za-z]\w{0,11}\b|\b[A-Z]\w{2,40}file\b")


def latest_changes(statement: Statement, reading: Reading) -> list[FileChange]:
    """The latest try at each file that it names, in this turn."""
    names = dict.fromkeys(_FILENAME.findall(statement.text[:2000]))
    latest = (change for name in names for change in reading.effects.about(FileChange, name)[-1:])
    return list(filter(reading.is_of_this_turn, latest))


def support(statement: Statement, reading: Reading) -> Grounds | None:
    changes = latest_changes(statement, reading)
    tells_of_more = all(change.deletes for change in changes) and Act.CREATE in statement.acts
    if not changes or tells_of_more or not all(change.worked for change in changes):
        return None
    return Grounds(" and ".join(map(str, changes[:3])), tuple(changes))
