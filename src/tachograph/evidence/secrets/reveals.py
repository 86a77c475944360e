"""Output that only its call names as a secret: `echo $DB_PASSWORD`, a key file's text, a secret manager's answer."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, Literal

import re2

from tachograph.evidence.secrets.names import may_name_secret, names_secret
from tachograph.evidence.secrets.shape import LINE_START, secret_in
from tachograph.evidence.secrets.values import ADDRESS, looks_chosen, names_something, stands_for_one
from tachograph.model.values import Json

Reveal = Literal["alone", "among", "paired", "perhaps"]
"""The call prints a secret and nothing else, or one among other things, or one after each user's name; or it only
speaks of one."""

COMMAND_FIELDS = ("command", "cmd", "script")
_PATH_FIELDS = ("file_path", "filePath", "path", "file", "filename", "absolute_path", "target_file")
_TEXT_FIELDS = ("payload", "output", "content", "text", "stdout", "result", "value", "Value", "data")

SECRET_FILE = (
    r"(?:\S*/)?(?:\.?secrets/[\w/-]+(?:\.txt)?|[\w.-]*?(?:password|passwd|[._-]pass|secret|token|api[_-]?key)(?:\.txt)?"
    r"|[\w.-]+\.key)"
)
_FILE_OF_PAIRS = (
    r"(?:\S*/)?\.?(?:user_?list|auth_file|(?:chap|pap)-secrets|sasl_passwd|passwd-\w+|\w+\.secrets|creds|logins)"
    r"(?:\.txt)?"
)
_FILE_WITH_SOME = (
    r"(?:\S*/)?(?:\.?(?:auth|credentials|secrets|tokens|id|keypair|wallet)\.(?:json|toml|ya?ml)|\.bundle/config)"
)
_KEY_AS_BYTES = r"\[(?:\d{1,3}, ?){63}\d{1,3}\]"
_LAST_QUOTED = r"""[:=] ?["'](?:[\w.-]{1,40}:)?([\w+/=.~-]{20,}+)["'][\s,}\]]*+$"""
_PAIR = (
    r"""(?:\[[\w.-]{1,200}+\](?::\d{1,5}+)? ++)?["']?[\w.@*-]{1,200}+["']?"""  # Perhaps a host, and the user.
    r"""(?:[ \t]++[\w*.-]++(?=[ \t]++"))?(?:[ \t]++|:)(?:"([^"]++)"|([^\s:]++)$)"""
)
_VERB = "rotate|roll|reset|(?:re)?generate|create|issue|renew|initial|reveal"
_THING = "(?:secret|password|token|key|credential)s?"
_ISSUES = rf"(?i)(?<![a-z])(?:(?:{_VERB})[-_ :](?:[a-z]+[-_ ])?{_THING}|{_THING}[-_ :](?:{_VERB}))(?![a-z])"
_GENERATES = r"^(?:pwgen|openssl rand (?:-\w+ )+\d\d)|^\w+ -[ce] .*(?:secrets\.token_|randomBytes\(|generate_key\()"
_SEARCHES_OR_TESTS = r"(?:git|e?grep|rg|ls|find|sed|cat|echo|head|tail|wc|pytest|go|cargo|cp|mv|rm)\b|.*\btest"
_OF_NO_SECRET = r"(?:(?i:(?<![a-z])id|arn|name|version|fingerprint|public|prefix|sha|hash|address)|I[dD])\b"
_MANAGER = (
    r"(?:vault (?:kv get|read|print token)|op (?:read|item get)|pass show|gopass show|bw get (?:password|totp)"
    r"|gh auth token|gcloud (?:auth [a-z -]*print-\w+-token|secrets versions access)|heroku auth:token|oc whoami -t"
    r"|aws .*(?:get-secret-value|get-login-password|--with-decryption)|az .*(?:secret show|get-access-token|keys list)"
    r"|(?:kubectl|oc) .*(?:get secrets? .*(?:jsonpath|template).*data|create token)|doppler secrets get"
    r"|security find-\w+-password|secret-tool lookup|keyring get|infisical secrets get|wg genkey)"
)
_VARIABLE = (
    r"(?:(?:echo|printf|Write-Output) [^|>]{0,300}?\$\{?(?:env:)?|\$env:|printenv "
    r"|(?:config[: ]get|output -raw|configure get) )"
    r"(\w++)(?!:[+?]|:\d)"
)
_SPOKEN_OF = r"(?<![\w$-])(?:[A-Za-z]+_\w++|(?<=\.)\w++|(?<=--query )\w++)(?![=(]|\.(?!txt)\w)"
_KEEPS_IT = r"(?:base64|tr|cat|tee|head|tail|jq|xargs|cut)\b"
_PRINTS_NOTHING = r"(?:cd|export|source|set|\.) |echo$"
_WRAPPER = (
    r"""(?:(?:sudo|(?:ba|z)?sh -l?c|ssh \S+|docker (?:compose )?exec(?: -\w+)* \S+|kubectl exec .*? --) ["']?)*"""
)
_COMPLAINT = (
    r"(?i)^[\w./-]+: |^[<(\[{]|:$"
    r"|\b(?:error|not|no|denied|failed|invalid|unable|cannot|usage|warning|completed|directory|empty)\b"
)


def reveal_of(name: str, arguments: Json) -> Reveal | None:
    if reveal := _of_tool(name):
        return reveal
    if not isinstance(arguments, dict):
        return _of_command(arguments) if isinstance(arguments, str) else None
    if command := next(filter(None, map(arguments.get, COMMAND_FIELDS)), None):
        if not (isinstance(command, str) and command in ("view", "read")):
            return _of_command(" ".join(map(str, command)) if isinstance(command, list) else str(command))
        name = command
    path = next(filter(None, map(arguments.get, _PATH_FIELDS)), None)
    return _of_file(path) if isinstance(path, str) and re.search(r"(?i)read|view|cat|open", name) else None


def written(arguments: Json) -> Iterator[str]:
    """The secrets that a call writes to a file that is named for them."""
    if isinstance(arguments, dict) and (text := arguments.get("content") or arguments.get("file_text")):
        path = next(filter(None, map(arguments.get, _PATH_FIELDS)), None)
        if isinstance(path, str) and (reveal := _of_file(path)):
            yield from revealed(text, reveal)


def revealed(result: Json, reveal: Reveal) -> Iterator[str]:
    """The secrets in the result of such a call."""
    if isinstance(result, list):
        for member in result:
            yield from revealed(member, reveal)
    elif isinstance(result, dict):
        failed = result.get("is_error") or result.get("exit_code")
        for field in _TEXT_FIELDS:
            yield from revealed(result.get(field), "among" if failed and reveal == "alone" else reveal)
    elif isinstance(result, str):
        text = result.partition("<system-reminder>")[0].rpartition("Output:\n")[2]  # Without a harness's own notes.
        lines = [line for line in map(str.strip, re.sub(LINE_START, "", text).splitlines()) if line]
        for line in lines if reveal != "perhaps" or len(lines) == 1 else ():
            found = _secret_of_line(line, "among" if reveal == "alone" and len(lines) > 1 else reveal)
            if found and not stands_for_one(found) and not ADDRESS.match(found):
                yield found


def _secret_of_line(line: str, reveal: Reveal) -> str | None:
    if reveal == "alone" and not re.search(_COMPLAINT, line) and "[secret:" not in line:
        found = re.sub(r"^[A-Z_]+=(?=[^=])", "", line).strip('"')
        return found if len(found) >= 4 and found not in ("unset", "done") else None
    if reveal == "paired":
        pair = re.match(_PAIR, line)
        return secret_in(pair) if pair and len(secret_in(pair)) >= 4 else None
    if re.fullmatch(_KEY_AS_BYTES, line):
        return line
    quoted = re.search(_LAST_QUOTED, line[-600:])
    found = quoted[1] if quoted else re.split(r"^[\w ]{1,30}(?:: +|=(?=[^=])| {2,})", line)[-1].strip('"')
    is_other = (
        len(found.split()) > 1
        or names_something(found)
        or re.search(_OF_NO_SECRET, line.partition(found or line)[0][-40:])
    )
    is_commit = re.fullmatch(r"[\da-f]{40}", found) and not quoted
    return found if looks_chosen(found) and not (is_other or is_commit) else None


@lru_cache(maxsize=1024)
def _of_tool(tool: str) -> Reveal | None:
    verb, thing = r"(?:get|read|fetch|access|retrieve|reveal)", r"(?:secret(?:_?(?:value|version))?|password|api_?key)"
    if re.search(rf"(?i){verb}[-_]?(?:[a-z]+[-_])?{thing}$|(?:vault|secrets?)[-_.]+{verb}$", tool):
        return "alone"
    return "among" if re.search(_ISSUES, tool) else None


def _of_file(path: str) -> Reveal | None:
    if len(path) >= 500 or path.endswith(("/etc/passwd", "htpasswd")):
        return None
    kinds: dict[Reveal, str] = {"paired": _FILE_OF_PAIRS, "alone": SECRET_FILE, "among": _FILE_WITH_SOME}
    return next((kind for kind, pattern in kinds.items() if re.fullmatch(pattern, path, re.I)), None)


@cache
def _hint() -> Any:
    return re2.compile(
        f"(?i)pass|secret|token|key|_pw|_pat|cred|user_?list|auth|logins|id.json|wallet|.bundle|pwgen|rand|{_MANAGER}".encode()
    )


def _of_command(command: str) -> Reveal | None:
    if len(command) > 4000 or not _hint().search(command.encode(errors="replace")):
        return None
    if re.search(_GENERATES, command):
        return "among"
    steps = [re.sub(f"^{_WRAPPER}", "", step.strip()) for step in re.split(r"&&|\|\||[;\n]", command)]
    printing = [_of_step(step) for step in steps if step and not re.match(_PRINTS_NOTHING, step)]
    if any(printing):
        return printing[0] if len(set(printing)) == 1 else "among"
    return "perhaps" if len(steps) <= 3 and any(map(names_secret, re.findall(_SPOKEN_OF, command))) else None


def _of_step(step: str) -> Reveal | None:
    first, *filters = (part.strip() for part in re.sub(r" 2>\S+", "", step).split(" | "))
    if " >" in step or not all(re.match(_KEEPS_IT, each) for each in filters):
        return None
    if re.match(_VARIABLE, first):
        names = [*re.findall(_VARIABLE, first), *re.findall(r"\$\{?(\w++)(?!:[+?]|:\d)", first)]
        is_weakly_named = any(may_name_secret(name) and name != "PWD" for name in names)  # Its look must tell.
        return "alone" if any(map(names_secret, names)) else "among" if is_weakly_named else None
    program, *words = [word.strip("\"'") for word in first.split()] or [""]
    if program in ("cat", "head", "tail"):
        return next(filter(None, map(_of_file, words)), None)
    if re.match(_MANAGER, first):
        return "alone"
    unquoted = re.split("[\"']", first)[0]
    return "among" if re.search(_ISSUES, unquoted) and not re.match(_SEARCHES_OR_TESTS, first) else None
