"""What the graphs in build_graph.py are made of."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto, helper, numpy_helper

from holdover.models.weights import BLOCK, Files

CONTRIB = "com.microsoft"

Shapes = dict[str, list[str | int]]


class Graph:
    def __init__(self, model: str, convert: Callable[[Path], Files]) -> None:
        self.config = json.loads(Path(hf_hub_download(model, "config.json")).read_bytes())
        self.weights = dict(convert(Path(hf_hub_download(model, "model.safetensors"))))
        self.nodes: list[Any] = []
        self.constants: dict[str, TensorProto] = {}

    def model(self, name: str, inputs: Shapes, outputs: Shapes) -> ModelProto:
        ends = (
            [helper.make_tensor_value_info(each, TensorProto.FLOAT, shape) for each, shape in shapes.items()]
            for shapes in (inputs, outputs)
        )
        return helper.make_model(
            helper.make_graph(self.nodes, name, *ends, list(self.constants.values())),
            opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid(CONTRIB, 1)],
            ir_version=9,
        )

    def attend(self, query: str, key: str, value: str, mask: str) -> str:
        heads = self.config["num_attention_heads"]
        return self.op("MultiHeadAttention", [query, key, value, "", "", mask], domain=CONTRIB, num_heads=heads)

    def first_token(self, state: str) -> str:
        return self.op("Gather", [state, self.constant("first", np.array([0]))], axis=1)

    def linear(self, state: str, name: str) -> str:
        outputs, blocks, _ = self.weights[name].shape
        operands = [state, self.weight(name), self.weight(f"{name}.scales")]
        shape = {"K": blocks * BLOCK, "N": outputs, "bits": 8, "block_size": BLOCK}
        return self.op("MatMulNBits", operands, domain=CONTRIB, accuracy_level=4, **shape)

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
