"""Secrets that stand beside their names: in settings, code, markup and sentences."""

import re
from functools import lru_cache

from tachograph.evidence.secrets.names import (
    HARMLESS_NAME,
    NAME,
    NAME_HINT,
    WEAK_WORD,
    holds_secret,
    is_weakly_named_secret,
    names_password,
    names_secret,
)
from tachograph.evidence.secrets.shape import LINE_START, Match, Shape, secret_in
from tachograph.evidence.secrets.values import (
    ADDRESS,
    UNWORDLY,
    is_code,
    is_generated,
    is_given,
    is_random,
    looks_chosen,
    looks_generated,
    looks_random,
    stands_for_one,
)
from tachograph.model import lazy

_ABOUT_SECRET = lazy.pattern(rf"(?:^|_)(?:{NAME}s?|pwd?|hash(?:ed)?|digest|(?:en|de)crypted)(?:_|$)", re.I)
_SECTION = lazy.pattern(LINE_START + r"\[[\w .:-]{1,60}+\]\r?(?m:$)")
_SETTERS = (".put", ".set", ".option", ".setProperty", ".config")
_BOUND = lazy.pattern(r"(?<![\w.])([A-Za-z_]{1,40}+)(?: :?= |: (?:str|string|bytes)\b)")
# Tokens are issued, not chosen. One that is plain words, and calls itself a token, is a test's or a manual's.
_MADE_UP_TOKEN = lazy.pattern(r"(?!.*secret)(?=.*(?:tok|key|bearer|refresh))[a-z]{2,12}(?:[-_|][a-z]{2,12}){0,4}")
_PROGRAM = lazy.pattern(
    r"(?:sudo|env|make|npm|npx|pnpm|yarn|bunx?|node|deno|python\d?|pytest|uv|go|cargo|java|mvn|gradle|dotnet|ruby|bundle"
    r"|rails|php|docker|kubectl|helm|terraform|git|gh|psql|pg_\w+|\w+db|mysql\w*|sshpass|restic|borg|bash|sh|curl)\b"
)
_OF_CODE_OR_PROSE = lazy.pattern(
    r"""(?:^| )(?:[-./~|&<>$=?:+{(]|(?:if|or|as|new|await|not|for|to|from|use[ds]?|str|string)\b)"""
    r"""|[=`"]|\w[(\[]|[,;{(\\.:]$"""
)


def _is_assigned_secret(match: Match) -> bool:
    """Tell `DB_PASSWORD=swordfish` from `token = next_token()` and from `invalid token: expired`."""
    value, sign = secret_in(match), match["sign"]
    name = match.string[max(0, match.start() - 20) : match.end("name")]
    if stands_for_one(value) or not names_secret(name) or name.endswith("/passwd"):
        return False
    is_password = names_password(match["name"])
    if not is_password and _MADE_UP_TOKEN.fullmatch(value) and "secret" not in name.lower():
        return False
    if match.lastgroup != "bare":
        return is_password or (len(value) >= 6 and (" " not in value or match["name"].lower() == "secret"))
    is_default = sign == ":" and re.search(r"\$\{\w*$", name)  # Another shape reads `${NAME:-default}`.
    is_operator = sign[-1] + value[0] in ("==", "::", ":+", ":?") and not looks_generated(value)
    if is_code(value) or is_operator or is_default or ADDRESS.match(value) or _is_variable(value, match):
        return False
    if sign == "=" or sign.strip() == "?=":
        is_constant = match["name"].isupper() and not (value.isdigit() and len(value) < 8)
        is_word = "TOKEN" in match["name"] and value.isalpha() and value.islower() and len(value) < 8
        return len(value) >= 4 and (is_password or (is_constant and not is_word) or looks_random(value))
    if sign == " = " and is_password and _is_in_section(match):
        return len(value) >= 4
    if name == "passwd" and value.istitle() and value.isalpha():  # The program of that name is speaking.
        return False
    goes_on = re.match(r" [a-z]+ [a-z]", match.string[match.end() : match.end() + 30])
    if re.fullmatch(r"[A-Za-z_]+", value) and (goes_on or not is_password):  # A type, a variable or a sentence's word.
        return looks_generated(value)
    return looks_random(value) or (is_password and sign.startswith(":") and len(value) >= 6)


