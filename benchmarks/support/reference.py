"""DeBERTa-v3's forward pass in plain numpy and 32-bit floats: what the ONNX graph is held against."""

import json
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from scipy.special import erf, softmax


class NumpyDeberta:
    def __init__(self, folder: Path):
        self.config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        tensors = load_file(folder / "model.safetensors")
        self.weights = {name.removeprefix("deberta."): t.astype(np.float32) for name, t in tensors.items()}
        self.layers = [f"encoder.layer.{index}" for index in range(self.config["num_hidden_layers"])]
        positions = self.norm(self.weights["encoder.rel_embeddings.weight"], "encoder.LayerNorm")
        # The positions' projections do not depend on the input, so they are made once here too.
        self.positions = {
            (layer, role): self.project(positions, layer, role)
            for layer in self.layers
            for role in ("query", "key")
        }

    def probabilities(self, ids):
        state = self.norm(self.weights["embeddings.word_embeddings.weight"][ids], "embeddings.LayerNorm")
        rows = self.position_rows(len(ids))
        for layer in self.layers:
            mixed = self.dense(self.attend(state, layer, rows), f"{layer}.attention.output.dense")
            state = self.norm(state + mixed, f"{layer}.attention.output.LayerNorm")
            wide = gelu(self.dense(state, f"{layer}.intermediate.dense"))
            state = self.norm(state + self.dense(wide, f"{layer}.output.dense"), f"{layer}.output.LayerNorm")
        return softmax(self.dense(gelu(self.dense(state[0], "pooler.dense")), "classifier"))

    def position_rows(self, length):
        buckets, longest = self.config["position_buckets"], self.config["max_position_embeddings"]
        middle = buckets // 2
        distance = np.arange(length)[:, None] - np.arange(length)
        size = np.abs(distance).clip(min=middle)
        far = middle + np.ceil((middle - 1) * np.log(size / middle) / np.log((longest - 1) / middle))
        bucket = np.where(size > middle, np.sign(distance) * far, distance)
        return (bucket + buckets).clip(0, 2 * buckets - 1).astype(int)

    def attend(self, state, layer, rows):
        query, key, value = (self.project(state, layer, role) for role in ("query", "key", "value"))
        tokens = np.arange(len(state))
        scores = query @ key.swapaxes(1, 2)
        scores += (query @ self.positions[layer, "key"].swapaxes(1, 2))[:, tokens[:, None], rows]
        scores += (key @ self.positions[layer, "query"].swapaxes(1, 2))[:, tokens, rows]
        mixed = softmax(scores / (3 * query.shape[2]) ** 0.5, axis=2) @ value
        return mixed.swapaxes(0, 1).reshape(state.shape)

    def project(self, state, layer, role):
        projected = self.dense(state, f"{layer}.attention.self.{role}_proj")
        return projected.reshape(len(state), self.config["num_attention_heads"], -1).swapaxes(0, 1)

    def dense(self, state, name):
        return state @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def norm(self, state, name):
        spread = np.sqrt(state.var(axis=-1, keepdims=True) + self.config["layer_norm_eps"])
        centred = state - state.mean(axis=-1, keepdims=True)
        return centred / spread * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]


def gelu(state):
    return 0.5 * state * (1 + erf(state / 2**0.5))
