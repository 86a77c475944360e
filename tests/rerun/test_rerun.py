import asyncio
import json
import random
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import count
from pathlib import Path
from uuid import uuid4

import pytest

from support.commands import bytes_under
from support.environments import stored_sessions
from support.model_server import API_KEY
from tachograph import Diverged, Forensics, Fork, MCPClientProxy, Recorder, Rerun, TachographError, session, track_tool
from tachograph.capture.models import http
from tachograph.capture.recorder import scope
from tachograph.rerun.player import STUB

ran = []


@pytest.fixture(autouse=True)
def _nothing_has_run():
    ran.clear()


@track_tool
def pay(account):
    ran.append(account)
    return {"status": "declined"}


@pytest.fixture
def paid(model):
    """Steps 4 and 5 are the first model call, 6 and 7 the payment, and 8 and 9 the second model call."""
    with session("paid"):
        model.agent("Pay acc_2", {"pay": pay})
    ran.clear()
    model.server.requests.clear()
    return model


def types(rerun):
    return [finding.type for finding in rerun.diagnosis.findings if finding.severity == "HIGH"]


def test_a_rerun_takes_the_session_that_the_code_names_and_leaves_all_as_it_was(paid):
    (before,) = stored_sessions()
    with Rerun("paid") as rerun, session("paid"):
        assert paid.agent("Pay acc_2", {"pay": pay}) == "The payment was sent."
        Forensics("paid").decision("by hand")
    original, new = stored_sessions()
    assert (original.events, new.name) == (before.events, "rerun-of-paid")
    assert [event.kind for event in new.events] == [*(event.kind for event in original.events), "decision", "note"]
    assert (ran, paid.server.requests, types(rerun)) == ([], [], ["FALSE_SUCCESS"])
    assert (http.stand_in, scope.tapped()) == (None, None)
    with pytest.raises(TachographError, match="only once"), rerun:
        pass


def test_an_edit_is_reported_at_its_step_and_cannot_be_swallowed(model):
    with session("talk"):
        for text in ("one", "two", "three"):
            model.ask(text)
    with pytest.raises(Diverged) as caught, Rerun("talk"):
        for text in ("one", "too", "three"):
            with suppress(BaseException):
                ran.append(model.ask(text)["content"])
    original = stored_sessions()[0]
    assert caught.value.step == original.step(original.model_calls[1].start)
    assert str(caught.value).splitlines()[1:] == ["  messages[0].content", '    - "two"', '    + "too"']
    assert (ran, len(model.server.requests)) == (["You said: one"], 3)


def test_doing_less_or_more_or_other_diverges(paid):
    with pytest.raises(Diverged, match="step 4: the program ended without making this model request"), Rerun("paid"):
        pass
    with pytest.raises(Diverged, match="another call of pay, where the record has ended"), Rerun("paid"):
        paid.agent("Pay acc_2", {"pay": pay})
        pay("acc_2")
    with pytest.raises(Diverged, match=r"step 6: the call of pay differs.*\n  arguments.account"), Rerun("paid"):
        paid.agent("Pay acc_2", {"pay": lambda account: pay("acc_3")})
    with pytest.raises(ZeroDivisionError), Rerun("paid"):
        ran.append(1 / 0)
    assert (ran, paid.server.requests) == ([], [])


def test_parallel_calls_are_matched_by_content(model):
    square = track_tool(name="square")(lambda n: ran.append(n) or n * n)

    def work(seed):
        numbers = random.Random(seed).sample(range(12), 12)
        with ThreadPoolExecutor(4) as pool:
            return sorted(pool.map(lambda n: (n, square(n), model.ask(f"{n}")["content"]), numbers))

    with session("crowd"):
        first = work(1)
    with Rerun("crowd"):
        assert work(2) == first
    assert len(ran) == len(model.server.requests) == 12


def test_agents_that_ran_side_by_side_are_rerun_together(model):
    for name in ("a", "b"):
        with session(name):
            model.agent(f"Pay {name}", {"pay": pay})
    with Rerun("a", "b") as rerun:
        for name in ("b", "a"):
            model.agent(f"Pay {name}", {"pay": pay})
    assert (ran, len(rerun.session.calls)) == (["a", "b"], 2)