def _is_in_section(match: Match) -> bool:
    """In an INI file, `password = swordfish` gives a word and not a variable."""
    ends_line = match.string[match.end() : match.end() + 1] in ("", "\r", "\n")
    return ends_line and bool(_SECTION.search(match.string, max(0, match.start() - 600), match.start()))


def _is_variable(value: str, match: Match) -> bool:
    """Its words speak of a secret, as `newPassword` and `hashed` do, or it is passed on as code passes values."""
    if not (variable := re.fullmatch(r"\{?([A-Za-z_]{1,60})(?:![rs])?", value)) or looks_generated(value):
        return False
    is_passed = match.string.startswith((",", ")", "}"), match.end())
    ends_code = match["sign"] != "=" and match.string.startswith((",\n", ";", ")", " }"), match.end())
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", variable[1])
    return bool(_ABOUT_SECRET.search(words)) or ends_code or (is_passed and variable[1] in _bound_in(match.string))


@lru_cache(maxsize=1)
def _bound_in(text: str) -> frozenset[str]:
    return frozenset(_BOUND.findall(text))


def _is_rest_of_line(match: Match) -> bool:
    """A setting runs to the end of its line, whatever signs or spaces the password has in it."""
    value = secret_in(match)
    if not names_secret(match["name"]) or stands_for_one(value) or ADDRESS.match(value) or value.endswith((",", ";")):
        return False
    if " " not in value:
        has_signs = re.search(r"""[&;,<>)}'"`\\].|[&<>)}]$""", value)
        is_environment = match["sign"] == "=" and match["name"].isupper()
        return (
            bool(has_signs) and "\\n" not in value and (is_environment or (looks_chosen(value) and not is_code(value)))
        )
    first, _, rest = value.partition(" ")
    is_more = stands_for_one(first) or is_code(first) or looks_generated(first) or _PROGRAM.match(rest)
    return not (is_more or _OF_CODE_OR_PROSE.search(value))


def _is_spoken_password(match: Match) -> bool:
    """Tell "set the password to X9!rt2" from "the password is wrong" and "send the password to bo@example.com"."""
    return not ADDRESS.match(secret_in(match)) and (is_random(match) if match.lastgroup == "bare" else is_given(match))


def _is_option(match: Match) -> bool:
    is_secret = "pass" in match[0].partition(" ")[0] or looks_random(secret_in(match))
    return is_given(match) and is_secret and secret_in(match) not in ("option", "flag", "argument")


def _is_under_name(match: Match) -> bool:
    return holds_secret(match["name"], secret_in(match))


def _is_second_argument(match: Match) -> bool:
    """`define("DB_PASSWORD", "x")` and `getenv("API_KEY", "x")` give a value. `t("password", "Password")` does not."""
    is_setting = match["name"].rpartition(".")[2].isupper() or looks_chosen(secret_in(match))
    is_setting = is_setting or match.string.endswith(_SETTERS, 0, match.start())
    return is_setting and _is_under_name(match) and not _MADE_UP_TOKEN.fullmatch(secret_in(match))


def _is_quoted_near_name(match: Match) -> bool:
    """In whatever language: soon after the name comes a literal that no one would write but as a secret."""
    value, name = secret_in(match), match.string[max(0, match.start() - 20) : match.end("name")]
    is_chosen = names_password(match["name"]) and looks_chosen(value) and not re.search(r"[/(\[\\]|\w\.[a-z]", value)
    return (is_chosen or looks_generated(value)) and holds_secret(name, value) and not ADDRESS.match(value)


def _is_given_to_setter(match: Match) -> bool:
    return _is_under_name(match) and not _MADE_UP_TOKEN.fullmatch(secret_in(match))


def _is_word_or_chosen(match: Match) -> bool:
    return is_given(match) and (looks_chosen(match[1]) or (match[1].isalpha() and match[1].islower()))


def _is_noise(match: Match) -> bool:
    return looks_chosen(secret_in(match)) and not stands_for_one(secret_in(match))


def _is_near_name(match: Match) -> bool:
    name = match.string[max(0, match.start() - 20) : match.end("name")]
    return is_generated(match) and not HARMLESS_NAME.search(name)


