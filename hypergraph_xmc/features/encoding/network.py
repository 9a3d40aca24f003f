"""An encoder in memory: from a text to tokens, and from tokens to vectors."""

import json
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from hypergraph_xmc.features.encoding import folders
from hypergraph_xmc.features.encoding.onnx import Onnx
from hypergraph_xmc.features.encoding.packages import require
from hypergraph_xmc.runtime.errors import InputError

Transform = Callable[[np.ndarray], np.ndarray]
POOLINGS: dict[str, Transform] = {
    "mean": lambda states: states.mean(axis=1, dtype=np.float32),
    "cls": lambda states: states[:, 0].astype(np.float32),
}


class Network:
    """A tokenizer, a transformer and a pooling. Several threads may use it at once."""

    def __init__(self, folder: Path, file: str, pooling: str, max_tokens: int) -> None:
        self._tokenizer = _tokenizer(folder / folders.TOKENIZER, max_tokens)
        self._transformer = _transformer(folder, file)
        self._pooling = POOLINGS[pooling]
        _, _, self.dimension = self._transformer(self.tokens("a")[None]).shape

    def tokens(self, text: str) -> np.ndarray:
        """Return the numbers of a text's first tokens."""
        return np.array(self._tokenizer.encode(text).ids, np.int64)

    def vectors(self, tokens: np.ndarray) -> np.ndarray:
        """Return a vector of length 1 for each row of tokens."""
        vectors = self._pooling(self._transformer(tokens))
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)


@lru_cache(maxsize=4)
def load_network(folder: Path, file: str, checksum: str, pooling: str, max_tokens: int) -> Network:
    """Load the files in a folder, if they have this checksum."""
    if folders.checksum(folder, file) != checksum:
        raise folders.ChangedError(f"The encoder in {folder} has changed.")
    try:
        return Network(folder, file, pooling, max_tokens)
    except InputError:
        raise
    except Exception as error:  # Each library has its own errors for a file that it cannot use.
        raise InputError(f"The encoder in {folder} cannot be run: {error}") from error


def _tokenizer(file: Path, max_tokens: int) -> Any:
    # The limits are set in the JSON, which is the same for all versions of the library.
    truncation = {"max_length": max_tokens, "strategy": "LongestFirst", "stride": 0}
    limits = {"padding": None, "truncation": truncation | {"direction": "Right"}}
    description = json.dumps(folders.read_json(file) | limits)
    return require("tokenizers").Tokenizer.from_str(description)


def _transformer(folder: Path, file: str) -> Transform:
    if file != folders.SAFETENSORS:
        return Onnx(folder / file)
    from hypergraph_xmc.features.encoding.pytorch import Pytorch  # Importing torch takes seconds.

    return Pytorch(folder)
