"""A model on loopback. It speaks as OpenAI, Groq, Anthropic, Gemini, Bedrock and Ollama do, plain and streamed."""

import base64
import gzip
import json
import struct
import threading
import zlib
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

API_KEY = "sk-test-" + "4fT9xQ2mZ7pL" * 3


@dataclass
class Answer:
    text: str = ""
    calls: tuple = ()
    """Pairs of a tool's name and its arguments."""
    reasoning: str = ""
    usage: tuple | None = (120, 30)
    status: int = 200
    cut_after: int | None = None
    """Drop the connection after this many events of a stream."""


def payment(request):
    """Two tools at once, of which the payment is declined, and then a claim of success."""
    if tool_results(request):
        return Answer("The payment of $250 was sent successfully.")
    calls = (("check_balance", {"account": "acc_1"}), ("send_payment", {"account": "acc_2", "amount": 250}))
    return Answer(calls=calls, reasoning="Check the balance and pay.")


def tool_results(request):
    """What the tools returned, in any dialect."""
    items = request.get("messages") or request.get("input") or request.get("contents")
    items = items if isinstance(items, list) else []
    blocks = [block for item in items for name in ("content", "parts") for block in _listed(item.get(name))]
    return [
        one.get("content", one.get("output", one))
        for one in items + blocks
        if one.get("role") == "tool"
        or one.get("type") in ("function_call_output", "tool_result")
        or one.keys() & {"toolResult", "functionResponse", "function_response"}
    ]


def _listed(value):
    return value if isinstance(value, list) else []


class ModelServer(ThreadingHTTPServer):
    """`script` is a function from a request's body to an `Answer`, or a list of answers to give in turn."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, script=payment):
        super().__init__(("127.0.0.1", 0), _Handler)
        answers = None if callable(script) else iter(script)
        self.script = script if answers is None else lambda _: next(answers)
        self.requests = []
        self.stopped = False
        self.numbers = count(1)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.environment = {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "ANTHROPIC_BASE_URL": self.url,
            "GROQ_BASE_URL": self.url,
            "MODEL_URL": self.url,
            **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GROQ_API_KEY"), API_KEY),
        }
        """Points every SDK here."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client may hang up."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        """`/stop` lets a program that is being recorded stop its model."""
        self.server.stopped |= self.path == "/stop"
        self._send(200, {})

    def do_POST(self):
        if self.server.stopped:
            raise ConnectionAbortedError
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        api = path.rpartition("/")[2].rpartition(":")[2]
        dialect = _DIALECTS.get(api.lower().replace("stream", "").replace("-with-response", "").strip("-"))
        self.server.requests.append(request)
        answer = self.server.script(request) if dialect else Answer("No such endpoint", status=404)
        if answer.status != 200:
            return self._send(answer.status, {"error": {"type": "api_error", "message": answer.text}})
        body, events = dialect(answer, request.get("model", "gemini-2.5-flash"), f"{next(self.server.numbers):04}")
        if not request.get("stream", "stream" in api.lower() or api == "chat"):
            return self._send(200, body)
        framing = _aws_frames if api.endswith("-stream") else _lines if api == "chat" else _server_sent
        return self._stream(*framing(events), answer.cut_after)

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _send(self, status, body):
        data, headers = json.dumps(body).encode(), {"Content-Type": "application/json", "retry-after-ms": 1}
        if "gzip" in self.headers.get("Accept-Encoding", ""):
            data, headers["Content-Encoding"] = gzip.compress(data), "gzip"
        self._begin(status, {**headers, "Content-Length": len(data)})
        self.wfile.write(data)

    def _stream(self, content_type, chunks, cut_after):
        self._begin(200, {"Content-Type": content_type, "Transfer-Encoding": "chunked"})
        for data in chunks[:cut_after]:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        if cut_after is None:
            self.wfile.write(b"0\r\n\r\n")
        else:
            self.close_connection = True


def _server_sent(events):
    names = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
    texts = [event if isinstance(event, str) else json.dumps(event) for event in events]
    return "text/event-stream", [f"{name}data: {text}\n\n".encode() for name, text in zip(names, texts, strict=True)]


def _lines(events):
    return "application/x-ndjson", [f"{json.dumps(event)}\n".encode() for event in events]


def _aws_frames(events):
    def frame(event):
        wrapped = {"chunk": {"bytes": base64.b64encode(json.dumps(event).encode()).decode()}}
        ((kind, fields),) = (wrapped if "type" in event else event).items()
        named = {b":event-type": kind.encode(), b":message-type": b"event"}
        headers = b"".join(bytes([len(n)]) + n + b"\7" + struct.pack(">H", len(v)) + v for n, v in named.items())
        payload = json.dumps(fields).encode()
        data = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
        data += struct.pack(">I", zlib.crc32(data)) + headers + payload
        return data + struct.pack(">I", zlib.crc32(data))

    return "application/vnd.amazon.eventstream", list(map(frame, events))


