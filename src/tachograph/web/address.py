"""Where a console is served, and opening it in a browser."""

import threading
import webbrowser
from urllib.parse import quote

import msgspec

DEFAULT_PORT = 7788


class Address(msgspec.Struct, frozen=True):
    port: int
    token: str

    @property
    def origin(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def link(self, session: str | None = None) -> str:
        view = f"#/session/{quote(session, safe='')}" if session else ""
        return f"{self.origin}/?token={quote(self.token, safe='')}{view}"


def show(link: str) -> None:
    """Some browsers do not return until they are closed."""
    threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
