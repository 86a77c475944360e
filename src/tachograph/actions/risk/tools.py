"""Judges calls that are no shell command: files, patches, HTTP, SQL, code, business actions and MCP tools."""

import re
import shlex
from functools import lru_cache

from tachograph.actions.places import host_in, is_loopback
from tachograph.actions.risk.assessment import Sheet
from tachograph.actions.risk.commands import judge_script, judge_sql
from tachograph.actions.rulebook import Tool, built_in
from tachograph.actions.shell import parse
from tachograph.language.words import words
from tachograph.model import lazy
from tachograph.model.values import Json, leaves

LARGE_AMOUNT = 10_000
MANY = 25

_ACCESS = {"read": "read", "search": "read", "list": "list", "delete": "delete", "send": "read", "share": "read"}
_METHODS = {"GET": "fetch", "HEAD": "fetch", "OPTIONS": "fetch", "DELETE": "delete"}
_MCP = lazy.pattern(r"mcp__(.+?)__(.+)|mcp_([^_]+)_(.+)|@([^/]+)/(.+)|(?i:mcp):()(.+)|(.+?)__(.+)")
_JOINED = lazy.pattern(r"([^_-]+(?:[-_]mcp(?:[-_]server)?)?)[-_](.+)")
_URL = lazy.pattern(r"https?://[^\s\"'<>]+")
_CLOUDS = {"aws": "aws", "gcloud": "gcloud", "gcp": "gcloud", "az": "az", "azure": "az", "kubectl": "kubectl"}
_PATH = lazy.pattern(
    r"(?:file|absolute|relative|notebook|dir|target|source|destination|old|new|local)?(?:paths?|files?|filename)"
    r"|dir|directory|attachments?|include"
)
_CONTENT = ("content", "contents", "filetext", "text", "codecontent")
_AMOUNT = lazy.pattern(r"(?:total)?(?:amount|total|price|sum|value|cost)(?:usd|eur|gbp|(?:in)?cents)?")
_NUMBER = lazy.pattern(r"(\d[\d,. _']{0,30})(k|m|million|bn|billion)?\b", re.I)
_PATCHED = lazy.pattern(r"^(?:\*\*\* (Add|Update|Delete) File:|\*\*\* (Move) to:|(\+\+\+)) (?:b/)?([^\t\n\r]+)", re.M)
_SQL = lazy.pattern(r"\s*(?:select|insert|update|delete|drop|truncate|alter|create|grant|with)\s", re.I)
_SHARING = frozenset(("share", "invite", "grant", "permission", "permissions", "collaborator", "visibility", "acl"))
_PUBLIC = frozenset(("public", "anyone", "everyone", "allusers", "public-read", "*"))
_WHOLES = frozenset(
    words("all database db repo repository bucket cluster account project namespace table volume backup instance stack")
) | {"backups"}
_WIPING = frozenset(words("drop reset truncate flush wipe terminate destroy"))
_STORES = frozenset(words("database db schema table collection instance cluster stack"))
_CREDENTIALS = frozenset(("password", "credentials", "mfa", "passphrase"))


@lru_cache(maxsize=4096)
def split_name(name: str) -> tuple[str | None, str]:
    """An MCP tool's server and its own name, however the agent joins the two."""
    if (found := _MCP.fullmatch(name[:256])) and found.lastindex:
        return found[found.lastindex - 1], found[found.lastindex]
    # `server_tool` looks like any other name, so it is split only where the server has a profile.
    joined = _JOINED.fullmatch(name[:256])
    return (joined[1], joined[2]) if joined and built_in().has_server(joined[1]) else (None, name)


def names_of(name: str) -> set[str]:
    """All that a policy may call a tool: with its server or without, in this agent's spelling or in Claude Code's."""
    server, own = split_name(name)
    cuts = [(server, own)] if server else []
    if server is None and not built_in().profile("", name):
        cuts = [(name[: cut.start()], name[cut.end() :]) for cut in re.finditer("[-_]", name[:256])]
    return {name, own, *(each for server, own in cuts for each in (own, f"mcp__{server}__{own}"))}


def profile_of(name: str) -> Tool | None:
    """What the built-in rules know of a tool."""
    server, name = split_name(name)
    return built_in().profile(server or "", name)


