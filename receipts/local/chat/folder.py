"""A Hugging Face model folder of the Llama architecture: checked, then read."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from receipts.domain.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_SETTINGS_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")
_SIZES = (
    "hidden_size",
    "intermediate_size",
    "num_attention_heads",
    "num_hidden_layers",
    "max_position_embeddings",
    "vocab_size",
)
_PLAIN_LLAMA = {"hidden_act": "silu", "attention_bias": False, "mlp_bias": False, "quantization_config": None}


@dataclass(frozen=True)
class Folder:
    path: Path

    def refusal(self, cause: str) -> InputError:
        return InputError(f"cannot use the model folder {self.path}: {cause}")

    def read_json(self, name: str) -> dict[str, Any]:
        try:
            content = json.loads((self.path / name).read_bytes())
        except FileNotFoundError:
            raise self.refusal(
                f"it has no {name}. Save both the model and its tokenizer there with save_pretrained()"
            ) from None
        except (OSError, ValueError) as error:
            raise self.refusal(f"{name} cannot be read ({error})") from None
        if not isinstance(content, dict):
            raise self.refusal(f"{name} is not a JSON object")
        return content

    @cached_property
    def config(self) -> dict[str, Any]:
        """With the defaults of transformers filled in, whichever of its versions saved the folder."""
        config = self.read_json("config.json")
        elsewhere = "Convert it with llama.cpp and pass the .gguf file"
        if config.get("model_type") != "llama":
            raise self.refusal(f"its model_type is {config.get('model_type')!r}, not 'llama'. {elsewhere}")
        if missing := [key for key in _SIZES if not isinstance(config.get(key), int) or config[key] < 1]:
            raise self.refusal(f"config.json needs a positive whole number for {', '.join(missing)}")
        rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
        unusual = [key for key, usual in _PLAIN_LLAMA.items() if config.get(key, usual) != usual]
        if rope.get("rope_type", rope.get("type", "default")) != "default":
            unusual.append("rope scaling")
        if unusual:
            raise self.refusal(f"its setting of {', '.join(unusual)} is not supported. {elsewhere}")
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
        """Every file that bears on the model's replies."""
        for name in ("tokenizer.json", "tokenizer_config.json"):
            if not (self.path / name).is_file():
                self.read_json(name)
        return [path for name in _SETTINGS_FILES if (path := self.path / name).is_file()] + self.weight_files

    def weight(self, name: str) -> "NDArray[np.float32]":
        import ml_dtypes  # noqa: F401 (teaches numpy bfloat16)
        import numpy as np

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
