"""Model calls that are not read leave a gap. Each is made by the vendor's SDK, to a server in the same program."""

from support.environments import run_in, stored_sessions
from tachograph.analysis.diagnose import diagnose
from tachograph.model.payloads import Gap

SERVERS = """
import asyncio, contextlib, http.server, threading, tachograph.auto
from tachograph import session
from websockets.sync.server import serve

class Agreeable(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers.get("content-length", 0)))
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(b'{"id": "b", "name": "batches/b", "jobArn": "b"}')
    do_GET, log_message = do_POST, lambda *_: None

def agree(socket):
    for _ in socket:
        socket.send('{"setupComplete": {}}')

web, sockets = http.server.HTTPServer(("127.0.0.1", 0), Agreeable), serve(agree, "127.0.0.1", 0)
URL, WS = f"http://127.0.0.1:{web.server_port}", f"ws://127.0.0.1:{sockets.socket.getsockname()[1]}"
for server in (web, sockets):
    threading.Thread(target=server.serve_forever, daemon=True).start()
HI = [{"role": "user", "content": "Hi"}]
"""
OPENAI_AND_ANTHROPIC = """
import anthropic, openai
from websockets.sync.client import connect

options = {"api_key": "k", "base_url": f"{URL}/v1", "websocket_base_url": f"{WS}/v1"}
client = openai.OpenAI(**options)
async def talk():
    async with openai.AsyncOpenAI(**options).realtime.connect(model="m"):
        pass
with session("realtime"):
    asyncio.run(talk())
with session("responses"), client.responses.connect():
    pass
with session("openai"):
    client.batches.create(input_file_id="f", endpoint="/v1/responses", completion_window="24h")
with session("anthropic"):
    asked = {"custom_id": "1", "params": {"model": "m", "max_tokens": 9, "messages": HI}}
    anthropic.Anthropic(api_key="k", base_url=URL).messages.batches.create(requests=[asked])
with session("others"), connect(f"{WS}/prices"):
    client.batches.retrieve("b")
"""
GOOGLE_AND_AWS = """
import aiohttp, boto3
from google import genai

def gemini(url):
    return genai.Client(api_key="k", http_options={"base_url": url})

async def relay():
    async with aiohttp.ClientSession() as client, client.ws_connect(f"{WS}/v1/realtime?model=m"):
        pass

with session("aiohttp"):
    asyncio.run(relay())
with session("gemini"):
    client = gemini(URL)
    client.batches.create(model="m", src=[{"contents": "Hi"}])
with session("bedrock"):
    aws = boto3.client("bedrock", "eu-west-1", endpoint_url=URL, aws_access_key_id="a", aws_secret_access_key="b")
    aws.create_model_invocation_job(
        jobName="j", roleArn="r", modelId="m", inputDataConfig={"s3InputDataConfig": {"s3Uri": "s3://i"}},
        outputDataConfig={"s3OutputDataConfig": {"s3Uri": "s3://o"}},
    )
"""
GRPC = """
import asyncio, grpc, tachograph.auto
from concurrent.futures import ThreadPoolExecutor
from tachograph import session

VERTEX = "/google.cloud.aiplatform.v1.PredictionService"
class Echo(grpc.GenericRpcHandler):
    def service(self, call):
        if "Stream" in call.method:
            return grpc.unary_stream_rpc_method_handler(lambda request, _: iter([request]))
        return grpc.unary_unary_rpc_method_handler(lambda request, _: request)

server = grpc.server(ThreadPoolExecutor(), [Echo()])
address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
server.start()
channel = grpc.insecure_channel(address)

async def ask():
    async with grpc.aio.insecure_channel(address) as channel:
        return await channel.unary_unary(f"{VERTEX}/GenerateContent")(b"Hi")

with session("plain"):
    assert channel.unary_unary("/shop.Orders/Get")(b"1") == b"1"
    assert channel.unary_unary(f"{VERTEX}/GenerateContent").with_call(b"Hi")[0] == b"Hi"
with session("streamed"):
    assert list(channel.unary_stream(f"{VERTEX}/StreamGenerateContent")(b"Hi")) == [b"Hi"]
with session("async"):
    assert asyncio.run(ask()) == b"Hi"
server.stop(None)
"""
LANGCHAIN = """
import httpx
from langchain_core.language_models import SimpleChatModel

class Other(SimpleChatModel):
    _llm_type = "other"
    def _call(self, *_, **__):
        return httpx.post(f"{URL}/v2/talk", json={"model": "m", "messages": HI}).text

with session("told"):
    Other().invoke("Hi")
"""
SOCKET, BATCH = ["at 127.0.0.1 over a WebSocket"], ["at 127.0.0.1 in a batch"]


def gaps_after(environment, program):
    offline = {"AWS_EC2_METADATA_DISABLED": "true", "AWS_DEFAULTS_MODE": "legacy", "NO_GCE_CHECK": "true"}
    ran = run_in(environment, program, env=offline | {"TACHOGRAPH_QUIET": "1"})
    assert ran.status == 0, ran.err
    sessions = stored_sessions()
    assert all("incomplete" in diagnose(one).verdict for one in sessions if one.of(Gap))
    return {one.name: [gap.payload.reason.partition("called ")[2] for gap in one.of(Gap)] for one in sessions}


def test_the_sockets_and_batches_of_openai_and_anthropic_but_not_what_a_framework_tells_of():
    found = gaps_after("current", SERVERS + OPENAI_AND_ANTHROPIC + LANGCHAIN)
    gaps = {"realtime": SOCKET, "responses": SOCKET, "openai": BATCH, "anthropic": BATCH}
    assert found == gaps | {"others": [], "told": []}


def test_the_batches_of_google_and_aws_and_a_socket_through_aiohttp():
    assert gaps_after("vendors", SERVERS + GOOGLE_AND_AWS) == {"aiohttp": SOCKET, "gemini": BATCH, "bedrock": BATCH}


def test_grpc():
    once, streamed = ["over gRPC (GenerateContent)"], ["over gRPC (StreamGenerateContent)"]
    assert gaps_after("crewai", GRPC) == {"plain": once, "streamed": streamed, "async": once}