_VALUE = (
    r"""(?:"(?P<escaped>(?:[^"\\\n]|\\[\\"]){1,256}+)"(?<!\\")|\\?"(?P<double>[^"\\\n]{1,4096}+)\\?\""""
    r"""|'(?P<single>[^'\n]{1,4096}+)'|`(?P<ticked>[^`\s$]{1,256}+)`(?=[,;]| ?[})])"""
    r"""|(?P<bare>[^\s"'`,;&<>\\)}]*[^\s"'`,;&<>\\)}.]))"""
)
_QUOTED = r"""(?:\\?"([^"\\\n]{1,4096}+)\\?"|'([^'\n]{1,4096}+)')"""
# What can stand between a name and its value in code, markup, tables, commands and sentences.
_BETWEEN = (
    r"(?:[ \t\"'`*:=,(>|\]]|\\[\"nt]|\n(?= )|\n *+value:|%3[AD]|%2[02]|\x1b\[\d{0,2}m"
    r"|(?<=[ \t])(?:is|str|string|value|--body|\d:|-(?=\n))(?!\w)){1,48}+"
)
_LONG_VALUE = r"([\w+/.~!@#$^-]{10,4096}+=*+)"
_GENERATED = rf"[\w+/.~!@#$^-]*{UNWORDLY}"
_WEAK_CONSTANT = rf"(?:{WEAK_WORD})[A-Z\d_]{{0,30}}+"
_WEAK_ENDING = "(?i:key|pwd|psk|jwt|salt|key_base|secret_?id|passw(?:or)?d_?(?:hash|digest))"
_IS_SET_TO = r"""\\?["']?\]?[ \t]{0,24}+[:=] {0,24}+\\?["']?(?:base64:)?"""
_ENDING = r"(?i:key|token|secret|pass(?:word|wd|phrase)?|pwd?|salt)"

