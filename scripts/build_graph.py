"""Writes src/holdover/models/encoder.onnx: the ModernBERT graph, with its weights left in files beside it.

The graph ships with the package so that users need not install `onnx`. Run this after changing it, and raise the
recipe number in models/loader.py if the vectors change.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto, helper, numpy_helper

from holdover.models.embedder import MAX_TOKENS, STATE_LAYERS
from holdover.models.loader import MODEL
from holdover.models.weights import BLOCK, converted

GRAPH_FILE = Path(__file__).parent.parent / "src" / "holdover" / "models" / "encoder.onnx"
_CONTRIB = "com.microsoft"


def build_graph() -> ModelProto:
    """The encoder, from `tokens` and two additive masks to the first token's `vector` and the inner `states`."""
    config = json.loads(Path(hf_hub_download(MODEL, "config.json")).read_bytes())
    graph = _Encoder(dict(converted(Path(hf_hub_download(MODEL, "model.safetensors")))), config)
    state = graph.norm("tokens", "embeddings.norm")
    for layer in range(config["num_hidden_layers"]):
        state = graph.layer(state, layer)
        if layer + 1 in STATE_LAYERS:
            graph.nodes.append(helper.make_node("Identity", [state], [f"states{layer + 1}"]))
    graph.nodes.append(helper.make_node("Flatten", [graph.norm(state, "final_norm")], ["vector"]))

    width = config["hidden_size"]
    inputs = [
        helper.make_tensor_value_info("tokens", TensorProto.FLOAT, ["batch", "length", width]),
        helper.make_tensor_value_info("global_mask", TensorProto.FLOAT, ["batch", 1, "length", "length"]),
        helper.make_tensor_value_info("local_mask", TensorProto.FLOAT, ["batch", 1, "length", "length"]),
    ]
    outputs = [
        helper.make_tensor_value_info("vector", TensorProto.FLOAT, ["batch", width]),
        *(
            helper.make_tensor_value_info(f"states{each}", TensorProto.FLOAT, ["batch", "length", width])
            for each in STATE_LAYERS
        ),
    ]
    return helper.make_model(
        helper.make_graph(graph.nodes, "modernbert", inputs, outputs, list(graph.constants.values())),
        opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid(_CONTRIB, 1)],
        ir_version=9,
    )


class _Encoder:
    def __init__(self, weights: Mapping[str, NDArray[Any]], config: Mapping[str, Any]) -> None:
        self.weights, self.config = weights, config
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
        angles = np.outer(np.arange(MAX_TOKENS), self.config[f"{reach}_rope_theta"] ** (-np.arange(0, size, 2) / size))
        cos = self.constant(f"{reach}_cos", np.cos(angles).astype(np.float32))
        sin = self.constant(f"{reach}_sin", np.sin(angles).astype(np.float32))
        return self.op("RotaryEmbedding", [state, self.constant("first", np.array([0])), cos, sin], domain=_CONTRIB)

    def linear(self, state: str, name: str) -> str:
        outputs, blocks, _ = self.weights[name].shape
        operands = [state, self.weight(name), self.weight(f"{name}.scales")]
        shape = {"K": blocks * BLOCK, "N": outputs, "bits": 8, "block_size": BLOCK}
        return self.op("MatMulNBits", operands, domain=_CONTRIB, accuracy_level=4, **shape)

    def norm(self, state: str, name: str) -> str:
        return self.op("LayerNormalization", [state, self.weight(name)], epsilon=self.config["norm_eps"])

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

    def weight(self, name: str) -> str:
        array = self.weights[name]
        tensor = TensorProto(name=name, dims=array.shape, data_type=helper.np_dtype_to_tensor_dtype(array.dtype))
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value=f"{name}.bin")
        self.constants[name] = tensor
        return name


if __name__ == "__main__":
    GRAPH_FILE.write_bytes(build_graph().SerializeToString())
