"""How a tool call ended. `outcome` is the one place where that is decided.

Structure outranks words: an exception, then an exit code, the error flag and a status code, then an envelope's fields,
and only then plain text. What a tool was asked to show, such as a log, is content, and says nothing about the call.
"""

import ast
import json
import re
from contextlib import suppress
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from tachograph.actions import failure_text, runners
from tachograph.actions.runners import listed
from tachograph.actions.verbs import Deed, deed_of, shell_command, words
from tachograph.model.calls import Call
from tachograph.model.payloads import ToolResult
from tachograph.model.values import Json, excerpt, plain, text_of


class State(StrEnum):
    OK = "ok"
    FAILED = "failed"
    EMPTY = "empty"
    """It worked, and found or changed nothing."""
    PENDING = "pending"
    UNKNOWN = "unknown"


class Outcome(Struct, frozen=True):
    state: State
    reason: str = ""
    status_code: int | None = None
    exit_code: int | None = None
    records_changed: int | None = None
    partial: bool = False
    """Some items of a batch failed, and others may have worked."""

    @property
    def failed(self) -> bool:
        return self.state is State.FAILED


# Field names are compared in lower case, without separators.
_SUCCESS_FLAGS = listed("ok success succeeded successful issuccess")
_FAILURE_FLAGS = listed("iserror failed haserror haserrors timedout aborted rolledback")
_FAILED_PART = re.compile(r"(?:num)?(?:failed|failures?|rejected|bounced|unprocessed|undelivered)\w*|errorcount")
_ERRORS = listed("error errors err exception fault errorcode errormessage errormsg errortype failurereason")
_ERRORS |= listed("errno errcode errmsg errordescription errordetails faultstring faultcode declinecode violations")
_STATUSES = listed("status state result outcome resultcode phase conclusion code type")
_EXIT_CODES = listed("exitcode returncode exitstatus exit rc")
_STATUS_CODES = listed("statuscode httpstatus httpstatuscode httpcode status")
_WRAPPERS = listed("data result response body output content structuredcontent value message detail payload text")
_WRAPPERS |= listed("msg stdout results")
_COLLECTIONS = listed("results items data rows records matches hits entries documents")
_ENVELOPE = _SUCCESS_FLAGS | _ERRORS | _STATUSES | _STATUS_CODES | listed("message reason code detail details")
_ENVELOPE |= listed("msg title requestid retryafter retryable")
_CHANGED = re.compile(
    r"(?:rows?|records?|num|n)?(?:affected|mutated|modified|updated|deleted|inserted|changed)(?:rows|records|count)?"
    r"|rowcount|changes"
)
_FAILED_STATUS = re.compile(
    r"\b(error|errored|fail|failed|failure|exception|timeout|timed out|unauthori[sz]ed|forbidden|not found|invalid"
    r"|rate limited|declined|rejected|denied|refused|blocked|bounced|aborted|unsuccessful|insufficient|unavailable"
    r"|out of stock|sold out|expired|conflict|undeliverable|undelivered|nok|ko|err|fault|throttled|exceeded"
    r"|exhausted|unauthenticated|unreachable|rolled back|reverted|crashed|crash loop|back off|locked|too many"
    r"|bad request|not \w+ed|not sent|no \w*(?:availability|capacity)|fully booked)\b"
)
_PENDING_STATUS = re.compile(
    r"\b(pending|queued|processing|in progress|running|awaiting|waiting|launched|requires"
    r"|needs|waitlist(?:ed)?|on hold|held|(?:in|under) review|progressing|dry run)\b"
)
_NOTHING = listed("none null ok no false success 0")
_PAST = {"send": "sent", "pay": "paid", "write": "written", "buy": "bought", "rollback": "rolled back"}
_DONE_FLAGS = listed("accepted applied approved authorized committed completed confirmed delivered done saved sent")
_STARTERS = listed("start restart reboot resume launch scale deploy create provision")

# For these programs, exit code 1 only means "none" or "different".
_SEARCHERS = listed("grep egrep fgrep rg ag pgrep diff cmp test which [")
_WEB_CLIENTS = listed("curl wget http https")
_LISTERS = listed("search list query find count")
_DOCUMENTS = listed("file files log logs read cat tail view grep page webpage document errors")


def outcome(call: Call) -> Outcome:
    return result_outcome(call.name, call.arguments, call.result)


