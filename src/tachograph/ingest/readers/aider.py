"""Aider's Markdown history: `#### ` marks the user, `> ` the program, and the rest is the model."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, groupby, pairwise
from typing import Literal

from msgspec.structs import replace

from tachograph.ingest.containers import Record
from tachograph.ingest.functions import to_time
from tachograph.ingest.readers import Finished
from tachograph.model.event import Draft, Origin, stable_id
from tachograph.model.payloads import (
    Context,
    Error,
    Interrupt,
    ModelResponse,
    Note,
    Payload,
    Reply,
    ToolCall,
    ToolResult,
    UserMessage,
)
from tachograph.model.usage import Usage
from tachograph.store.protocol import Store

_HEADER = re.compile(r"# aider chat started at (\d.{,30})")
_MODEL = re.compile(r"(?:Main model|Models?): (\S+) with ")
_COUNT = re.compile(r"\b(\d[\d,]{,14}(?:\.\d{1,3})?)([kM]?) (sent|received|cache write|cache hit)")
_COST = re.compile(r"Cost: \$(\d{1,9}\.\d{1,12}) (?:message|request)")
_NO_MATCH = re.compile(r"(?m)^## (?:SearchReplaceNoExactMatch|UnifiedDiff\w+): .{,80}? in (\S.*)")
_FAILED_EDIT = re.compile(r"> # \d+ SEARCH/REPLACE blocks? failed")
_REQUEST = re.compile(r"(?!/[\w-]+(?:\s|$)|!)|/(?:ask|code|architect|context) ")
_FAULT = re.compile(r"litellm\.\w+|\w+Error: |Model \S+ has hit a token limit|Only \d+ reflections allowed")
_UNITS = {"": 1, "k": 1000, "M": 10**6}


@dataclass
class _Block:
    speaker: Literal["user", "program", "model"]
    line: int
    lines: list[str]

    @property
    def text(self) -> str:
        return "\n".join(self.lines).strip()


def read(records: Iterator[Record], origin: Origin, store: Store) -> Iterator[Record]:
    for (started, lines), (following, _) in pairwise(chain(_sessions(records), [("", [])])):
        session, read_up_to = _id(started, origin), 0
        has_lost_its_start = not started and lines and (lines[0].line or 0) > 1
        if has_lost_its_start and (cut := _stored_before(following, origin, store)):
            stored = [one.event().origin.line or 0 for one in store.sealed(cut)]
            # Its first block may be a part of one, with the rest cut off.
            session, read_up_to = cut, max([*stored, *(block.line for block in _blocks(lines)[:1])], default=0)
            yield Record(Finished(session, None))
        time, size = to_time(started), sum(line.size for line in lines)
        for line, payloads in _events(_blocks(lines)):
            for number, payload in enumerate(payloads if line > read_up_to else ()):
                call = f"line-{line}" if isinstance(payload, ToolCall | ToolResult) else None
                where = replace(origin, position=line - 1, line=line)
                draft = Draft(payload, where, f"{line}/{number}/{payload.kind}", time, call_id=call)
                yield Record(Finished(session, draft), line, size)
                time, size = None, 0


def _id(started: str, origin: Origin) -> str:
    return f"aider-{re.sub(r'[^0-9]', '', started) or 'start'}-{stable_id(origin.file)[:6]}"


def _stored_before(following: str, origin: Origin, store: Store) -> str | None:
    """The last of this history's sessions that the store held before the one that started then, if any did."""
    next_id = _id(following, origin)
    ours = [head.session for head in store.heads("aider-") if head.session[-6:] == next_id[-6:]]
    earlier = ours[: ours.index(next_id)] if following and next_id in ours else ours
    return earlier[-1] if earlier else None


def _sessions(records: Iterator[Record]) -> Iterator[tuple[str, list[Record]]]:
    started = ""
    lines: list[Record] = []
    for record in records:
        if header := _HEADER.fullmatch(str(record.value).rstrip()):
            yield started, lines
            started, lines = header[1], []
        else:
            lines.append(record)
    yield started, lines