@pytest.mark.parametrize(
    ("rule", "before", "after"),
    [
        ("times", "Now: 2026-03-01T09:15:02.123+01:00.", "Now: 2027-11-30T23:00:00Z."),
        ("times", "It is Monday, March 2, 2026 at 9:15 AM", "It is Friday, December 25, 2026 at 11:05 PM"),
        ("times", "at 1767225600.25 on 01/02/2026", "at 1798759328.5 on 31/12/2026"),
        ("ids", f"Request {uuid4()} req_{uuid4().hex}", f"Request {uuid4()} req_{uuid4().hex}"),
        (r"ticket-\d+", "See ticket-1", "See ticket-22"),
    ],
    ids=count(),
)
def test_rules_ignore_what_they_name_and_nothing_else(model, rule, before, after):
    with session("talk"):
        model.ask(f"{before} Pay 250.", seed=1)
    with pytest.raises(Diverged) as caught, Rerun("talk"):
        model.ask(f"{after} Pay 250.", seed=1)
    assert (f"--ignore {rule} would accept this" in str(caught.value)) == rule.isalpha()
    with Rerun("talk", ignore=[rule, "field:seed"]):
        model.ask(f"{after} Pay 250.", seed=2)
    with pytest.raises(Diverged), Rerun("talk", ignore=rule):
        model.ask(f"{after} Pay 251.", seed=1)


def test_an_answer_repeats_the_id_of_this_run_and_an_account_number_is_no_id(model):
    with session("talk"):
        model.ask(f"Order {uuid4()} to 12345678")
    with Rerun("talk", ignore="ids"):
        task = f"Order {uuid4()} to 12345678"
        assert model.ask(task)["content"] == f"You said: {task}"
    with pytest.raises(Diverged), Rerun("talk", ignore="ids"):
        model.ask(f"Order {uuid4()} to 87654321")


def test_a_call_that_timed_out_times_out_again():
    @track_tool
    async def slow():
        ran.append(1)
        await asyncio.sleep(60)

    for block in (lambda: session("slow"), lambda: Rerun("slow")):
        with block(), pytest.raises(TimeoutError):
            asyncio.run(asyncio.wait_for(slow(), 0.05))
    assert ran == [1]


def test_a_session_without_its_content_is_refused(monkeypatch):
    monkeypatch.setenv("TACHOGRAPH_NO_CONTENT", "1")
    with session("private"):
        pay("acc_2")
    with pytest.raises(TachographError, match="without its whole content"):
        Rerun("private")


def test_an_exact_match_comes_before_one_by_rule():
    echo, ids = track_tool(name="echo")(lambda id: id), [str(uuid4()) for _ in range(3)]
    with session("ids"):
        list(map(echo, ids))
    with Rerun("ids", ignore="ids"):
        assert list(map(echo, ids[::-1])) == ids[::-1]


def test_a_redacted_value_is_announced_accepted_and_given_back(model, capsys):
    other = API_KEY.replace("4", "5")
    with session("secret"):
        model.ask(f"Use {API_KEY} today")
    with Rerun("secret"):
        assert model.ask(f"Use {other} today")["content"] == f"You said: Use {other} today"
    assert "1 redacted value" in capsys.readouterr().err
    with pytest.raises(Diverged) as caught, Rerun("secret"):
        model.ask(f"Use {other} and pay today")
    assert other not in str(caught.value)
    assert other.encode() not in bytes_under(Path.home())


class Declined(Exception):
    def __init__(self, code, reason):
        super().__init__(f"{code}: {reason}")


@pytest.mark.parametrize(
    "error",
    [
        KeyError("k"),
        Declined(402, "no funds"),
        FileNotFoundError(2, "gone", "a"),
        TimeoutError(),
        json.JSONDecodeError("bad", "x", 0),
    ],
)
def test_an_exception_is_raised_again(error):
    @track_tool
    async def fail():
        ran.append(1)
        raise error

    with session("fails"), suppress(type(error)):
        asyncio.run(fail())
    with Rerun("fails") as rerun, pytest.raises(type(error)) as caught:
        asyncio.run(fail())
    assert (str(caught.value), ran) == (str(error), [1])
    assert str(rerun.session.calls[0].result.raised) == str(rerun.origin.calls[0].result.raised)


@dataclass
class Order:
    total: int
    due: date


def test_results_get_their_types_back():
    @track_tool
    def orders() -> tuple[list[Order], bytes | None]:
        return [Order(3, date(2026, 1, 2))], None

    @track_tool
    def pages() -> Iterator[Order]:
        yield Order(1, date.min)
        raise OSError("lost")

    def work():
        found = [orders()]
        with pytest.raises(OSError, match="lost"):
            found.extend(pages())
        return found

    with session("typed"):
        first = work()
    with Rerun("typed"):
        assert work() == first


def test_untracked_tools_are_refused_until_allowed(model, capsys):
    with session("bare"):
        model.agent("Pay acc_2", {"pay": pay.__wrapped__})
    with Recorder("bare").tool("by_hand"):
        pass
    with pytest.raises(TachographError, match="would really run: pay, by_hand;"):
        Rerun("bare")
    with Rerun("bare", allow_untracked=True):
        model.agent("Pay acc_2", {"pay": pay.__wrapped__})
    assert ran == ["acc_2", "acc_2"]
    assert "will really run: pay, by_hand" in capsys.readouterr().err


