"""Langfuse's observations and LangSmith's runs are spans by other names. This gives them OpenInference's attributes."""

import ast
from collections.abc import Iterable, Iterator
from contextlib import suppress

from tachograph.ingest.functions import to_time
from tachograph.ingest.spans.span import Span, decoded, fields_of, number, objects_in
from tachograph.model.payloads import Raised
from tachograph.model.usage import known_sum
from tachograph.model.values import Json, leaves, plain, text_of

_LONGEST_LITERAL = 100_000
_RUNS_HELD = 1000


def from_langfuse(records: Iterable[Json]) -> Iterator[Span]:
    """A record is a trace with its observations inside it or beside it, a page of observations, or one of them."""
    for record in map(fields_of, records):
        trace = fields_of(record.get("trace")) or record
        for each in objects_in(
            record.get("observations") or trace.get("observations") or record.get("data") or [record]
        ):
            if "startTime" in each:
                yield _observation(each, trace)


def _observation(record: dict[str, Json], trace: dict[str, Json]) -> Span:
    metadata = fields_of(decoded(record.get("metadata")))
    sent = fields_of(decoded(metadata.get("attributes")))  # What it was made from, if it came by OpenTelemetry.
    kind, output = text_of(record.get("type")).upper(), decoded(record.get("output"))
    if kind == "SPAN":
        kind = "TOOL" if _is_tool_message(output) else sent.get("openinference.span.kind") or "CHAIN"
    given, tools = decoded(record.get("input")), None
    if kind == "TOOL":
        given = _arguments(given)
    elif isinstance(given, list):  # Its LangChain handler lists the tools on offer among the messages.
        tools = [each["content"] for each in given if _is_definition(each)] or None
        given = [each for each in given if not _is_definition(each)]
    attributes = {
        "openinference.span.kind": kind,
        "session.id": trace.get("sessionId") or record.get("sessionId"),
        "input.value": given,
        "llm.tools": tools,
        "output.value": output,
        "llm.model_name": record.get("model"),
        "llm.invocation_parameters": record.get("modelParameters"),
        "llm.cost.total": fields_of(record.get("providedCostDetails")).get("total"),
        **_langfuse_usage(fields_of(decoded(record.get("usageDetails") or record.get("usage")))),
    }
    failed = text_of(record.get("level")).upper() == "ERROR"
    return Span(
        text_of(record.get("traceId") or trace.get("id")),
        text_of(record.get("id")),
        text_of(record.get("parentObservationId")) or None,
        text_of(record.get("name")),
        to_time(record.get("startTime")),
        to_time(record.get("endTime")),
        sent | {name: value for name, value in attributes.items() if value is not None},
        Raised("Error", text_of(record.get("statusMessage"))) if failed else None,
    )


def _langfuse_usage(usage: dict[str, Json]) -> dict[str, Json]:
    """Langfuse takes buckets such as `input_cache_read` out of `input`. Other integrations' details are inside it."""
    counts = _counts(usage.items())
    if not any(counts.values()):
        return {}

    def total(*words: str) -> int | None:
        return known_sum(count for name, count in counts.items() if any(word in name for word in words))

    whole, inside = (total("input"), total("output")), (counts.get("input"), counts.get("output"))
    prompt, completion = inside if counts.get("total") == known_sum(inside) else whole
    return {
        "llm.token_count.prompt": prompt,
        "llm.token_count.completion": completion,
        "llm.token_count.prompt_details.cache_read": total("cache_read", "cached"),
        "llm.token_count.prompt_details.cache_write": total("cache_creation", "cache_write"),
        "llm.token_count.completion_details.reasoning": total("reasoning"),
    }


