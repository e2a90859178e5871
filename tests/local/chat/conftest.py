import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import save_file

from receipts.local.chat import resolve

WIDTH, VOCABULARY = 64, 49_152
LAYER = {
    "self_attn.q_proj": (WIDTH, WIDTH),
    "self_attn.k_proj": (WIDTH // 2, WIDTH),
    "self_attn.v_proj": (WIDTH // 2, WIDTH),
    "self_attn.o_proj": (WIDTH, WIDTH),
    "mlp.gate_proj": (2 * WIDTH, WIDTH),
    "mlp.up_proj": (2 * WIDTH, WIDTH),
    "mlp.down_proj": (WIDTH, 2 * WIDTH),
}


@pytest.fixture
def config():
    return {
        "model_type": "llama",
        "hidden_size": WIDTH,
        "intermediate_size": 2 * WIDTH,
        "num_attention_heads": 2,
        "num_key_value_heads": 1,
        "num_hidden_layers": 1,
        "max_position_embeddings": 4096,
        "vocab_size": VOCABULARY,
        "rope_parameters": {"rope_type": "default", "rope_theta": 100_000},
        "tie_word_embeddings": False,
    }


@pytest.fixture
def tiny(tmp_path, monkeypatch, config):
    """A one-layer model of random weights with SmolLM2's tokeniser, and an empty cache to convert it into."""
    monkeypatch.setenv("RECEIPTS_CACHE", str(tmp_path / "cache"))
    folder, published = tmp_path / "my model", resolve("local:135m").locate()
    folder.mkdir()
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copyfile(published / name, folder / name)
    (folder / "config.json").write_text(json.dumps(config))
    shapes = {f"model.layers.0.{name}": shape for name, shape in LAYER.items()}
    shapes |= dict.fromkeys(["model.embed_tokens", "lm_head"], (VOCABULARY, WIDTH))
    random = np.random.default_rng(0)
    weights = {name: random.standard_normal(shape, np.float32) / 6 for name, shape in shapes.items()}
    for name in ("norm", "layers.0.input_layernorm", "layers.0.post_attention_layernorm"):
        weights[f"model.{name}"] = np.ones(WIDTH, np.float32)
    save_file({f"{name}.weight": weight for name, weight in weights.items()}, folder / "model.safetensors")
    return folder
