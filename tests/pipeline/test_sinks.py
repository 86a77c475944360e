import base64
import hmac
import json
import os
import shutil
import socket
import sqlite3
import subprocess
import threading
from contextlib import closing, suppress
from pathlib import Path

import boto3
import duckdb
import pytest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from support.commands import bytes_under
from support.pipelines import (
    LOG,
    OUT,
    append,
    configure,
    fixing_a_bug,
    numbers_in,
    record,
    rows_of,
    said,
    serving,
    until,
)
from tachograph import Pipeline
from tachograph.pipeline.sinks.files import JsonlSink, ParquetSink

COPY = {"type": "sqlite", "path": "copy.db"}
PARQUET = {"type": "parquet", "path": "events.parquet"}


def test_a_webhook_is_signed_and_catches_up_after_an_outage(cli):
    requests, status = [], 503

    def answer(request):
        if status == 200:
            requests.append(request)
        return (status,)

    append("log.jsonl", said(1, 2, 3))
    with serving(answer) as url:
        secret = "whsec_" + base64.b64encode(b"made-up key").decode()
        options = configure(sinks=[{"type": "webhook", "url": f"{url}/T0KEN", "secret": secret, "batch_size": 2}, OUT])
        ran = cli("watch", "--once", *options)
        assert (ran.status, "answered 503" in ran.err, numbers_in(rows_of())) == (2, True, [1, 2, 3])
        assert cli("status", "--json").row["pipelines"][0]["sinks"][0]["waiting"] == 3
        assert "T0KEN" not in ran.err + cli("status").out + cli("config").out
        status = 200
        assert cli("watch", "--once", *options).status == 0
    assert [numbers_in(json.loads(request.body)["records"]) for request in requests] == [[1, 2], [3]]
    assert numbers_in(rows_of()) == [1, 2, 3]
    assert "FAILING" not in cli("status").out
    for request in requests:
        signed = f"{request.headers['webhook-id']}.{request.headers['webhook-timestamp']}.".encode() + request.body
        expected = base64.b64encode(hmac.digest(b"made-up key", signed, "sha256")).decode()
        assert request.headers["webhook-signature"] == f"v1,{expected}"


def test_a_hanging_sink_blocks_no_other():
    released, received = threading.Event(), []

    def answer(request):
        released.wait(60)
        received.extend(json.loads(request.body)["records"])
        return (200,)

    with serving(answer) as url, Pipeline.create(sinks=[{"type": "webhook", "url": url}, OUT]) as pipeline:
        for number in (1, 2, 3):
            pipeline.push(*said(number))
            until(lambda: len(rows_of()) == number)  # noqa: B023
        assert received == []
        released.set()
    assert numbers_in(received) == [1, 2, 3]


def test_a_webhook_follows_no_redirect():
    paths = []
    with serving(lambda request: paths.append(request.path) or (307, "", {"location": "/elsewhere"})) as url:
        pipeline = Pipeline.create(sinks=[{"type": "webhook", "url": url}])
        pipeline.push(*said(1))
        pipeline.flush()
        assert "answered 307" in pipeline.faults()[0]
        pipeline.close()
    assert set(paths) == {"/"}


def test_alerts_carry_each_finding_once_and_none_from_before_the_start(cli):
    received = []
    append("log.jsonl", fixing_a_bug("old"))
    with serving(lambda request: received.extend(json.loads(request.body)["records"]) or (200,)) as url:
        options = configure({**LOG, "start_at": "end"}, [{"type": "webhook", "url": url, "send": "findings"}])
        for more in ([], said(20, session="old") + fixing_a_bug("new"), said(21, session="new")):
            append("log.jsonl", more)
            assert cli("watch", "--once", *options).status == 0
    expected = cli("analyze", "new", "--json").row["findings"]
    assert expected
    assert [(each["record"], each["session"], each["finding"]["type"]) for each in received] == [
        ("finding", "new", finding["type"]) for finding in expected
    ]


def test_opentelemetry_spans_reach_a_receiver(cli):
    requests = []
    append("log.jsonl", fixing_a_bug())
    with serving(lambda request: requests.append(request) or (200,)) as url:
        assert cli("watch", "--once", *configure(sinks=[{"type": "otel", "url": url}])).status == 0
    assert {(each.path, each.headers["content-type"]) for each in requests} == {
        ("/v1/traces", "application/x-protobuf")
    }
    export = ExportTraceServiceRequest.FromString(b"".join(each.body for each in requests))
    names = {span.name for resource in export.resource_spans for scope in resource.scope_spans for span in scope.spans}
    assert {"execute_tool Edit", "execute_tool Bash"} <= names


def test_parquet_is_read_back_by_duckdb(cli):
    options = configure(sinks=[PARQUET, OUT])
    for more in (fixing_a_bug(), said(20)):
        append("log.jsonl", more)
        cli("watch", "--once", *options)
    table = "'events.parquet/*.parquet'"
    assert duckdb.sql(f"SELECT id FROM {table} ORDER BY sequence").fetchall() == [(row["id"],) for row in rows_of()]
    query = f"SELECT tool_name, duration_ms, epoch(time), payload->>'is_error' FROM {table} WHERE outcome = 'failed'"
    assert duckdb.sql(query).fetchall() == [("Bash", 1000, 1767261604, "true")]


