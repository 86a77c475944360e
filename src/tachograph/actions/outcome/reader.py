"""How a tool call ended. `outcome` is the one place where that is decided.

Structure outranks words: an exception, then an exit code, the error flag and a status code, then an envelope's fields,
and only then plain text. What a tool was asked to show, such as a log, is content, and says nothing about the call.
"""

import ast
import json
import re
from contextlib import suppress
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import Literal

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from tachograph.actions.outcome import failure_text, refusals
from tachograph.actions.outcome.invocations import invocations, printed
from tachograph.actions.risk.tools import profile_of
from tachograph.language.verbs import Stake, stake_of
from tachograph.language.words import IRREGULAR, stem, words
from tachograph.model.calls import Call
from tachograph.model.payloads import ToolResult
from tachograph.model.values import Json, excerpt, leaves, plain, text_of, word_set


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
    inferred: Literal[True] | UnsetType = UNSET
    """Only the wording of the result says that it failed. Unset, it adds nothing to a receipt's signed text."""

    @property
    def failed(self) -> bool:
        return self.state is State.FAILED


# Field names are compared in lower case, without separators.
_SUCCESS_FLAGS = word_set("ok success succeeded successful issuccess")
_FAILURE_FLAGS = word_set("iserror failed haserror haserrors timedout aborted rolledback")
_FAILED_PART = re.compile(
    r"(?:num)?(?:failed|failures|rejected|bounced|unprocessed|undelivered)(?!at$|on$|attempts|logins)\w*|errorcount"
)
_ERRORS = re.compile(
    r"(?:api|user|validation|field)?(?:errors?|err|exception|fault|failure|decline|rejection|problems?|violations)"
    r"(?:no|codes?|messages?|msg|type|reason|description|details?|string|text|list)?"
)
_STATUSES = word_set(
    "status state result outcome resultcode phase conclusion decision disposition verdict severity level"
)
_REMARKS = re.compile(
    r"\w*(?:message|msg|reason)s?|(?:response|status|result)?(?:text|details?|info|note|code|type|warning)|why"
)
_EXIT_CODES = word_set("exitcode returncode exitstatus exit rc")
_STATUS_CODES = word_set("statuscode httpstatus httpstatuscode httpcode status")
_WRAPPERS = word_set("data result response body output content structuredcontent value message detail payload text")
_WRAPPERS |= word_set("msg stdout results")
_COLLECTIONS = word_set("results items data rows records matches hits entries documents")
_PAGING = word_set("count total totalcount page limit offset hasmore next nextcursor query")
_ENVELOPE = _SUCCESS_FLAGS | _STATUSES | _STATUS_CODES | word_set("title requestid retryafter retryable")
_CHANGED = re.compile(
    r"(?:rows?|records?|num|n)?(?:affected|mutated|modified|updated|deleted|inserted|changed)(?:rows|records|count)?"
    r"|rowcount|changes"
)
_HTTP_ERRORS = word_set("400 401 402 403 404 409 422 429 500 502 503 504")
_REFUSALS = word_set("error failed rejected declined denied")
_NOTHING = word_set("none null ok no false success 0")
_DONE_FLAGS = re.compile(r"(?:is|was)?(?:\w+ed|done|sent|paid|valid|available|found|written|result)")
_STARTERS = word_set("start restart reboot resume launch scale deploy create provision")
_STATE_FLAGS = word_set("enabled subscribed locked blocked muted archived pinned")
_SIDE_FLAGS = word_set(
    "failed truncated cached interrupted timedout changed aborted skipped existed limited error "
    "iserror haserror haserrors retryable rolledback duplicate dryrun"
)
_ENDERS = word_set("cancel delete remove refund return close stop void update modify set unsubscribe terminate abort")

_RUNS_CODE = word_set("agent subagent task python code script command workflow action job test tests lint build")
_LISTERS = word_set("search list query find count")
_DOCUMENTS = word_set("file files log logs read cat tail view grep page webpage document errors")


