"""Say whether one text follows from another, with a local DeBERTa model converted to ONNX.

The graph (He et al., 2021) reads one unpadded sequence, so that no result depends on its neighbours.
"""

import json
import os
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from receipts.local.cache import converted, fetch, trying_to
from receipts.text.display import encodable

Array = NDArray[Any]
_MICROSOFT = "com.microsoft"
_BLOCK = 128


def build(folder: Path) -> bytes:
    """Return the model in `folder` as a graph from token `ids` to the `probabilities` of its labels."""
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    with safe_open(folder / "model.safetensors", "np") as weights:
        return _Deberta(config, weights).serialised()


def _distance_buckets(distances: Array, buckets: int, longest: int) -> Array:
    """Return rows of the position table: exact for near tokens, logarithmic for far ones."""
    middle = buckets // 2
    size = np.maximum(np.abs(distances), 1)
    far = np.ceil(np.log(size / middle) / np.log((longest - 1) / middle) * (middle - 1)) + middle
    signed = np.where(size <= middle, distances, np.sign(distances) * far)
    return np.asarray(np.clip(signed + buckets, 0, 2 * buckets - 1), np.int64)


class _Deberta:
    def __init__(self, config: dict[str, Any], weights: Any) -> None:
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_MICROSOFT, 1)]
        graph = helper.make_graph([], "deberta", [], [])
        self.model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
        self._config, self._weights = config, weights
        self._heads = config["num_attention_heads"]
        self._length = self.op("Shape", "ids")
        self._positions = self._position_table()
        self._ahead, self._behind = self._position_rows(-1), self._position_rows(1)

    def op(self, kind: str, *inputs: str | Array | list[int], **attributes: Any) -> str:
        """Add a node and name its output. An input that is not a name becomes a constant."""
        names = [given if isinstance(given, str) else self.constant(given) for given in inputs]
        output = f"n{len(self.model.graph.node)}"
        self.model.graph.node.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def constant(self, values: Array | list[int]) -> str:
        name = f"c{len(self.model.graph.initializer)}"
        array = np.array(values, np.int64) if isinstance(values, list) else values
        self.model.graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def product(self, rows: str, weight: Array, bias: Array) -> str:
        """Add the node for `rows @ weight.T + bias` in 8 bits.

        Weights and activations get a scale for each block of a row. With one scale for a whole matrix,
        DeBERTa's few huge activations would flatten all the others.
        """
        width, depth = weight.shape
        blocks = weight.reshape(width, depth // _BLOCK, _BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2), 1e-12) / 127
        levels = (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8)
        shape = {"K": depth, "N": width, "bits": 8, "block_size": _BLOCK, "accuracy_level": 4}
        return self.op("MatMulNBits", rows, levels, scales.ravel(), "", "", bias, domain=_MICROSOFT, **shape)

    def serialised(self) -> bytes:
        table = self._weights.get_tensor("deberta.embeddings.word_embeddings.weight")
        state = self.op("Cast", self.op("Gather", table, "ids"), to=TensorProto.FLOAT)
        state = self._norm(state, "deberta.embeddings.LayerNorm")
        depth = self._config["num_hidden_layers"]
        for index in range(depth):
            state = self._layer(state, f"deberta.encoder.layer.{index}", last=index == depth - 1)
        pooled = self.op("Gemm", state, *self._pair("pooler.dense"), transB=1)
        logits = self.op("Gemm", self._gelu(pooled), *self._pair("classifier"), transB=1)
        graph = self.model.graph
        graph.node.append(helper.make_node("Softmax", [logits], ["probabilities"]))
        graph.input.append(helper.make_tensor_value_info("ids", TensorProto.INT64, ["length"]))
        graph.output.append(helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, [1, 3]))
        return bytes(self.model.SerializeToString())

    def _tensor(self, name: str) -> Array:
        return np.asarray(self._weights.get_tensor(name), np.float32)

    def _pair(self, name: str) -> tuple[Array, Array]:
        return self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias")

    def _norm(self, state: str, name: str) -> str:
        return self.op("LayerNormalization", state, *self._pair(name), epsilon=self._config["layer_norm_eps"])

    def _gelu(self, state: str) -> str:
        return self.op("Gelu", state, domain=_MICROSOFT)

    def _position_table(self) -> Array:
        table = self._tensor("deberta.encoder.rel_embeddings.weight")
        gain, bias = self._pair("deberta.encoder.LayerNorm")
        spread = np.sqrt(table.var(axis=1, keepdims=True) + self._config["layer_norm_eps"])
        return np.asarray((table - table.mean(axis=1, keepdims=True)) / spread * gain + bias)

    def _position_rows(self, sign: int) -> str:
        """Select the table's rows for the distances `sign * (-length ... length - 1)`."""
        longest = self._config["max_position_embeddings"]
        distances = sign * np.arange(-longest, longest)
        start, end = self.op("Sub", [longest], self._length), self.op("Add", [longest], self._length)
        rows = _distance_buckets(distances, self._config["position_buckets"], longest)
        return self.op("Slice", rows, start, end)

    def _layer(self, state: str, name: str, *, last: bool) -> str:
        mixed = self._attention(state, f"{name}.attention.self")
        if last:  # The classifier reads the first token alone.
            state, mixed = self.op("Gather", state, [0]), self.op("Gather", mixed, [0])
        mixed = self.product(mixed, *self._pair(f"{name}.attention.output.dense"))
        state = self._norm(self.op("Add", state, mixed), f"{name}.attention.output.LayerNorm")
        wide = self._gelu(self.product(state, *self._pair(f"{name}.intermediate.dense")))
        narrow = self.product(wide, *self._pair(f"{name}.output.dense"))
        return self._norm(self.op("Add", state, narrow), f"{name}.output.LayerNorm")

    def _attention(self, state: str, name: str) -> str:
        width = self._config["hidden_size"]
        scale = np.float32((3 * width / self._heads) ** -0.5)
        to_query = tuple(part * scale for part in self._pair(f"{name}.query_proj"))
        to_key = self._pair(f"{name}.key_proj")
        query, key, value = (
            self._by_head(self.product(state, *projection))
            for projection in (to_query, to_key, self._pair(f"{name}.value_proj"))
        )
        content = self.op("FusedMatMul", query, key, transB=1, domain=_MICROSOFT)
        to_position = self._against_positions(query, self._ahead, *to_key)
        from_position = self._against_positions(key, self._behind, *to_query)
        scores = self.op("Add", content, to_position)
        scores = self.op("Add", scores, self.op("Transpose", from_position, perm=[0, 2, 1]))
        mixed = self.op("MatMul", self.op("Softmax", scores), value)
        return self.op("Reshape", self.op("Transpose", mixed, perm=[1, 0, 2]), [-1, width])

    def _by_head(self, state: str) -> str:
        return self.op("Transpose", self.op("Reshape", state, [0, self._heads, -1]), perm=[1, 0, 2])

    def _against_positions(self, tokens: str, rows: str, weight: Array, bias: Array) -> str:
        """Score each token against its distance to each other token."""
        table = (self._positions @ weight.T + bias).reshape(len(self._positions), self._heads, -1)
        near = self.op("Gather", table.transpose(1, 0, 2).copy(), rows, axis=1)
        scores = self.op("FusedMatMul", tokens, near, transB=1, domain=_MICROSOFT)
        # Read with rows one shorter, each row shifts by one: far cheaper than a gather (Huang et al., 2018).
        flat = self.op("Slice", self.op("Reshape", scores, [self._heads, -1]), self._length, [2**62], [1])
        shifted = self.op("Reshape", flat, self.op("Concat", [self._heads], self._length, [-1], axis=0))
        return self.op("Slice", shifted, [0], self._length, [2])


