import json
from datetime import UTC, datetime
from pathlib import Path

import genai_prices
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.sessions import session
from tachograph.analysis.cost import price
from tachograph.analysis.diagnose import diagnose
from tachograph.config.settings import config_path
from tachograph.model.payloads import ModelResponse
from tachograph.model.usage import Usage
from tachograph.report import phrases
from tachograph.store.index import EVERY
from tachograph.store.opening import open_store

WHEN = datetime(2026, 1, 15, tzinfo=UTC)
tokens = st.integers(0, 150_000)


@given(st.sampled_from(["claude-sonnet-4-5", "claude-opus-4-5"]), tokens, tokens, tokens, tokens, tokens)
def test_prices_agree_with_the_library_through_its_tiers(model, fresh, read, written, kept, output):
    counts = {
        "input_tokens": fresh + read + written + kept,
        "output_tokens": output,
        "cache_read_tokens": read,
        "cache_write_tokens": written + kept,
        "cache_write_1h_tokens": kept,
    }
    expected = genai_prices.calc_price(genai_prices.Usage(**counts), model, genai_request_timestamp=WHEN).total_price
    assert price(Usage(**counts), model, None, WHEN.timestamp()) == pytest.approx(float(expected))


@pytest.mark.parametrize(
    "unpriced",
    [
        ModelResponse("no-such-model", usage=Usage(100, 10)),
        ModelResponse("gpt-4o", usage=Usage(100, 10, tier="no-such-tier")),
        ModelResponse("gpt-4o"),
    ],
)
def test_a_missing_price_makes_the_cost_incomplete_not_zero(unpriced):
    alone = diagnose(session(unpriced)).usage
    assert (alone.cost_usd, phrases.cost(alone)) == (None, "unknown")
    mixed = diagnose(session(ModelResponse("x", usage=Usage(1, 1, cost_usd=0.5)), unpriced))
    assert (mixed.usage.cost_usd, phrases.cost(mixed.usage)) == (None, "at least $0.50 (incomplete)")
    assert any("Cost is incomplete" in note for note in mixed.unchecked)


def test_no_usage_is_unknown():
    usage = diagnose(session()).usage
    assert (usage.input_tokens, usage.output_tokens, usage.cost_usd) == (None, None, None)


def spend(model, usage, **fields):
    return diagnose(session(ModelResponse(model, usage=Usage.reported(usage), **fields))).usage


def claude_log(model, *usages):
    """One reply, in a line for each form that its usage took."""
    common = {"type": "assistant", "sessionId": "s", "parentUuid": None, "timestamp": "2026-06-03T08:15:00Z"}
    messages = ({"id": "msg_1", "model": model, "content": [], "usage": usage} for usage in usages)
    lines = (json.dumps(common | {"uuid": f"u{n}", "message": message}) for n, message in enumerate(messages))
    Path("log.jsonl").write_text("\n".join(lines) + "\n")
    return "log.jsonl"


def configure(text):
    config_path().parent.mkdir(parents=True, exist_ok=True)
    config_path().write_text(text)


def test_advice_and_compaction_are_billed_on_top_each_at_its_model_s_price(cli):
    plain = {"input_tokens": 2000, "output_tokens": 300}
    iterations = [
        {"type": "message", **plain},
        {"type": "advisor_message", "model": "claude-opus-4-7", "input_tokens": 100_000, "output_tokens": 4000},
        {"type": "compaction", "input_tokens": 50_000, "output_tokens": 1000},
    ]
    cli("ingest", claude_log("claude-sonnet-4-6", plain, plain | {"iterations": iterations}, plain))
    expected = {"claude-sonnet-4-6": 0.052 * 3 + 0.0013 * 15, "claude-opus-4-7": 0.1 * 5 + 0.004 * 25}
    by_model = cli("stats", "--json").row["by_model"]
    assert {model: one["cost_usd"] for model, one in by_model.items()} == pytest.approx(expected)
    assert {one.key: one.cost_usd for one in open_store().index.measures(["model"], EVERY)} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("model", "usage", "dollars"),
    [
        ("claude-sonnet-4-6", {"server_tool_use": {"web_search_requests": 3}}, 0.03),
        ("gpt-5.5", {"prompt_tokens": 100_000, "service_tier": "flex"}, 0.25),
        ("gpt-5.5", {"prompt_tokens": 100_000, "service_tier": "priority"}, 1.25),
        ("gemini-2.5-flash", {"completion_tokens": 100, "reasoning_tokens": 900}, 0.0025),
        ("gemini-2.5-flash", {"completion_tokens": 900, "reasoning_tokens": 100, "total_tokens": 1000}, 0.0025),
        ("gemini-2.5-flash", {"completion_tokens": 1000, "reasoning_tokens": 100, "total_tokens": 1000}, 0.0025),
        ("claude-sonnet-4-6", {"prompt_tokens": 10_000, "cached_tokens": 10_000, "cache_write_tokens": 4000}, 0.018),
    ],
)
def test_searches_tiers_and_tokens_that_are_counted_apart_are_priced(model, usage, dollars):
    reported = Usage.reported({"prompt_tokens": 0, "completion_tokens": 0} | usage)
    assert price(reported, model, None, 1.796e9) == pytest.approx(dollars)