def result_outcome(name: str, arguments: Json, result: ToolResult | None) -> Outcome:
    if result is None:
        return Outcome(State.UNKNOWN, "started, outcome unknown")
    if result.raised:
        return Outcome(State.FAILED, excerpt(str(result.raised)), result.status_code, result.exit_code)
    tool = _Tool(name, shell_command(arguments))
    found = tool.read(result.output, flagged_ok=result.is_error is False or result.exit_code == 0)
    exit_code = found.exit_code if result.exit_code is None else result.exit_code
    found = replace(found, exit_code=exit_code, status_code=result.status_code or found.status_code)

    if exit_code == 1 and tool.searches and not failure_text.could_not_run(text_of(result.output)):
        return replace(found, state=State.EMPTY, reason="no match")
    if exit_code or result.is_error or (found.status_code or 0) >= 400:
        stated = f"exit code {exit_code}" if exit_code else found.reason if found.failed else excerpt(result.output)
        return replace(found, state=State.FAILED, reason=stated or "marked as an error")
    if not found.failed and (complaint := tool.complaint(result.output)):
        return replace(found, state=State.FAILED, reason=excerpt(complaint))
    if found.state is State.OK and found.status_code == 202:
        return replace(found, state=State.PENDING, reason="accepted, not yet done")
    return found