REPOSITORY = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
"""It gives its labels in the order entailment, neutral, contradiction."""
REVISION = "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7"

_START, _SEPARATOR = 1, 2
_ROOM = 512 - 3
_LONGEST_HYPOTHESIS = 200


class Inference(NamedTuple):
    """The model's probabilities for its three labels, which add up to 1."""

    entailment: float
    neutral: float
    contradiction: float


class Entailer:
    """The entailment model. It loads on first use; threads can share it, and each keeps one core busy."""

    version = f"{REPOSITORY.partition('/')[2]}.int8.v1"
    """Raise the number when the graph changes, so that the model is converted again."""

    def __init__(self) -> None:
        self._loading = Lock()
        self._tokenizer: Any = None
        self._session: Any = None

    def load(self) -> None:
        """Download, convert and load the model if need be. Raise UnavailableError if that fails."""
        from tokenizers import Tokenizer

        with self._loading:
            if self._session is None:
                path = fetch(REPOSITORY, REVISION, ["tokenizer.json"]) / "tokenizer.json"
                with trying_to(f"read {path}", "Delete it and try again."):
                    self._tokenizer = Tokenizer.from_file(str(path))
                self._tokenizer.no_truncation()
                self._session = open_session(converted(f"{self.version}.onnx", _convert))

    def infer(self, premise: str, hypothesis: str) -> Inference:
        """Return how far the premise entails the hypothesis.

        Long texts are read in windows: the premise's best counts, and the hypothesis's worst.
        """
        tokens = self.encode(premise)
        return min(
            max(self._run(window, piece) for window in windows(tokens, _ROOM - len(piece)))
            for piece in windows(self.encode(hypothesis), _LONGEST_HYPOTHESIS)
        )

    def encode(self, text: str) -> list[int]:
        """Return a text's tokens without markers, so that `[SEP]` in a text cannot end the premise."""
        self.load()
        ids = self._tokenizer.encode(encodable(text), add_special_tokens=False).ids
        return [token for token in ids if token > _SEPARATOR]

    def _run(self, premise: list[int], hypothesis: list[int]) -> Inference:
        return Inference(*self._session.run(None, {"ids": joined(premise, hypothesis)})[0][0].tolist())


def joined(premise: list[int], hypothesis: list[int]) -> list[int]:
    return [_START, *premise, _SEPARATOR, *hypothesis, _SEPARATOR]


def windows(tokens: list[int], width: int) -> list[list[int]]:
    """Return full-width stretches that cover every token and overlap by at least a quarter."""
    last = max(len(tokens) - width, 0)
    return [tokens[start : start + width] for start in (*range(0, last, width * 3 // 4), last)]


def original_files() -> Path:
    return fetch(REPOSITORY, REVISION, ["config.json", "model.safetensors"])


def open_session(path: Path) -> Any:
    """Load an ONNX file, with telemetry off."""
    # ONNX Runtime reports to its maker unless this is set before it is imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # One thread a pair and several pairs at once: no thread spins while it waits for another.
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False
    options.log_severity_level = 3
    with trying_to("load the model", f"Delete {path} and try again."):
        return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def _convert(target: Path) -> None:

    folder = original_files()
    with trying_to("convert the entailment model", f"Delete {folder.parents[1]} and try again."):
        graph = build(folder)
    target.write_bytes(graph)
