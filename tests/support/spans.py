"""Makes spans, and posts them to a real `tachograph dashboard`."""

import http.client
import json
import re
import subprocess
import sys
from base64 import b64encode
from contextlib import closing, contextmanager
from copy import deepcopy
from hashlib import sha256
from typing import NamedTuple

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tachograph.store import reading

BEGAN = 1_750_000_000
JSON, PROTOBUF = "application/json", "application/x-protobuf"


def span(name, start, end, attributes=(), *, parent=None, trace="trace", error=None):
    """In OTLP's JSON. Ids are made from the names."""

    def id(text, digits):
        return sha256(text.encode()).hexdigest()[:digits]

    def value(given):
        if type(given) is int:
            return {"intValue": str(given)}
        return {"stringValue": given if isinstance(given, str) else json.dumps(given)}

    return {
        "traceId": id(trace, 32),
        "spanId": id(name, 16),
        **({"parentSpanId": id(parent, 16)} if parent else {}),
        "name": name,
        "startTimeUnixNano": str((BEGAN + start) * 10**9),
        "endTimeUnixNano": str((BEGAN + end) * 10**9),
        "attributes": [{"key": key, "value": value(given)} for key, given in dict(attributes).items()],
        **({"status": {"code": 2, "message": error}} if error else {}),
    }


def said(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def asks(*calls):
    parts = [{"type": "tool_call", "id": id, "name": name, "arguments": arguments} for id, name, arguments in calls]
    return {"role": "assistant", "parts": parts}


def returned(id, output):
    return {"role": "tool", "parts": [{"type": "tool_call_response", "id": id, "response": output}]}


def used(tokens_in, tokens_out):
    return {"gen_ai.usage.input_tokens": tokens_in, "gen_ai.usage.output_tokens": tokens_out}


def chat(sent, answer, usage=(100, 10)):
    attributes = {"gen_ai.input.messages": sent, "gen_ai.output.messages": [answer], **used(*usage)}
    return {"gen_ai.operation.name": "chat", "gen_ai.request.model": "gpt-4o", **attributes}


def tool(name, arguments, output=None, id=None):
    optional = {"gen_ai.tool.call.id": id, "gen_ai.tool.call.result": output}
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
    return attributes | {"gen_ai.tool.call.arguments": arguments} | {k: v for k, v in optional.items() if v}


def agent(name):
    return {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}


def payment(trace="trace"):
    """Two tools, of which the payment is declined, and a claim of success. Usage is 300 and 30, and stated thrice."""
    opening = [said("system", "You pay invoices."), said("user", "Pay invoice 7.")]
    calls = asks(("c1", "check_balance", {"account": "acc_1"}), ("c2", "send_payment", {"amount": 250}))
    history = [*opening, calls, returned("c1", "900"), returned("c2", "Error: card declined")]
    claim = said("assistant", "The payment of $250 was sent successfully.")
    wrapper = {"gen_ai.operation.name": "generate_content", **used(100, 10)}
    rows = (
        ("chat 1", 2, 3, chat(opening, calls), "wrapper", None),
        ("wrapper", 1, 4, wrapper, "agent", None),
        ("balance", 5, 6, tool("check_balance", {"account": "acc_1"}, "900", "c1"), "agent", None),
        ("pay", 5, 7, tool("send_payment", {"amount": 250}), "agent", "card declined"),
        ("chat 2", 8, 9, chat(history, claim, (200, 20)), "agent", None),
        ("agent", 0, 10, agent("payer") | used(300, 30) | {"gen_ai.output.messages": [claim]}, None, None),
    )
    return [span(*row, parent=parent, trace=trace, error=error) for *row, parent, error in rows]


def otlp(spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def protobuf(spans):
    spans = deepcopy(spans)
    for each in spans:
        each |= {name: b64encode(bytes.fromhex(each[name])).decode() for name in each if name.endswith("Id")}
    return ParseDict(otlp(spans), ExportTraceServiceRequest()).SerializeToString()


def sessions_in(store):
    return [reading.load(store, head.session) for head in store.heads()]


class Answer(NamedTuple):
    status: int
    kind: str
    body: bytes


def post(port, body, kind=JSON, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        headers = {"Content-Type": kind} | {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request("POST", "/v1/traces", body if isinstance(body, bytes) else json.dumps(body), headers)
        response = connection.getresponse()
        return Answer(response.status, response.getheader("Content-Type"), response.read())


@contextmanager
def dashboard():
    """Gives the process and its port."""
    command = [sys.executable, "-m", "tachograph", "dashboard", "--port", "0", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, int(re.search(r"//[^:/]+:(\d+)", process.stdout.readline())[1])
        finally:
            process.kill()
