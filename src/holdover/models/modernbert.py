"""Turns ModernBERT weights into an ONNX graph, so that no PyTorch is needed.

The graph takes token embeddings, not ids: the token table is most of the model, and stays on disk.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto, helper, numpy_helper

_CONTRIB = "com.microsoft"
# Eight-bit weights in blocks keep a cosine of 0.999 to the original; one scale per tensor gives only 0.94.
_BLOCK = 128


def build_graph(weights: Mapping[str, NDArray[np.float32]], config: Mapping[str, Any], max_tokens: int) -> ModelProto:
    """The encoder, from `tokens` and two additive attention masks to the first token's `vector`."""
    graph = _Encoder(weights, config, max_tokens)
    state = graph.norm("tokens", "embeddings.norm")
    for layer in range(config["num_hidden_layers"]):
        state = graph.layer(state, layer)
    graph.nodes.append(helper.make_node("Flatten", [graph.norm(state, "final_norm")], ["vector"]))

    width = config["hidden_size"]
    inputs = [
        helper.make_tensor_value_info("tokens", TensorProto.FLOAT, ["batch", "length", width]),
        helper.make_tensor_value_info("global_mask", TensorProto.FLOAT, ["batch", 1, "length", "length"]),
        helper.make_tensor_value_info("local_mask", TensorProto.FLOAT, ["batch", 1, "length", "length"]),
    ]
    output = helper.make_tensor_value_info("vector", TensorProto.FLOAT, ["batch", width])
    return helper.make_model(
        helper.make_graph(graph.nodes, "modernbert", inputs, [output], list(graph.constants.values())),
        opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid(_CONTRIB, 1)],
        ir_version=9,
    )


class _Encoder:
    def __init__(self, weights: Mapping[str, NDArray[np.float32]], config: Mapping[str, Any], max_tokens: int) -> None:
        self.weights, self.config, self.max_tokens = weights, config, max_tokens
        self.nodes: list[Any] = []
        self.constants: dict[str, TensorProto] = {}

    def layer(self, state: str, number: int) -> str:
        name = f"layers.{number}"
        reach = "local" if number % self.config["global_attn_every_n_layers"] else "global"
        normed = self.norm(state, f"{name}.attn_norm") if number else state
        query, key, value = self.split(self.linear(normed, f"{name}.attn.Wqkv"), 3)
        attended = self.op(
            "MultiHeadAttention",
            [self.rotate(query, reach), self.rotate(key, reach), value, "", "", f"{reach}_mask"],
            domain=_CONTRIB,
            num_heads=self.config["num_attention_heads"],
        )
        if number == self.config["num_hidden_layers"] - 1:  # only the first token's state is ever read
            first = self.constant("first", np.array([0]))
            state, attended = (self.op("Gather", [each, first], axis=1) for each in (state, attended))
        state = self.op("Add", [state, self.linear(attended, f"{name}.attn.Wo")])
        signal, gate = self.split(self.linear(self.norm(state, f"{name}.mlp_norm"), f"{name}.mlp.Wi"), 2)
        silu = self.op("QuickGelu", [signal], domain=_CONTRIB, alpha=1.0)
        return self.op("Add", [state, self.linear(self.op("Mul", [silu, gate]), f"{name}.mlp.Wo")])

    def rotate(self, state: str, reach: str) -> str:
        size = self.config["hidden_size"] // self.config["num_attention_heads"]
        angles = np.outer(
            np.arange(self.max_tokens), self.config[f"{reach}_rope_theta"] ** (-np.arange(0, size, 2) / size)
        )
        cos = self.constant(f"{reach}_cos", np.cos(angles).astype(np.float32))
        sin = self.constant(f"{reach}_sin", np.sin(angles).astype(np.float32))
        return self.op("RotaryEmbedding", [state, self.constant("first", np.array([0])), cos, sin], domain=_CONTRIB)

    def linear(self, state: str, name: str) -> str:
        weight = self.weights[f"{name}.weight"]
        outputs, inputs = weight.shape
        blocks = weight.reshape(outputs, -1, _BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2), 1e-12) / 127
        quantised = (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8)
        operands = [state, self.constant(name, quantised), self.constant(f"{name}.scales", scales)]
        return self.op(
            "MatMulNBits", operands, domain=_CONTRIB, K=inputs, N=outputs, bits=8, block_size=_BLOCK, accuracy_level=4
        )

    def norm(self, state: str, name: str) -> str:
        scale = self.constant(name, self.weights[f"{name}.weight"])
        return self.op("LayerNormalization", [state, scale], epsilon=self.config["norm_eps"])

    def split(self, state: str, count: int) -> list[str]:
        parts = [f"{state}.{part}" for part in range(count)]
        self.nodes.append(helper.make_node("Split", [state], parts, axis=-1, num_outputs=count))
        return parts

    def op(self, kind: str, inputs: list[str], **attributes: Any) -> str:
        output = f"{kind}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def constant(self, name: str, array: NDArray[Any]) -> str:
        self.constants[name] = numpy_helper.from_array(array, name)
        return name
