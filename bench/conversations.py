"""The delay that capture and the proxy add to a model call, early and late, and a service's memory over time.

A delay is the median of the differences between a call and the same call unrecorded, made in turn.
"""

import asyncio
import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from statistics import median

import httpx2
import psutil
from harness import answer_of, figure

TURNS = 500
SAMPLES = 100
CONVERSATIONS = 10_000
NOTES = "The customer wants a wireless mouse under fifty dollars, delivered to the office by Friday. " * 5


def completion(text):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    return {"choices": [choice], "usage": {"prompt_tokens": 9, "completion_tokens": 9}}


def delays(recorded, unrecorded):
    """Each is given a request's bytes, and returns the response."""

    def turn(messages, question):
        messages.append({"role": "user", "content": f"Question {question}. {NOTES}"})
        content = json.dumps({"model": "m", "messages": messages}).encode()
        began = time.perf_counter()
        unrecorded(content)
        between = time.perf_counter()
        response = recorded(content)
        added = time.perf_counter() - between - (between - began)
        messages.append(response.json()["choices"][0]["message"])
        return added * 1000

    first = [turn([{"role": "system", "content": NOTES}], number) for number in range(2 * SAMPLES)]
    messages = [{"role": "system", "content": NOTES}]
    later = [turn(messages, number) for number in range(TURNS + SAMPLES // 2)]
    return {"turn 1": median(first[SAMPLES:]), f"turn {TURNS}": median(later[-SAMPLES:])}


def capture():
    send = httpx2.Client.send
    import tachograph.auto  # noqa: F401

    def model(request):
        return httpx2.Response(200, json=completion(f"Answer {len(request.content)}. {NOTES}"))

    def request(content):
        return httpx2.Request("POST", "http://model.invalid/v1/chat/completions", content=content)

    client = httpx2.Client(transport=httpx2.MockTransport(model))
    return delays(lambda content: client.send(request(content)), lambda content: send(client, request(content)))


def upstream():
    class Model(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_POST(self):
            size = len(self.rfile.read(int(self.headers["content-length"])))
            body = json.dumps(completion(f"Answer {size}. {NOTES}")).encode()
            self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%s" % (len(body), body))

    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()


@contextmanager
def serving(*arguments):
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield server.stdout.readline().split()[0].decode()
        finally:
            server.terminate()


def proxy():
    with serving(__file__, "upstream") as model, serving("-m", "tachograph", "proxy", "--upstream", model) as front:
        client = httpx2.Client()
        return delays(
            lambda content: client.post(f"{front}/v1/chat/completions", content=content),
            lambda content: client.post(f"{model}/v1/chat/completions", content=content),
        )


def memory():
    """Fifty customers at a time open with the same words, and then say who they are."""
    from starlette.applications import Starlette
    from starlette.responses import JSONResponse
    from starlette.routing import Route

    import tachograph.auto  # noqa: F401
    from tachograph.capture.recorder.recorder import written

    async def greet(_):
        await asyncio.sleep(0)
        return httpx2.Response(200, json=completion("Hello!"))

    async def chat(request):
        body = {"model": "m", "messages": await request.json()}
        answer = await model.post("http://model.invalid/v1/chat/completions", json=body)
        return JSONResponse(answer.json()["choices"][0]["message"])

    async def customer(number):
        messages = []
        for text in ("Hi", f"I am customer {number}. {NOTES}"):
            messages.append({"role": "user", "content": text})
            messages.append((await service.post("http://service.invalid/chat", json=messages)).json())

    async def customers():
        for start in range(0, CONVERSATIONS, 50):
            await asyncio.gather(*map(customer, range(start, start + 50)))
            sizes[start + 50] = psutil.Process().memory_info().rss / 2**20

    app, sizes = Starlette(routes=[Route("/chat", chat, methods=["POST"])]), {}
    model = httpx2.AsyncClient(transport=httpx2.MockTransport(greet))
    service = httpx2.AsyncClient(transport=httpx2.ASGITransport(app))
    asyncio.run(customers())
    return {"sessions": written.count, "sizes": {count: sizes[count] for count in (1000, 5000, CONVERSATIONS)}}


def main():
    for route, most in (("capture", 1), ("proxy", 3)):
        for when, added in answer_of(sys.executable, __file__, route).items():
            figure(f"the delay that {route} adds, at {when}", added, "ms", at_most=most)
    served = answer_of(sys.executable, __file__, "memory")
    figure(f"sessions for {CONVERSATIONS:,} conversations", served["sessions"], "")
    for count, size in served["sizes"].items():
        figure(f"a service's memory after {int(count):,}", size, "MB")


if __name__ == "__main__":
    if sys.argv[1:]:
        os.environ["TACHOGRAPH_QUIET"] = "1"
        print(json.dumps({part.__name__: part for part in (capture, upstream, proxy, memory)}[sys.argv[1]]()))
    else:
        main()
