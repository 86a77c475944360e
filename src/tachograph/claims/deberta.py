"""A DeBERTa-v3 classifier in NumPy, so that tier 2 needs no deep-learning framework."""

import json
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer, Truncation

from tachograph.model.errors import TachographError

Array: TypeAlias = np.ndarray[Any, Any]

FILES = ["config.json", "tokenizer.json", "model.safetensors"]
MAX_TOKENS = 128
"""Up to this distance a relative position is its own bucket, so the logarithmic buckets are not needed."""


class Classifier:
    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        if (
            config.get("model_type") != "deberta-v2"
            or not config.get("share_att_key")
            or config.get("conv_kernel_size")
        ):
            raise TachographError(f"{folder} does not hold a DeBERTa-v3 model")
        self.labels = [config["id2label"][str(index)].lower() for index in range(len(config["id2label"]))]
        self._heads, self._epsilon = config["num_attention_heads"], config["layer_norm_eps"]
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        weights = {
            name.removeprefix("deberta."): each for name, each in load_file(folder / "model.safetensors").items()
        }
        self._words = weights.pop("embeddings.word_embeddings.weight")  # Most of the model, so left as it is stored.
        self._weights = {name: np.ascontiguousarray(each.T, np.float32) for name, each in weights.items()}
        self._layers = [f"encoder.layer.{number}" for number in range(config["num_hidden_layers"])]

        span = config["position_buckets"]
        distances = self._weights["encoder.rel_embeddings.weight"].T[span - MAX_TOKENS : span + MAX_TOKENS]
        distances = self._normalize(distances, "encoder")
        self._distances = {
            layer: [self._project(distances, layer, to) for to in ("query", "key")] for layer in self._layers
        }

    def __call__(self, premise: str, hypothesis: str) -> dict[str, float]:
        """The probability of each label."""
        ids = self._tokenizer.encode((premise, hypothesis), truncation=Truncation(MAX_TOKENS), padding=None).ids
        hidden = self._normalize(self._words[ids].astype(np.float32), "embeddings")
        for layer in self._layers:
            attended = self._dense(self._attend(hidden, layer), f"{layer}.attention.output.dense")
            hidden = self._normalize(hidden + attended, f"{layer}.attention.output")
            widened = _gelu(self._dense(hidden, f"{layer}.intermediate.dense"))
            hidden = self._normalize(hidden + self._dense(widened, f"{layer}.output.dense"), f"{layer}.output")
        scores = self._dense(_gelu(self._dense(hidden[0], "pooler.dense")), "classifier")
        return dict(zip(self.labels, _softmax(scores).tolist(), strict=True))

    def _attend(self, hidden: Array, layer: str) -> Array:
        """Disentangled attention: content to content, content to position, and position to content."""
        length = len(hidden)
        query, key, value = (self._project(hidden, layer, to) for to in ("query", "key", "value"))
        near = slice(MAX_TOKENS - length, MAX_TOKENS + length)
        distance_query, distance_key = (each[:, near].swapaxes(1, 2) for each in self._distances[layer])
        row, column = np.indices((length, length))
        distance = row - column + length
        scores = query @ key.swapaxes(1, 2)
        scores += (query @ distance_key)[:, row, distance] + (key @ distance_query)[:, column, distance]
        weights = _softmax(scores * (3 * query.shape[-1]) ** -0.5)
        return np.reshape((weights @ value).swapaxes(0, 1), hidden.shape)

    def _project(self, hidden: Array, layer: str, to: str) -> Array:
        projected = self._dense(hidden, f"{layer}.attention.self.{to}_proj")
        return projected.reshape(len(hidden), self._heads, -1).swapaxes(0, 1)

    def _dense(self, hidden: Array, name: str) -> Array:
        return np.asarray(hidden @ self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"])

    def _normalize(self, hidden: Array, name: str) -> Array:
        centred = hidden - hidden.mean(-1, keepdims=True)
        centred /= np.sqrt((centred * centred).mean(-1, keepdims=True) + self._epsilon)
        return np.asarray(centred * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"])


def _gelu(x: Array) -> Array:
    return np.asarray(0.5 * x * (1 + np.tanh(x * (0.7978845608 + 0.0356774081 * x * x))))


def _softmax(x: Array) -> Array:
    raised = np.exp(x - x.max(-1, keepdims=True))
    return np.asarray(raised / raised.sum(-1, keepdims=True))
