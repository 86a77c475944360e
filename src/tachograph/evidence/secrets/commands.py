"""Secrets in the places that addresses, headers, commands and queries keep for them."""

import re

from tachograph.evidence.secrets.names import NAME_HINT
from tachograph.evidence.secrets.reveals import SECRET_FILE
from tachograph.evidence.secrets.shape import LINE_START, Match, Shape, secret_in
from tachograph.evidence.secrets.values import is_generated, is_given, is_random, looks_chosen

_IN_URL = r"://[^\s@]*@"
_WORD = r"""(?:'([^'\n]{1,256}+)'|"([^"\n]{1,256}+)"|([^\s"']{4,}+))"""


def _option(programs: str, option: str) -> Shape:
    """A program's own short option for a password. `programs` are one `|` apart."""
    expression = rf"(?:{programs})(?!d\b)[^\n|;&]{{0,200}}? {option}(?!-){_WORD}"
    return Shape(tuple(programs.lower().split("|")), expression, is_given, spread="words")


def _is_bearer_token(match: Match) -> bool:
    return is_random(match) and not re.fullmatch(r"(?:[A-Z]?[a-z]{2,14}+){1,4}", secret_in(match))


def _is_of_secret_command(match: Match) -> bool:
    return is_given(match) and "create secret" in match.string[max(0, match.start() - 600) : match.start()]


def _is_chosen(match: Match) -> bool:
    return is_given(match) and looks_chosen(secret_in(match))


def _is_login(match: Match) -> bool:
    """In a `.netrc`, not in a sentence about logins and passwords."""
    return is_given(match) and (bool(match["machine"]) or looks_chosen(secret_in(match)))


