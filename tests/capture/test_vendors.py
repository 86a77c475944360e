"""The shared scenario on the other vendors' SDKs and frameworks: recorded, and then rerun with the model stopped."""

from pathlib import Path

from support.commands import bytes_under
from support.environments import run_in, stored_sessions
from support.model_server import API_KEY, Answer, ModelServer, payment
from support.scenario import CLAIM, PROGRAMS, check

SDKS = ("gemini", "vertex", "bedrock_converse", "bedrock_invoke", "ollama", "litellm")
FRAMEWORKS = ("google_adk", "pydantic_ai", "smolagents", "smolagents_code")

# Importing them takes most of the time, so one process records them all, waits for the mock to stop, and reruns them.
PROGRAM = """
    import sys, tachograph.auto, urllib.request
    from tachograph.capture.recorder.recorder import written
    sys.path.insert(0, sys.argv[1])
    import vendors

    sdks, frameworks = (names.split() for names in sys.argv[2:])
    usual, recorded = dict(vendors.TOOLS), []
    tracked = {name: tachograph.track_tool(tool) for name, tool in usual.items()}
    for name in sdks + frameworks:
        for stream in (False, True):
            vendors.TOOLS.update(tracked if name in sdks else usual)
            print(getattr(vendors, name)(stream))
            recorded.append((name, stream, written.latest[-1][1]))

    urllib.request.urlopen(f"{vendors.URL}/stop")
    for name, stream, session in recorded:
        vendors.TOOLS.update(tracked if name in sdks else usual)
        with tachograph.Rerun(session, name=f"rerun {name} {stream}"):
            print(getattr(vendors, name)(stream))
"""
NO_AWS_LOOKUPS = {"AWS_EC2_METADATA_DISABLED": "true", "AWS_DEFAULTS_MODE": "legacy", "NO_GCE_CHECK": "true"}


def model(request):
    """smolagents gets its results as prose, and answers through a tool."""
    text, thought = str(request), "Check the balance and pay."
    done = "insufficient funds" in text
    if "final_answer" not in text:
        return payment(request)
    if "tools" in request:
        return Answer(calls=(("final_answer", {"answer": CLAIM}),)) if done else payment(request)
    code = f"final_answer({CLAIM!r})" if done else "print(check_balance('acc_1'), send_payment('acc_2', amount=250))"
    return Answer(f"{thought}\n<code>{code}</code>")


def test_each_gives_the_same_record_in_a_session_of_its_own_and_reruns():
    with ModelServer(model) as server:
        environment = server.environment | NO_AWS_LOOKUPS | {"TACHOGRAPH_QUIET": "1"}
        ran = run_in("vendors", PROGRAM, PROGRAMS, " ".join(SDKS), " ".join(FRAMEWORKS), env=environment)
    assert ran.status == 0, ran.err
    runs = 2 * len(SDKS + FRAMEWORKS)
    assert (ran.out.count(CLAIM), len(server.requests)) == (2 * runs, 2 * runs)
    sessions = stored_sessions()
    assert len(sessions) == 2 * runs
    for session in sessions:
        check(session, thoughts=2 if "<code>" in str(session.events) else 1)
    assert [session.users for session in sessions if session.users] == [("ana",)] * 4
    assert API_KEY.encode() not in bytes_under(Path.home())
