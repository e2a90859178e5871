"""The ONNX graph against the plain numpy pass, on a small model with random weights."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file

from benchmarks.support.reference import NumpyDeberta
from receipts.local.entailment import build, open_session

WIDTH, WORDS = 128, 50
CONFIG = {
    "hidden_size": WIDTH,
    "num_attention_heads": 2,
    "num_hidden_layers": 2,
    "layer_norm_eps": 1e-7,
    "position_buckets": 16,
    "max_position_embeddings": 64,
}


def random_model(folder):
    rng = np.random.default_rng(0)
    tensors = {
        "deberta.embeddings.word_embeddings.weight": rng.normal(size=(WORDS, WIDTH)),
        "deberta.encoder.rel_embeddings.weight": rng.normal(size=(32, WIDTH)),
    }
    dense = {"pooler.dense": (WIDTH, WIDTH), "classifier": (3, WIDTH)}
    norms = ["deberta.embeddings", "deberta.encoder"]
    for layer in ("deberta.encoder.layer.0", "deberta.encoder.layer.1"):
        for part in ("self.query_proj", "self.key_proj", "self.value_proj", "output.dense"):
            dense[f"{layer}.attention.{part}"] = (WIDTH, WIDTH)
        dense[f"{layer}.intermediate.dense"] = (2 * WIDTH, WIDTH)
        dense[f"{layer}.output.dense"] = (WIDTH, 2 * WIDTH)
        norms += [f"{layer}.attention.output", f"{layer}.output"]
    for name, shape in dense.items():
        tensors[f"{name}.weight"] = rng.normal(size=shape) * 1.5 / shape[1] ** 0.5
        tensors[f"{name}.bias"] = rng.normal(size=shape[0]) / 10
    for name in norms:
        tensors[f"{name}.LayerNorm.weight"] = 1 + rng.normal(size=WIDTH) / 10
        tensors[f"{name}.LayerNorm.bias"] = rng.normal(size=WIDTH) / 10
    save_file({name: each.astype(np.float16) for name, each in tensors.items()}, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(CONFIG))


@pytest.mark.parametrize("length", [1, 3, 9, 33, 64])
def test_the_graph_agrees_with_plain_numpy(tmp_path, length):
    random_model(tmp_path)
    (tmp_path / "model.onnx").write_bytes(build(tmp_path))
    ids = np.random.default_rng(length).integers(WORDS, size=length)

    found = open_session(tmp_path / "model.onnx").run(None, {"ids": ids})[0][0]

    assert np.log(found) == pytest.approx(np.log(NumpyDeberta(tmp_path).probabilities(ids)), abs=0.08)