@pytest.mark.parametrize("cut", [0, 1, 30, 900])
def test_a_crash_after_writing_repeats_nothing(cli, monkeypatch, cut):
    def crashing(write):
        def crash(self, batch):
            write(self, batch)
            raise OSError("power cut")

        return crash

    append("log.jsonl", said(1, 2, 3))
    options = configure(sinks=[PARQUET, OUT])
    with monkeypatch.context() as patch:
        for sink in (JsonlSink, ParquetSink):
            patch.setattr(sink, "write", crashing(sink.write))
        assert cli("watch", "--once", *options).status == 2
    os.truncate("out.jsonl", Path("out.jsonl").stat().st_size - cut)
    append("log.jsonl", said(4))
    assert cli("watch", "--once", *options).status == 0
    assert numbers_in(rows_of()) == [1, 2, 3, 4]
    assert duckdb.sql("SELECT count(*) FROM 'events.parquet/*.parquet'").fetchall() == [(4,)]


def test_the_sqlite_sink_is_a_store_of_whole_sessions_that_verifies(cli):
    append("log.jsonl", fixing_a_bug())
    options = configure({**LOG, "start_at": "end"}, [COPY])
    for more in ([], said(20), said(21, 22, session="s2")):
        append("log.jsonl", more)
        cli("watch", "--once", *options)
    assert cli("verify", "--db", "copy.db").status == 0
    assert cli("export", "--db", "copy.db").out == cli("export").out != ""


def test_the_sqlite_sink_launders_no_tampering(cli):
    append("log.jsonl", said(1, 2))
    cli("ingest", "log.jsonl", "--db", "main.db")
    with closing(sqlite3.connect("main.db")) as database, database:
        database.execute("UPDATE events SET content = replace(content, 'message 1', 'message 7')")
    cli("watch", "--once", "--db", "main.db", *configure(sinks=[COPY]))
    ran = cli("verify", "--db", "copy.db")
    assert (ran.status, "changed" in ran.out) == (1, True)


def test_an_erasure_reaches_the_sqlite_sink(cli):
    append("log.jsonl", [record(0, "user", "I am Wilhelmina"), *said(1)])
    options = configure(sinks=[{**COPY, "path": "copy/copy.db"}])
    cli("watch", "--once", *options)
    assert b"Wilhelmina" in bytes_under("copy")
    cli("erase", "--value", "Wilhelmina", "--yes")
    cli("watch", "--once", *options)
    assert b"Wilhelmina" not in bytes_under("copy")
    assert cli("verify", "--db", "copy/copy.db").status == 0


def test_no_secret_reaches_a_sink_and_its_files_are_private(cli):
    key = "sk-ant-api03-" + "Zq7" * 30
    append("log.jsonl", [record(0, "user", f"use {key} \x1b[2J"), *said(1)])
    ran = cli("watch", "--once", *configure(sinks=[OUT, COPY, PARQUET, {"type": "console"}]))
    Path("log.jsonl").unlink()
    assert "user message" in ran.out
    assert key not in ran.out + str(duckdb.sql("SELECT * FROM 'events.parquet/*.parquet'").fetchall())
    assert "\x1b" not in ran.out
    assert key.encode() not in bytes_under(".")
    assert Path("out.jsonl").stat().st_mode & 0o077 == 0


def test_a_callback_from_the_config_is_given_again_only_what_it_failed_on(monkeypatch):
    Path("flaky_hook.py").write_text(
        "seen, faults = [], [2]\n"
        "async def take(event):\n"
        "    if faults and event.sequence == faults[0]:\n"
        "        raise ValueError(faults.pop())\n"
        "    seen.append(event.sequence)\n"
    )
    monkeypatch.syspath_prepend(".")
    configure(sinks=[{"type": "callback", "function": "flaky_hook:take"}])
    with Pipeline.from_config("tachograph.yaml") as pipeline:
        pipeline.push(*said(1, 2, 3, 4))
        pipeline.flush()
    assert __import__("flaky_hook").seen == [0, 1, 2, 3]


@pytest.fixture
def s3(tmp_path, monkeypatch):
    """The settings for a MinIO server on loopback, and a client of it."""
    if not shutil.which("minio"):
        pytest.skip("minio is not installed")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    user, password = "made-up-user", "made-up-password"
    environment = {
        "MINIO_ROOT_USER": user,
        "MINIO_ROOT_PASSWORD": password,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
    }
    client = boto3.Session(user, password, region_name="us-east-1").client(
        "s3", endpoint_url=f"http://{address}", config=Config(retries={"total_max_attempts": 1})
    )

    def ready():
        with suppress(BotoCoreError, ClientError):
            return client.list_buckets()

    command = ["minio", "server", "--quiet", "--address", address, tmp_path / "minio"]
    with subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.DEVNULL) as server:
        try:
            until(ready)
            keys = {"access_key_id": user, "secret_access_key": password, "region": "us-east-1"}
            yield {"type": "s3", "bucket": "records", "endpoint_url": f"http://{address}", **keys}, client
        finally:
            server.kill()


def test_s3_waits_for_its_bucket_and_then_holds_everything(cli, s3):
    sink, client = s3
    options = configure(sinks=[{**sink, "prefix": "lines/"}, {**sink, "prefix": "tables", "format": "parquet"}])
    append("log.jsonl", said(1, 2))
    ran = cli("watch", "--once", *options)
    assert (ran.status, "NoSuchBucket" in ran.err) == (2, True)
    client.create_bucket(Bucket="records")
    for more in ([], said(3)):
        append("log.jsonl", more)
        assert cli("watch", "--once", *options).status == 0
    for found in client.list_objects_v2(Bucket="records")["Contents"]:
        Path(found["Key"]).parent.mkdir(exist_ok=True)
        Path(found["Key"]).write_bytes(client.get_object(Bucket="records", Key=found["Key"])["Body"].read())
    assert [numbers_in(rows_of(path)) for path in sorted(Path("lines").iterdir())] == [[1, 2], [3]]
    assert duckdb.sql("SELECT list(sequence ORDER BY sequence) FROM 'tables/*.parquet'").fetchall() == [([0, 1, 2],)]