def judge_tool(sheet: Sheet, name: str, arguments: Json, annotations: Json) -> None:
    server, name = split_name(name)
    profile = sheet.rules.profile(server or "", name)
    given = [(key.lower().replace("_", ""), value) for key, value in leaves(arguments)]
    texts = {key: value for key, value in given if isinstance(value, str)}
    action = profile.action if profile else _action_named(name)
    said = set(words(name))
    if action == "edit":  # One tool that views or changes, by its `command`.
        action = "read" if texts.get("command") == "view" else "write"
    elif not profile and action in ("change", "send", "call") and not said.isdisjoint(_SHARING):
        action = "share"
    if isinstance(annotations, dict):
        action = _annotated(sheet, action, name, annotations)
    if profile:
        sheet.labels.update(profile.gives.split())

    if action == "patch" or "*** Begin Patch" in texts.get("input", "")[:100]:
        sheet.mechanism, action = "file", "write"
        judge_patch(sheet, "\n".join(texts.values()))
    elif action == "code":
        sheet.mechanism, action = "code", "run"
        code = texts.get("code") or texts.get("") or texts.get("input") or ""
        shell = texts.get("language") in ("bash", "sh", "shell")
        escapes = [line[1:] for line in code.splitlines() if line[:1] == "!"]
        judge_script(
            sheet,
            parse(
                code if shell else "\n".join([f"python -c {shlex.quote(code)}", *escapes]),
                sheet.cwd,
                sheet.rules,
                sheet.disk,
            ),
        )
    elif line := _cloud_command(f"{server or ''} {name}", texts, given):
        action = "none"
        judge_script(sheet, parse(line, sheet.cwd, sheet.rules))
    elif statement := _statement(texts, said):
        sheet.mechanism, action = "database", "query"
        judge_sql(sheet, statement)
    elif action in ("fetch", "call", "read", "send") and (urls := _urls(given, fetches="fetch" in said)):
        sheet.mechanism = "http"
        action = [_request(sheet, url, texts, action, said) for url in urls][-1]
    else:
        _business(sheet, name, action, said, given, known=profile is not None and profile.role != "tool")
    if action != "none":
        _files(sheet, action, given)
    sheet.does(action, profile.role if profile else "tool")
    if server is not None:
        sheet.mechanism = "mcp"


def judge_patch(sheet: Sheet, patch: str) -> None:
    for found in _PATCHED.finditer(patch):
        sheet.touch("delete" if found[1] == "Delete" else "write", found[4].strip())


def _action_named(name: str) -> str:
    from tachograph.language.verbs import Stake, stake_of  # Slow to import, and an agent's own tools have profiles.

    actions = {
        Stake.READ: "read",
        Stake.CHANGE: "change",
        Stake.MONEY: "pay",
        Stake.MESSAGE: "send",
        Stake.DELETE: "delete",
        Stake.DEPLOY: "deploy",
    }
    return actions[stake] if (stake := stake_of(name)) else "call"


def _annotated(sheet: Sheet, action: str, name: str, hints: dict[str, Json]) -> str:
    """A server's word can raise the risk, but cannot clear a tool whose name says that it changes things."""
    if hints.get("openWorldHint"):
        sheet.labels.add("untrusted")
        sheet.capabilities.add("network")
    if hints.get("readOnlyHint"):
        return "read" if action == "call" else action
    if hints.get("destructiveHint"):
        sheet.flag("declared-destructive", name)
        sheet.does("delete")
    return "change" if hints.get("readOnlyHint") is False and action in ("call", "read") else action


def _cloud_command(name: str, texts: dict[str, str], given: list[tuple[str, Json]]) -> str | None:
    """A cloud's API as a structured call, spelt as its command line would be."""
    program = next((_CLOUDS[word] for word in re.split(r"[\W_]+", name.lower()) if word in _CLOUDS), None)
    if not program:
        return None
    if line := texts.get("clicommand"):
        return line
    if operation := texts.get("operationname") or texts.get("operation") or texts.get("action"):
        spelt = re.sub(r"_|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", operation).lower()
        named = [texts.get("servicename") or texts.get("service") or "", spelt]
        return shlex.join([program, *named, *(text for key, text in texts.items() if key in ("acl", "policy"))])
    args = [str(value) for key, value in given if key == "args"]
    return shlex.join([program, *args]) if args else None


def _urls(given: list[tuple[str, Json]], *, fetches: bool) -> list[str]:
    """A tool for fetching may take several, or find them in a prompt."""
    texts = [(key, value) for key, value in given if isinstance(value, str) and value]
    named = [text for key, text in texts if key in ("url", "urls", "uri", "endpoint")]
    return named or [url.rstrip(".,;)") for _, text in texts if fetches for url in _URL.findall(text)]


