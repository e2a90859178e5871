"""Convert a model folder to the GGUF file that llama.cpp loads."""

from contextlib import closing
from pathlib import Path
from typing import Any

import gguf
from gguf import TokenType

from receipts.local.llama import USE_GGUF, Folder

_PROJECTIONS = ("self_attn.q", "self_attn.k", "self_attn.v", "self_attn.o", "mlp.gate", "mlp.up", "mlp.down")
_LAYER = ("input_layernorm", "post_attention_layernorm", *(f"{name}_proj" for name in _PROJECTIONS))
_SPLITTERS = {("Digits", "ByteLevel"): "smollm", ("ByteLevel",): "gpt-2"}
"""llama.cpp's names for the ways of splitting text that it shares with `tokenizers`."""


def write_gguf(folder: Folder, quantisation: str, target: Path) -> None:
    """Write the model to `target`, with a quantisation such as `Q8_0`."""
    with closing(gguf.GGUFWriter(target, "llama")) as writer:
        _add_shape(writer, folder.config)
        _add_vocabulary(writer, folder)
        _add_weights(writer, folder, quantisation)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()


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
    depth = folder.config["num_hidden_layers"]
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, depth)
    layers = [f"model.layers.{index}.{part}.weight" for index in range(depth) for part in _LAYER]
    ends = {"model.embed_tokens.weight", "model.norm.weight", folder.output_weight_name}
    for source in [*sorted(ends), *layers]:
        name, weight = names[source.removesuffix(".weight")], folder.weight(source)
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


def _add_vocabulary(writer: Any, folder: Folder) -> None:
    tokenizer, settings = folder.read_json("tokenizer.json"), folder.read_json("tokenizer_config.json")
    try:
        writer.add_tokenizer_pre(_splitter(tokenizer, folder))
        tokens, kinds = _tokens(tokenizer, folder.config["vocab_size"])
        merges = [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
        first, last = (_special(role, settings, folder, tokens) for role in ("bos", "eos"))
    except (LookupError, TypeError, ValueError) as error:
        raise folder.refusal(f"its tokeniser is damaged or does not fit config.json ({error!r})") from None
    writer.add_tokenizer_model("gpt2")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges(merges)
    writer.add_bos_token_id(first)
    writer.add_eos_token_id(last)
    writer.add_add_bos_token(bool(settings.get("add_bos_token")))
    template = folder.path / "chat_template.jinja"
    if text := template.read_text("utf-8") if template.is_file() else settings.get("chat_template"):
        writer.add_chat_template(text)


def _splitter(tokenizer: dict[str, Any], folder: Folder) -> str:
    splitter = tokenizer.get("pre_tokenizer") or {}
    steps = splitter.get("pretokenizers", [splitter])
    name = _SPLITTERS.get(tuple(step.get("type") for step in steps))
    altered = tokenizer.get("normalizer") or any(step.get("add_prefix_space") for step in steps)
    if name is None or altered or tokenizer["model"].get("type", "BPE") != "BPE":
        raise folder.refusal(f"its tokeniser is unlike SmolLM2's or GPT-2's. {USE_GGUF}")
    return name


def _tokens(tokenizer: dict[str, Any], size: int) -> tuple[list[str], list[int]]:
    tokens, kinds = [f"[PAD{index}]" for index in range(size)], [TokenType.UNUSED] * size
    for token, index in tokenizer["model"]["vocab"].items():
        tokens[index], kinds[index] = token, TokenType.NORMAL
    for added in tokenizer.get("added_tokens", []):
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = TokenType.CONTROL if added["special"] else TokenType.USER_DEFINED
    return tokens, [int(kind) for kind in kinds]


def _special(role: str, settings: dict[str, Any], folder: Folder, tokens: list[str]) -> int:
    if token := settings.get(f"{role}_token"):
        return tokens.index(token["content"] if isinstance(token, dict) else token)
    index = folder.config[f"{role}_token_id"]
    return int(index[0] if isinstance(index, list) else index)
