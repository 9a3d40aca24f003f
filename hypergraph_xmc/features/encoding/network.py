"""An encoder in memory: from a text to tokens, and from tokens to vectors."""

import json
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from hypergraph_xmc.features.encoding import folders
from hypergraph_xmc.features.encoding.packages import require
from hypergraph_xmc.runtime.errors import InputError

Transform = Callable[[np.ndarray], np.ndarray]
# Vectors are scaled to length 1, so a sum serves for a mean.
POOLINGS: dict[str, Transform] = {
    "mean": lambda states: states.mean(axis=1, dtype=np.float32),
    "mean_sqrt_len_tokens": lambda states: states.sum(axis=1, dtype=np.float32),
    "weightedmean": lambda states: np.arange(1, states.shape[1] + 1, dtype=np.float32) @ states,
    "max": lambda states: states.max(axis=1).astype(np.float32),
    "cls": lambda states: states[:, 0].astype(np.float32),
    "lasttoken": lambda states: states[:, -1].astype(np.float32),
}


class Network:
    """A tokenizer, a transformer and a pooling. Several threads may use it at once."""

    def __init__(self, folder: Path, file: str, recipe: folders.Recipe) -> None:
        self._tokenizer = _tokenizer(folder / folders.TOKENIZER, recipe.max_tokens)
        self._transformer, self._recipe = _transformer(folder, file), recipe
        _, _, self.dimension = self._transformer(self.tokens("a")[None]).shape
        # The prompt's tokens are followed by a special one that belongs to the text.
        is_skipped = recipe.prompt and not recipe.pools_prompt
        self._skipped = len(self.tokens("")) - 1 if is_skipped else 0

    def tokens(self, text: str) -> np.ndarray:
        """Return the numbers of a text's first tokens."""
        text = (self._recipe.prompt + text).strip()
        text = text.lower() if self._recipe.lower_case else text
        return np.array(self._tokenizer.encode(text).ids, np.int64)

    def vectors(self, tokens: np.ndarray) -> np.ndarray:
        """Return a vector of length 1 for each row of tokens."""
        states = self._transformer(tokens)[:, min(self._skipped, tokens.shape[1] - 1) :]
        vectors = POOLINGS[self._recipe.pooling](states)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)


@lru_cache(maxsize=4)
def load_network(folder: Path, file: str, checksum: str, recipe: folders.Recipe) -> Network:
    """Load the files in a folder, if they have this checksum."""
    # A model of format 2 has a checksum that leaves out any further weights.
    if checksum not in folders.checksums(folder, file):
        raise folders.ChangedError(f"The encoder in {folder} has changed.")
    try:
        return Network(folder, file, recipe)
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
    if folders.SAFETENSORS not in file:
        return _Onnx(folder / file)
    from hypergraph_xmc.features.encoding.pytorch import Pytorch  # Importing torch takes seconds.

    return Pytorch(folder)


class _Onnx:
    """Runs an ONNX file, from rows of tokens without padding to their last layer's states."""

    def __init__(self, file: Path) -> None:
        runtime = require("onnxruntime")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1  # The pool's threads each run their own batch.
        options.log_severity_level = 4  # Errors are raised, so they need not be printed too.
        self._session = runtime.InferenceSession(str(file), options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._output = self._session.get_outputs()[0].name
        self._scales_by_batch = b"DynamicQuantize" in file.read_bytes()

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        """Return an array of texts × tokens × dimension."""
        if self._scales_by_batch:
            # A dynamically quantised network takes its scales from the whole batch, so texts in one
            # batch would affect each other's vectors.
            return np.concatenate([self._run(row[None]) for row in tokens])
        return self._run(tokens)

    def _run(self, tokens: np.ndarray) -> np.ndarray:
        known = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.zeros_like(tokens),
        }
        inputs = {name: values for name, values in known.items() if name in self._inputs}
        return self._session.run([self._output], inputs)[0]
