"""What a hook is not told, and finds in the agent's transcript."""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, takewhile
from pathlib import Path

import msgspec

from tachograph.analysis.cost import price
from tachograph.govern.history import History, Meter, Spent
from tachograph.ingest.containers import Record, json_or_text, records_after
from tachograph.ingest.engine import Mapper, Memory
from tachograph.ingest.files import companions, open_log
from tachograph.ingest.mapping import find_mapping
from tachograph.model.errors import TachographError
from tachograph.model.payloads import ModelResponse, Reply, UserMessage
from tachograph.model.values import leaves

_REVISABLE = 32
_CATCH_UP_SECONDS = 3


def _last_records(transcript: Path, size: int) -> Iterator[Record]:
    """The whole lines among so many bytes at its end, without its very first."""
    with transcript.open("rb") as file:
        file.seek(max(0, transcript.stat().st_size - size))
        file.readline()
        return records_after(transcript, 1, file.tell())


def conversation(transcript: Path, start: int, end: int) -> Iterator[UserMessage | Reply]:
    """What the user and the agent said in these bytes of it. A subagent's task is not the user's word."""
    with suppress(TachographError, OSError):
        log = open_log(transcript)
        mapper = Mapper(log.mapping, str(transcript))
        opening = [*islice(records_after(transcript, 0, 0), 1)] if start else []  # It may tell how to read the rest.
        new = takewhile(lambda record: (record.end or 0) <= end, records_after(transcript, int(start > 0), start))
        for index, record in enumerate(chain(opening, new)):
            drafts = [] if record.fault else [draft for _, draft in mapper.map(record, index, str(index))]
            if index >= len(opening):
                yield from (each.payload for each in drafts if isinstance(each.payload, UserMessage | Reply))


def folder_of(call: str, transcript: Path) -> str:
    """The folder that a call names, if the transcript has the call yet."""
    with suppress(TachographError, OSError):
        for record in _last_records(transcript, 2**17):
            fields = dict(leaves(record.value))
            arguments = json_or_text(fields.get("arguments")) if fields.get("call_id") == call else None
            if isinstance(arguments, dict) and isinstance(folder := arguments.get("workdir"), str):
                return folder
    return ""


def catch_up(history: History, transcript: Path, *, priced: bool) -> None:
    """A transcript that cannot be read leaves the spend unknown, which the ruling then says."""
    ends = time.monotonic() + _CATCH_UP_SECONDS
    with suppress(TachographError, OSError):
        main = history.meters.get(str(transcript))
        if not (main and 0 < main.end <= transcript.stat().st_size):
            main = Meter(open_log(transcript).mapping.name)
            history.meters, history.spent = {str(transcript): main}, Spent()
        mapping = find_mapping(main.format)
        subagents = [each for each in companions(transcript, mapping.companions) if each.suffix == ".jsonl"]
        for file in (transcript, *subagents):
            meter = history.meters.setdefault(str(file), Meter(main.format))
            if meter.end < file.stat().st_size:
                is_new = file == transcript and not meter.end
                records = open_log(file).records if is_new else records_after(file, meter.line, meter.end)
                mapper = Mapper(mapping, str(file), msgspec.convert(meter.memory, Memory))
                _read_on(history.spent, meter, mapper, takewhile(lambda _: time.monotonic() < ends, records), priced)


def _read_on(spent: Spent, meter: Meter, mapper: Mapper, records: Iterator[Record], priced: bool) -> None:
    for index, record in enumerate(takewhile(lambda each: not each.unfinished, records), meter.line):
        for _, draft in () if record.fault else mapper.map(record, index, str(index)):
            if isinstance(response := draft.payload, ModelResponse) and (usage := response.usage):
                cost = price(usage, response.model, response.provider, time.time()) if priced else None
                _charge(spent, meter, response.response_id or str(draft.key), usage.total_tokens or 0, cost)
        meter.line, meter.end = record.line or 0, record.end or 0
    # Only labels, such as the model's name, are kept: the rest may quote the transcript, which is not redacted.
    names = {name: value for name, value in mapper.memory.names.items() if len(repr(value)) <= 64}
    meter.memory = {"names": names, "counters": mapper.memory.counters}


def _charge(spent: Spent, meter: Meter, id: str, tokens: int, cost: float | None) -> None:
    """One response can be written several times as it grows."""
    tokens_before, cost_before = meter.recent.get(id, (0, 0))
    if tokens >= tokens_before:
        spent.add(tokens - tokens_before, None if cost is None else cost - cost_before)
        meter.recent[id] = (tokens, cost or 0)
    if len(meter.recent) > _REVISABLE:
        del meter.recent[next(iter(meter.recent))]
