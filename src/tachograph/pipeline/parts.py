"""What sources and sinks have in common. Each is a struct whose fields are its keys in the config."""

import os
import re
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlsplit

from msgspec import Meta, Struct

from tachograph.model.errors import TachographError

if TYPE_CHECKING:
    import httpx2

Seconds = Annotated[float, Meta(gt=0, le=86_400)]
Text = Annotated[str, Meta(min_length=1, pattern=r"^[^\x00]*$")]


class Part(Struct, kw_only=True, forbid_unknown_fields=True, tag_field="type", dict=True):
    @property
    def target(self) -> str:
        """What it reads or writes. With its type, this is what its saved place belongs to."""
        return ""

    @property
    def shown(self) -> str:
        return self.target

    @property
    def label(self) -> str:
        return f"{self.__struct_config__.tag} {self.shown}".strip()

    def needs_consent(self, folder: Path) -> str | None:
        """What it would do that a config which was merely found in `folder` may not."""
        return None

    def check(self) -> None:
        """Raise now for what could never work, such as a missing library or variable."""


class Local:
    """For a part with a path. It is no struct, as a struct can inherit fields from only one."""

    __slots__ = ()
    path: str

    @property
    def file(self) -> Path:
        return Path(self.path).expanduser()

    @property
    def target(self) -> str:
        return str(self.file)


class Remote:
    """For a part that speaks HTTP."""

    __slots__ = ()
    url: str
    headers: dict[str, str]
    timeout: float

    @property
    def target(self) -> str:
        return self.url

    @property
    def shown(self) -> str:
        return site_of(self.url)

    def needs_consent(self, folder: Path) -> str:
        return f"contact {site_of(self.url)}"

    def check(self) -> None:
        if not re.match(r"https?://[^/\s]", expanded(self.url), re.I):
            raise TachographError("`url` must start with http:// or https://")
        for name, value in self.headers.items():
            if not re.fullmatch(r"[\w-]+:[ -~]*", f"{name}:{expanded(value)}", re.ASCII):
                raise TachographError(f"the header {name!r} holds a character that HTTP does not allow")

    def client(self) -> "httpx2.Client":
        """It follows no redirect, which would take the headers and the data to a host that the user never named."""
        import httpx2

        headers = {name: expanded(value).strip() for name, value in self.headers.items()}
        return httpx2.Client(headers=headers, timeout=self.timeout)


def require_success(response: "httpx2.Response") -> None:
    """The library's own message would quote the URL, which often holds a secret."""
    if not response.is_success:
        raise TachographError(f"the server answered {response.status_code} {response.reason_phrase}")


def site_of(url: str) -> str:
    """A URL without the parts that can hold a secret."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return "an invalid URL"
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}" if parts.netloc else url.partition("/")[0]


def expanded(text: str) -> str:
    """With each `${NAME}` taken from the environment, so that no secret need be written in a config."""

    def value(match: re.Match[str]) -> str:
        if not os.environ.get(match[1]):
            raise TachographError(f"the variable {match[1]} is not set")
        return os.environ[match[1]]

    return re.sub(r"\$\{(\w+)\}", value, text)


def library(name: str, extra: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise TachographError(f"{name} is not installed; install Tachograph with its `{extra}` extra") from None