def from_langsmith(records: Iterable[Json]) -> Iterator[Span]:
    """A client posts a run when it starts and patches it when it ends. A download has whole runs, perhaps nested."""
    runs: dict[str, dict[str, Json]] = {}
    most = _RUNS_HELD
    for record in records:
        waiting = [fields_of(record)]
        for run in waiting:
            waiting += objects_in(run.get("child_runs") or run.get("runs"))
            if id := text_of(run.get("id") or run.get("run_id")):
                runs.setdefault(id, {}).update({name: value for name, value in run.items() if value is not None})
        if len(runs) > most:
            ended = [id for id, run in list(runs.items())[: -_RUNS_HELD // 2] if run.get("end_time")]
            yield from (_run(id, runs.pop(id)) for id in ended)
            most = max(_RUNS_HELD, 2 * len(runs))
    yield from (_run(id, run) for id, run in runs.items())


def _run(id: str, run: dict[str, Json]) -> Span:
    extra, kind = fields_of(run.get("extra")), text_of(run.get("run_type")).upper()
    metadata, inputs, outputs = fields_of(extra.get("metadata")), run.get("inputs"), run.get("outputs")
    settings = fields_of(extra.get("invocation_params"))
    if not kind and fields_of(outputs).keys() & {"generations", "choices"}:  # A patch does not repeat the run's type.
        kind = "LLM"
    if kind in ("TOOL", ""):
        inputs, outputs = _arguments(inputs), _sole(outputs, "output")
    attributes = {
        "openinference.span.kind": kind or None,
        "session.id": metadata.get("thread_id") or metadata.get("session_id") or metadata.get("conversation_id"),
        "input.value": inputs,
        "output.value": outputs,
        "llm.model_name": metadata.get("ls_model_name") or settings.get("model"),
        "llm.provider": metadata.get("ls_provider"),
        "llm.tools": settings.get("tools"),
        "llm.invocation_parameters": {name: value for name, value in settings.items() if name != "tools"} or None,
        # The same figures turn up wherever a message is passed on, and as totals on the runs above.
        **(_langsmith_usage(run) if kind == "LLM" else {}),
    }
    error = text_of(run.get("error"))
    return Span(
        text_of(run.get("trace_id")) or id,
        id,
        text_of(run.get("parent_run_id")) or None,
        text_of(run.get("name")),
        to_time(run.get("start_time")),
        to_time(run.get("end_time")),
        {name: value for name, value in attributes.items() if value is not None},
        Raised("Error", error.partition("Traceback (most recent")[0].strip() or error, error) if error else None,
    )


def _langsmith_usage(run: dict[str, Json]) -> dict[str, Json]:
    """The provider's own figures lie beside LangChain's, which alone always count the cache inside the input."""
    outputs = run.get("outputs")
    found = run | _counts(leaves(plain(_find(outputs, "usage_metadata") or outputs)))
    return {
        "llm.token_count.prompt": found.get("input_tokens") or found.get("prompt_tokens"),
        "llm.token_count.completion": found.get("output_tokens") or found.get("completion_tokens"),
        "llm.token_count.prompt_details.cache_read": found.get("cache_read") or found.get("cached_tokens"),
        "llm.token_count.prompt_details.cache_write": found.get("cache_creation"),
        "llm.token_count.completion_details.reasoning": found.get("reasoning") or found.get("reasoning_tokens"),
    }


def _counts(fields: Iterable[tuple[str, Json]]) -> dict[str, int]:
    return {name: int(count) for name, value in fields if (count := number(value)) is not None}


def _find(value: Json, name: str) -> Json:
    """The first value under this key, at any depth."""
    waiting = [value]
    for each in waiting:
        if isinstance(each, dict) and each.get(name):
            return each[name]
        waiting += each.values() if isinstance(each, dict) else each if isinstance(each, list) else ()
    return None


def _is_tool_message(value: Json) -> bool:
    return "tool_call_id" in fields_of(value)


def _is_definition(message: Json) -> bool:
    content = fields_of(fields_of(message).get("content"))
    return "function" in content and message.get("role") == "tool" and "tool_call_id" not in message


def _sole(value: Json, name: str) -> Json:
    return value[name] if isinstance(value, dict) and value.keys() == {name} else value


def _arguments(given: Json) -> Json:
    """LangChain puts a tool's arguments under `input`, and writes them as Python prints them."""
    value = decoded(_sole(given, "input"))
    if isinstance(value, str) and value.startswith("{'") and len(value) <= _LONGEST_LITERAL:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return plain(ast.literal_eval(value))
    return value if isinstance(value, dict) else given
