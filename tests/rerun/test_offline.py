"""Nothing leaves a rerun: other HTTP is answered from the record, and the rest is stopped at the socket."""

import asyncio
import gzip
import json
import os
import smtplib
import socket
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import suppress

import boto3
import httpx2
import pytest
import urllib3
from botocore.config import Config

from support.environments import run_in, stored_sessions
from support.pipelines import serving
from tachograph import Diverged, Fork, Rerun, session, track_tool
from tachograph.model.payloads import Note
from tachograph.rerun.surroundings import exchanges


def by_urllib(url, amount):
    request = urllib.request.Request(f"{url}/refunds", json.dumps({"amount": amount}).encode())
    with urllib.request.urlopen(request) as response:
        return response.status, json.load(response)["id"], response.headers["x-trace"]


def by_httpx(url, amount):
    response = httpx2.post(f"{url}/refunds?zip=1", json={"amount": amount})
    return response.status_code, response.json()["id"], response.headers["x-trace"]


def by_async_httpx(url, amount):
    async def send():
        async with httpx2.AsyncClient() as client:
            return await client.post(f"{url}/refunds", data={"amount": amount})

    response = asyncio.run(send())
    return response.status_code, response.json()["id"], response.headers["x-trace"]


def by_urllib3(url, amount):
    response = urllib3.PoolManager().request("POST", f"{url}/refunds?zip=1", fields={"amount": str(amount)})
    return response.status, response.json()["id"], response.headers["x-trace"]


def by_boto3(url, amount):
    keys = {"aws_access_key_id": "made", "aws_secret_access_key": "up", "region_name": "eu-west-1"}
    client = boto3.client("sqs", endpoint_url=url, config=Config(retries={"total_max_attempts": 1}), **keys)
    answer = client.send_message(QueueUrl="refunds", MessageBody=str(amount))
    about = answer["ResponseMetadata"]
    return about["HTTPStatusCode"], answer["MessageId"], about["HTTPHeaders"]["x-trace"]


@pytest.fixture
def shop():
    """Its URL, and the paths that it was sent."""
    got = []

    def answer(request):
        got.append(request.path)
        body = b"\xff\xfe" if "image" in request.path else b'{"id": "re_1", "MessageId": "re_1"}'
        zipped = {"content-encoding": "gzip"} if "zip" in request.path else {}
        return (
            404 if "gone" in request.path else 201,
            gzip.compress(body) if zipped else body,
            {"x-trace": "7"} | zipped,
        )

    with serving(answer) as url:
        yield url, got


@pytest.mark.parametrize("send", [by_urllib, by_httpx, by_async_httpx, by_urllib3, by_boto3])
def test_other_http_is_answered_from_the_record_or_stopped(model, shop, send):
    url, got = shop
    with session("order"):
        model.ask("Hi")
        assert send(url, 40) == (201, "re_1", "7")
    with Rerun("order") as rerun:
        model.ask("Hi")
        assert send(url, 40) == (201, "re_1", "7")
    assert "1 of 1 other request" in rerun.summary()
    with pytest.raises(Diverged, match=r"the request POST .* differs(.|\n)*400"), Rerun("order"):
        send(url, 400)
    with pytest.raises(Diverged, match="which no record holds"), Rerun("order"):
        send(url, 40)
        send(url, 40)
    assert len(got) == 1


def test_an_error_comes_again_and_a_body_that_was_not_kept_is_named(model, shop):
    url, got = shop

    def program():
        model.ask("Hi")
        with pytest.raises(urllib.error.HTTPError, match="404") as caught:
            urllib.request.urlopen(f"{url}/gone")
        caught.value.close()
        httpx2.get(f"{url}/image")

    with session("order"):
        program()
    with pytest.raises(Diverged, match="was not text"), Rerun("order"):
        program()
    assert len(got) == 2


def test_a_fork_reaches_the_model_and_nothing_else(model, shop):
    url, got = shop
    with session("order"):
        model.ask("Hi")
    with pytest.raises(Diverged, match="POST"), Rerun("order", fork=Fork(model="other")):
        model.ask("Hi")
        by_urllib(url, 1)
    assert (len(model.server.requests), got) == (2, [])


def test_any_other_connection_is_stopped_unless_it_is_allowed(model):
    with session("order"):
        model.ask("Hi")
    with socket.create_server(("127.0.0.1", 0)) as mail:
        mail.setblocking(False)
        port = mail.getsockname()[1]
        with pytest.raises(Diverged, match=f"--allow-host 127.0.0.1:{port}"), Rerun("order"), suppress(Exception):
            smtplib.SMTP("127.0.0.1", port, "localhost", timeout=1)
        with pytest.raises(BlockingIOError):
            mail.accept()
        with Rerun("order", allow_hosts=f"localhost:{port}") as rerun:
            model.ask("Hi")
            socket.create_connection(("127.0.0.1", port)).close()
            with socket.create_server(("127.0.0.1", 0)) as own:
                socket.create_connection(own.getsockname()).close()
            subprocess.run(["true"], check=True)
    assert rerun.summary().endswith(f"really contacted localhost:{port}; really started true")