PLACES = (
    Shape(_IN_URL, r"://[^\s/:@\"'\[]{0,128}+:(?!\d{1,5}[?#])([^\s/\"']{1,256})@", is_given),
    Shape(_IN_URL, r"://[\w.-]{1,64}+:(?!\d{1,5}[/?#])([\w+/=]{10,256}+)@", is_generated),
    Shape(_IN_URL, r"://([\w-]{20,256}+)@", is_random),
    Shape(("@tcp(", "@unix("), r"\w:([^\s\"':]{1,256})@(?:tcp|unix)\(", is_given),
    Shape(
        ("jdbc:oracle", "sqlplus"), r"(?:jdbc:oracle:\w{1,8}:|sqlplus (?:-\w )?)\w{1,64}/([^\s@]{1,256}+)@", is_given
    ),
    Shape((";pwd=", ";password="), r";(?i:pwd|password)=([^;\n\"']{1,256}+(?=;)|[^;\s\"']{1,256}+)", is_given),
    Shape(  # A line of `.pgpass`.
        (":543", ":6432:", ":*:"),
        LINE_START + r"[\w.*-]{1,200}+:(?:543\d|6432|\*):[A-Za-z_*][\w-]{0,64}+:[A-Za-z_*][\w.@-]{0,64}+:([^\r\n]++)",
        is_given,
    ),
    Shape(
        ("login ",),
        r"(?P<machine>machine [\w.-]{1,200}+\s{1,20}+)?login [^\s]{1,100}+\s{1,20}+password ([^\s\"'\\]{1,256}+)",
        _is_login,
        outline=r"login \S+\s+password",
    ),
    Shape(("key=", "sig=", "signature="), r"[?&](?i:key|sig|[\w-]{0,12}signature)=([\w%+/=.~-]{12,}+)", is_random),
    Shape(("otpauth:",), r"otpauth:[^\s]{1,300}?secret=(\w{8,}+)"),
    Shape(("bearer ",), r"(?i:bearer) ++([\w+/=.~-]{8,}+)", _is_bearer_token),
    Shape(
        ("authorization",), r"(?i:authorization)\\?[\"']?[:=] *+\\?[\"']?[A-Za-z]{3,12} ([\w+/=.~-]{8,}+)", is_random
    ),
    Shape(("cookie:",), r"(?i:cookie): *+([\w.-]{1,64}+=(?![.…<$])[^\n\"'`\\]++)", is_given),
    Shape(
        ("curl",),
        r"curl [^\n]{0,300}?(?<= )(?:-u|--user) *+(?:'[^\s:']{0,128}+:([^\n']++)|\"?[^\s:\"']{0,128}+:([^\s\"']++))",
        is_given,
        spread="words",
        outline=r"curl[^\n]*-(?:u|-user)",
    ),
    Shape(("curl",), r"curl [^\n]{0,300}?(?<= )(?:-b|--cookie) [\"']?[\w.-]{1,64}+=([^\s\"';]{8,}+)", is_random),
    Shape(("sshpass",), rf"sshpass -p ?{_WORD}", is_given, spread="words"),
    Shape(("login",), rf" login(?= )[^\n|;&]{{0,100}}? -p {_WORD}", is_given, spread="words", outline=r"login[^\n]*-p"),
    _option("mysql|mariadb", "-p"),
    _option("mongosh|mongodump|mongorestore|cqlsh|cypher-shell", "-p ?"),
    _option("7z a|7z x|unrar", "-p"),
    _option("redis-cli", "(?:-a|AUTH|auth) "),
    _option("ssh-keygen", "-[NP] "),
    _option("freerdp|schtasks|psexec", "/r?p[: ]"),
    Shape(("mc alias set",), rf"mc alias set(?: [^\s]{{1,200}}+){{3}} {_WORD}", is_given),
    Shape(
        NAME_HINT,
        rf"(?:echo(?: -n)?|printf(?: '?%s'?)?) {_WORD} ?> ?(?=[^\s]{{1,200}}+(?:\s|$))(?i:{SECRET_FILE})(?![\w./-])",
        lambda match: is_given(match) and "=" not in secret_in(match).rstrip("="),
    ),
    _option("sqlcmd|ipmitool|mosquitto_|unzip", "-P ?"),
    _option("ldapsearch|ldapmodify|ldapadd|add-generic-password", "-w "),
    _option("secret set", "(?:-b|--body)[ =]"),
    _option("put-parameter|secret set", "--value[ =]"),
    Shape(("--from-literal",), rf"--from-literal[= ][\w.-]{{1,64}}+={_WORD}", _is_of_secret_command),
    Shape((" -u ", "--user"), r" (?:-U|--user)[ =][\"']?[\w./\\-]{1,64}+%([^\s\"']{4,}+)", is_given),
    Shape(
        ("getconnection(", "pdo(", "mysqli"),
        r"(?:getConnection|PDO|mysqli(?:_connect)?)\([^,\n]{1,200}+,[^,\n]{1,64}+, ?[\"']([^\"'\n]{1,256}+)[\"']",
        is_given,
    ),
    Shape((" -u ", " -a ", " --auth "), r" (?:-[ua]|--auth) [\"']?[\w.@-]{1,64}+[:,]([^\s\"']{8,}+)", _is_chosen),
    Shape((" -p ",), rf" -u [^\s]{{1,64}}+ -p {_WORD}", _is_chosen),
    Shape(("storepass ", "keypass "), rf" -(?:src|dest)?(?:store|key)pass {_WORD}", is_given, spread="words"),
    Shape(("htpasswd -",), rf"htpasswd -[A-Za-z]{{0,4}}b[A-Za-z]{{0,4}} [^\s]++ [\w.@-]++ {_WORD}", is_given),
    Shape(("requirepass", "masterauth"), rf"(?:requirepass|masterauth) {_WORD}", is_random),
    Shape(("--requirepass",), rf"--requirepass {_WORD}", is_given, spread="words"),
    Shape(("btoa(", "b64encode("), r"""(?:btoa|b64encode)\(b?["'][\w.@-]{1,64}+:([^\s"']{4,256}+)["']\)""", is_given),
    Shape(
        ("password '", "identified ", "securestring "),
        r"(?:(?i:(?:with|encrypted|login|(?:user|role) \w{1,64}) password|identified (?:with \w{1,40} )?by)"
        r"|ConvertTo-SecureString) [\"']([^\"'\n]{1,256}+)[\"']",
        is_given,
    ),
    Shape((" -pass",), r" -pass(?:in|out|word)? pass:[\"']?([^\s\"']{4,}+)", is_given, spread="words"),
    Shape(("chpasswd",), r"echo [\"']?[\w.$-]{1,64}+:([^\s\"'|]{1,256}+)[\"']? ?\| ?(?:sudo )?chpasswd", is_given),
    Shape(("chpasswd",), r"chpasswd <<(?:< ?[\"']?|[^\n]{1,20}+\n)[\w.$-]{1,64}+:([^\s\"']{1,256}+)", is_given),
    Shape(
        ("-stdin", "sudo -s", "--with-token", "--data-file=-", "secret put", "secret create"),
        rf"(?:echo(?: -n)?|printf(?: '?%s'?)?) {_WORD} ?\| ?[^\n|;&]{{0,200}}?"
        r"(?:passwd --stdin|--password-stdin|sudo -S|--with-token|secrets? (?:put|create|versions add))",
        is_given,
    ),
    Shape(
        ("auth=(", "basicauth(", ".login(", "credential("),
        r"(?:auth=|BasicAuth|\.login|Credential)\([^,()\n]{1,64}+, ?[\"']([^\"'\n]{1,256}+)[\"']",
        is_given,
    ),
)
