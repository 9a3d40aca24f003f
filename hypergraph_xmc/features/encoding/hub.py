"""Finding an encoder in Hugging Face's cache, and fetching one that the user has named."""

import re
import shlex
from pathlib import Path

from hypergraph_xmc.features.encoding.folders import (
    DESCRIPTIONS,
    MODULES,
    NETWORK_FILES,
    QUANTISED,
    SAFETENSORS,
    TOKENIZER,
    further_weights,
)
from hypergraph_xmc.features.encoding.packages import require
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.errors import InputError

_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_SECONDS_TO_ANSWER = 10


def cached(name: str, revision: str = "main") -> Path | None:
    """Return the cache's folder for a revision, without using the network."""
    found = require("huggingface_hub").try_to_load_from_cache(name, TOKENIZER, revision=revision)
    return Path(found).parent if isinstance(found, str) else None


def cached_or_fetched(name: str) -> Path:
    """Return the cache's folder for a model. The folder's own name is the revision."""
    if not _NAME.fullmatch(name):
        raise InputError(
            f"The encoder {name!r} is neither a folder nor a full name on Hugging Face, such as "
            "sentence-transformers/all-MiniLM-L6-v2."
        )
    folder = cached(name)
    found = [file for file in NETWORK_FILES if folder and (folder / file).is_file()]
    # transformers fetches safetensors without the files that say how to pool them.
    if folder and found and (SAFETENSORS not in found[0] or (folder / MODULES).is_file()):
        return folder
    progress.note_once(f"Fetching the encoder {name} from Hugging Face. It is kept for later runs.")
    return _fetch(name)


def _fetch(name: str) -> Path:
    client = require("huggingface_hub")
    try:
        listing = client.model_info(name, timeout=_SECONDS_TO_ANSWER).siblings
        offered = {entry.rfilename for entry in listing}
        networks = [file for file in NETWORK_FILES if file in offered]
        with require("huggingface_hub.utils").disable_progress_bars():
            # The network comes last, so that a folder which has it is complete.
            others = [*DESCRIPTIONS, *map(further_weights, networks[:1])]
            networks = [*dict.fromkeys([*networks[:1], *{QUANTISED} & offered])]
            client.snapshot_download(name, allow_patterns=others)
            return Path(client.snapshot_download(name, allow_patterns=[*others, *networks]))
    except Exception as error:  # The client's errors have no common base across its versions.
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(
            f"The encoder {name} is not a folder, and could not be fetched from Hugging Face "
            f"({reason}). Check the name and the connection, or give a folder with its files."
        ) from error


def fetch_command(name: str, revision: str, file: str) -> str:
    """Return the shell command that downloads a revision, replacing any damaged copy."""
    patterns = file, further_weights(file), *DESCRIPTIONS
    wanted = [word for pattern in patterns for word in ("--include", pattern)]
    options = "--revision", revision, "--force-download"
    return shlex.join(["hf", "download", name, *wanted, *options])
