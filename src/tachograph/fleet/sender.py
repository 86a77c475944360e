"""The client of a server's endpoint for sealed events."""

import gzip
import re
from contextlib import suppress
from ipaddress import ip_address

import httpx2
import msgspec

from tachograph.model.errors import TachographError
from tachograph.store.adoption import Part, Receipt

PATH = "/v1/events"

_TIMEOUT = httpx2.Timeout(300, connect=10)


class Rejected(TachographError):
    """Sending the same again would not help."""


class Sender:
    def __init__(self, url: str, token: str, *, insecure: bool = False) -> None:
        try:
            address = httpx2.URL(url.strip().rstrip("/").removesuffix(PATH))
        except httpx2.InvalidURL:
            address = httpx2.URL()
        if address.scheme not in ("http", "https") or not address.host or address.userinfo or address.query:
            raise TachographError("name the server as https://HOST:PORT, where `tachograph serve` listens")
        if address.scheme == "http" and not insecure and not is_loopback(address.host):
            raise TachographError("over http:// the token and the record travel in clear; use https://, or --insecure")
        if not re.fullmatch(r"[!-~]+", token := token.lstrip("\ufeff").strip()):
            raise TachographError("set TACHOGRAPH_STORE__TOKEN to a token from `tachograph token add NAME --send`")
        self.url = str(address)
        headers = {
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/msgpack",
            "Content-Encoding": "gzip",
        }
        # A proxy that the environment names would see all of a plain request.
        self._client = httpx2.Client(headers=headers, timeout=_TIMEOUT, trust_env=address.scheme == "https")

    def send(self, parts: list[Part]) -> list[Receipt]:
        try:
            response = self._client.post(self.url + PATH, content=gzip.compress(msgspec.msgpack.encode(parts), 1))
        except httpx2.HTTPError as error:
            raise TachographError(f"cannot reach {self.url}: {error}") from None
        with suppress(msgspec.DecodeError):
            receipts = msgspec.json.decode(response.content, type=list[Receipt])
            if response.status_code == 200 and len(receipts) == len(parts):
                return receipts
        reason = "is it a `tachograph serve`?"
        with suppress(msgspec.DecodeError, KeyError):
            reason = msgspec.json.decode(response.content, type=dict[str, str])["error"]
        passing = response.status_code >= 500 or response.status_code in (408, 429)
        raise (TachographError if passing else Rejected)(f"{self.url} answered {response.status_code}: {reason}")

    def close(self) -> None:
        self._client.close()


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
