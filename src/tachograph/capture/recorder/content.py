"""The settings that keep content out of a live recording. What is left out is marked, never cut silently."""

import os
import re
from typing import Any

import msgspec
from msgspec.structs import replace

from tachograph.capture.recorder.harmless import warn_once
from tachograph.config.variables import Variable
from tachograph.evidence.keys import Key
from tachograph.evidence.redaction import Redactor
from tachograph.model.payloads import Gap, Payload, Raised, ToolResult
from tachograph.model.values import Json, plain, text_of, word_set

_CONTENT = word_set(
    "text attachments reasoning metadata content input tools arguments output detail messages intent reason data "
    "record message traceback state"
)
_NAME = re.compile(r"[\w.-]{1,64}", re.ASCII)


def limit_asked() -> int | None:
    """The most characters to keep of each text. A limit that cannot be read keeps nothing, as privacy was meant."""
    limit = Variable.MAX_CONTENT.text.strip().replace("_", "").replace(",", "")
    if Variable.NO_CONTENT.is_on:
        return 0
    if limit and not limit.isdecimal():
        warn_once(f"TACHOGRAPH_MAX_CONTENT must be a number of characters, not {limit!r}; no content is recorded")
        return 0
    return int(limit) if limit else None


class Limiter:
    def __init__(self, limit: int, key: Key) -> None:
        self._limit, self._key = limit, key
        self._redactor = Redactor(key, os.environ)
        self.left_out = False

    def apply(self, payload: Payload) -> Payload:
        limited: Payload = payload if isinstance(payload, Gap) else self._limited(payload)
        if isinstance(payload, ToolResult) and isinstance(limited, ToolResult) and limited.output != payload.output:
            return replace(limited, is_error=_failed(payload))
        return limited

    def _limited(self, struct: Any) -> Any:
        changes = {}
        for name in struct.__struct_fields__:
            value = getattr(struct, name)
            if isinstance(value, Raised):
                changes[name] = self._limited(value)
            elif _is_content(name, value) and (value := plain(value)) not in (None, ""):
                if self._limit:  # Redact first: half a secret is no longer recognised.
                    changes[name] = self._cut(msgspec.json.decode(self._redactor.encode(value)))
                else:
                    changes[name] = [*map(self._mark, value)] if name == "messages" else self._mark(value)
        return replace(struct, **changes)

    def _cut(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {name: self._cut(member) for name, member in value.items()}
        if isinstance(value, list):
            return [self._cut(member) for member in value]
        if isinstance(value, str) and len(value) > self._limit:
            return value[: self._limit] + self._mark(value[self._limit :])
        return value

    def _mark(self, value: Json) -> str:
        """With a keyed fingerprint, so that a repeated call can still be told from a different one."""
        self.left_out = True
        text = text_of(value)
        return f"[left out: {len(text)} characters, {self._key.mac('content', text.encode())[:8]}]"


def _is_content(field: str, value: object) -> bool:
    """An action or a source is kept if it is a name, and is content if it is a phrase or an address."""
    return not _NAME.fullmatch(str(value)) if field in ("action", "source") else field in _CONTENT


def _failed(result: ToolResult) -> bool | None:
    """Judged while the output is still here. Otherwise every soft failure would read as a success."""
    from tachograph.actions.outcome.reader import result_outcome

    return result_outcome("", None, result).failed or result.is_error