def test_a_response_s_tier_and_searches_are_read_from_outside_its_usage():
    output = [{"type": "web_search_call", "action": {"type": kind}} for kind in ("search", "open_page")]
    response = {"usage": {"input_tokens": 1, "output_tokens": 2}, "service_tier": "priority", "output": output}
    assert Usage.of_response(response) == Usage(1, 2, web_searches=1, tier="priority")
    assert Usage.of_response(response | {"service_tier": "default", "output": []}) == Usage(1, 2)


@pytest.mark.parametrize(
    ("model", "extra", "summed", "floor"),
    [
        ("claude-haiku-4-5", {"speed": "fast"}, None, 1),
        ("claude-haiku-4-5", {"inference_geo": "us"}, None, 1),
        ("gpt-4o", {"cache_write_tokens": 500_000}, None, 1.25),
        ("gpt-4o", {"prompt_tokens_details": {"audio_tokens": 5}}, None, 2.5),
        ("gemini-2.5-pro", {}, True, 1.25),
    ],
)
def test_a_surcharge_with_no_price_leaves_a_floor(model, extra, summed, floor):
    found = spend(model, {"input_tokens": 10**6, "output_tokens": 0} | extra, summed=summed)
    assert (found.cost_usd, found.priced_usd, found.unpriced) == (None, floor, (model,))


def test_codex_s_fast_mode_lasts_until_it_is_switched_off(cli):
    def counted(total):
        used = {"input_tokens": total, "output_tokens": 0}
        return "event_msg", {"type": "token_count", "info": {"total_token_usage": used}}

    def tier(name):
        return "event_msg", {"type": "thread_settings_applied", "thread_settings": {"service_tier": name}}

    records = [("session_meta", {"id": "s"}), ("turn_context", {"model": "gpt-5.5"})]
    records += [tier("priority"), counted(100_000), tier(None), counted(200_000)]
    lines = (json.dumps({"timestamp": "2026-12-01T00:00:00Z", "type": kind, "payload": item}) for kind, item in records)
    Path("log.jsonl").write_text("\n".join(lines) + "\n")
    assert cli("analyze", "log.jsonl", "--json").row["usage"]["cost_usd"] == 1.25 + 0.5


def test_the_user_s_prices_come_first_and_reach_stored_sessions(cli):
    cli("ingest", claude_log("claude-haiku-4-5", {"input_tokens": 10**6, "output_tokens": 10**6, "speed": "fast"}))
    assert cli("stats", "--json").row["usage"]["cost_usd"] is None
    configure("prices:\n- {model: Claude-Haiku*, tier: fast, input: 6, output: 30}\n- {model: 'claude*', input: 0.5}")
    assert cli("stats", "--json").row["usage"]["cost_usd"] == 36
    assert spend("claude-haiku-4-5", {"input_tokens": 10**6, "output_tokens": 10**6, "cost_usd": 9}).cost_usd == 5.5


def test_prices_that_cannot_be_read_leave_the_cost_incomplete_and_say_why():
    configure("prices: [{model: gpt-4o, inptu: 1}]")
    diagnosis = diagnose(session(ModelResponse("gpt-4o", usage=Usage(100, 10))))
    assert diagnosis.usage.cost_usd is None and any("did you mean 'input'" in note for note in diagnosis.unchecked)
