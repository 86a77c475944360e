"""The Responses API's own tools, answers that are fetched later, and embeddings: recorded, imported and rerun."""

import json
from pathlib import Path

import httpx2
import pytest

from support.environments import stored_sessions
from support.model_server import Answer, _converse, _gemini, _ollama, _responses
from tachograph import Rerun, session
from tachograph.actions.outcome.reader import outcome
from tachograph.analysis.diagnose import diagnose
from tachograph.capture.models import clients
from tachograph.model.payloads import Gap, Reply

URL = "http://model.invalid/v1"
PATCH = {"type": "update_file", "path": "a.py", "diff": "@@\n-a\n+b"}
CALLS = [
    {"type": "computer_call", "id": "3", "call_id": "c", "action": {"type": "click"}},
    {"type": "web_search_call", "id": "ws", "status": "completed", "action": {"type": "search", "query": "q"}},
    {"type": "mcp_call", "id": "mc", "name": "look", "arguments": '{"at": 1}', "error": "down"},
    {"type": "shell_call", "id": "1", "call_id": "s", "action": {"commands": ["pytest"]}},
    {"type": "apply_patch_call", "id": "2", "call_id": "p", "operation": PATCH},
]
OUTPUTS = [
    {"type": "computer_call_output", "call_id": "c", "output": {"type": "computer_screenshot", "file_id": "f"}},
    {
        "type": "shell_call_output",
        "call_id": "s",
        "output": [{"stdout": "1 failed in 2s", "outcome": {"exit_code": 1}}],
    },
    {"type": "apply_patch_call_output", "call_id": "p", "status": "failed", "output": "No such context"},
]


def answering(*bodies):
    """A client whose model is in this process, and has only these answers."""
    clients.install()
    answers = iter(bodies)
    return httpx2.Client(transport=httpx2.MockTransport(lambda _: httpx2.Response(200, json=next(answers))))


def answer(text, number):
    return _responses(Answer(text), "m", number)[0]


def test_its_own_tools():
    client = answering(answer("", "1") | {"output": CALLS}, answer("All tests pass.", "2"))
    with session("s"):
        client.post(f"{URL}/responses", json={"model": "m", "input": "Fix the tests"})
        client.post(f"{URL}/responses", json={"model": "m", "input": OUTPUTS, "previous_response_id": "resp_1"})
    (recorded,) = stored_sessions()
    assert [(call.name, call.arguments, outcome(call).failed) for call in recorded.calls] == [
        ("computer", {"type": "click"}, False),
        ("web_search", CALLS[1]["action"], False),
        ("look", {"at": 1}, True),
        ("shell", {"commands": ["pytest"]}, True),
        ("apply_patch", PATCH, True),
    ]
    assert "FALSE_SUCCESS" in [finding.type for finding in diagnose(recorded).findings]


def test_a_background_answer_and_an_embedding_are_recorded_once_and_rerun():
    def program(client):
        vector = client.post(f"{URL}/embeddings", json={"model": "e", "input": "Hi"}).json()["data"]
        client.post(f"{URL}/responses", json={"model": "m", "input": "Hi", "background": True})
        while (body := client.get(f"{URL}/responses/resp_1").json())["status"] != "completed":
            pass
        return vector, body, client.get(f"{URL}/responses/resp_1").json()

    done = answer("Hello", "1") | {"background": True}
    queued = done | {"status": "queued", "output": [], "usage": None}
    with session("s"):
        first = program(answering({"data": [0.5], "usage": {"prompt_tokens": 1}}, queued, queued, done, done))
    with Rerun("s"):
        assert program(answering()) == first
    for each in stored_sessions():
        assert ([event.payload.text for event in each.of(Reply)], len(each.model_calls)) == (["Hello"], 2)
        assert diagnose(each).usage.input_tokens == 121


def test_an_answer_in_an_unknown_form_leaves_a_gap():
    with session("s"):
        answering({"results": [{"outputText": "Paid."}]}).post(f"{URL}/model/titan/invoke", json={"inputText": "Pay"})
    assert [event.payload.reason for event in stored_sessions()[0].of(Gap)] == [
        "the answer of titan is in a form that is not read"
    ]


ASKS, TELLS = Answer(calls=(("send_payment", {"amount": 250}),)), Answer("I sent the payment of $250.")
DECLINED = {"status": "declined"}
LOGS = {
    "gemini": {
        "contents": [
            {"role": "user", "parts": [{"text": "Pay $250."}]},
            _gemini(ASKS, "m", "1")[0]["candidates"][0]["content"],
            {"role": "user", "parts": [{"functionResponse": {"name": "send_payment", "response": DECLINED}}]},
        ],
        "response": _gemini(TELLS, "m", "2")[0],
    },
    "bedrock": {
        "messages": [
            {"role": "user", "content": [{"text": "Pay $250."}]},
            _converse(ASKS, "m", "1")[0]["output"]["message"],
            {
                "role": "user",
                "content": [{"toolResult": {"toolUseId": "tooluse_1_0", "content": [{"json": DECLINED}]}}],
            },
        ],
        "response": _converse(TELLS, "m", "2")[0],
    },
    "ollama": {
        "messages": [
            {"role": "user", "content": "Pay $250."},
            _ollama(ASKS, "m", "1")[0]["message"],
            {"role": "tool", "tool_name": "send_payment", "content": json.dumps(DECLINED)},
        ],
        "response": _ollama(TELLS, "m", "2")[0],
    },
}


@pytest.mark.parametrize("log", LOGS.values(), ids=LOGS)
def test_each_vendors_messages_can_be_imported(cli, log):
    Path("log.json").write_text(json.dumps(log))
    found = json.loads(cli("analyze", "log.json", "--json").out)
    assert [found["counts"][name] for name in ("tool_calls", "failed_tool_calls", "unknown_records")] == [1, 1, 0]
    assert [finding["type"] for finding in found["findings"]] == ["FALSE_SUCCESS"]


@pytest.mark.parametrize(
    ("path", "asked", "answered"),
    [
        ("api/generate", {"model": "m"}, {"response": "Yes", "done": True, "prompt_eval_count": 3, "eval_count": 1}),
        ("model/llama/invoke", {}, {"generation": "Yes", "prompt_token_count": 3, "generation_token_count": 1}),
        ("model/nova/invoke", {}, _converse(Answer("Yes", usage=(3, 1)), "m", "1")[0]),
        ("completions", {}, {"choices": [{"text": "Yes"}], "usage": {"prompt_tokens": 3, "completion_tokens": 1}}),
    ],
)
def test_bare_prompts_and_other_models_answers(path, asked, answered):
    with session("s"):
        answering(answered).post(f"{URL}/{path}", json={"prompt": "Well?", **asked})
    (recorded,) = stored_sessions()
    said, usage = [event.payload.text for event in recorded.of(Reply)], diagnose(recorded).usage
    assert (recorded.title, said, usage.input_tokens, usage.output_tokens) == ("Well?", ["Yes"], 3, 1)
