"""Whether values have passed between a tool call and a conversation, which shows that they are one person's."""

import re
from collections.abc import Iterator
from itertools import islice

from tachograph.model.values import Json

_TELLING = 3
"""A shorter text, like a number, is found anywhere."""
_TELLING_RESULT = 16
"""A result with fewer characters may be a status, which is everyone's."""
_MOST_VALUES = 64
_COMPARED = 80
_STATUS = re.compile(r"[a-z_ ]{1,12}|[A-Z_]{1,12}")
_PERSON = re.compile(
    r"(?:user|customer|client|patient|member|employee|student|tenant|person|recipient)(?:_?(?:id|name|number))?"
    r"|who|e?mail(?:_?address)?|phone(?:_?number)?",
    re.I,
)
_ADDRESS = re.compile(r"[^@\s]{1,64}@[\w-]{1,63}\.[\w.-]{2,200}")


def text_in(value: Json) -> str:
    return "\n".join(map(str, _leaves(value)))


def are_all_in(text: str, arguments: Json) -> bool:
    values = _values(arguments)
    return any(map(_is_telling, values)) and all(_occurs(value, text) for value in values)


def is_all_in(text: str, result: Json) -> bool:
    values = _values(result)
    return bool(values) and all(_occurs(value, text) for value in values)


def is_mostly_in(text: str, result: Json) -> bool:
    texts = [*filter(_is_telling, _values(result))]
    found = [value for value in texts if _occurs(value, text)]
    return 2 * len(found) > len(texts) and len(text_in([*found])) >= _TELLING_RESULT


def adds_nothing_to(text: str, result: Json) -> bool:
    """Whether a result is only a status, or shows in the text. Otherwise it may be about someone else."""
    texts = [value for value in _values(result) if _is_telling(value) and not _STATUS.fullmatch(str(value))]
    return not texts or any(_occurs(value, text) for value in texts)


def is_prompted_by(answer: str, tool: str, arguments: Json) -> bool:
    """The model wrote the call out, or all its arguments, or the call passes the model's answer on."""
    is_named = "_" in tool and _occurs(tool, answer)  # A plain word could be prose.
    if is_named and all(_occurs(value, answer) for value in _values(arguments)):
        return True
    return are_all_in(answer, arguments) or _is_passed_on(answer.strip(), arguments)


def people_in(tool: str, arguments: Json) -> dict[str, Json]:
    """The arguments that say whom a call is about."""

    def is_a_person(name: str, value: Json) -> bool:
        text = value if isinstance(value, str) else ""
        if name in ("id", "name"):
            return any(map(_PERSON.fullmatch, tool.split("_"))) or (name == "name" and text.istitle())
        return bool(_PERSON.fullmatch(name) or _ADDRESS.fullmatch(text))

    fields = arguments.items() if isinstance(arguments, dict) else ()
    return {name: value for name, value in fields if isinstance(value, str | int) and is_a_person(name, value)}


def _is_passed_on(answer: str, arguments: Json) -> bool:
    texts = (value for value in _leaves(arguments) if isinstance(value, str))
    return any(answer in text if len(answer) >= _TELLING_RESULT else answer == text.strip() for text in texts)


def _values(value: Json) -> list[str | float]:
    return list(islice(_leaves(value), _MOST_VALUES))


def _leaves(value: Json) -> Iterator[str | float]:
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _leaves(member)
    elif isinstance(value, str | int | float) and not isinstance(value, bool) and value != "":
        yield value


def _is_telling(value: str | float) -> bool:
    return isinstance(value, str) and len(value.strip()) >= _TELLING and not value.isdecimal()


def _occurs(value: str | float, text: str) -> bool:
    """As a whole, so that `user-1` is not found in `user-12`."""
    written = str(value).strip().removesuffix(".0")
    if len(written) > _COMPARED:  # A prompt may cut a document short.
        return written[:_COMPARED] in text
    return written in text and bool(re.search(rf"(?<![\w-]){re.escape(written)}(?![\w-])", text))