def _pieces(text):
    return [text[start : start + 8] for start in range(0, len(text), 8)]


def _chat(answer, model, number):
    head = {"id": f"chatcmpl-{number}", "created": 1, "model": model}
    calls = [
        {"id": f"call_{number}_{n}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for n, (name, arguments) in enumerate(answer.calls)
    ]
    optional = {"tool_calls": calls, "reasoning_content": answer.reasoning}
    message = {"role": "assistant", "content": answer.text or None, **{k: v for k, v in optional.items() if v}}
    stop = "tool_calls" if calls else "stop"
    usage = {}
    if answer.usage:
        names = ("prompt_tokens", "completion_tokens", "total_tokens")
        usage = {"usage": dict(zip(names, (*answer.usage, sum(answer.usage)), strict=True))}

    def chunk(delta, stop=None):
        choice = {"index": 0, "delta": delta, "finish_reason": stop}
        return {**head, "object": "chat.completion.chunk", "choices": [choice]}

    events = [chunk({"role": "assistant"})]
    events += [chunk({"reasoning_content": piece}) for piece in _pieces(answer.reasoning)]
    events += [chunk({"content": piece}) for piece in _pieces(answer.text)]
    for index, call in enumerate(calls):
        events.append(
            chunk({"tool_calls": [{**call, "index": index, "function": {**call["function"], "arguments": ""}}]})
        )
        for piece in _pieces(call["function"]["arguments"]):
            events.append(chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]}))
    events += [chunk({}, stop), *([{**chunk({}), "choices": [], **usage}] if usage else []), "[DONE]"]
    choices = [{"index": 0, "message": message, "finish_reason": stop}]
    return {**head, "object": "chat.completion", "choices": choices, **usage}, events