def structured(output: Json) -> Json:
    """The value inside a string of JSON, or of a printed Python value. Anything else as it is."""
    if isinstance(output, str) and (text := output.strip())[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
        if len(text) < 20_000 and "\\" not in text:  # Python's parser is slow, and warns about odd escapes.
            with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
                return plain(ast.literal_eval(text))
    return output


class _Tool:
    """Reads a tool's output in the light of what the tool is for."""

    def __init__(self, name: str, command: str | None) -> None:
        self.words = frozenset(words(name))
        self.deed = deed_of(name)
        self.reads = self.deed is Deed.READ
        self.programs = runners.programs(command) if command else ()
        self.is_shell = bool(self.programs)
        self.searches = self.is_shell and not _SEARCHERS.isdisjoint(self.programs[-1].verbs)
        self.fetches = any(program.name in _WEB_CLIENTS for program in self.programs)
        viewer = self.is_shell and all(program.shows for program in self.programs)
        self.shows_content = viewer or (self.reads and bool(self.words & _DOCUMENTS) and not self.words & _LISTERS)

    def complaint(self, output: Json) -> str | None:
        """A runner's own word that it failed, whatever the exit code of the pipe that it ran in."""
        return next(filter(None, (program.complaint(output) for program in self.programs)), None)

    def read(self, output: Json, flagged_ok: bool = False, depth: int = 0) -> Outcome:
        if isinstance(output, str):
            return self._text(output, flagged_ok, depth)
        if depth < 5 and isinstance(output, dict):
            return self._envelope({"".join(words(key)): value for key, value in output.items()}, depth)
        if depth < 5 and isinstance(output, list) and output:
            return self._batch(output, flagged_ok, depth)
        if output == [] or (output is None and self.reads):
            return Outcome(State.EMPTY, "returned nothing")
        if output is False and depth == 0 and self.deed and not self.reads:
            return Outcome(State.FAILED, "returned false")
        return Outcome(State.OK)

    def _text(self, text: str, flagged_ok: bool, depth: int) -> Outcome:
        exit_code = None if self.shows_content and (flagged_ok or not self.is_shell) else failure_text.exit_code(text)
        if exit_code is not None:
            return Outcome(State.OK, exit_code=exit_code)
        if self.shows_content:
            if not flagged_ok and failure_text.could_not_run(text):
                return Outcome(State.FAILED, excerpt(text))
        elif self.fetches or not (self.is_shell and flagged_ok):
            if (value := structured(text)) is not text:
                return self.read(value, depth=depth + 1)
            if reason := failure_text.failure(text, is_shell=self.is_shell, reads=self.reads):
                return Outcome(State.FAILED, excerpt(reason), failure_text.status_code(text))
        if self.reads and (text.strip() in ("", "[]", "{}", "None", "null") or failure_text.nothing_found(text)):
            return Outcome(State.EMPTY, excerpt(text) or "returned nothing")
        if not (self.reads or self.is_shell) and failure_text.pending(text):
            return Outcome(State.PENDING, excerpt(text))
        changed = None if self.reads else failure_text.records_changed(text)
        return _having_changed(changed)

    def _batch(self, items: list[Json], flagged_ok: bool, depth: int) -> Outcome:
        if all(isinstance(item, dict) and item.get("type") == "text" for item in items):
            return self._text("\n".join(text_of(item.get("text")) for item in items), flagged_ok, depth)
        if self.reads:
            return Outcome(State.OK)
        failures = [
            found for item in items if isinstance(item, dict) and (found := self.read(item, depth=depth + 1)).failed
        ]
        if failures:
            reason = f"{len(failures)} of {len(items)} failed: {failures[0].reason}"
            return Outcome(State.FAILED, reason, partial=len(failures) < len(items))
        return Outcome(State.OK)

    def _envelope(self, fields: dict[str, Json], depth: int) -> Outcome:
        numbers = {name: value for name, value in fields.items() if type(value) is int}
        exit_code = next((value for name, value in numbers.items() if name in _EXIT_CODES), None)
        codes = _STATUS_CODES | {"code"} if fields.keys() <= _ENVELOPE else _STATUS_CODES
        status_code = next((value for name, value in numbers.items() if name in codes and 100 <= value < 600), None)
        changed = None if self.reads else next((n for name, n in numbers.items() if _CHANGED.fullmatch(name)), None)
        found = self._verdict(fields) or self._inner(fields, exit_code == 0, depth) or _having_changed(changed)
        inner_code = found.status_code if (found.status_code or 0) >= 400 else None
        return Outcome(
            found.state,
            found.reason,
            inner_code or status_code or found.status_code,
            found.exit_code if exit_code is None else exit_code,
            found.records_changed if changed is None else changed,
            found.partial,
        )

    def _verdict(self, fields: dict[str, Json]) -> Outcome | None:
        """What an envelope's own fields say, where they say anything but success."""
        # Looking up a payment that was declined is a successful lookup.
        is_record = self.reads and not fields.keys() <= _ENVELOPE
        why = excerpt(next((fields[name] for name in ("reason", "message", "error") if fields.get(name)), ""))
        pending = None
        for name, value in fields.items():
            if name in _ERRORS and value and text_of(value).lower() not in _NOTHING:
                if not (is_record and (self.shows_content or {"id", "status"} <= fields.keys())):
                    return Outcome(State.FAILED, why or excerpt(value))
            elif value is False and (name in _SUCCESS_FLAGS or (not self.reads and self._reports_deed(name, fields))):
                return Outcome(State.FAILED, why or f"{name} is false")
            elif _FAILED_PART.fullmatch(name) and value and type(value) in (int, list) and not is_record:
                return Outcome(State.FAILED, f"{name}: {excerpt(value)}", partial=True)
            elif (
                name in _FAILURE_FLAGS and value and not isinstance(value, str) and (name == "iserror" or not is_record)
            ):
                return Outcome(State.FAILED, why or f"{name}: {excerpt(value)}")
            elif (name in _STATUSES or name.endswith("status")) and isinstance(value, str) and len(value) < 40:
                said = " ".join(words(value))
                if name in ("code", "type") and not fields.keys() <= _ENVELOPE:
                    continue
                if said.startswith("partial") and not is_record:
                    return Outcome(State.FAILED, f"{value}: {why}" if why else value, partial=True)
                if (match := _FAILED_STATUS.search(said)) and not self._is_own_verb(match[1]):
                    if (said == "error" or not is_record) and not re.search(
                        r"\b(?:no|0|without) (?:err|fail)|\b0$", said
                    ):
                        return Outcome(State.FAILED, f"{value}: {why}" if why else value)
                elif (match := _PENDING_STATUS.search(said)) and not is_record and not self._aims_at(match[1]):
                    pending = Outcome(State.PENDING, value)
        return pending

    def _inner(self, fields: dict[str, Json], flagged_ok: bool, depth: int) -> Outcome | None:
        """The verdict of what an envelope wraps: this is where a failure hides inside a 200."""
        content = {name: value for name, value in fields.items() if name not in _ENVELOPE}
        lists = [
            value for name, value in content.items() if isinstance(value, list) and (self.reads or name in _COLLECTIONS)
        ]
        if (self.reads and not fields) or (
            lists and not any(lists) and (len(content) == 1 or fields.keys() & _COLLECTIONS)
        ):
            return Outcome(State.EMPTY, "returned nothing")
        best = None
        for name, value in fields.items():
            about_this = isinstance(value, dict | list) and (name in self.words or [*content] == [name])
            is_record_text = isinstance(value, str) and len(content) > 3
            if value and not is_record_text and (name in _WRAPPERS or (not self.reads and about_this)):
                found = self.read(value, flagged_ok, depth + 1)
                if found.failed:
                    return found
                if found != Outcome(State.OK):
                    best = best or found
        return best

    def _aims_at(self, status: str) -> bool:
        return status in self.words or (status == "running" and not self.words.isdisjoint(_STARTERS))

    def _reports_deed(self, name: str, fields: dict[str, Json]) -> bool:
        """Whether a flag says if the call did its work. In a new record, `"completed": false` does not."""
        rest = fields.keys() - _ENVELOPE - {name}
        return self._is_own_verb(name) or (not rest and (name in _DONE_FLAGS or name.endswith("ed")))

    def _is_own_verb(self, word: str) -> bool:
        """Whether the word is the tool's verb, done: `sent` for `send_email`, `rejected` for `reject_offer`."""
        return any(
            word in (f"{verb}d", f"{verb}ed", f"{verb}{verb[-1]}ed", f"{verb[:-1]}ied", _PAST.get(verb))
            for verb in self.words
        )


def _having_changed(records: int | None) -> Outcome:
    if records == 0:
        return Outcome(State.EMPTY, "changed no records", records_changed=0)
    return Outcome(State.OK, records_changed=records)
