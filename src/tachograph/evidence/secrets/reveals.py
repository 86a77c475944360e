"""Output that only its call names as a secret: `echo $DB_PASSWORD`, a key file's text, a secret manager's answer."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, Literal

import re2

from tachograph.evidence.secrets.names import may_name_secret, names_secret
from tachograph.evidence.secrets.shape import LINE_START
from tachograph.evidence.secrets.values import ADDRESS, looks_chosen, looks_generated, stands_for_one
from tachograph.model.values import Json

Reveal = Literal["alone", "among", "perhaps"]
"""The call prints a secret and nothing else, or one among other things, or it only speaks of one."""

COMMAND_FIELDS = ("command", "cmd", "script")
_PATH_FIELDS = ("file_path", "filePath", "path", "file", "filename", "absolute_path", "target_file")
_TEXT_FIELDS = ("payload", "output", "content", "text", "stdout", "result", "value", "Value", "data")

_FILE = (
    r"(?:\S*/)?(?:\.?secrets/[\w/-]+(?:\.txt)?|[\w.-]*?(?:password|passwd|[._-]pass|secret|token|api[_-]?key)(?:\.txt)?"
    r"|[\w.-]+\.key)"
)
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
    if _reads_secrets(name):
        return "alone"
    if not isinstance(arguments, dict):
        return _of_command(arguments) if isinstance(arguments, str) else None
    if command := next(filter(None, map(arguments.get, COMMAND_FIELDS)), None):
        if not (isinstance(command, str) and command in ("view", "read")):
            return _of_command(" ".join(map(str, command)) if isinstance(command, list) else str(command))
        name = command
    path = next(filter(None, map(arguments.get, _PATH_FIELDS)), None)
    is_secret = isinstance(path, str) and re.search(r"(?i)read|view|cat|open", name) and _is_secret_file(path)
    return "alone" if is_secret else None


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
            if reveal == "alone" and len(lines) == 1 and not re.search(_COMPLAINT, line) and "[secret:" not in line:
                found = re.sub(r"^[A-Z_]+=(?=[^=])", "", line).strip('"')
                is_secret = len(found) >= 4 and found not in ("unset", "done")
            else:
                found = re.split(r"^[\w ]{1,30}(?:: +|=(?=[^=])| {2,})", line)[-1].strip('"')
                is_secret = " " not in found and looks_chosen(found) and not _names_something(found)
            if is_secret and not stands_for_one(found) and not ADDRESS.match(found):
                yield found


def _names_something(word: str) -> bool:
    """A file, a time, a commit or a UUID, such as the other commands of a line print."""
    if "/" in word and not looks_generated(word):
        return True
    return bool(
        re.search(r"\.[a-z]{1,5}$|^\d{4}-\d\d-\d\d|^[\da-f]{40}$|^[\da-f]{8}-[\da-f]{4}-|:\$|\[secret:|[\"{]", word)
    )


@lru_cache(maxsize=1024)
def _reads_secrets(tool: str) -> bool:
    verb, thing = r"(?:get|read|fetch|access|retrieve|reveal)", r"(?:secret(?:_?(?:value|version))?|password|api_?key)"
    return bool(re.search(rf"(?i){verb}[-_]?(?:[a-z]+[-_])?{thing}$|(?:vault|secrets?)[-_.]+{verb}$", tool))


def _is_secret_file(path: str) -> bool:
    return len(path) < 500 and bool(re.fullmatch(_FILE, path, re.I)) and not path.endswith(("/etc/passwd", "htpasswd"))


@cache
def _hint() -> Any:
    return re2.compile(f"(?i)pass|secret|token|key|_pw|_pat|{_MANAGER}".encode())


def _of_command(command: str) -> Reveal | None:
    if len(command) > 4000 or not _hint().search(command.encode(errors="replace")):
        return None
    steps = [re.sub(f"^{_WRAPPER}", "", step.strip()) for step in re.split(r"&&|\|\||[;\n]", command)]
    printing = [_of_step(step) for step in steps if step and not re.match(_PRINTS_NOTHING, step)]
    if any(printing):
        return "alone" if all(each == "alone" for each in printing) else "among"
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
    reads_file = program in ("cat", "head", "tail") and any(map(_is_secret_file, words))
    return "alone" if reads_file or re.match(_MANAGER, first) else None