def outcome(call: Call) -> Outcome:
    return result_outcome(call.name, call.arguments, call.result)


def result_outcome(name: str, arguments: Json, result: ToolResult | None, *, reads: bool = False) -> Outcome:
    """`reads`: the tool is known to be a lookup, whatever its name."""
    if result is None:
        return Outcome(State.UNKNOWN, "started, outcome unknown")
    if result.raised:
        return Outcome(State.FAILED, excerpt(str(result.raised)), result.status_code, result.exit_code)
    tool = _Tool(name, arguments, result.output, reads)
    found = tool.read(result.output, flagged_ok=result.is_error is False or result.exit_code == 0)
    exit_code = found.exit_code if result.exit_code is None else result.exit_code
    found = replace(found, exit_code=exit_code, status_code=result.status_code or found.status_code)

    if exit_code == 1 and tool.only_found_nothing(printed(result)):
        return replace(found, state=State.EMPTY, reason="no match")
    if exit_code or result.is_error or (found.status_code or 0) >= 400:
        stated = f"exit code {exit_code}" if exit_code else found.reason if found.failed else excerpt(result.output)
        return replace(found, state=State.FAILED, reason=stated or "marked as an error")
    if not found.failed and (complaint := tool.complaint(result)):
        return replace(found, state=State.FAILED, reason=excerpt(complaint))
    if found.state is State.OK and found.status_code == 202:
        return replace(found, state=State.PENDING, reason="accepted, not yet done")
    if found.state is State.OK and tool.sounds_refused(result, exit_code):
        return replace(found, state=State.FAILED, reason=excerpt(result.output), inferred=True)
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


@lru_cache(maxsize=4096)
def _words_of(name: str) -> frozenset[str]:
    return frozenset(words(name))


