"""Turns the weights of a BERT or XLM-R encoder into an 8-bit ONNX graph for one text at a time.

The graph starts from word vectors: their table is most of a multilingual model, and outside the
graph it can be mapped into memory and shared by all processes.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Floats = NDArray[np.float32]
_FUSED = "com.microsoft"
# Without VNNI, x86 adds pairs of products in 16 bits, and 2 * 255 * 64 is the most that fits.
_WEIGHT_STEPS = 64
_LEAST_PEAK = 1e-6


def quantised(rows: Floats, steps: int) -> tuple[NDArray[np.int8], Floats]:
    """Whole numbers within ±`steps`, and the scale of each row."""
    scales = np.maximum(np.abs(rows).max(axis=1), 1e-12) / np.float32(steps)
    return np.rint(rows / scales[:, None]).astype(np.int8), scales


def encoder(
    weight: Callable[[str], Floats],
    config: Mapping[str, Any],
    *,
    first_position: int,
    head: Sequence[str],
) -> onnx.ModelProto:
    """Gives a state for each token, or one score if `head` names the two layers of a classifier."""
    graph = _Graph(weight, config)
    states = graph.embeddings(first_position)
    for number in range(config["num_hidden_layers"]):
        states = graph.layer(states, f"encoder.layer.{number}")
    if head:
        states = graph.classifier(states, *head)
    return graph.model(states)


class _Graph:
    def __init__(self, weight: Callable[[str], Floats], config: Mapping[str, Any]) -> None:
        self.weight = weight
        self.width: int = config["hidden_size"]
        self.heads: int = config["num_attention_heads"]
        self.epsilon = float(config.get("layer_norm_eps", 1e-12))
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(value, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def stored(self, name: str) -> str:
        return self.constant(self.weight(name))

    def node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        output = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def embeddings(self, first_position: int) -> str:
        places = self.weight("embeddings.position_embeddings.weight")[first_position:]
        types = self.stored("embeddings.token_type_embeddings.weight")
        placed = self.node("Add", "words", self.node("Gather", self.constant(places), "positions"))
        return self.norm(placed, self.node("Gather", types, "types"), "embeddings.LayerNorm")

    def layer(self, states: str, name: str) -> str:
        attended = self.attention(states, f"{name}.attention.self")
        mixed = self.dense(attended, f"{name}.attention.output.dense")
        states = self.norm(mixed, states, f"{name}.attention.output.LayerNorm")
        wide = self.node("Gelu", self.dense(states, f"{name}.intermediate.dense"), domain=_FUSED)
        narrow = self.dense(wide, f"{name}.output.dense")
        return self.norm(narrow, states, f"{name}.output.LayerNorm")

    def attention(self, states: str, name: str) -> str:
        def joined(kind: str) -> Floats:
            parts = ("query", "key", "value")
            return np.concatenate([self.weight(f"{name}.{part}.{kind}") for part in parts])

        weights, scales = quantised(joined("weight"), _WEIGHT_STEPS)
        whole, scale, zero = outputs = [f"{states}.{part}" for part in ("whole", "scale", "zero")]
        self.nodes.append(helper.make_node("DynamicQuantizeLinear", [states], outputs))
        inputs = [whole, self.constant(weights.T), self.constant(joined("bias"))]
        inputs += [scale, self.constant(scales), "", zero]
        return self.node("QAttention", *inputs, num_heads=self.heads, domain=_FUSED)

    def dense(self, states: str, name: str) -> str:
        # Each token is scaled apart, or a few with huge values would leave the rest no precision.
        peaks = self.node("ReduceMax", self.node("Abs", states), axes=[-1])
        peaks = self.node("Max", peaks, self.constant(np.array([_LEAST_PEAK], np.float32)))
        weights, scales = quantised(self.weight(f"{name}.weight"), _WEIGHT_STEPS)
        inputs = self.node("Div", states, peaks), self.constant(weights.T), self.constant(scales)
        product = self.node("DynamicQuantizeMatMul", *inputs, domain=_FUSED)
        return self.node("Add", self.node("Mul", product, peaks), self.stored(f"{name}.bias"))

    def norm(self, states: str, skipped: str, name: str) -> str:
        inputs = self.stored(f"{name}.weight"), self.stored(f"{name}.bias")
        total = self.node("Add", states, skipped)
        return self.node("LayerNormalization", total, *inputs, epsilon=self.epsilon)

    def classifier(self, states: str, inner: str, outer: str) -> str:
        def exact(values: str, name: str) -> str:
            inputs = self.stored(f"{name}.weight"), self.stored(f"{name}.bias")
            return self.node("Gemm", values, *inputs, transB=1)

        first = self.node("Gather", states, self.constant(np.array(0, np.int64)), axis=1)
        return exact(self.node("Tanh", exact(first, inner)), outer)

    def model(self, output: str) -> onnx.ModelProto:
        inputs = [
            helper.make_tensor_value_info("words", TensorProto.FLOAT, [1, "tokens", self.width]),
            helper.make_tensor_value_info("positions", TensorProto.INT64, [1, "tokens"]),
            helper.make_tensor_value_info("types", TensorProto.INT64, [1, "tokens"]),
        ]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        return helper.make_model(
            helper.make_graph(self.nodes, "encoder", inputs, outputs, self.constants),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
            ir_version=8,
        )