def test_what_a_tool_sends_is_its_own_and_no_key_in_a_query_is_kept(model, shop):
    url, got = shop
    refund = track_tool(lambda: by_httpx(url, 1), name="refund")
    with session("order"):
        refund()
        httpx2.get(f"{url}/weather?appid=Zq8xT2mLp9vK4wRb&city=Bern")
        httpx2.post(f"{url}/v1/traces")
    (note,) = stored_sessions()[0].of(Note)
    assert "Zq8x" not in str(note) and "Bern" in str(note)
    got.clear()
    with Rerun("order", allow_tools="refund"):
        refund()
        httpx2.get(f"{url}/weather?appid=Zq8xT2mLp9vK4wRb&city=Bern")
        httpx2.post(f"{url}/v1/traces")
    assert got == ["/refunds?zip=1"]


PROGRAM = """
    import sys, urllib.request, httpx2
    for words in sys.argv[3:]:
        urllib.request.urlopen(sys.argv[1] + "/jobs").read()
        httpx2.post(sys.argv[2], json={"model": "gpt-4o", "messages": [{"role": "user", "content": words}]})
        urllib.request.urlopen(sys.argv[1] + "/mail", words.encode())
"""


def test_a_command_is_offline_and_says_what_it_cannot_hold_back(model, shop, script, cli):
    url, got = shop
    script(PROGRAM)
    command = ["--", sys.executable, "agent.py", url, f"{model.server.url}/v1/chat/completions", "Hi"]
    assert cli("run", *command).status == 0
    left, conversation = stored_sessions()
    assert (sent_in(left), sent_in(conversation)) == ([], ["/jobs", "Hi"])
    again = cli("rerun", conversation.id, *command)
    assert (again.status, got) == (0, ["/jobs", "/mail"])
    assert again.err.index("can still write files") < again.err.index("2 of 2 other requests")


@pytest.mark.parametrize("how", ["words", "shell", "system"])
def test_a_command_that_reaches_out_is_not_started(model, shop, how):
    url, got = shop

    def program():
        subprocess.run(["git", "--version"], check=True, capture_output=True)
        model.ask("Refund it.")
        line = f"curl --silent --output answer --noproxy 127.0.0.1 --data id=7 {url}/refunds"
        os.system(line) if how == "system" else subprocess.call(
            line if how == "shell" else line.split(), shell=how == "shell"
        )

    with session("order"):
        program()
    with pytest.raises(Diverged, match=r"started `.*curl"), Rerun("order"):
        program()
    assert got == ["/refunds"]
    with Rerun("order", allow_hosts="127.0.0.1"):
        program()
    assert got == ["/refunds"] * 2


def sent_in(one):
    return [each["request"].get("text") or each["request"]["url"][-5:] for each in exchanges(one).values()]


def test_requests_between_conversations_are_kept_apart_rerun_and_erased_with_them(model, shop, script, cli):
    url, got = shop
    script(PROGRAM)
    command = ["--", sys.executable, "agent.py", url, f"{model.server.url}/v1/chat/completions", "Ann", "Bo", "Cy"]
    assert cli("run", *command).status == 0
    ann, bo, _ = conversations = [one for one in stored_sessions() if one.model_calls]
    outside = [one for one in stored_sessions() if not one.model_calls]
    assert not any(map(sent_in, conversations))
    assert [*map(sent_in, outside)] == [["/jobs", "Ann", "/jobs"], ["Bo", "/jobs"], ["Cy"]]
    again = cli("rerun", ann.id, *command)
    assert (again.status, len(got), "6 of 6 other requests" in again.err) == (0, 6, True), again.err
    assert cli("erase", bo.id, "--yes").status == 0
    assert [sent_in(one) for one in stored_sessions() if one.id in [each.id for each in outside]] == [[], [], ["Cy"]]


def test_a_kill_loses_no_request_outside_a_conversation(model, shop, script, cli):
    script(PROGRAM + "    import os; os.kill(os.getpid(), 9)")
    cli("run", "--", sys.executable, "agent.py", shop[0], f"{model.server.url}/v1/chat/completions", "Ann")
    assert [*map(sent_in, stored_sessions())] == [["/jobs", "Ann"], []]


def test_a_retriever_finds_what_it_found_then():
    program = """
        from langchain_core.vectorstores import VectorStore
        from langchain_core.documents import Document
        from tachograph import Rerun, session, track_tool
        from tachograph.capture import frameworks

        class Store(VectorStore):
            text, from_texts = "30 days", None
            def similarity_search(self, query, **_):
                return [Document(self.text, metadata={"page": 1})]

        def agent():
            print(track_tool(lambda: "", name="log")() + str(Store().as_retriever().invoke("Returns?")[0]))

        frameworks.install()
        with session("order"):
            agent()
        Store.text = "14 days"
        with Rerun("order"):
            agent()
    """
    ran = run_in("current", program)
    assert ran.out.splitlines() == ["page_content='30 days' metadata={'page': 1}"] * 2, ran.err
