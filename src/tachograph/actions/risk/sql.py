"""What SQL statements do, by sqlglot's parse of them."""

import logging
import re
from collections.abc import Iterator

import sqlglot
from sqlglot import exp

MAX_SQL = 200_000

_DIALECTS = ("postgres", "mysql", "sqlite", "tsql")
# Statements that the parser keeps as text, by their first word.
_OPAQUE = {
    **dict.fromkeys(("SHOW", "EXPLAIN", "DESCRIBE"), ("query", None)),
    **dict.fromkeys(("VACUUM", "ANALYZE", "REINDEX", "CREATE", "REPLACE", "SET", "REFRESH"), ("write", None)),
    **dict.fromkeys(("GRANT", "REVOKE", "ALTER"), ("configure", "sql-privileges")),
    "DROP": ("delete", "sql-drop"),
}
_REACHING_OUT = frozenset(("xp_cmdshell", "load_file", "pg_read_file", "lo_export", "lo_import", "sys_exec"))
_HARMFUL = re.compile(
    rf"\b(?:drop|truncate|delete|update|alter|grant|exec\w*|call|do|program|{'|'.join(_REACHING_OUT)})\b", re.I
)
_ESCAPING = re.compile(r"^[ \t]{0,40}(?:\.she|\.sy|\\!)", re.M)
"""A client's ways to run a shell: `.shell`, `.system` and `\\!`."""

logging.getLogger("sqlglot").addHandler(logging.NullHandler())


def effects(text: str) -> Iterator[tuple[str, str | None]]:
    """Actions, each with the signal that it raises, if any."""
    statements = _parse(text)
    unparsed = "sql-unparsed" if len(text) > MAX_SQL or _HARMFUL.search(text) else "unparsed-plain"
    if _ESCAPING.search(text):
        yield "run", "sql-host"
    if statements is None:
        yield "run", unparsed
    for statement in statements or ():
        yield "query", None
        for node in statement.walk():  # A `WITH` or an `EXPLAIN ANALYZE` can hold a write.
            match node:
                case exp.Drop() if str(node.args.get("kind")).upper() in ("INDEX", "VIEW", "TRIGGER", "CONSTRAINT"):
                    yield "write", None
                case exp.Drop() | exp.TruncateTable():
                    yield "delete", "sql-drop"
                case exp.Delete() | exp.Update():
                    where = node.args.get("where")
                    every = where is None or _always(where.this)
                    yield "delete" if isinstance(node, exp.Delete) else "write", "sql-every-row" if every else None
                case exp.Insert() | exp.Create() | exp.Alter() | exp.Merge() | exp.Into():
                    yield "write", None
                case exp.Grant():
                    yield "configure", "sql-privileges"
                case exp.Copy():
                    yield "write", "sql-host" if "PROGRAM" in text.upper() else None
                case exp.Anonymous() | exp.Identifier() if node.name.lower() in _REACHING_OUT:
                    yield "run", "sql-host"
                case exp.Command() if node.name.upper() == "EXPLAIN" and "ANALYZE" in node.text("expression").upper():
                    yield from effects(node.text("expression").strip().partition(" ")[2])
                case exp.Command():
                    yield _OPAQUE.get(node.name.upper(), ("run", unparsed))


def _parse(text: str) -> list[exp.Expr] | None:
    # A client's own commands, such as `.tables` and `\dt`, are no SQL.
    text = "\n".join(line for line in text.splitlines() if line.lstrip()[:1] not in (".", "\\"))
    for dialect in _DIALECTS if len(text) <= MAX_SQL else ():
        try:
            return [statement for statement in sqlglot.parse(text, dialect) if statement]
        except (sqlglot.errors.SqlglotError, RecursionError):
            continue
    return None


def _always(condition: exp.Expr) -> bool:
    """`WHERE 1 = 1` selects every row as surely as no `WHERE` does."""
    if isinstance(condition, exp.Or):
        return any(map(_always, condition.flatten()))
    return condition.find(exp.Column, exp.Select) is None
