"""Sinks across the network."""

import base64
import hmac
import io
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal

import msgspec

from tachograph.model.errors import TachographError
from tachograph.model.values import excerpt
from tachograph.pipeline import encodings
from tachograph.pipeline.enricher import SessionEvent
from tachograph.pipeline.parts import Remote, Seconds, Text, expanded, library, require_success, site_of
from tachograph.pipeline.sinks.base import Batch, Busy, Count, Refused, Sink, Wait

_LONGEST_WAIT = 3600
_WORTH_RETRYING = (429, 502, 503, 504)
"""After any other error, OTLP forbids holding up the rest to try a batch again."""
_BAD_DATA = 400


def _require_taken(response: Any) -> None:
    asked, seconds = response.headers.get("retry-after", "").strip(), 0.0
    with suppress(ValueError):
        seconds = int(asked) if asked.isdigit() else parsedate_to_datetime(asked).timestamp() - time.time()
    if seconds > 0 and not response.is_success:
        raise Busy(min(seconds, _LONGEST_WAIT), f"the server answered {response.status_code}, and asked for a pause")
    require_success(response)


class _Http(Remote, Sink, kw_only=True):
    url: Text
    headers: dict[str, str] = msgspec.field(default_factory=dict)
    timeout: Seconds = 30


class WebhookSink(_Http, tag="webhook", kw_only=True):
    """Posts `{"records": [...]}`, signed in the manner of Standard Webhooks."""

    secret: Text | None = None
    batch_size: Count = 100

    def check(self) -> None:
        super().check()
        self._key()

    def write(self, batch: Batch) -> None:
        body = msgspec.json.encode({"records": batch.items})
        id, now = f"msg_{sha256(body).hexdigest()[:32]}", str(int(time.time()))
        headers = {"content-type": "application/json", "webhook-id": id, "webhook-timestamp": now}
        if key := self._key():
            signature = hmac.digest(key, f"{id}.{now}.".encode() + body, "sha256")
            headers["webhook-signature"] = f"v1,{base64.b64encode(signature).decode()}"
        with self.client() as client:
            _require_taken(client.post(expanded(self.url), content=body, headers=headers))

    def _key(self) -> bytes:
        secret = expanded(self.secret or "")
        try:
            return base64.b64decode(secret[6:] + "==") if secret.startswith("whsec_") else secret.encode()
        except ValueError:
            raise TachographError("a secret that starts with whsec_ must go on in base64") from None


class OtelSink(_Http, tag="otel", kw_only=True):
    """Posts spans as OTLP over HTTP."""

    batch_size: Count = 500
    only_events = True
    takes_sealed = True

    def write(self, batch: Batch) -> None:
        import httpx2
        from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

        from tachograph.ingest.spans.encode import to_otlp

        heads = map(batch.store.head, {event.session for event in batch.sealed})
        names = {batch.sparing.session(head.session): batch.sparing.name(head) for head in heads if head}
        body = to_otlp([batch.sparing.event(event).event() for event in batch.sealed], names).SerializeToString()
        url, protobuf = httpx2.URL(expanded(self.url)), "application/x-protobuf"
        with self.client() as client:
            url = url.copy_with(path="/v1/traces") if url.path == "/" else url
            response = client.post(url, content=body, headers={"content-type": protobuf})
        if response.status_code >= 400 and response.status_code not in _WORTH_RETRYING:
            why = f"the server answered {response.status_code} {response.reason_phrase}"
            raise Refused(len(batch.sealed), why, later=response.status_code != _BAD_DATA)
        _require_taken(response)
        if response.headers.get("content-type") == protobuf:
            partial = ExportTraceServiceResponse.FromString(response.content).partial_success
            if partial.rejected_spans:
                raise Refused(min(partial.rejected_spans, len(batch.sealed)), excerpt(partial.error_message, 200))


class S3Sink(Sink, tag="s3", kw_only=True):
    """An object for each batch. Without keys here, the AWS library looks for credentials in its usual places."""

    bucket: Text
    prefix: str = ""
    format: Literal["jsonl", "parquet"] = "jsonl"
    endpoint_url: Text | None = None
    region: Text | None = None
    access_key_id: Text | None = None
    secret_access_key: Text | None = None
    timeout: Seconds = 30
    batch_size: Count = 20_000
    flush_seconds: Wait = 10

    def __post_init__(self) -> None:
        if self.format == "parquet" and self.send not in ("events", ["events"]):
            raise ValueError("Parquet can only hold events")
        if (self.access_key_id is None) != (self.secret_access_key is None):
            raise ValueError("`access_key_id` and `secret_access_key` go together")

    @property
    def target(self) -> str:
        return f"{self.bucket}/{self.prefix}" + (f" at {site_of(self.endpoint_url)}" if self.endpoint_url else "")

    def needs_consent(self, folder: Path) -> str:
        return f"send data to the bucket {self.bucket}"

    def check(self) -> None:
        library("boto3", "s3")
        self._settings()
        if self.format == "parquet":
            library("pyarrow", "parquet")

    def write(self, batch: Batch) -> None:
        body = io.BytesIO()
        if self.format == "parquet":
            encodings.write_parquet((item for item in batch.items if isinstance(item, SessionEvent)), body)
        else:
            body.writelines(map(encodings.json_line, batch.items))
        key = f"{self.prefix.strip('/')}/{batch.name}.{self.format}".lstrip("/")
        self._client.put_object(Bucket=self.bucket, Key=key, Body=body.getvalue())

    @cached_property
    def _client(self) -> Any:
        config = library("botocore.config", "s3").Config(
            connect_timeout=self.timeout, read_timeout=self.timeout, retries={"total_max_attempts": 1}
        )
        return library("boto3", "s3").Session().client("s3", config=config, **self._settings())

    def _settings(self) -> dict[str, str]:
        given = {
            "endpoint_url": self.endpoint_url,
            "region_name": self.region,
            "aws_access_key_id": self.access_key_id,
            "aws_secret_access_key": self.secret_access_key,
        }
        return {name: expanded(value) for name, value in given.items() if value}
