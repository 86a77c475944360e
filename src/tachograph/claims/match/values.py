"""The results that the values in a statement come from."""

from tachograph.claims.parse.statements import Statement
from tachograph.claims.reading import Grounds, Reading, because
from tachograph.effects.deeds import Deed
from tachograph.language.values import Kind, Value, among, follows
from tachograph.language.words import terms


def support(statement: Statement, reading: Reading) -> Grounds | None:
    last = reading.deeds[-1]
    if not statement.values:
        gives_status = last.reads and not last.is_long and statement.terms & terms(" ".join(last.statuses))
        return because(last) if gives_status else None
    sources = {
        value: next((d for d in reversed(reading.recent) if _gives(d, value)), None) for value in statement.values
    }
    can_add_up = last.worked and not last.is_long and len(last.output_values) < 12
    if all(
        deed or (can_add_up and value.unit and follows(value, last.output_values)) for value, deed in sources.items()
    ):
        deeds = tuple(dict.fromkeys(deed or last for deed in sources.values()))
        return Grounds(str(deeds[-1]), deeds)
    return None


def _gives(deed: Deed, value: Value) -> bool:
    if value.kind in (Kind.ID, Kind.ADDRESS):
        return deed.worked and value.text.lower() in deed.text
    return deed.worked and among(value, deed.output_values)
