"""From a model folder to the GGUF file that llama.cpp loads, once for each machine."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
from filelock import FileLock

from receipts.domain.base import digest_of
from receipts.domain.errors import UnavailableError
from receipts.llm.embedded.folder import Folder
from receipts.llm.embedded.models import Model
from receipts.llm.embedded.vocabulary import add_vocabulary
from receipts.llm.hub import model_cache

_FORMAT = 1
"""Raise it when the conversion changes, so that files made by the old one are not used."""


def gguf_file(model: Model) -> Path:
    if model.quantisation is None:
        return model.locate()
    stem = (model.repository or "folder").rpartition("/")[2]
    try:
        target = model_cache() / f"{stem}-{model.quantisation}-{digest_of(model.identity, _FORMAT)[:16]}.gguf"
        if not target.exists():
            with FileLock(target.with_suffix(".lock")):
                if not target.exists():
                    _convert_atomically(Folder(model.locate()), model.quantisation, target)
    except OSError as error:
        raise UnavailableError(
            f"could not store the converted model ({error}). Set RECEIPTS_CACHE to a folder with room."
        ) from error
    return target


def _convert_atomically(folder: Folder, quantisation: str, target: Path) -> None:
    partial = target.with_suffix(".partial")
    writer = gguf.GGUFWriter(partial, "llama")
    try:
        _add_shape(writer, folder.config)
        add_vocabulary(writer, folder)
        _add_weights(writer, folder, quantisation)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        partial.replace(target)
    finally:
        writer.close()
        partial.unlink(missing_ok=True)


def _add_shape(writer: Any, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_key_length(config["head_dim"])
    writer.add_value_length(config["head_dim"])
    writer.add_rope_dimension_count(config["head_dim"])
    writer.add_rope_freq_base(float(config["rope_theta"]))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])


def _add_weights(writer: Any, folder: Folder, quantisation: str) -> None:
    for name, source in _weight_names(folder):
        weight = folder.weight(source)
        if source.endswith(("q_proj.weight", "k_proj.weight")):
            # transformers rotates the two halves of a head; llama.cpp rotates neighbouring pairs.
            halves = weight.reshape(-1, 2, folder.config["head_dim"] // 2, weight.shape[1])
            weight = halves.swapaxes(1, 2).reshape(weight.shape)
        # The embeddings suffer most from rounding, so they keep 8 bits.
        kind = gguf.GGMLQuantizationType[quantisation if name.startswith("blk.") else "Q8_0"]
        if weight.ndim == 1 or weight.shape[1] % gguf.GGML_QUANT_SIZES[kind][0]:
            writer.add_tensor(f"{name}.weight", weight)
        else:
            writer.add_tensor(f"{name}.weight", gguf.quantize(weight, kind), raw_dtype=kind)


_LAYER = {
    "attn_norm": "input_layernorm",
    "attn_q": "self_attn.q_proj",
    "attn_k": "self_attn.k_proj",
    "attn_v": "self_attn.v_proj",
    "attn_output": "self_attn.o_proj",
    "ffn_norm": "post_attention_layernorm",
    "ffn_gate": "mlp.gate_proj",
    "ffn_up": "mlp.up_proj",
    "ffn_down": "mlp.down_proj",
}


def _weight_names(folder: Folder) -> Iterator[tuple[str, str]]:
    """llama.cpp's name for each weight, and that of transformers."""
    yield "token_embd", "model.embed_tokens.weight"
    for layer in range(folder.config["num_hidden_layers"]):
        for name, source in _LAYER.items():
            yield f"blk.{layer}.{name}", f"model.layers.{layer}.{source}.weight"
    yield "output_norm", "model.norm.weight"
    if folder.output_weight_name == "lm_head.weight":
        yield "output", "lm_head.weight"
