"""Reads how a call ended from plain text. Only the start and the end count: an error in the middle is content."""

import re

from tachograph.language.words import any_of, words
from tachograph.model import lazy

_EDGE = 400

_EXIT_CODE = lazy.pattern(
    r"^\W{0,3}(?:(?:the )?(?:process|command|script) )?(?:error: )?"
    r"(?:exit(?:ed)?(?: with)?(?: exit)?[ _]?(?:code|status)|(?:failed|finished|completed) with exit (?:code|status)"
    r"|return ?code|returned (?:a )?non-zero (?:exit )?(?:code|status)|exit(?=[ =]\d+$))\W{0,3}?(-?\d{1,10})\b",
    re.I | re.M,
)
_STATUS_CODE = lazy.pattern(
    r"(?:<!doctype html>\s*)?(?:<html>\s*(?:<head>\s*<title>|<body>\s*<h1>))?"
    r"\W{0,3}(?:error\W{0,3})?(?:(?:response \[|HTTP(?:/[\d.]+)?(?: error)?|status(?: code)?"
    r"|error code)\W{0,3}([1-5]\d\d)\b"
    r"|([45]\d\d):? (?:bad |unauth|forbid|not |too |internal|service|gateway|conflict|payment|unproc|client|server"
    r"|gone|locked|method|request|precond|insuff))",
    re.I,
)
_STATUS_AND_BODY = lazy.pattern(r"(?:HTTP(?:/[\d.]+)? )?([2-5]\d\d)(?: [A-Z][A-Za-z ]{0,30})?[:\s]+(?=[{\[])")
_OPENING = lazy.pattern(
    r"\W{0,3}(?:(?:\w+[ _]){0,2}(?:error|exception|failure)\s?[:>\]!(]|(?:err|fatal|panic|fail|failed|denied)\s?[:\]!]"
    r"|(?:status|result|state)\s?[:=]\s?\W?(?:error|fail|denied|declined|rejected)|(?:success|ok)\s?[:=]\s?false"
    r"|(?:[\w.]+ ){0,3}(?:failed|timed out|aborted)(?:[:.!]| with | after |$)|something went wrong|rpc error"
    r"|(?-i:(?:[A-Z]+_){0,3}(?:DENIED|EXCEEDED|EXHAUSTED|UNAVAILABLE|FAILED|ERROR|NOT_FOUND|TIMEOUT)\b|ERR_|ORA-\d)"
    r"|(?:\?xml[^>]{0,80}>\s*<)?(?:\w+:)?(?:error|fault)(?:response)?[ >](?![a-z])|[❌✗]"
    r"|(?-i:[\w.]*[a-z](?:Error|Exception)\b[:(]|E[A-Z]{4,12}:|E(?:CONN|TIMED|ACCES|NOENT|PERM|PIPE|NOSPC|HOST|NET"
    r"|NOTFOUND|AI_)|ERROR\b|FAILED\b)|traceback \(most recent"
    r"|error (?:\d|(?!handling|reporting|logging)\w+ing\b|while|in |from |occurred)|(?:error|failed|failure)\W*$"
    r"|an? (?:\w+ )?(?:error|exception) (?:has )?occurred"
    r"|(?:failed|unable) to |(?:could|can) ?not |(?:permission|access) denied|unauthori[sz]ed\b)",
    re.I,
)
_NONE_FAILED = lazy.pattern(r"\W*(?:(?:no|0) |(?:fail(?:ed|ures)|errors?)[:=] ?0\b|.{0,40}\b0 remaining\))", re.I)
_CLOSING = lazy.pattern(
    r"(?:fatal|error)(?:\[\w+\])?: |npm (?:ERR!|error) |make(?:\[\d+\])?: \*\*\*|[\w.]*[a-zP](?:Error|Exception)(?::|$)"
    r"|[\w./-]+: .*(?:command not found|No such file or directory|Permission denied)$"
    r"|Error(?: from \w+| response)?\b.{0,40}: |ERROR(?::| \d)|E: |curl: \(\d+\) |ssh: |Killed$|Segmentation fault"
    r"|.{0,120} (?:failed|unreachable)=[1-9]|Job for \S+ failed|Failed to |(?:unauthorized|denied): "
    r"|.{0,120}: (?:Operation not permitted"
    r"|No space left on device|Connection refused)"
)
_AFTERWORD = lazy.pattern(r"(?:detail|hint|help|note|see|usage):|\^+$", re.I)
"""What a program prints under its error."""
_BAD_NEWS = lazy.pattern(
    r"(?<!\b0 )(?<!\bno )(?<!\bnot )\b(?:failed|declined|denied|rejected|refused|timed out|unsuccessful"
    r"|insufficient|could(?: not|n't) be|cannot be|(?:was|were) not (?:\w+ed|sent|found)|does not exist|not found"
    r"|(?:service|server) (?:is )?(?:\w+ )?(?:unavailable|down)|(?:limit|quota) (?:exceeded|reached)"
    r"|not (?:allowed|permitted)|too many requests|rate.limit\w*|forbidden|unauthori[sz]ed|not auth\w+|invalid"
    r"|expired|aborted|rolled back"
    r"|unable to|could not|couldn't|cannot|can't|unavailable|unreachable|not available|no longer available|sold out"
    r"|out of stock|fully booked|not enough|try again|time-?out (?:after|waiting|while)|deadline exceeded|bounced"
    r"|connection (?:reset|closed|lost)|internal (?:server )?error|bad gateway|is (?:locked|required|full|read.only)"
    r"|field required|no such|not eligible|blocked by|(?:do|does)(?: not|n't) have|no (?:\w+ ){1,2}(?:left|available"
    r"|found))\b(?![:=] ?0\b)",
    re.I,
)
_DENIAL = lazy.pattern(
    r"\b(?:not|never|nothing|unchanged|offline|busy|must|missing|too \w+)\b|n't\b|^\W*(?:sorry|oops|no (?!content"
    r"|error|change|issue|problem|output|result|match|diff))",
    re.I,
)
_GOOD_NEWS = lazy.pattern(
    r"(?<!not )(?<!un)success|^\W*(?:ok|done|sent|paid|wrote|complete|(?!fail|den|decl|rej|ref|abor|exp|block|skip"
    r"|tim|un|need|lock|exc|ign)[a-z]+ed)\b"
    r"|\b(?:ha(?:s|ve) been|was|were) (?:sent|creat|updat|delet|sav|add|edit|book|schedul|post|remov|writ|made)"
    r"|\b(?:sent|created|updated|deleted|saved|added|booked|scheduled|posted)[.!] "
    r"|(?<!not )(?<!n't )(?<!be )\b(?:sent|scheduled)\.$",
    re.I,
)
_PARTLY = lazy.pattern(r"\b[1-9]\d{0,9} (?:\w+ )?(?:failed|errors?|invalid|rejected|bounced)\b|\bbut\b", re.I)
_FAILED_STATUS = lazy.pattern(
    r"(?<!\bno )(?<!\b0 )(?<!without )\b(?:error|errored|fail|failed|failure|exception|timeout|timed out|forbidden"
    r"|unauthori[sz]ed|invalid|rate limited|declined|rejected|denied|refused|blocked|bounced|aborted|unsuccessful"
    r"|insufficient|unavailable|out of \w+|sold out|expired|conflict|undeliver\w+|nok|ko|err|fault|throttled|exceeded"
    r"|exhausted|unauthenticated|unreachable|rolled back|reverted|crashed|crash loop|back off|locked|too \w+|offline"
    r"|bad \w+|not \w+|no (?!content|error|change|issue)\w+|fully booked|busy|stuck|disconnected|duplicate|ignored"
    r"|skipped|dropped|lost|missing|unsupported|ineligible|unprocessable|reversed|killed)\b(?! 0$)"
)
_PENDING_STATUS = lazy.pattern(
    r"\b(?:pending|queued|in progress|awaiting|launched|requires|needs|required|waitlist(?:ed)?|on hold|held|review"
    r"|dry run)\b|^(?!exist|pass|work|outstand|upcom|trial)[a-z]{3,}ing\b"
)
_ILL = any_of("down, closed, inactive, disabled, late, overdue, delayed, unhealthy, degraded")
_OUTAGE = lazy.pattern(
    r"^\W*exception (?:in|while|during)\b|\b(?:request|gateway|read|upstream) time-?out\W*$|socket hang up|broken pipe"
    r"|\b(?:execution|call|operation) (?:was )?(?:cancell?ed|interrupted)|\bis forbidden\b"
    r"|\bconnection (?:timeout|timed out|refused|reset)|\b(?:request|query|lookup|command) (?:timed out|exceeded"
    r"|was cancel)|too many requests"
    r"|\b(?:service|server|api) (?:is )?(?:\w+ )?unavailable|\b(?:rate limit|quota|deadline) exceeded",
    re.I,
)
_PENDING = lazy.pattern(
    r"\b(?:queued|(?:pending|awaiting|waiting for|submitted for|held for|requires) (?:\w+ )?(?:approval|review|confirm)"
    r"|is pending|in progress|wait-?list)",
    re.I,
)
_NO_ACCESS = lazy.pattern(
    r"no such file|not found|does(?: not|n't) exist|(?:permission|access) denied|is a directory|not a file"
    r"|(?:cannot|could not|unable to|failed to) (?:open|read|access|find|fetch|load)",
    re.I,
)
_NOTHING_FOUND = lazy.pattern(
    r"\W{0,3}(?:no|0|zero) (?:\w+ ){0,3}(?:found|results?|match(?:es|ed)?|available)\b|no \w+s\.?$|\(0 rows\)$", re.I
)
_RECORDS_CHANGED = lazy.pattern(
    r"\b(\d{1,12}) (?:row|record|document|file|item|object|replacement)(?:s|\(s\))? (?:were |was )?"
    r"(?:affected|updated|deleted|inserted|imported|changed|modified|removed|made)"
    r"|^(?:UPDATE|DELETE|INSERT \d+) (\d{1,12})$|\b(?:updated|deleted|inserted|imported) (\d{1,12}) (?:row|record"
    r"|document)",
    re.I,
)


