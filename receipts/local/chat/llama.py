"""Llama's forward pass in numpy. It scores a whole text at once, where the server needs a request a token."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from receipts.local.chat.folder import Folder

Floats = NDArray[np.float32]

_TOKENS_AT_ONCE = 256


@dataclass(frozen=True)
class Past:
    """What the model has read so far."""

    keys_and_values: tuple[tuple[Floats, Floats], ...] = ()
    length: int = 0
    last_state: Floats | None = None


class Llama:
    def __init__(self, folder: Folder) -> None:
        self._config = folder.config
        self._weight = cache(folder.weight)
        self._output_name = folder.output_weight_name
        self._last_prefix: tuple[tuple[int, ...], Past] = ((), Past())

    def logprobs(self, prefix: Sequence[int], tokens: Sequence[int]) -> list[float]:
        """Of each token, given the prefix (at least one token) and the tokens before it."""
        past, found = self._after(tuple(prefix)), []
        for chunk in _chunks(tokens):
            before = past.last_state
            assert before is not None
            states, past = self._read(chunk, past)
            logits = np.vstack([before, states[:-1]]) @ self._weight(self._output_name).T
            logits -= logits.max(axis=1, keepdims=True)
            chosen = logits[np.arange(len(chunk)), chunk]
            found += (chosen - np.log(np.exp(logits, out=logits).sum(axis=1))).tolist()
        return found

    def _after(self, prefix: tuple[int, ...]) -> Past:
        """The last prefix is kept, since the options of one question share it."""
        known, past = self._last_prefix
        if known != prefix:
            past = Past()
            for chunk in _chunks(prefix):
                _, past = self._read(chunk, past)
            self._last_prefix = (prefix, past)
        return past

    def _read(self, tokens: list[int], past: Past) -> tuple[Floats, Past]:
        length, width = past.length + len(tokens), self._config["head_dim"]
        positions = np.arange(past.length, length)
        angles = np.outer(positions, float(self._config["rope_theta"]) ** (-np.arange(0, width, 2) / width))
        turn = (np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32))
        mask = np.where(np.arange(length) > positions[:, None], np.float32("-inf"), np.float32(0))
        states, kept = self._weight("model.embed_tokens.weight")[tokens], []
        for index in range(self._config["num_hidden_layers"]):
            layer = f"model.layers.{index}"
            normed = self._norm(states, f"{layer}.input_layernorm")
            queries, keys, values = (self._heads(normed, f"{layer}.self_attn.{x}_proj") for x in "qkv")
            queries, keys = _rotate(queries, *turn), _rotate(keys, *turn)
            if past.length:
                old_keys, old_values = past.keys_and_values[index]
                keys, values = np.concatenate([old_keys, keys], 2), np.concatenate([old_values, values], 2)
            kept.append((keys, values))
            states = states + self._linear(_attend(queries, keys, values, mask), f"{layer}.self_attn.o_proj")
            states = states + self._feed_forward(states, layer)
        states = self._norm(states, "model.norm")
        return states, Past(tuple(kept), length, states[-1])

    def _linear(self, states: Floats, name: str) -> Floats:
        return states @ self._weight(f"{name}.weight").T

    def _norm(self, states: Floats, name: str) -> Floats:
        scale = np.sqrt(np.mean(states**2, axis=1, keepdims=True) + self._config["rms_norm_eps"])
        return np.asarray(states / scale * self._weight(f"{name}.weight"))

    def _heads(self, states: Floats, name: str) -> Floats:
        """Axes: key-value head, head within it, token, width."""
        shape = (len(states), self._config["num_key_value_heads"], -1, self._config["head_dim"])
        return self._linear(states, name).reshape(shape).transpose(1, 2, 0, 3)

    def _feed_forward(self, states: Floats, layer: str) -> Floats:
        normed = self._norm(states, f"{layer}.post_attention_layernorm")
        half = self._linear(normed, f"{layer}.mlp.gate_proj") / 2
        gate = half * (1 + np.tanh(half))  # SiLU, in a form that cannot overflow
        return self._linear(gate * self._linear(normed, f"{layer}.mlp.up_proj"), f"{layer}.mlp.down_proj")


def _chunks(tokens: Sequence[int]) -> list[list[int]]:
    return [list(tokens[start : start + _TOKENS_AT_ONCE]) for start in range(0, len(tokens), _TOKENS_AT_ONCE)]


def _rotate(heads: Floats, cos: Floats, sin: Floats) -> Floats:
    first, second = np.split(heads, 2, axis=-1)
    return np.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)


def _attend(queries: Floats, keys: Floats, values: Floats, mask: Floats) -> Floats:
    scores = (queries * queries.shape[-1] ** -0.5) @ keys.swapaxes(2, 3)
    scores += mask
    scores -= scores.max(axis=-1, keepdims=True)
    np.exp(scores, out=scores)
    mixed = (scores @ values) / scores.sum(axis=-1, keepdims=True)
    return np.asarray(mixed.transpose(2, 0, 1, 3).reshape(len(mask), -1))
