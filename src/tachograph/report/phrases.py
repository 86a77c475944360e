"""Numbers and times in words."""

from datetime import UTC, datetime, tzinfo

from tachograph.model.diagnosis import Spend


def moment(time: float | None, form: str = "%Y-%m-%d %H:%M UTC", zone: tzinfo | None = UTC) -> str:
    try:
        return "" if time is None else datetime.fromtimestamp(time, zone).strftime(form)
    except (ValueError, OverflowError, OSError):  # An altered record can hold any number.
        return str(time)


def local(time: float | None, form: str = "%Y-%m-%d %H:%M") -> str:
    """For the user's own screen. What is handed to others is in UTC."""
    return moment(time, form, None)


def dollars(amount: float, *, cents: bool = False) -> str:
    return f"${amount:,.2f}" if cents or abs(amount) >= 0.1 else f"${amount:.4f}"


def handle(name: str) -> str:
    """Enough of a session's id or name to ask for it by. Codex's ids start with the time, so eight would not do."""
    return name if len(name) <= 24 else name[:13]


def tokens(count: int | None) -> str:
    return "unknown" if count is None else f"{count:,}"


def cost(spend: Spend) -> str:
    if spend.priced_usd is None:
        return "unknown"
    return f"at least {dollars(spend.priced_usd)} (incomplete)" if spend.unpriced else dollars(spend.priced_usd)


def sentence(text: str) -> str:
    return text if text.rstrip("”").endswith((".", "!", "?", "…")) else text + "."
