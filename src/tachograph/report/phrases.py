"""Numbers and times in words."""

from datetime import UTC, datetime

from tachograph.model.diagnosis import Spend


def moment(time: float | None, form: str = "%Y-%m-%d %H:%M UTC") -> str:
    try:
        return "" if time is None else datetime.fromtimestamp(time, UTC).strftime(form)
    except (ValueError, OverflowError, OSError):  # An altered record can hold any number.
        return str(time)


def tokens(count: int | None) -> str:
    return "unknown" if count is None else f"{count:,}"


def cost(spend: Spend) -> str:
    if spend.priced_usd is None:
        return "unknown"
    dollars = f"${spend.priced_usd:,.2f}" if spend.priced_usd >= 0.1 else f"${spend.priced_usd:.4f}"
    return f"at least {dollars} (incomplete)" if spend.unpriced else dollars


def sentence(text: str) -> str:
    return text if text.rstrip("”").endswith((".", "!", "?", "…")) else text + "."