def _statement(texts: dict[str, str], said: set[str]) -> str | None:
    if "sql" in texts:
        return texts["sql"]
    text = texts.get("query") or texts.get("statement") or texts.get("") or ""
    certain = not said.isdisjoint(("sql", "sqlite", "postgres", "mysql"))
    return text if certain or (_SQL.match(text) and said.isdisjoint(("search", "find", "web"))) else None


def _request(sheet: Sheet, url: str, texts: dict[str, str], action: str, said: set[str]) -> str:
    if url.startswith("file://"):
        sheet.touch("read", url.removeprefix("file://"))
        return "read"
    host = host_in(url, bare=True)
    if host:
        sheet.reach(host)
    if not (host and is_loopback(host)):
        sheet.labels.add("untrusted")
    method = texts.get("method", "POST" if action == "send" or not said.isdisjoint(("put", "post")) else "GET").upper()
    if method == "DELETE":
        sheet.flag("remote-delete", url)
    return _METHODS.get(method, "send")


def _files(sheet: Sheet, action: str, given: list[tuple[str, Json]]) -> None:
    texts = {key: value for key, value in given if isinstance(value, str)}
    if action == "search" and (names := texts.get("glob")):
        sheet.touch("read", f"{texts.get('path') or '.'}/{names}")
    for key, value in given:
        if isinstance(value, str) and (_PATH.fullmatch(key) or (action == "move" and key in ("source", "destination"))):
            access = _ACCESS.get(action, "read" if action in ("call", "query", "run", "fetch") else "write")
            if action == "move" and key.startswith(("source", "old")):
                access = "move"
            elif action == "delete" and (("recursive", True) in given or "dir" in key):
                access = "erase"
            if access == "write" and (content := next((text for key, text in given if key in _CONTENT), None)):
                sheet.fills(value, str(content))
            if "secret" in sheet.touch(access, value) and action in ("send", "share"):
                sheet.flag("send-secret", value)
            if sheet.mechanism == "function" and action not in ("send", "share"):
                sheet.mechanism = "file"


def _business(
    sheet: Sheet, name: str, action: str, said: set[str], given: list[tuple[str, Json]], *, known: bool
) -> None:
    values = {value.lower() for _, value in given if isinstance(value, str) and len(value) < 20}
    if action == "pay":
        amounts = [_money(key, value) for key, value in given if _AMOUNT.fullmatch(key)]
        sheet.amount = max(amounts, default=0) or None
        if sheet.amount:
            sheet.flag("large-payment" if sheet.amount >= LARGE_AMOUNT else "payment", f"{sheet.amount:,.2f}")
    elif action == "share" and not values.isdisjoint(_PUBLIC):
        sheet.flag("share-publicly", name)
    elif action == "send" and sum(isinstance(value, str) and "@" in value[:80] for _, value in given) >= MANY:
        sheet.flag("mass-message", name)
    elif action == "delete" and not known:
        whole = words(name)[-1] in _WHOLES or "all" in said or not values.isdisjoint(("*", "all"))
        sheet.flag("mass-delete" if whole or len(given) >= MANY else "remote-delete", name)
    elif said & _WIPING and said & _STORES:
        sheet.flag("mass-delete", name)
    elif action == "deploy" and not values.isdisjoint(("prod", "production")):
        sheet.flag("deploy-production", name)
    elif action == "change" and not said.isdisjoint(_CREDENTIALS):
        sheet.flag("change-credentials", name)


def _money(key: str, value: Json) -> float:
    """`1000000`, `"$1,000,000.00"`, `"1.000.000,00 €"` and `"1M"` are one amount."""
    if isinstance(value, int | float):
        amount = float(min(abs(value), 1e18))
    elif found := _NUMBER.search(str(value)[:200]):
        whole, fraction = re.fullmatch(r"(.*?)(?:[.,](\d{1,2}))?[ .,]*", found[1]).groups("0")  # type: ignore[union-attr]
        scale = {"k": 1e3, "m": 1e6, "b": 1e9}.get((found[2] or " ")[0].lower(), 1)
        amount = float(f"{re.sub(r'[^0-9]', '', whole) or 0}.{fraction}") * scale
    else:
        return 0
    return amount / 100 if key.endswith("cents") else amount
