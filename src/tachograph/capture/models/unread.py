"""Model calls that are not read. Each leaves a gap, so that the record never looks complete when it is not."""

import json
import re
from contextlib import suppress
from weakref import WeakKeyDictionary

from tachograph.capture.recorder import scope
from tachograph.capture.recorder.harmless import harmless
from tachograph.capture.recorder.recorder import Recorder
from tachograph.model.payloads import Gap

_ASKING = ("messages", "prompt", "contents", "input", "inputs", "message", "chat_history")
_NOT_TALK = re.compile(r"(?i)count_?tokens|input_tokens|tokenize|moderations|/(?:images|audio|videos|cachedContents)\b")
_HOSTED_AGENT = re.compile(
    r"/agentAliases/.+/text$|/retrieveAndGenerate|/runtimes/.+/invocations$|:(?:streamQ|q)uery$|/threads/.*runs$"
    r"|/realtime/calls$"
)
_BATCH = re.compile(r"(?:/messages/batches|:batchGenerateContent|/batchPredictionJobs|/model-invocation-job)$")
_BATCH_RESULTS = re.compile(r"/messages/batches/[^/]+/results$")
_SOCKET = re.compile(r"(?:/v1|/openai)/(?:realtime|responses|live/sessions)\b|BidiGenerateContent|/interactions/live")
_PROCEDURE = re.compile(
    rb"/google\.(?:ai\.generativelanguage|cloud\.aiplatform)\.[\w.]+/\w{0,20}"
    rb"(?:Generate(?:Content|Text|Message|Answer)|RawPredict|ChatCompletions|QueryReasoningEngine|CreateBatchPredictionJob)$"
    rb"|/xai_api\.Chat/\w{0,20}Completion"
)

told_by_framework: WeakKeyDictionary[object, Recorder] = WeakKeyDictionary()
"""The model calls under way that a framework will tell of, each with where it records."""


def how_asked(method: str, path: str, content: bytes) -> str | None:
    """For a request that is not to an endpoint that we read: the way in which it calls a model, if it seems to."""
    if method != "POST":
        return "in a batch" if _BATCH_RESULTS.search(path) else None
    if _BATCH.search(path) or (path.endswith("/batches") and b'"input_file_id"' in content):
        return "in a batch"
    is_a_call = _HOSTED_AGENT.search(path) or (not _NOT_TALK.search(path) and _asks_a_model(content))
    return "by an API that is not read" if is_a_call else None


def _asks_a_model(content: bytes) -> bool:
    if content.startswith(b"{") and b'"model"' in content:
        with suppress(ValueError, RecursionError):
            fields = json.loads(content)
            return isinstance(fields.get("model"), str) and any(fields.get(name) for name in _ASKING)
    return False


def notice_socket(host: str, path: str) -> None:
    if _SOCKET.search(path.partition("?")[0]):
        leave_gap(f"at {host} over a WebSocket")


def notice_procedure(name: bytes) -> None:
    if _PROCEDURE.match(name):
        leave_gap(f"over gRPC ({name.rpartition(b'/')[2].decode()})")


def leave_gap(how: str) -> None:
    with harmless:
        if (where := scope.tapped()) and where.recorder not in list(told_by_framework.values()):
            where.record(Gap(1, f"a model seems to have been called {how}"))
