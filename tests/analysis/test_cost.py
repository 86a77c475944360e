from datetime import UTC, datetime

import genai_prices
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.sessions import session
from tachograph.analysis.cost import price
from tachograph.analysis.diagnose import diagnose
from tachograph.model.payloads import ModelResponse
from tachograph.model.usage import Usage
from tachograph.report import phrases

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
        ModelResponse("gpt-4o", usage=Usage(100, 10, cache_write_tokens=50)),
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