def _blocks(records: list[Record]) -> list[_Block]:
    """The model may use the marks too. Aider ends its own messages with two spaces, unless an editor has cut them."""
    spaced = any(str(record.value).endswith("  ") and str(record.value).startswith(">") for record in records)
    blocks: list[_Block] = []
    unclosed = False
    for number, record in enumerate(records):
        text, line = str(record.value), record.line or number + 1
        speaker = blocks[-1].speaker if blocks else None
        if spaced:
            closed = text.endswith("  ")
        else:  # The one long message that matters has a known start, and names its file on a line of its own.
            closed = bool(_NO_MATCH.match(text)) if unclosed else not _FAILED_EDIT.match(text)
        if text[:5] in ("#### ", "####") and closed:
            if speaker != "user":
                blocks.append(_Block("user", line, []))
            blocks[-1].lines.append(text[5:].rstrip())
            unclosed = False
        elif text[:2] in ("> ", ">") and (closed or speaker != "model") and not unclosed:
            blocks.append(_Block("program", line, [text[2:].rstrip()]))
            unclosed = not closed
        elif unclosed or speaker == "model":
            blocks[-1].lines.append(text.rstrip() if unclosed else text)
            unclosed = unclosed and not closed
        else:
            blocks.append(_Block("model", line, [text]))
    return [block for block in blocks if block.text]


def _events(blocks: list[_Block]) -> Iterator[tuple[int, list[Payload]]]:
    """Edits are part of the reply that holds them. It is reported after them if they applied, and before if not."""
    model, reply = None, ""
    waiting: list[tuple[int, list[Payload]]] = []
    for speaker, group in groupby(blocks, lambda block: block.speaker):
        run = list(group)
        if speaker != "program":
            yield from waiting
            waiting = []
        if speaker == "model":
            answer = "\n".join(block.text for block in run)
            waiting, reply = [(run[0].line, [Reply(answer)])], stable_id(answer)[:8]
        elif speaker == "user":
            for block in run:
                yield (
                    block.line,
                    [UserMessage(block.text) if _REQUEST.match(block.text) else Note("command", block.text)],
                )
        else:
            others = []
            for block, following in zip(run, [*run[1:], None], strict=True):
                model = found[1] if (found := _MODEL.match(block.text)) else model
                payloads = _announced(block.text, following.text if following else "", model, reply)
                if any(isinstance(one, Error | Interrupt) or getattr(one, "is_error", None) for one in payloads):
                    yield from waiting
                    waiting = []
                if payloads:
                    yield block.line, payloads
                else:
                    others.append(block)
            if others:
                text = "\n".join(block.text for block in others)
                added = re.search(r"Added \d+ lines? of output|Attempt to fix \w+ errors\?.{,30}y", text)
                yield others[0].line, [Context("command output", text) if added else Note("program output", text)]
    yield from waiting


def _announced(text: str, following: str, model: str | None, reply: str) -> list[Payload]:
    """What one of the program's messages says has happened.

    An edit's blocks are in the model's reply, whose digest tells one edit of a file from another.
    """
    if text.startswith("Tokens: "):
        counts = {name: round(float(n.replace(",", "")) * _UNITS[unit]) for n, unit, name in _COUNT.findall(text)}
        cost = _COST.search(text) or _COST.match(following)
        sent, received, read, written = map(counts.get, ("sent", "received", "cache hit", "cache write"))
        usage = Usage(sent, received, read, written, cost_usd=float(cost[1]) if cost else None)
        return [ModelResponse(model, usage=usage)]
    if text.startswith("Applied edit to "):
        edit = {"path": text.removeprefix("Applied edit to "), "reply": reply}
        return [ToolCall("edit_file", edit), ToolResult(text, is_error=False)]
    if failures := list(_NO_MATCH.finditer(text)):
        payloads: list[Payload] = []
        for failure, end in zip(failures, [*(one.start() for one in failures[1:]), len(text)], strict=True):
            payloads.append(ToolCall("edit_file", {"path": failure[1], "reply": reply}))
            payloads.append(ToolResult(text[failure.start() : end], is_error=True))
        return payloads
    if text.startswith("Running "):  # Its output and its exit code are not written down.
        return [ToolCall("shell", {"command": text.removeprefix("Running ")})]
    if text.startswith("^C KeyboardInterrupt"):
        return [Interrupt(text)]
    if _FAULT.match(text):
        return [Error("model request", text)]
    return []
