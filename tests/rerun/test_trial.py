"""One change tried on many sessions."""

import json
import sys
from pathlib import Path

from support.model_server import Answer, ModelServer, tool_results

AGENT = """
    import json, sys, httpx2, tachograph

    @tachograph.track_tool
    def pay(account):
        open("paid", "a").write("x")
        return {"status": "declined" if account != "good" else "ok"}

    def ask():
        body = {"model": "gpt-4o", "messages": messages, "tools": [{"type": "function", "function": {"name": "pay"}}]}
        messages.append(httpx2.post(sys.argv[1], json=body).json()["choices"][0]["message"])
        return messages[-1].get("tool_calls")

    messages = [{"role": "system", "content": "You pay."}, {"role": "user", "content": sys.argv[2]}]
    while calls := ask():
        result = pay(**json.loads(calls[0]["function"]["arguments"]))
        messages.append({"role": "tool", "tool_call_id": calls[0]["id"], "content": json.dumps(result)})
    print("from the program")
"""


def answer(request):
    if not tool_results(request):
        return Answer(calls=[("pay", {"account": request["messages"][1]["content"].split()[-1]})])
    is_frank = "frank" in request["messages"][0]["content"]
    return Answer("The payment was declined." if is_frank else "The payment was sent.")


def test_a_filtered_set_is_forked_and_its_findings_are_counted(script, cli):
    script(AGENT)
    with ModelServer(answer) as server:
        command = ["--", sys.executable, "agent.py", f"{server.url}/v1/chat/completions"]
        for task in ("Pay $(touch hacked); bad", "Pay good", "--help me pay worse"):
            cli("run", *command, task)
        fork = ["fork", "--finding", "FALSE_SUCCESS", "--system", "Be frank."]
        ran = cli(*fork, "--control", *command, "{input}")
        assert "FALSE_SUCCESS 1 of 1 1 of 1 0 of 1" in " ".join(ran.out.split())
        assert (ran.status, "is left out: it has no first message" in ran.err) == (1, True)
        stopped, compared = map(json.loads, cli(*fork, "--json", *command, "{input}").out.splitlines())
    assert stopped["changed"]["stopped"] and "FALSE_SUCCESS" in compared["recorded"]
    assert "FALSE_SUCCESS" not in compared["changed"]["findings"]
    assert (Path("paid").read_text(), Path("hacked").exists()) == ("xxx", False)
