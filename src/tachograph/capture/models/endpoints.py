"""Which requests are calls to a model, and whose."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple
from urllib.parse import unquote

from tachograph.model.values import Json

Framing = Literal["events", "lines", "array", "frames", "chunks"]
"""The last two are AWS's frames: with an event in each, or with one in base64."""


class Endpoint(NamedTuple):
    provider: str
    """Unless the host names another."""
    framing: Framing = "events"
    streams: bool = False
    """Unless the request says."""
    embeds: bool = False
    model: str | None = None
    """Where the path names it."""


_GOOGLE, _BEDROCK = r"/(?:models|tunedModels|endpoints)/(?P<model>[^/]+):", r"/model/(?P<model>.+)/"
_ENDPOINTS = {
    r"^/openai/v1/(?:chat/completions|responses)": Endpoint("groq"),
    r"/completions|/responses(?:/compact)?": Endpoint("openai"),
    r"/embeddings": Endpoint("openai", embeds=True),
    r"/v1/messages": Endpoint("anthropic"),
    _GOOGLE + "rawPredict": Endpoint("google"),
    _GOOGLE + "streamRawPredict": Endpoint("google", streams=True),
    _GOOGLE + "generateContent": Endpoint("google"),
    _GOOGLE + "streamGenerateContent": Endpoint("google", streams=True),
    _GOOGLE + "(?:embedContent|batchEmbedContents)": Endpoint("google", embeds=True),
    _BEDROCK + "(?:converse|invoke)": Endpoint("aws"),
    _BEDROCK + "converse-stream": Endpoint("aws", "frames", streams=True),
    _BEDROCK + "invoke-with-response-stream": Endpoint("aws", "chunks", streams=True),
    r"/api/(?:chat|generate)": Endpoint("ollama", "lines", streams=True),
    r"/api/embed": Endpoint("ollama", embeds=True),
}
_HOSTS = ("azure", "openrouter", "groq", "anthropic", "deepseek", "mistral", "together", "fireworks", "google")


@lru_cache(maxsize=256)
def endpoint_of(host: str, path: str) -> Endpoint | None:
    for pattern, endpoint in _ENDPOINTS.items():
        if found := re.search(f"(?:{pattern})/?$", path):
            model = unquote(found["model"]) if found.groupdict() else None
            provider = next((name for name in _HOSTS if name in host), endpoint.provider)
            return endpoint._replace(provider=provider, model=model, embeds=endpoint.embeds or "embed" in (model or ""))
    return None


def is_for_a_model(endpoint: Endpoint, body: Json) -> bool:
    """Other services have such paths too."""
    if not isinstance(body, dict):
        return False
    if endpoint.provider == "ollama":  # A program's own backend is likely to have an /api/chat.
        return "model" in body
    return bool(endpoint.model) or "model" in body or "messages" in body or "prompt" in body


def retrieved_by(path: str) -> str | None:
    """The id of the answer that a GET asks for, as programs do after a request to work in the background."""
    found = re.search(r"/responses/(resp_[\w-]+)$", path)
    return found[1] if found else None