def exit_code(text: str, *, in_content: bool = False) -> int | None:
    """An exit code that a harness put on a line of its own, before or after the output."""
    match = _EXIT_CODE.search(text[:_EDGE]) or _EXIT_CODE.match(_last_line(text))
    is_a_log_line = in_content and match and match[0].startswith(("process", "command", "script", "exited"))
    return None if is_a_log_line else _number(match)


def status_code(text: str) -> int | None:
    return _number(_STATUS_CODE.match(text[:_EDGE]))


def status_and_body(text: str) -> tuple[int, str] | None:
    """As in `403 {"message": …}`."""
    return (int(match[1]), text[match.end() :]) if (match := _STATUS_AND_BODY.match(text)) else None


def records_changed(text: str) -> int | None:
    return _number(_RECORDS_CHANGED.search(text.strip())) if len(text) <= _EDGE else None


def failure(text: str, *, is_shell: bool, reads: bool) -> str | None:
    """The line that says the call failed, if there is one."""
    text = text.strip()
    first = text[:_EDGE].partition("\n")[0]
    if (_OPENING.match(first) and not _NONE_FAILED.match(first)) or (status_code(first) or 0) >= 400:
        return _last_line(text) if first.startswith("Traceback") else text[:_EDGE]
    lines = [line.strip("│╷╵ ") for line in text[-_EDGE:].splitlines()] if is_shell or not reads else []
    last = next((line for line in reversed(lines) if line and not _AFTERWORD.match(line)), "")
    if _CLOSING.match(last):
        return last
    # A tool that answers in one short sentence is speaking about itself, though a lookup may be passing on bad news.
    if text != first or len(text) >= 200 or affirms(text):
        return None
    is_bad = _OUTAGE.search(text) or (not reads and (_BAD_NEWS.search(text) if is_shell else is_bad_news(text)))
    return text if is_bad else None