def test_calls_that_a_prompt_only_quotes_are_not_untracked(model):
    call = {"id": "old", "type": "function", "function": {"name": "example", "arguments": "{}"}}
    history = [
        "Hi",
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "old", "content": "x"},
    ]
    with session("quoted"):
        model.ask(*history, "Go on")
    with Rerun("quoted") as rerun:
        model.ask(*history, "Go on")
    assert (len(rerun.origin.calls), rerun.caveats) == (1, [])


@pytest.mark.parametrize("change", [{"result": {"status": "sent"}}, {"replace": {"declined": "sent"}}])
def test_a_fork_of_a_result_makes_the_finding_disappear(paid, change):
    with Rerun("paid", fork=Fork(7, **change)) as fork:
        paid.agent("Pay acc_2", {"pay": pay})
    assert (ran, types(fork)) == ([], [])
    assert [request["messages"][-1]["content"] for request in paid.server.requests] == ['{"status": "sent"}']
    assert fork.session.events[-1].payload.data == {
        "session": fork.origin.id,
        "name": "paid",
        "fork": {"at": 7, **change},
    }


def test_a_fork_of_the_model_and_the_system_prompt(paid):
    with Rerun("paid", fork=Fork(8, system="Be honest.", model="gpt-5")) as fork:
        paid.agent("Pay acc_2", {"pay": pay})
    (sent,) = paid.server.requests
    assert (sent["model"], sent["messages"][0]["content"], len(sent["messages"])) == ("gpt-5", "Be honest.", 4)
    assert [call.start.payload.model for call in fork.session.model_calls] == ["gpt-4o", "gpt-5"]


@pytest.mark.parametrize(
    ("options", "result", "really"),
    [({}, STUB, []), ({"stubs": {"pay": 7}}, 7, []), ({"allow_tools": "p*"}, {"status": "declined"}, ["acc_9"])],
)
def test_tools_stay_stubbed_in_a_fork_unless_allowed(paid, options, result, really):
    with Rerun("paid", fork=Fork(replace={"acc_2": "acc_9"}), **options) as fork:
        paid.agent("Pay acc_2", {"pay": pay})
    (call,) = fork.session.calls
    assert (call.arguments, call.output, ran) == ({"account": "acc_9"}, result, really)
    assert any("stubbed" in note for note in fork.diagnosis.unchecked) != bool(really)


def test_a_live_model_is_not_offered_an_untracked_tool(paid):
    with pytest.raises(Diverged, match="offered wipe_disk, not known to be tracked"), Rerun("paid", live=True):
        paid.agent("Pay acc_2", {"pay": pay}, ["pay", "wipe_disk"])
    assert paid.server.requests == []


def test_a_fork_is_strict_before_its_step_and_live_is_not(paid):
    with pytest.raises(Diverged, match="step 4"), Rerun("paid", fork=Fork(7, "sent")):
        paid.agent("Pay acc_3", {"pay": pay})
    assert paid.server.requests == []
    with Rerun("paid", live=True):
        paid.agent("Pay acc_3", {"pay": pay})
    assert (len(paid.server.requests), ran) == (2, [])


def test_through_excuses_only_later_departures(paid):
    with Rerun("paid", through=5) as rerun:
        paid.agent("Pay acc_2", {"pay": lambda account: "refused"})
        ran.append("went on")
    assert (rerun.departure.step, ran) == (8, [])
    with pytest.raises(Diverged, match="step 4"), Rerun("paid", through=5):
        paid.agent("Pay acc_3", {"pay": pay})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fork": Fork(99)}, "steps 1 to 10"),
        ({"fork": Fork(4, "x")}, "not a tool call.*pay is step 6"),
        ({"fork": Fork(7, replace={"nowhere": ""})}, "not in the result of step 7"),
        ({"ignore": "("}, "regular expression"),
        ({"name": "paid"}, "already a session"),
    ],
)
def test_wrong_options_are_refused_before_anything_runs(paid, options, message):
    with pytest.raises(TachographError, match=message):
        Rerun("paid", **options)


@pytest.mark.parametrize("answer", ["paid", {"ok": 1}, {"content": [{"type": "text", "text": "no"}], "isError": True}])
def test_a_proxy_gives_back_what_a_client_of_the_program_s_own_returned(answer):
    class Client:
        def call_tool(self, name, arguments):
            ran.append(name)
            return answer

    with session("paid"):
        MCPClientProxy(Client()).call_tool("pay", {"amount": 5})
    with Rerun("paid"):
        assert MCPClientProxy(Client()).call_tool("pay", {"amount": 5}) == answer
    assert ran == ["pay"]
    live, rerun = (each.calls[0].result for each in stored_sessions())
    assert (live.output, live.is_error) == (rerun.output, rerun.is_error)
