"""Spans persisted a second through OTLP/HTTP, beside Phoenix.

Both get the same agent traces as protobuf, in the SDK's batches of 512, until the last span is in their SQLite file.
Phoenix binds every interface, so both are measured in a network namespace that has only loopback.
"""

import fcntl
import http.client
import json
import os
import socket
import sqlite3
import struct
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
from harness import answer_of, figure, peer
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tachograph.store.sqlite.compression import unpacked

PORT = 4318
BATCH = 512
STEPS = 7
"""With the agent's own span and its last model call, a trace has 16 spans."""
TEXT = "The customer wants a wireless mouse under fifty dollars, delivered to the office by Friday. "


def trace(number):
    """OpenInference attributes. As in a real run, each model call sends the whole history again."""

    def flat(stem, index, message):
        return {f"llm.{stem}.{index}.message.{name}": value for name, value in message.items()}

    history = flat("input_messages", 0, {"role": "system", "content": "You are a shopping assistant."})
    history |= flat("input_messages", 1, {"role": "user", "content": f"Order {number}: {TEXT}"})
    model = {"openinference.span.kind": "LLM", "llm.model_name": "gpt-4o"}
    model |= {"llm.token_count.prompt": 900, "llm.token_count.completion": 40}
    for step in range(STEPS):
        id, arguments, output = f"call_{number}_{step}", json.dumps({"page": step}), f"{step}: {TEXT * 5}"
        call = {"id": id, "function.name": "search", "function.arguments": arguments}
        asks = {"role": "assistant"} | {f"tool_calls.0.tool_call.{name}": value for name, value in call.items()}
        yield model | history | flat("output_messages", 0, asks)
        yield {
            "openinference.span.kind": "TOOL",
            "tool.name": "search",
            "input.value": arguments,
            "output.value": output,
        }
        history |= flat("input_messages", 2 + 2 * step, asks)
        history |= flat("input_messages", 3 + 2 * step, {"role": "tool", "tool_call_id": id, "content": output})
    yield model | history | flat("output_messages", 0, {"role": "assistant", "content": TEXT})
    yield {"openinference.span.kind": "AGENT", "agent.name": "shopper"}


def single_calls(number):
    """Tool spans with 500 bytes of content each, under one agent's span."""
    for step in range(2 * STEPS + 1):
        content = {"input.value": json.dumps({"order": number, "page": step}), "output.value": TEXT * 5}
        yield {"openinference.span.kind": "TOOL", "tool.name": "search", **content}
    yield {"openinference.span.kind": "AGENT", "agent.name": "shopper"}


WORKLOADS = {"agent traces with whole histories": trace, "500-byte tool spans": single_calls}


def batch(workload, number):
    request = ExportTraceServiceRequest()
    spans = request.resource_spans.add().scope_spans.add().spans
    while len(spans) < BATCH:
        trace_id, root, began = os.urandom(16), os.urandom(8), time.time_ns()
        for step, attributes in enumerate(workload(number * BATCH + len(spans))):
            span = spans.add(trace_id=trace_id, name="step", end_time_unix_nano=began + (2 * step + 2) * 10**6)
            if attributes["openinference.span.kind"] == "AGENT":
                span.span_id, span.start_time_unix_nano = root, began
            else:
                span.span_id, span.parent_span_id = os.urandom(8), root
                span.start_time_unix_nano = began + (2 * step + 1) * 10**6
            for name, value in attributes.items():
                setattr(
                    span.attributes.add(key=name).value, "int_value" if type(value) is int else "string_value", value
                )
    return request.SerializeToString()


def post(body):
    """Tries again, as an exporter does, while the server is starting or says that it is busy."""
    deadline = time.monotonic() + 300
    while time.monotonic() < deadline:
        try:
            with closing(http.client.HTTPConnection("127.0.0.1", PORT)) as connection:
                connection.request("POST", "/v1/traces", body, {"Content-Type": "application/x-protobuf"})
                if (status := connection.getresponse().status) == 200:
                    return
                assert status in (429, 503), status
        except ConnectionError:
            pass
        time.sleep(0.1)
    raise TimeoutError


@contextmanager
def running(command, **environment):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | environment, **quiet) as process:
        try:
            yield psutil.Process(process.pid)
        finally:
            process.kill()


def rates(server, database, count, batches):
    """`count` is the SQL for how many spans are stored. The first batch warms the server up."""
    sent = 0

    def persist(bodies):
        nonlocal sent
        for body in bodies:
            post(body)
        sent += BATCH * len(bodies)
        ended, deadline = time.perf_counter(), time.monotonic() + 600
        with closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True, timeout=60)) as reader:
            reader.create_function("unpacked", 1, unpacked)
            while reader.execute(count).fetchone()[0] < sent:
                assert time.monotonic() < deadline, "acknowledged spans were never stored"
                time.sleep(0.1)
                ended = time.perf_counter()
        return ended

    persist([batch(single_calls, 0)])
    found = {}
    for name, workload in WORKLOADS.items():
        bodies = [batch(workload, number) for number in range(batches)]
        began, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
        seconds = persist(bodies) - began
        found[name] = (BATCH * batches / seconds, BATCH * batches / (sum(server.cpu_times()[:2]) - cpu))
    return found


def ours():
    count = """SELECT count(*) FROM events WHERE kind IN ('note', 'model_response', 'tool_result')
               AND unpacked(content) NOT LIKE '%"quoted":true%'"""
    command = [sys.executable, "-m", "tachograph", "dashboard", "--no-open", "--port", str(PORT), "--db", "ours.db"]
    with running(command) as server:
        return rates(server, "ours.db", count, batches=20)


def phoenix(python):
    settings = {"PORT": str(PORT), "HOST": "127.0.0.1", "WORKING_DIR": str(Path.cwd()), "TELEMETRY_ENABLED": "false"}
    environment = {f"PHOENIX_{name}": value for name, value in settings.items()}
    with running([Path(python).with_name("phoenix"), "serve"], **environment) as server:
        return rates(server, "phoenix.db", "SELECT count(*) FROM spans", batches=2)


def bring_up_loopback():
    set_flags, up = 0x8914, 1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


def main():
    python = peer("arize-phoenix==20.26.1", "opentelemetry-sdk<1.46")
    isolated = ("unshare", "--map-root-user", "--net", sys.executable, Path(__file__).resolve())
    we, they = answer_of(*isolated, "ours"), answer_of(*isolated, "phoenix", python)
    for name in WORKLOADS:
        figure(f"{name}: persisted", we[name][0], "spans/s", at_least=5000)
        figure(f"{name}: for each second of CPU", we[name][1], "spans")
        figure(f"{name}: Phoenix", they[name][0], "spans/s")
        figure(f"{name}: Phoenix for each second of CPU", they[name][1], "spans")
        figure(f"{name}: against Phoenix", we[name][0] / they[name][0], "times", at_least=25)


if __name__ == "__main__":
    if sys.argv[1:]:
        bring_up_loopback()
        print(json.dumps({"ours": ours, "phoenix": phoenix}[sys.argv[1]](*sys.argv[2:])))
    else:
        main()
