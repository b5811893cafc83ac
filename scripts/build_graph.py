"""Writes encoder.onnx and reranker.onnx in src/holdover/models: the graphs, with their weights left in other files.

The graphs ship with the package so that users need not install `onnx`. Run this after changing one, and raise its
recipe number in models/loader.py if the vectors or the converted files change.
"""

from pathlib import Path

import numpy as np
from graph_parts import CONTRIB, Graph
from onnx import ModelProto, helper

from holdover.models.embedder import STATE_LAYERS
from holdover.models.loader import MODEL, RERANKER
from holdover.models.runtime import MAX_TOKENS
from holdover.models.weights import embedder_weights, reranker_weights

FOLDER = Path(__file__).parent.parent / "src" / "holdover" / "models"
_MASK = ["batch", 1, "length", "length"]


def build_encoder() -> ModelProto:
    """From `tokens` and two additive masks to the first token's `vector` and the inner `states`."""
    graph = _ModernBert(MODEL, embedder_weights)
    state = graph.norm("tokens", "embeddings.norm")
    for layer in range(graph.config["num_hidden_layers"]):
        state = graph.layer(state, layer)
        if layer + 1 in STATE_LAYERS:
            graph.nodes.append(helper.make_node("Identity", [state], [f"states{layer + 1}"]))
    graph.nodes.append(helper.make_node("Flatten", [graph.norm(state, "final_norm")], ["vector"]))

    width = graph.config["hidden_size"]
    states = ["batch", "length", width]
    outputs = {"vector": ["batch", width]} | {f"states{each}": states for each in STATE_LAYERS}
    return graph.model("modernbert", {"tokens": states, "global_mask": _MASK, "local_mask": _MASK}, outputs)


def build_reranker() -> ModelProto:
    """From a pair's `tokens` and an additive mask to its `score`."""
    graph = _Roberta(RERANKER, reranker_weights)
    length = graph.op("Shape", ["tokens"], start=1, end=2)
    positions = graph.op("Slice", [graph.weight("positions"), graph.constant("first", np.array([0])), length])
    state = graph.add_and_norm("tokens", positions, "embeddings")
    for layer in range(graph.config["num_hidden_layers"]):
        state = graph.layer(state, layer)
    pooled = graph.op("Tanh", [graph.dense(state, "classifier.dense")])
    graph.nodes.append(helper.make_node("Flatten", [graph.dense(pooled, "classifier.out_proj")], ["score"]))

    inputs = {"tokens": ["batch", "length", graph.config["hidden_size"]], "mask": _MASK}
    return graph.model("xlm-roberta", inputs, {"score": ["batch", 1]})


class _ModernBert(Graph):
    def layer(self, state: str, number: int) -> str:
        name = f"layers.{number}"
        reach = "local" if number % self.config["global_attn_every_n_layers"] else "global"
        normed = self.norm(state, f"{name}.attn_norm") if number else state
        query, key, value = self.split(self.linear(normed, f"{name}.attn.Wqkv"), 3)
        attended = self.attend(self.rotate(query, reach), self.rotate(key, reach), value, f"{reach}_mask")
        if number == self.config["num_hidden_layers"] - 1:  # only the first token's state is ever read
            state, attended = self.first_token(state), self.first_token(attended)
        state = self.op("Add", [state, self.linear(attended, f"{name}.attn.Wo")])
        signal, gate = self.split(self.linear(self.norm(state, f"{name}.mlp_norm"), f"{name}.mlp.Wi"), 2)
        silu = self.op("QuickGelu", [signal], domain=CONTRIB, alpha=1.0)
        return self.op("Add", [state, self.linear(self.op("Mul", [silu, gate]), f"{name}.mlp.Wo")])

    def rotate(self, state: str, reach: str) -> str:
        size = self.config["hidden_size"] // self.config["num_attention_heads"]
        angles = np.outer(np.arange(MAX_TOKENS), self.config[f"{reach}_rope_theta"] ** (-np.arange(0, size, 2) / size))
        cos = self.constant(f"{reach}_cos", np.cos(angles).astype(np.float32))
        sin = self.constant(f"{reach}_sin", np.sin(angles).astype(np.float32))
        return self.op("RotaryEmbedding", [state, self.constant("first", np.array([0])), cos, sin], domain=CONTRIB)

    def norm(self, state: str, name: str) -> str:
        return self.op("LayerNormalization", [state, self.weight(name)], epsilon=self.config["norm_eps"])


class _Roberta(Graph):
    def layer(self, state: str, number: int) -> str:
        name = f"encoder.layer.{number}"
        query, key, value = (self.dense(state, f"{name}.attention.self.{part}") for part in ("query", "key", "value"))
        attended = self.attend(query, key, value, "mask")
        if number == self.config["num_hidden_layers"] - 1:  # only the first token's state is ever read
            state, attended = self.first_token(state), self.first_token(attended)
        attended = self.dense(attended, f"{name}.attention.output.dense")
        state = self.add_and_norm(state, attended, f"{name}.attention.output")
        inner = self.op("Gelu", [self.dense(state, f"{name}.intermediate.dense")], domain=CONTRIB)
        return self.add_and_norm(state, self.dense(inner, f"{name}.output.dense"), f"{name}.output")

    def dense(self, state: str, name: str) -> str:
        return self.op("Add", [self.linear(state, name), self.weight(f"{name}.bias")])

    def add_and_norm(self, state: str, change: str, name: str) -> str:
        scale, bias = self.weight(f"{name}.LayerNorm"), self.weight(f"{name}.LayerNorm.bias")
        total = self.op("Add", [state, change])
        return self.op("LayerNormalization", [total, scale, bias], epsilon=self.config["layer_norm_eps"])


GRAPHS = {"encoder.onnx": build_encoder, "reranker.onnx": build_reranker}

if __name__ == "__main__":
    for file, build in GRAPHS.items():
        (FOLDER / file).write_bytes(build().SerializeToString())