def is_bad_news(text: str) -> bool:
    return bool(_BAD_NEWS.search(text) or _DENIAL.search(text))


def affirms(text: str) -> bool:
    return _GOOD_NEWS.search(text[:_EDGE]) is not None


def partly_failed(text: str) -> bool:
    """As in "Imported 180 rows, 20 failed"."""
    return len(text) < 200 and "\n" not in text and bool(_PARTLY.search(text) and _BAD_NEWS.search(text))


def is_failed_status(words: str) -> bool:
    return _FAILED_STATUS.search(words) is not None


def is_pending_status(words: str) -> bool:
    return _PENDING_STATUS.search(words) is not None


def is_amiss(text: str) -> bool:
    """Whether a status, or a field's name, is bad news or tells of waiting."""
    said = " ".join(words(text))
    return is_failed_status(said) or is_pending_status(said) or _ILL.search(said) is not None


def pending(text: str) -> bool:
    """Whether a tool that acts says, in one short sentence, that the work is still to be done."""
    return len(text) < 200 and "\n" not in text.strip() and _PENDING.search(text) is not None


def could_not_run(text: str) -> bool:
    """For a tool that shows content: whether this is a complaint in place of the content."""
    text = text.strip()
    if len(text) > _EDGE or re.match(r"\W?\d", text):  # Log lines and numbered listings start with a digit.
        return False
    return (text.count("\n") <= 1 and _NO_ACCESS.search(text) is not None) or (
        "\n" not in text and re.match(r"(?:\w*Error|<\w*error>|HTTP [45]\d\d|fatal(?=: ))\b", text) is not None
    )


def nothing_found(text: str) -> bool:
    return len(text) <= _EDGE and _NOTHING_FOUND.match(text) is not None


def _last_line(text: str) -> str:
    return text[-_EDGE:].rstrip().rpartition("\n")[2]


def _number(match: re.Match[str] | None) -> int | None:
    return int(match[match.lastindex or 0]) if match else None