ASSIGNMENTS = (
    Shape(
        ('variable "',),
        r'variable "(?P<name>\w{1,60}+)" ?\{[^{}]{0,300}?\bdefault {0,20}+= ?"([^"\n]{1,4096}+)"',
        _is_under_name,
        reach=400,
    ),
    Shape(
        tuple(f"{ending}>" for ending in ("password", "passwd", "passphrase", "secret", "token", "key")),
        rf"<(?:\w{{1,20}}:)?(?P<name>[\w.-]{{0,40}}{_ENDING})(?: [^<>\n]{{1,200}}+)?>([^<\n]{{1,256}}+)</",
        lambda match: _is_under_name(match) and not secret_in(match).startswith("{"),
    ),
    Shape(
        ("mnemonic", "seed", "recovery"),
        r"(?i:mnemonic|seed|recovery)(?i:[-_ ]?(?:phrase|words))?[\"'\\]{0,2}+(?: is)?[\s:=\"'\\`(]{1,12}+"
        r"((?:[a-z]{3,8}+ ){11,23}[a-z]{3,8}+)",
        lambda match: not re.search(r"\b(?:the|and|for|with|are|was|from|has)\b", match[1]),  # In no list of words.
    ),
    Shape(
        NAME_HINT,
        LINE_START + r"[ \t+-]{0,40}+(?:export |ENV )?"
        r"(?P<name>[\w.-]{0,60}(?i:pass(?:word|wd|phrase)|_pass|_pwd?|secret))"
        r"""(?P<sign>=|: | {1,24}= )([^\s"'`][^\s]{0,256}+(?: [^\s#][^\s]{0,64}+){0,8}+)(?m: +#[^\n]*+)?\r?(?m:$)""",
        _is_rest_of_line,
        in_commands=False,
    ),
    Shape(
        NAME_HINT,
        rf"--[a-z-]{{0,24}}(?:{NAME}|(?<=-)pass) ++(?!-){_VALUE}",
        _is_option,
        spread="words",
        outline=rf"""--[a-z-]*(?:{NAME}|pass)[ "'\\]""",
    ),
    Shape(
        NAME_HINT,
        rf"(?i:pass(?:word|phrase))(?: for [^\s]{{1,64}}+)? (?:is|to):? {_VALUE}",
        _is_spoken_password,
    ),
    Shape(
        NAME_HINT,
        rf"""[(\[.] ?\\?["']?(?P<name>[\w.-]{{0,60}}{_ENDING})\\?["']?"""
        r"""(?:, ?(?:default ?= ?)?|[)\]]? (?:\|\||\?\?|\?:|or) )""" + _QUOTED,
        _is_second_argument,
        outline=rf"""{_ENDING}\\?["']?(?:, ?(?:default ?= ?)?|[)\]]? (?:\|\||\?\?|\?:|or) )\\?["']""",
    ),
    Shape(NAME_HINT, rf"\$\{{(?P<name>\w{{0,60}}{_ENDING}):[-=]?(?![?+\s])([^}}\n]{{1,257}}+)\}}", _is_under_name),
    Shape(("#define ",), rf"#define (?P<name>\w{{0,60}}{_ENDING}) {{1,24}}+{_QUOTED}", _is_under_name),
    Shape(("define(",), r"define\( ?'(?:[A-Z_]{1,30}_(?:SALT|KEY))', {0,24}+'([^'\n]{24,256}+)'", _is_noise),
    Shape(("%3d",), rf"(?i:{NAME})%3[Dd]((?:[\w.~+!*-]|%(?!26)[\dA-Fa-f]{{2}}){{4,256}}+)", is_given),
    Shape(
        ("_auth", "authident"),
        r"""(?:_AUTH|AuthIdent)["']?[:=] ?["']?[\w.@-]{1,64}+[:/]([^\s"'/]{4,256}+)(?!/)""",
        is_given,
    ),
    Shape(("<<<",), rf"\b(?P<name>\w{{0,60}}{_ENDING})[ \w]{{0,40}}+<<< ?{_QUOTED}", _is_under_name),
    Shape(NAME_HINT, rf"\.(?:set|with)(?P<name>\w{{0,30}}{_ENDING})\({_QUOTED}\)", _is_given_to_setter),
    Shape(NAME_HINT, LINE_START + r" {1,24}+pass: ([A-Za-z][^\s]{5,256}+)\r?(?m:$)", _is_word_or_chosen),
    Shape(("[]byte(",), rf"(?P<name>(?i:{NAME})) ?:?= ?\[\]byte\({_QUOTED}", _is_under_name),
    Shape(("psk=",), r'\bpsk="([^"\n]{8,63}+)"', is_given),
    Shape(NAME_HINT, rf"(?m:^)ENV (?P<name>\w{{0,60}}{_ENDING}) ([^\s]{{1,256}}+)", _is_under_name),
    Shape(
        NAME_HINT,
        rf"(?=[pPsStTcCaAeElLmMfFdDrRuU_.-])(?P<name>(?i:{NAME}|(?:[_.-]|db|admin|root|user)pass|_pwd?))\\?[\"']?\]?"
        rf"(?P<sign> {{0,24}}+(?:[:?]=|=>|[:=]) *+(?:[brfu@](?=[\"']))?){_VALUE}",
        _is_assigned_secret,
    ),
    Shape(
        NAME_HINT,
        rf"""(?P<name>(?i:{NAME}))(?:\\?["'])?(?:[^\w\s"'`,;][^\n"'`,;]{{0,24}}+|,? ?)"""
        r"""\\?["'`]([^\s"'`\\]{8,256}+)\\?["'`](?!:)""",
        _is_quoted_near_name,
    ),
    Shape(
        NAME_HINT,
        rf"(?=[pPsStTcCaAeElLmMfFuU])(?P<name>(?i:{NAME}|auth(?=[\\\":=])|pass(?= ?[:=])|unseal key))"
        rf"{_BETWEEN}{_LONG_VALUE}",
        _is_near_name,
        outline=rf"""(?i:(?:{NAME}|unseal key){_BETWEEN}|(?:auth[\\":=]|pass ?[:=])(?:{_BETWEEN})?){_GENERATED}""",
    ),
    Shape(
        NAME_HINT,
        rf"(?<![\w.-])(?<!--- )(?P<name>[A-Z\d_]{{0,50}}{_WEAK_CONSTANT}|[\w.-]{{0,50}}{_WEAK_ENDING})"
        rf"{_IS_SET_TO}{_LONG_VALUE}",
        lambda match: is_weakly_named_secret(match["name"].rpartition("process.env.")[2], secret_in(match)),
        outline=rf"(?:{_WEAK_CONSTANT}|{_WEAK_ENDING}){_IS_SET_TO}{_GENERATED}",
    ),
)
