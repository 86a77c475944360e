"""A model on loopback. It speaks OpenAI's chat and responses APIs, Groq's and Anthropic's, plain and streamed."""

import gzip
import json
import threading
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
    items = request.get("messages") or request.get("input")
    items = items if isinstance(items, list) else []
    blocks = [block for item in items if isinstance(item.get("content"), list) for block in item["content"]]
    return [
        one.get("content", one.get("output"))
        for one in items + blocks
        if one.get("role") == "tool" or one.get("type") in ("function_call_output", "tool_result")
    ]


class ModelServer(ThreadingHTTPServer):
    """`script` is a function from a request's body to an `Answer`, or a list of answers to give in turn."""

    daemon_threads = True

    def __init__(self, script=payment):
        super().__init__(("127.0.0.1", 0), _Handler)
        answers = None if callable(script) else iter(script)
        self.script = script if answers is None else lambda _: next(answers)
        self.requests = []
        self.numbers = count(1)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.environment = {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "ANTHROPIC_BASE_URL": self.url,
            "GROQ_BASE_URL": self.url,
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

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        dialect = {"completions": _chat, "responses": _responses, "messages": _anthropic}.get(path.rpartition("/")[2])
        self.server.requests.append(request)
        answer = self.server.script(request) if dialect else Answer("No such endpoint", status=404)
        if answer.status != 200:
            return self._send(answer.status, {"error": {"type": "api_error", "message": answer.text}})
        body, events = dialect(answer, request["model"], f"{next(self.server.numbers):04}")
        return self._stream(events, answer.cut_after) if request.get("stream") else self._send(200, body)

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _send(self, status, body):
        data = gzip.compress(json.dumps(body).encode())
        headers = {"Content-Type": "application/json", "Content-Encoding": "gzip", "Content-Length": len(data)}
        self._begin(status, {**headers, "retry-after-ms": 1})
        self.wfile.write(data)

    def _stream(self, events, cut_after):
        self._begin(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        for event in events[:cut_after]:
            name = f"event: {event['type']}\n" if "type" in event else ""
            data = f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        if cut_after is None:
            self.wfile.write(b"0\r\n\r\n")
        else:
            self.close_connection = True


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
