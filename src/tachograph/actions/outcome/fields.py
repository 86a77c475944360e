"""What the fields of a structured answer say of the call. Their names are given as `field_name` spells them."""

import re
from functools import lru_cache

from tachograph.actions.outcome import failure_text
from tachograph.actions.outcome.states import Outcome, State
from tachograph.actions.outcome.tool import ENDERS, Tool
from tachograph.language.verbs import Stake
from tachograph.language.words import words
from tachograph.model.values import Json, excerpt, leaves, text_of, word_set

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
STATUS_CODES = word_set("statuscode httpstatus httpstatuscode httpcode status")
_ENVELOPE = _SUCCESS_FLAGS | _STATUSES | STATUS_CODES | word_set("title requestid retryafter retryable")
_CHANGED = re.compile(
    r"(?:rows?|records?|num|n)?(?:affected|mutated|modified|updated|deleted|inserted|changed)(?:rows|records|count)?"
    r"|rowcount|changes"
)
_REFUSALS = word_set("error failed rejected declined denied")
_NOTHING = word_set("none null ok no false success 0")
_DONE_FLAGS = re.compile(r"(?:is|was)?(?:\w+ed|done|sent|paid|valid|available|found|written|result)")
_STATE_FLAGS = word_set("enabled subscribed locked blocked muted archived pinned")
_SIDE_FLAGS = word_set(
    "failed truncated cached interrupted timedout changed aborted skipped existed limited error "
    "iserror haserror haserrors retryable rolledback duplicate dryrun"
)


def verdict(tool: Tool, fields: dict[str, Json]) -> Outcome | None:
    """What an envelope's own fields say, where they say anything but success."""
    content = [name for name in fields if not is_envelope(name)]
    is_record = tool.reads and bool(content)  # Looking up a payment that was declined is a successful lookup.
    has_id = any(name.endswith("id") and type(fields[name]) in (str, int) for name in content)
    # With no word of success and nothing made, a short answer's flags and remarks are about the call ittool.
    is_terse = len(content) < 4 and not has_id and not any(map(_affirms, fields.items()))
    remarks = (value for name, value in fields.items() if value and (_REMARKS.fullmatch(name) or name == "error"))
    why = excerpt(max(remarks, key=lambda value: len(text_of(value)), default=""))
    pending = None
    for name, value in fields.items():
        if _ERRORS.fullmatch(name) and value and text_of(value).lower() not in _NOTHING:
            if not (is_record and (tool.shows_content or {"id", "status"} <= fields.keys() or name[:3] != "err")):
                return Outcome(State.FAILED, why or excerpt(value))
        elif value in (False, "false") and name in _SUCCESS_FLAGS and (value is False or not is_record):
            return Outcome(State.FAILED, why or f"{name} is false")
        elif is_record:
            if (name == "iserror" and value is True) or (name in _STATUSES and value == "error"):
                return Outcome(State.FAILED, why or "marked as an error")
        elif value is False and not tool.reads and _reports_deed(tool, name, is_terse, bool(why)):
            return Outcome(State.FAILED, why or f"{name} is false")
        elif name in _FAILURE_FLAGS and value is True:
            return Outcome(State.FAILED, why or f"{name} is true")
        elif _FAILED_PART.fullmatch(name) and value and type(value) in (int, list) and not tool.is_own_verb(name):
            return Outcome(State.FAILED, f"{name}: {excerpt(value)}", partial=True)
        elif (name in _STATUSES or name.endswith(("status", "state"))) and isinstance(value, str):
            # An update answers with the whole record, whose status was so before the call.
            is_the_records = has_id and len(content) > 4 and tool.stake is Stake.CHANGE
            found = None if is_the_records and value.lower() not in _REFUSALS else tool.status(value, why)
            if found and found.failed:
                return found
            pending = pending or found
        elif is_terse and (not tool.reads or _REMARKS.fullmatch(name)) and _complains(tool, name, value):
            if tool.sounds_done:
                continue
            return Outcome(State.FAILED, why or excerpt(value))
    return pending


def counts_changes(tool: Tool, name: str) -> bool:
    return _CHANGED.fullmatch(name) is not None or tool.is_own_verb(name.removesuffix("count"))


def _complains(tool: Tool, name: str, value: Json) -> bool:
    is_remark = _REMARKS.fullmatch(name) is not None
    text = value[0] if is_remark and isinstance(value, list) and value else value
    if is_remark and isinstance(text, dict):
        return any(_complains(tool, "", leaf) for _, leaf in leaves(text))
    if not isinstance(text, str) or tool.was_asked_for(text) or not (is_remark or tool.stake or not name):
        return False
    if " " not in text:  # A code, such as `GATEWAY_TIMEOUT`.
        return failure_text.is_failed_status(" ".join(words(text[:80])))
    return failure_text.failure(text, is_shell=False, reads=tool.reads) is not None


def _reports_deed(tool: Tool, name: str, is_terse: bool, is_explained: bool) -> bool:
    """Whether a flag says if the call did its work. In a new record, `"completed": false` does not."""
    is_opposite = not tool.words.isdisjoint(ENDERS | {"disable", "deactivate"}) or any(
        w[:2] == "un" for w in tool.words
    )
    could_be = is_terse and (is_explained or _DONE_FLAGS.fullmatch(name)) and not (is_opposite and name in _STATE_FLAGS)
    return tool.is_own_verb(name) or bool(
        could_be and name not in _SIDE_FLAGS and not tool.was_asked_for(False, name) and not tool.sounds_done
    )


@lru_cache(maxsize=4096)
def is_envelope(name: str) -> bool:
    return name in _ENVELOPE or bool(_ERRORS.fullmatch(name) or _REMARKS.fullmatch(name))


def _affirms(field: tuple[str, Json]) -> bool:
    name, value = field
    if name in _STATUSES and isinstance(value, str):
        return failure_text.affirms(value)
    return value is True and (name in _SUCCESS_FLAGS or (name not in _SIDE_FLAGS and bool(_DONE_FLAGS.fullmatch(name))))
