"""One request to an OpenAI-compatible chat API."""

import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

import msgspec

from tachograph.model.errors import TachographError
from tachograph.model.values import Json, excerpt, plain

ATTEMPTS = 3
FIRST_WAIT = 0.5
LONGEST_WAIT = 60


class RefusedError(TachographError):
    """The server does not take the request in this form."""


def complete(url: str, api_key: str | None, timeout: float, body: Json) -> str:
    """Retries what the API's own clients do: time-outs, lost connections, 408, 409, 429 and server errors."""
    import httpx2

    headers = {"Authorization": f"Bearer {api_key.strip()}"} if api_key else {}
    address = f"{url.rstrip('/').removesuffix('/chat/completions')}/chat/completions"
    for attempt in range(1, ATTEMPTS + 1):
        wait = FIRST_WAIT * 2 ** (attempt - 1)
        try:
            is_local = urlsplit(address).hostname in ("localhost", "127.0.0.1", "::1")  # So not through a proxy.
            response = httpx2.post(address, json=body, headers=headers, timeout=timeout, trust_env=not is_local)
        except httpx2.TimeoutException:
            problem = f"it did not answer within {timeout:g} s"
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
            problem = f"it could not be reached ({type(error).__name__})"
        else:
            if response.is_success:
                return _content(response.text)
            said = response.text.replace(api_key, "…") if api_key else response.text
            problem = f"it answered {response.status_code} ({excerpt(said, 160)})"
            if response.status_code in (400, 422, 501):
                raise RefusedError(problem)
            wait = _retry_after(response.headers.get("retry-after", "")) or wait
            passing = response.status_code in (408, 409, 429) or response.is_server_error
            if not passing or "insufficient_quota" in said or wait > LONGEST_WAIT:
                break
        if attempt < ATTEMPTS:
            time.sleep(wait)
    raise TachographError(problem)


def _retry_after(header: str) -> float | None:
    """Seconds, or a date."""
    with suppress(ValueError):
        return max(0, float(header))
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(header).timestamp() - time.time())
    return None


def _content(body: str) -> str:
    try:
        return str(plain(msgspec.json.decode(body)["choices"][0]["message"]["content"]))
    except (msgspec.DecodeError, LookupError, TypeError):
        raise TachographError("its answer is not a chat completion") from None
