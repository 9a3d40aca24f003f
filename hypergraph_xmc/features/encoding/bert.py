"""BERT's forward pass in torch, for encoders that are published without an ONNX file."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from hypergraph_xmc.features.encoding.packages import require
from hypergraph_xmc.runtime.errors import InputError

_PLAIN_BERT = {"model_type": "bert", "hidden_act": "gelu", "position_embedding_type": "absolute"}


def fastest_precision() -> torch.dtype:
    """Choose 16 bits only where the processor multiplies them itself, as emulation is slow."""
    is_native = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)
    return torch.bfloat16 if is_native() else torch.float32


class Bert:
    """Maps rows of tokens, which have no padding, to the last layer's state of each token."""

    def __init__(self, file: Path, config: dict[str, Any]) -> None:
        if any(config.get(key, usual) != usual for key, usual in _PLAIN_BERT.items()):
            raise InputError(
                f"The encoder in {file.parent} has no ONNX file, and only a plain BERT runs "
                "without one. Export it to onnx/model.onnx in a folder, and give that folder."
            )
        self._layers = config["num_hidden_layers"]
        self._heads = config["num_attention_heads"]
        self._epsilon = config.get("layer_norm_eps", 1e-12)
        precision = fastest_precision()
        self._weights = {
            name.removeprefix("bert."): weight.to(precision)
            for name, weight in require("safetensors.torch").load_file(file).items()
        }

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        """Return an array of texts × tokens × dimension."""
        threads = torch.get_num_threads()
        torch.set_num_threads(1)  # The pool's threads each run their own batch.
        try:
            return self._states(torch.from_numpy(tokens)).float().numpy()
        finally:
            torch.set_num_threads(threads)

    @torch.inference_mode()
    def _states(self, tokens: Tensor) -> Tensor:
        states = self._embed(tokens)
        for number in range(self._layers):
            layer = f"encoder.layer.{number}"
            attended = self._attend(f"{layer}.attention.self", states)
            states = self._add(f"{layer}.attention.output", attended, states)
            widened = functional.gelu(self._linear(f"{layer}.intermediate.dense", states))
            states = self._add(f"{layer}.output", widened, states)
        return states

    def _embed(self, tokens: Tensor) -> Tensor:
        words = self._weights["embeddings.word_embeddings.weight"][tokens]
        places = self._weights["embeddings.position_embeddings.weight"][: tokens.shape[1]]
        first_sentence = self._weights["embeddings.token_type_embeddings.weight"][0]
        return self._normalise("embeddings.LayerNorm", words + (places + first_sentence))

    def _attend(self, name: str, states: Tensor) -> Tensor:
        queries, keys, values = (
            self._linear(f"{name}.{role}", states).unflatten(2, (self._heads, -1)).transpose(1, 2)
            for role in ("query", "key", "value")
        )
        attended = functional.scaled_dot_product_attention(queries, keys, values)
        return attended.transpose(1, 2).flatten(2)

    def _add(self, name: str, update: Tensor, states: Tensor) -> Tensor:
        total = self._linear(f"{name}.dense", update).add_(states)
        return self._normalise(f"{name}.LayerNorm", total)

    def _linear(self, name: str, states: Tensor) -> Tensor:
        return functional.linear(states, *self._weight_and_bias(name))

    def _normalise(self, name: str, states: Tensor) -> Tensor:
        weight, bias = self._weight_and_bias(name)
        return functional.layer_norm(states, weight.shape, weight, bias, self._epsilon)

    def _weight_and_bias(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
