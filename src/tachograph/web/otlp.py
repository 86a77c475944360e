"""The OTLP/HTTP receiver for traces. It answers only after the commit."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from ipaddress import ip_address
from itertools import islice

from google.protobuf.json_format import MessageToJson
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.trace.v1.trace_pb2 import Status
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tachograph.ingest.spans.envelopes import from_json, from_protobuf
from tachograph.ingest.spans.receiver import Receiver
from tachograph.ingest.spans.span import Span
from tachograph.model.errors import TachographError
from tachograph.model.values import counted
from tachograph.store.protocol import Store
from tachograph.web.bodies import inflated, read_body

PATH = "/v1/traces"
MAX_BODY_SIZE = 64 * 2**20
MAX_SPANS = 100_000

_PROTOBUF, _JSON = "application/x-protobuf", "application/json"


def on_this_machine(request: Request) -> None:
    """Let in programs on this machine, without a token. A web page also reaches loopback, but says where it is from."""
    try:
        address = ip_address(request.client.host if request.client else "")
        local = (getattr(address, "ipv4_mapped", None) or address).is_loopback
    except ValueError:
        local = False
    if not local or "origin" in request.headers:
        raise HTTPException(403, "spans are taken only from programs on this machine")


def traces_route(
    store: Store,
    identify: Callable[[Request], str | None] = on_this_machine,
    *,
    during: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> Route:
    """`identify` names the sender, or raises `HTTPException`. Each sender has sessions of its own.

    `during` is held while a request is handled, for other work to give way.
    """
    receiver_for = lru_cache(256)(lambda sender: Receiver(store, sender))

    async def receive(request: Request) -> Response:
        kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        try:
            receiver = receiver_for(await run_in_threadpool(identify, request))
            if kind not in (_PROTOBUF, _JSON):
                raise HTTPException(415, f"the content type must be {_PROTOBUF} or {_JSON}")
            body = await read_body(request, MAX_BODY_SIZE)
            with during():
                spans = await run_in_threadpool(lambda: _spans(inflated(body, request, MAX_BODY_SIZE), kind))
                answer = await run_in_threadpool(_store, receiver, spans)
        except HTTPException as error:
            return _refusal(kind, error.status_code, error.detail, dict(error.headers or {}))
        except TachographError as error:  # The store is busy or full. This is a status on which clients try again.
            return _refusal(kind, 503, str(error), {"Retry-After": "1"})
        return Response(answer.SerializeToString() if kind == _PROTOBUF else MessageToJson(answer), media_type=kind)

    return Route(PATH, receive, methods=["POST"])


def _spans(body: bytes, kind: str) -> list[Span]:
    try:
        if kind == _PROTOBUF:
            found = from_protobuf(ExportTraceServiceRequest.FromString(body))
        else:
            found = from_json(_resources(json.loads(body)))
        spans = list(islice(found, MAX_SPANS + 1))
    except (DecodeError, ValueError, RecursionError) as error:
        raise HTTPException(400, f"the body is not an OTLP trace request: {error}") from None
    if len(spans) > MAX_SPANS:
        raise HTTPException(413, f"the request is over the limit of {MAX_SPANS:,} spans")
    return spans


def _resources(document: object) -> list[object]:
    resources = document.get("resourceSpans", document.get("resource_spans")) if isinstance(document, dict) else 0
    if not isinstance(resources, list | None):
        raise ValueError("it must be an object with a list under resourceSpans")
    return resources or []


def _store(receiver: Receiver, spans: list[Span]) -> ExportTraceServiceResponse:
    valid = [span for span in spans if span.trace and span.id]
    reasons = {
        "without a trace id or a span id": len(spans) - len(valid),
        "from traces with no GenAI or OpenInference span": receiver.receive(valid),
    }
    answer = ExportTraceServiceResponse()
    if rejected := sum(reasons.values()):
        answer.partial_success.rejected_spans = rejected
        left_out = (f"{counted(number, 'span')} {reason}" for reason, number in reasons.items() if number)
        answer.partial_success.error_message = f"Tachograph left out {' and '.join(left_out)}"
    return answer


def _refusal(kind: str, status: int, message: str, headers: dict[str, str]) -> Response:
    """The body is a `google.rpc.Status`. OTLP's own `Status` has its message in the same field."""
    if kind == _PROTOBUF:
        return Response(Status(message=message).SerializeToString(), status, headers, _PROTOBUF)
    return Response(json.dumps({"message": message}), status, headers, _JSON)
