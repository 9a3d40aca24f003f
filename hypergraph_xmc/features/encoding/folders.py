"""Reading a folder in the layout of sentence-transformers. Only data is read, and never code."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from hypergraph_xmc.runtime.errors import InputError

TOKENIZER, CONFIG, SAFETENSORS = "tokenizer.json", "config.json", "model.safetensors"
MODULES, _POOLING, _LIMITS = "modules.json", "1_Pooling", "sentence_bert_config.json"
_PROMPTS, _TOKENIZER_SETTINGS = "config_sentence_transformers.json", "tokenizer_config.json"
SHARDS = f"{SAFETENSORS}.index.json"
DESCRIPTIONS = (
    *(TOKENIZER, _TOKENIZER_SETTINGS, "special_tokens_map.json", CONFIG),
    *(MODULES, f"*Pooling*/{CONFIG}", _LIMITS, _PROMPTS),
)
QUANTISED = "onnx/model_quantized.onnx"
# The first of these that a model has gives its vectors.
NETWORK_FILES = ("onnx/model.onnx", "model.onnx", QUANTISED, SAFETENSORS, SHARDS)
_POOLING_OF_FLAG = {
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_cls_token": "cls",
    "pooling_mode_lasttoken": "lasttoken",
}
_USUAL_LIMIT = 512


class Recipe(NamedTuple):
    """How a text becomes a vector, apart from the network itself.

    Attributes:
        pooling: How the states of its tokens become one vector.
        max_tokens: How many tokens are read.
        prompt, pools_prompt: What is put before the text, and whether its tokens are pooled too.
        lower_case: Whether the text is put into lower case first.
    """

    pooling: str
    max_tokens: int
    prompt: str
    pools_prompt: bool
    lower_case: bool


class ChangedError(InputError):
    """The files in a folder are not those that were recorded."""


def read_json(path: Path, convert: Callable[[Any], Any] = dict) -> Any:
    """Convert what a file holds. A file that is not there counts as empty."""
    try:
        return convert(json.loads(path.read_bytes()) if path.exists() else {})
    except (ValueError, TypeError, KeyError):
        raise InputError(f"The encoder's file {path} is damaged. Replace it.") from None


def network_file(folder: Path) -> str:
    """Choose the file to run."""
    file = next((file for file in NETWORK_FILES if (folder / file).is_file()), None)
    if file is None or not all(map(Path.is_file, _files_run(folder, file))):
        raise InputError(
            f"{folder} holds no encoder. It needs {TOKENIZER}, and either onnx/model.onnx or "
            f"{SAFETENSORS} with {CONFIG}."
        )
    return file


def further_weights(file: str) -> str:
    """Return the pattern of the files in which a large network keeps its weights."""
    return "model-*.safetensors" if file == SHARDS else f"{file}?data*"


def _files_run(folder: Path, file: str) -> list[Path]:
    """Return the files that determine the encoder's output: the network's `file` and others."""
    named = (file, TOKENIZER, CONFIG) if SAFETENSORS in file else (file, TOKENIZER)
    return [*map(folder.joinpath, named), *sorted(folder.glob(further_weights(file)))]


def checksums(folder: Path, file: str) -> list[str]:
    """Return one SHA-256 for the files that are run, without the further weights and with them."""
    total, found = hashlib.sha256(), []
    for path in _files_run(folder, file):
        with path.open("rb") as stream:
            total.update(hashlib.file_digest(stream, "sha256").digest())
        found.append(total.hexdigest())
    return [found[2 if SAFETENSORS in file else 1], found[-1]]


def recipe(folder: Path) -> Recipe:
    """Read the settings as sentence-transformers does. Refuse any that cannot be followed."""
    steps = read_json(folder / MODULES, _steps)
    pooling = read_json(folder / steps.get("Pooling", _POOLING) / CONFIG)
    if "Pooling" in steps and not pooling:
        raise InputError(f"The encoder in {folder} lacks {steps['Pooling']}/{CONFIG}.")
    flags = [key for key, is_set in pooling.items() if key.startswith("pooling_mode_") and is_set]
    modes = [_POOLING_OF_FLAG.get(flag, flag) for flag in flags]
    mode = " and ".join(modes) or str(pooling.get("pooling_mode", "mean"))
    unknown = {*steps, mode} - {"Transformer", "Pooling", "Normalize", *_POOLING_OF_FLAG.values()}
    if unknown:
        raise InputError(
            f"The encoder in {folder} uses {', '.join(sorted(unknown))}, which cannot be run. "
            "Choose one that only pools its tokens, or give your own vectors with --vectors."
        )
    own, prompts = read_json(folder / _LIMITS), read_json(folder / _PROMPTS)
    prompt = (prompts.get("prompts") or {}).get(prompts.get("default_prompt_name")) or ""
    limit = own.get("max_seq_length") or _token_limit(folder)
    pools_prompt = bool(pooling.get("include_prompt", True))
    return Recipe(mode, int(limit), str(prompt), pools_prompt, bool(own.get("do_lower_case")))


def _steps(modules: list[dict[str, Any]]) -> dict[str, str]:
    return {str(one["type"]).rpartition(".")[2]: str(one.get("path", "")) for one in modules}


def _token_limit(folder: Path) -> int:
    limits = (
        read_json(folder / _TOKENIZER_SETTINGS).get("model_max_length"),
        read_json(folder / CONFIG).get("max_position_embeddings"),
    )
    # A tokenizer without a limit has a huge number in its place.
    return min((one for one in limits if one and 0 < one < 1e6), default=_USUAL_LIMIT)