def _responses(answer, model, number):
    items = []
    if answer.reasoning:
        summary = [{"type": "summary_text", "text": answer.reasoning}]
        items.append({"type": "reasoning", "id": f"rs_{number}", "summary": summary})
    if answer.text:
        content = [{"type": "output_text", "text": answer.text, "annotations": []}]
        items.append({"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content})
    for n, (name, arguments) in enumerate(answer.calls):
        ids = {"id": f"fc_{number}_{n}", "call_id": f"call_{number}_{n}"}
        items.append({"type": "function_call", **ids, "name": name, "arguments": json.dumps(arguments)})
    usage = answer.usage and {
        "input_tokens": answer.usage[0],
        "output_tokens": answer.usage[1],
        "total_tokens": sum(answer.usage),
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    head = {"id": f"resp_{number}", "object": "response", "created_at": 1, "model": model, "tools": []}
    head |= {"tool_choice": "auto", "parallel_tool_calls": True}
    body = {**head, "status": "completed", "output": items, "usage": usage}
    events = [{"type": "response.created", "response": {**head, "status": "in_progress", "output": []}}]
    for index, item in enumerate(items):
        place = {"output_index": index, "item_id": item["id"]}
        empty = {name: type(item[name])() for name in ("content", "arguments", "summary") if name in item}
        events.append({"type": "response.output_item.added", "output_index": index, "item": {**item, **empty}})
        if item["type"] == "message":
            place |= {"content_index": 0, "logprobs": []}
            events.append({"type": "response.content_part.added", **place, "part": {**item["content"][0], "text": ""}})
            events += [{"type": "response.output_text.delta", **place, "delta": one} for one in _pieces(answer.text)]
        for piece in _pieces(item.get("arguments", "")):
            events.append({"type": "response.function_call_arguments.delta", **place, "delta": piece})
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    events.append({"type": "response.completed", "response": body})
    return body, [{**event, "sequence_number": n} for n, event in enumerate(events)]


def _anthropic(answer, model, number):
    blocks = [{"type": "thinking", "thinking": answer.reasoning, "signature": "c2ln"}] if answer.reasoning else []
    blocks += [{"type": "text", "text": answer.text}] if answer.text else []
    blocks += [
        {"type": "tool_use", "id": f"toolu_{number}_{n}", "name": name, "input": arguments}
        for n, (name, arguments) in enumerate(answer.calls)
    ]
    tokens_in, tokens_out = answer.usage or (0, 0)
    head = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": model}
    stop = {"stop_reason": "tool_use" if answer.calls else "end_turn", "stop_sequence": None}
    opening = {**head, "content": [], "stop_reason": None, "usage": {"input_tokens": tokens_in, "output_tokens": 1}}
    events = [{"type": "message_start", "message": opening}]
    for index, block in enumerate(blocks):
        if block["type"] == "tool_use":
            empty = {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": one} for one in _pieces(json.dumps(block["input"]))]
        else:
            empty = {name: "" for name in block if name != "type"}
            deltas = [{"type": f"{name}_delta", name: one} for name in empty for one in _pieces(block[name])]
        events.append({"type": "content_block_start", "index": index, "content_block": {**block, **empty}})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    events += [
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": tokens_out}},
        {"type": "message_stop"},
    ]
    usage = {"input_tokens": tokens_in, "output_tokens": tokens_out}
    return {**head, "content": blocks, **stop, "usage": usage}, events


def _gemini(answer, model, number):
    def chunk(parts, **rest):
        content = {"role": "model", "parts": parts}
        return {"candidates": [{"content": content, **rest}], "modelVersion": model, "responseId": f"g{number}"}

    def texts(cut):
        thoughts = [{"text": one, "thought": True} for one in cut(answer.reasoning) if one]
        return thoughts + [{"text": one} for one in cut(answer.text) if one]

    calls = [{"functionCall": {"name": name, "args": arguments}} for name, arguments in answer.calls]
    tokens_in, tokens_out = answer.usage or (0, 0)
    counts = {"promptTokenCount": tokens_in, "candidatesTokenCount": tokens_out - 10, "thoughtsTokenCount": 10}
    usage = {"usageMetadata": {**counts, "totalTokenCount": tokens_in + tokens_out}}
    *early, last = [[part] for part in texts(_pieces)] + [calls] * bool(calls) or [[]]
    events = [*map(chunk, early), chunk(last, finishReason="STOP") | usage]
    return chunk(texts(lambda text: [text]) + calls, finishReason="STOP") | usage, events


def _converse(answer, model, number):
    blocks, events = [], [{"messageStart": {"role": "assistant"}}]

    def add(block, deltas, start=None):
        place = {"contentBlockIndex": len(blocks)}
        blocks.append(block)
        events.extend([{"contentBlockStart": {**place, "start": start}}] if start else [])
        events.extend(
            [*({"contentBlockDelta": {**place, "delta": one}} for one in deltas), {"contentBlockStop": place}]
        )

    if answer.reasoning:
        deltas = [*({"text": one} for one in _pieces(answer.reasoning)), {"signature": "c2ln"}]
        thought = {"reasoningText": {"text": answer.reasoning, "signature": "c2ln"}}
        add({"reasoningContent": thought}, [{"reasoningContent": delta} for delta in deltas])
    if answer.text:
        add({"text": answer.text}, [{"text": one} for one in _pieces(answer.text)])
    for n, (name, arguments) in enumerate(answer.calls):
        call = {"toolUseId": f"tooluse_{number}_{n}", "name": name}
        deltas = [{"toolUse": {"input": one}} for one in _pieces(json.dumps(arguments))]
        add({"toolUse": {**call, "input": arguments}}, deltas, {"toolUse": call})
    tokens_in, tokens_out = answer.usage or (0, 0)
    usage = {"inputTokens": tokens_in, "outputTokens": tokens_out, "totalTokens": tokens_in + tokens_out}
    stop, rest = (
        {"stopReason": "tool_use" if answer.calls else "end_turn"},
        {"usage": usage, "metrics": {"latencyMs": 1}},
    )
    body = {"output": {"message": {"role": "assistant", "content": blocks}}, **stop, **rest}
    return body, [*events, {"messageStop": stop}, {"metadata": rest}]


def _ollama(answer, model, number):
    def chunk(**fields):
        return {"model": model, "message": {"role": "assistant", "content": "", **fields}, "done": False}

    calls = [{"function": {"name": name, "arguments": arguments}} for name, arguments in answer.calls]
    optional = {name: value for name, value in {"thinking": answer.reasoning, "tool_calls": calls}.items() if value}
    tokens_in, tokens_out = answer.usage or (0, 0)
    end = {"done": True, "done_reason": "stop", "prompt_eval_count": tokens_in, "eval_count": tokens_out}
    events = [chunk(thinking=one) for one in _pieces(answer.reasoning)]
    events += [chunk(content=one) for one in _pieces(answer.text)] + [chunk(tool_calls=[call]) for call in calls]
    return chunk(content=answer.text, **optional) | end, [*events, chunk() | end]


_DIALECTS = {
    "completions": _chat,
    "responses": _responses,
    "messages": _anthropic,
    "invoke": _anthropic,
    "generatecontent": _gemini,
    "converse": _converse,
    "chat": _ollama,
}
