"""Read a Llama model folder, to score text with it or convert it to GGUF for llama.cpp."""

import json
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import TokenType
from numpy.typing import NDArray

from receipts.domain.errors import InputError

Floats = NDArray[np.float32]
Past = list[tuple[Floats, Floats]]
"""Each layer's keys and values for the tokens read so far."""

USE_GGUF = "Convert it with llama.cpp and pass the .gguf file"
_TOKENS_AT_ONCE = 256
_SETTINGS_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")
_WIDTHS = ("hidden_size", "intermediate_size", "max_position_embeddings", "vocab_size")
_SIZES = (*_WIDTHS, "num_attention_heads", "num_hidden_layers")
_PLAIN_LLAMA = {"hidden_act": "silu", "attention_bias": False, "mlp_bias": False, "quantization_config": None}


@dataclass(frozen=True)
class Folder:
    """A model as transformers saves it. What cannot be used raises InputError."""

    path: Path

    def refusal(self, cause: str) -> InputError:
        return InputError(f"cannot use the model folder {self.path}: {cause}")

    def read_json(self, name: str) -> dict[str, Any]:
        try:
            content = json.loads((self.path / name).read_bytes())
        except FileNotFoundError:
            remedy = "Save both the model and its tokenizer there with save_pretrained()"
            raise self.refusal(f"it has no {name}. {remedy}") from None
        except (OSError, ValueError) as error:
            raise self.refusal(f"{name} cannot be read ({error})") from None
        if not isinstance(content, dict):
            raise self.refusal(f"{name} is not a JSON object")
        return content

    @cached_property
    def config(self) -> dict[str, Any]:
        """Return the checked settings, with the defaults of transformers filled in."""
        config = self.read_json("config.json")
        if config.get("model_type") != "llama":
            raise self.refusal(f"its model_type is {config.get('model_type')!r}, not 'llama'. {USE_GGUF}")
        if missing := [key for key in _SIZES if not isinstance(config.get(key), int) or config[key] < 1]:
            raise self.refusal(f"config.json needs a positive whole number for {', '.join(missing)}")
        rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
        unusual = [key for key, usual in _PLAIN_LLAMA.items() if config.get(key, usual) != usual]
        if rope.get("rope_type", rope.get("type", "default")) != "default":
            unusual.append("rope scaling")
        if unusual:
            raise self.refusal(f"its setting of {', '.join(unusual)} is not supported. {USE_GGUF}")
        defaults = {
            "num_key_value_heads": config["num_attention_heads"],
            "head_dim": config["hidden_size"] // config["num_attention_heads"],
            "rope_theta": rope.get("rope_theta", 10_000),
            "rms_norm_eps": 1e-6,
        }
        return defaults | {key: value for key, value in config.items() if value is not None}

    @cached_property
    def weight_files(self) -> list[Path]:
        names = {"model.safetensors"}
        if not (self.path / "model.safetensors").is_file():
            if not (self.path / "model.safetensors.index.json").is_file():
                raise self.refusal("it has no model.safetensors (merge an adapter into its base model first)")
            names = set(self.read_json("model.safetensors.index.json").get("weight_map", {}).values())
        if missing := sorted(name for name in names if not (self.path / name).is_file()):
            raise self.refusal(f"it has no {', '.join(missing)}")
        return [self.path / name for name in sorted(names)]

    def files(self) -> list[Path]:
        """Return every file that bears on the model's replies, or refuse a folder that cannot be used."""
        _ = self.config
        for name in ("tokenizer.json", "tokenizer_config.json"):
            if not (self.path / name).is_file():
                self.read_json(name)
        return [path for name in _SETTINGS_FILES if (path := self.path / name).is_file()] + self.weight_files

    def weight(self, name: str) -> Floats:
        import ml_dtypes  # noqa: F401 (teaches numpy bfloat16)

        if name not in self._files_by_weight:
            raise self.refusal(f"its weights lack {name}")
        return np.asarray(self._files_by_weight[name].get_tensor(name), dtype=np.float32)

    @property
    def output_weight_name(self) -> str:
        tied = self.config.get("tie_word_embeddings", "lm_head.weight" not in self._files_by_weight)
        return "model.embed_tokens.weight" if tied else "lm_head.weight"

    @cached_property
    def _files_by_weight(self) -> dict[str, Any]:
        from safetensors import SafetensorError, safe_open

        try:
            opened: list[Any] = [safe_open(path, framework="numpy") for path in self.weight_files]
        except (SafetensorError, OSError) as error:
            raise self.refusal(f"its weights cannot be read ({error})") from None
        return {name: file for file in opened for name in file.keys()}  # noqa: SIM118 (not a dict)


class Llama:
    """The model in numpy. It scores a whole text at once, where llama.cpp needs a request for each token."""

    def __init__(self, folder: Folder) -> None:
        self._config, self._output_name = folder.config, folder.output_weight_name
        self._weight = cache(folder.weight)
        self._after = lru_cache(maxsize=1)(self._read_prefix)  # The options of a question share a prefix.

    def logprobs(self, prefix: Sequence[int], tokens: Sequence[int]) -> list[float]:
        """Return each token's log-probability, given the prefix (not empty) and the tokens before it."""
        from scipy.special import log_softmax

        before, past = self._after(tuple(prefix))
        found = []
        for chunk in _chunks(tokens):
            states, past = self._read(chunk, past)
            logits = np.vstack([before[-1], states[:-1]]) @ self._weight(self._output_name).T
            found += log_softmax(logits, axis=1)[np.arange(len(chunk)), chunk].tolist()
            before = states
        return found

    def _read_prefix(self, prefix: tuple[int, ...]) -> tuple[Floats, Past]:
        past: Past = []
        for chunk in _chunks(prefix):
            states, past = self._read(chunk, past)
        return states, past

    def _read(self, tokens: list[int], past: Past) -> tuple[Floats, Past]:
        """Return the tokens' final states, and the past with these tokens added."""
        start, width = past[0][0].shape[2] if past else 0, self._config["head_dim"]
        positions = np.arange(start, length := start + len(tokens))
        angles = np.outer(positions, float(self._config["rope_theta"]) ** (-np.arange(0, width, 2) / width))
        turn = (np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32))
        mask = np.where(np.arange(length) > positions[:, None], np.float32("-inf"), np.float32(0))
        states, kept = self._weight("model.embed_tokens.weight")[tokens], []
        for index in range(self._config["num_hidden_layers"]):
            layer = f"model.layers.{index}"
            normed = self._norm(states, f"{layer}.input_layernorm")
            queries, keys, values = (self._heads(normed, f"{layer}.self_attn.{x}_proj") for x in "qkv")
            queries, keys = _rotate(queries, *turn), _rotate(keys, *turn)
            if past:
                old_keys, old_values = past[index]
                keys, values = np.concatenate([old_keys, keys], 2), np.concatenate([old_values, values], 2)
            kept.append((keys, values))
            states = states + self._linear(_attend(queries, keys, values, mask), f"{layer}.self_attn.o_proj")
            states = states + self._feed_forward(states, layer)
        return self._norm(states, "model.norm"), kept

    def _linear(self, states: Floats, name: str) -> Floats:
        return states @ self._weight(f"{name}.weight").T

    def _norm(self, states: Floats, name: str) -> Floats:
        scale = np.sqrt(np.mean(states**2, axis=1, keepdims=True) + self._config["rms_norm_eps"])
        return np.asarray(states / scale * self._weight(f"{name}.weight"))

    def _heads(self, states: Floats, name: str) -> Floats:
        """Project the states, with the axes: key-value head, head within it, token, width."""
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