class _Tool:
    """Reads a tool's output in the light of what the tool is for."""

    def __init__(self, name: str, arguments: Json, output: Json, reads: bool) -> None:
        self.name, self.output = name, output
        self.words = _words_of(name)
        self.stake = Stake.READ if reads else stake_of(name)
        self.reads = self.stake is Stake.READ
        self.arguments = arguments
        self.programs = invocations(name, arguments)
        self.is_shell = bool(self.programs)
        self.fetches = any(program.role == "network" for program in self.programs)
        viewer = self.is_shell and all(program.shows for program in self.programs)
        self.shows_content = viewer or (self.reads and bool(self.words & _DOCUMENTS) and not self.words & _LISTERS)

    @cached_property
    def sounds_done(self) -> bool:
        """Whether the answer as a whole outweighs a word or a flag in it that may be bad news."""
        return not (self.reads or self.is_shell) and refusals.is_a_yes(self.name, self.arguments, self.output)

    def sounds_refused(self, result: ToolResult, exit_code: int | None) -> bool:
        """Whether the short answer of a tool that acts reads as a no. Programs that we know say so in known ways."""
        if self.is_shell:
            acting = [program for program in self.programs if not program.shows]
            is_unflagged = result.is_error is None and exit_code is None
            if not is_unflagged or len(acting) != 1 or acting[0].checks or acting[0].role == "version_control":
                return False
            return refusals.is_a_no(" ".join(acting[0].verbs), " ".join(acting[0].arguments), self.output)
        profile = profile_of(self.name)
        if self.reads or (profile and profile.server == "*") or not self.words.isdisjoint(_RUNS_CODE):
            return False
        return refusals.is_a_no(self.name, structured(self.arguments), structured(self.output))

    def only_found_nothing(self, text: str) -> bool:
        """Whether exit code 1 came from a last `grep` or `diff`, and not from a command before it."""
        if not (self.programs and self.programs[-1].finds) or failure_text.could_not_run(text):
            return False
        earlier_ones_cannot_show = all(each.shows or each.piped_to for each in self.programs)
        return earlier_ones_cannot_show or not text.replace("Exit code 1", "").strip()

    def complaint(self, result: ToolResult) -> str | None:
        """A program's own word that it failed, whatever the exit code of the pipe that it ran in."""
        text = printed(result) if self.programs and not self.shows_content else ""
        return next(filter(None, (program.complaint(text) for program in self.programs)), None) if text else None

    def read(self, output: Json, flagged_ok: bool = False, depth: int = 0) -> Outcome:
        if isinstance(output, str) and output not in ("false", "False"):
            return self._text(output, flagged_ok, depth)
        if depth < 5 and isinstance(output, dict):
            return self._envelope({_field(key): value for key, value in output.items()}, depth)
        if depth < 5 and isinstance(output, list) and output:
            return self._batch(output, flagged_ok, depth)
        if output == [] or (output is None and self.reads):
            return Outcome(State.EMPTY, "returned nothing")
        if str(output).lower() == "false" and depth == 0 and self.stake and not self.reads:
            return Outcome(State.FAILED, "returned false")
        return Outcome(State.OK)

    def _text(self, text: str, flagged_ok: bool, depth: int) -> Outcome:
        is_content = self.shows_content or (self.reads and "describe" in self.words)
        has_trailer = not is_content or (self.is_shell and not flagged_ok)
        exit_code = failure_text.exit_code(text, in_content=self.shows_content) if has_trailer else None
        if exit_code is not None:
            return Outcome(State.OK, exit_code=exit_code)
        if self.shows_content:
            if not flagged_ok and failure_text.could_not_run(text):
                return Outcome(State.FAILED, excerpt(text))
        elif self.fetches or not (self.is_shell and flagged_ok):
            if (value := structured(text)) is not text:
                return self.read(value, depth=depth + 1)
            if depth == 0 and (response := failure_text.status_and_body(text)):
                body = self.read(response[1], depth=1)
                return replace(body, status_code=body.status_code or response[0])
            reason = failure_text.failure(text, is_shell=self.is_shell, reads=self.reads)
            # What would be an error even in a lookup's output is never outweighed.
            if reason and (failure_text.failure(text, is_shell=True, reads=True) or not self.sounds_done):
                return Outcome(State.FAILED, excerpt(reason), failure_text.status_code(text))
        if self.reads and (text.strip() in ("", "[]", "{}", "None", "null") or failure_text.nothing_found(text)):
            return Outcome(State.EMPTY, excerpt(text) or "returned nothing")
        if not (self.reads or self.is_shell):
            if self.stake and failure_text.nothing_found(text) and not failure_text.affirms(text):
                return Outcome(State.EMPTY, excerpt(text))
            if failure_text.pending(text):
                return Outcome(State.PENDING, excerpt(text))
            if failure_text.partly_failed(text):
                return Outcome(
                    State.FAILED, excerpt(text), None, None, failure_text.records_changed(text), partial=True
                )
            if depth == 0 and text.strip() in _HTTP_ERRORS:
                return Outcome(State.FAILED, f"status {text.strip()}", int(text))
            status, _, why = text.strip().partition(": ")
            is_status = depth == 0 and " " not in status and "/" not in status and (not why or why.isalpha())
            if is_status and (found := self._status(status, why)):
                return found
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
        numbers = {name: value for name, value in fields.items() if type(value) is int and abs(value) < 10**9}
        exit_code = next((value for name, value in numbers.items() if name in _EXIT_CODES), None)
        codes = _STATUS_CODES | {"code"} if all(map(_is_envelope, fields)) else _STATUS_CODES
        status_code = next((value for name, value in numbers.items() if name in codes and 100 <= value < 600), None)
        changed = None if self.reads else next((n for name, n in numbers.items() if self._counts_changes(name)), None)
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
        content = [name for name in fields if not _is_envelope(name)]
        is_record = self.reads and bool(content)  # Looking up a payment that was declined is a successful lookup.
        has_id = any(name.endswith("id") and type(fields[name]) in (str, int) for name in content)
        # With no word of success and nothing made, a short answer's flags and remarks are about the call itself.
        is_terse = len(content) < 4 and not has_id and not any(map(_affirms, fields.items()))
        remarks = (value for name, value in fields.items() if value and (_REMARKS.fullmatch(name) or name == "error"))
        why = excerpt(max(remarks, key=lambda value: len(text_of(value)), default=""))
        pending = None
        for name, value in fields.items():
            if _ERRORS.fullmatch(name) and value and text_of(value).lower() not in _NOTHING:
                if not (is_record and (self.shows_content or {"id", "status"} <= fields.keys() or name[:3] != "err")):
                    return Outcome(State.FAILED, why or excerpt(value))
            elif value in (False, "false") and name in _SUCCESS_FLAGS and (value is False or not is_record):
                return Outcome(State.FAILED, why or f"{name} is false")
            elif is_record:
                if (name == "iserror" and value is True) or (name in _STATUSES and value == "error"):
                    return Outcome(State.FAILED, why or "marked as an error")
            elif value is False and not self.reads and self._reports_deed(name, is_terse, bool(why)):
                return Outcome(State.FAILED, why or f"{name} is false")
            elif name in _FAILURE_FLAGS and value is True:
                return Outcome(State.FAILED, why or f"{name} is true")
            elif _FAILED_PART.fullmatch(name) and value and type(value) in (int, list) and not self._is_own_verb(name):
                return Outcome(State.FAILED, f"{name}: {excerpt(value)}", partial=True)
            elif (name in _STATUSES or name.endswith(("status", "state"))) and isinstance(value, str):
                # An update answers with the whole record, whose status was so before the call.
                is_the_records = has_id and len(content) > 4 and self.stake is Stake.CHANGE
                found = None if is_the_records and value.lower() not in _REFUSALS else self._status(value, why)
                if found and found.failed:
                    return found
                pending = pending or found
            elif is_terse and (not self.reads or _REMARKS.fullmatch(name)) and self._complains(name, value):
                if self.sounds_done:
                    continue
                return Outcome(State.FAILED, why or excerpt(value))
        return pending

    def _status(self, status: str, why: str = "") -> Outcome | None:
        said = " ".join(words(status[:60]))
        if len(status) > 40 or self._was_asked_for(status) or self._is_own_verb(said):
            return None
        if any(_is_past_of(given.lower(), said) for given in self._keys_by_value if isinstance(given, str)):
            return None  # `"response": "decline"` is answered with `"status": "declined"`.
        reason = f"{status}: {why}" if why else status
        if said.startswith("partial"):
            return Outcome(State.FAILED, reason, partial=True)
        undone = said in ("cancelled", "canceled", "voided") and self.stake and self.words.isdisjoint(_ENDERS)
        if failure_text.is_failed_status(said) or (undone and not self.reads):
            return Outcome(State.FAILED, reason)
        is_the_aim = said.partition(" ")[0] in self.words - {"in", "on"} or (
            said == "running" and not self.words.isdisjoint(_STARTERS)
        )
        is_put_off = said == "scheduled" and self.stake in (Stake.DELETE, Stake.DEPLOY) and "schedule" not in self.words
        is_pending = is_put_off or (failure_text.is_pending_status(said) and not is_the_aim)
        return Outcome(State.PENDING, status) if is_pending else None

    def _complains(self, name: str, value: Json) -> bool:
        is_remark = _REMARKS.fullmatch(name) is not None
        text = value[0] if is_remark and isinstance(value, list) and value else value
        if is_remark and isinstance(text, dict):
            return any(self._complains("", leaf) for _, leaf in leaves(text))
        if not isinstance(text, str) or self._was_asked_for(text) or not (is_remark or self.stake or not name):
            return False
        if " " not in text:  # A code, such as `GATEWAY_TIMEOUT`.
            return failure_text.is_failed_status(" ".join(words(text[:80])))
        return failure_text.failure(text, is_shell=False, reads=self.reads) is not None

    def _was_asked_for(self, said: Json, name: str = "") -> bool:
        """A result often repeats the arguments: a message that was sent, a status or a flag that was set."""
        keys = () if isinstance(said, dict | list) else self._keys_by_value.get(said, ())
        return any(name in _field(key) for key in keys)

    @cached_property
    def _keys_by_value(self) -> dict[Json, set[str]]:
        found: dict[Json, set[str]] = {}
        for key, leaf in leaves(self.arguments):
            found.setdefault(leaf, set()).add(key)
        return found

    def _inner(self, fields: dict[str, Json], flagged_ok: bool, depth: int) -> Outcome | None:
        """The verdict of what an envelope wraps: this is where a failure hides inside a 200."""
        content = {name: value for name, value in fields.items() if not _is_envelope(name)}
        lists = [
            value for name, value in content.items() if isinstance(value, list) and (self.reads or name in _COLLECTIONS)
        ]
        if (self.reads and (not fields or (not content and fields.get("result") == []))) or (
            lists
            and not any(lists)
            and (len(content.keys() - _PAGING) == 1 or (fields.keys() & _COLLECTIONS and "id" not in fields))
        ):
            return Outcome(State.EMPTY, "returned nothing")
        best = None
        for name, value in fields.items():
            about_this = isinstance(value, dict | list) and (name in self.words or [*content] == [name])
            is_record_text = isinstance(value, str) and len(content) > 3
            if (
                value
                and not is_record_text
                and (name in _WRAPPERS or (not self.reads and about_this))
                and not self._was_asked_for(value)
            ):
                found = self.read(value, flagged_ok, depth + 1)
                if found.failed:
                    return found
                if found != Outcome(State.OK):
                    best = best or found
        return best

    def _reports_deed(self, name: str, is_terse: bool, is_explained: bool) -> bool:
        """Whether a flag says if the call did its work. In a new record, `"completed": false` does not."""
        is_opposite = not self.words.isdisjoint(_ENDERS | {"disable", "deactivate"}) or any(
            w[:2] == "un" for w in self.words
        )
        could_be = (
            is_terse and (is_explained or _DONE_FLAGS.fullmatch(name)) and not (is_opposite and name in _STATE_FLAGS)
        )
        return self._is_own_verb(name) or bool(
            could_be and name not in _SIDE_FLAGS and not self._was_asked_for(False, name) and not self.sounds_done
        )

    def _counts_changes(self, name: str) -> bool:
        return _CHANGED.fullmatch(name) is not None or self._is_own_verb(name.removesuffix("count"))

    def _is_own_verb(self, word: str) -> bool:
        """Whether the word is the tool's verb, done: `sent` for `send_email`, `rejected` for `reject_offer`."""
        return any(_is_past_of(verb, word) for verb in self.words)


def _is_past_of(verb: str, word: str) -> bool:
    is_past = word != verb and (word.endswith("ed") or word in IRREGULAR)
    return (is_past and stem(word) == stem(verb)) or (verb, word) == ("rollback", "rolled back")


@lru_cache(maxsize=4096)
def _field(key: str) -> str:
    return "".join(words(key))


@lru_cache(maxsize=4096)
def _is_envelope(name: str) -> bool:
    return name in _ENVELOPE or bool(_ERRORS.fullmatch(name) or _REMARKS.fullmatch(name))


def _affirms(field: tuple[str, Json]) -> bool:
    name, value = field
    if name in _STATUSES and isinstance(value, str):
        return failure_text.affirms(value)
    return value is True and (name in _SUCCESS_FLAGS or (name not in _SIDE_FLAGS and bool(_DONE_FLAGS.fullmatch(name))))


def _having_changed(records: int | None) -> Outcome:
    if records == 0:
        return Outcome(State.EMPTY, "changed no records", records_changed=0)
    return Outcome(State.OK, records_changed=records)
