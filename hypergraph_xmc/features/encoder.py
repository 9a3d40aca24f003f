"""Vectors of texts from a pretrained sentence encoder."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hypergraph_xmc.features.encoding import folders, hub
from hypergraph_xmc.features.encoding.network import POOLINGS, Network, load_network
from hypergraph_xmc.features.passages import passages_of
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import maybe, optional, plain, size, stored
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.checks import check_integer
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.files import PathLike

FOLDER_VARIABLE = "HXMC_ENCODER"
# A long text is read in passages, up to about this many tokens in all.
_TOKENS_PER_TEXT, _MOST_PASSAGES, _USUAL_CHARACTERS_PER_TOKEN = 4096, 16, 4
_FEWEST_TOKENS = 4
# Texts are truncated to this many characters per token before tokenising. That is four times the
# length of an English token, so the truncation rarely loses a token.
_CHARACTERS_PER_TOKEN = 20
_TEXTS_TOKENISED_AT_ONCE = 2048
# A batch of this size keeps the processor's arithmetic units busy and still fits in its cache.
_TOKENS_PER_BATCH = 1024
_LEAST_COSINE = 0.99
_PROBES = (
    "Which wine goes well with bread and cheese?",
    "My order has not arrived, and I would like my money back.",
    "The report compares the growth of three economies between 1990 and 2020.",
    "A woman of 64 came to the clinic with a fever and a pain in her chest.",
)
_memory: ContextVar[dict[str, np.ndarray] | None] = ContextVar("encodings", default=None)


def _can_be_run(encoder: "SentenceEncoder") -> bool:
    is_known = encoder.file in folders.NETWORK_FILES and encoder.pooling in POOLINGS
    return is_known and encoder.max_tokens >= _FEWEST_TOKENS and encoder.passages >= 1


@stored(
    "sentence-encoder",
    rule=_can_be_run,
    name=plain(str),
    revision=maybe(plain(str)),
    checksum=plain(str),
    file=plain(str),
    pooling=plain(str),
    max_tokens=plain(int),
    dimension=size("dimension"),
    prompt=optional(plain(str)),
    pools_prompt=optional(plain(bool)),
    lower_case=optional(plain(bool)),
    passages=optional(plain(int)),
)
@dataclass(frozen=True)
class SentenceEncoder:
    """A reference to a pretrained encoder, which runs it on texts. Get one from `named`.

    It identifies the encoder's files but holds no weights.

    Attributes:
        name: The name on Hugging Face, or the absolute path of a folder.
        revision: The commit on Hugging Face, or None for a folder.
        checksum: The SHA-256 of the files that are run, which identifies any copy of them.
        file: The network's file within the folder.
        pooling, max_tokens, prompt, pools_prompt, lower_case: As in `Recipe`.
        dimension: The length of a vector.
        passages: A text of too many tokens gets the mean vector of up to this many passages. With
            1, only its start is read.
    """

    name: str
    revision: str | None
    checksum: str
    file: str
    pooling: str
    max_tokens: int
    dimension: int
    prompt: str = ""
    pools_prompt: bool = True
    lower_case: bool = False
    passages: int = 1

    @classmethod
    def named(cls, name_or_folder: PathLike, max_tokens: int | None = None) -> "SentenceEncoder":
        """Open a folder, or a model from Hugging Face, which is fetched unless it is cached.

        `max_tokens` lowers the encoder's own limit.
        """
        name, revision = os.fspath(name_or_folder), None
        if name and os.path.isdir(os.path.expanduser(name)):
            folder = Path(name).expanduser().resolve()
            name = str(folder)
        else:
            folder = hub.cached_or_fetched(name)
            revision = folder.name
        file, recipe = folders.network_file(folder), folders.recipe(folder)
        if max_tokens is not None:
            limit = check_integer("max_tokens", max_tokens, _FEWEST_TOKENS)
            recipe = recipe._replace(max_tokens=min(limit, recipe.max_tokens))
        file = _quickest(folder, file, recipe)
        checksum = folders.checksums(folder, file)[-1]
        dimension = load_network(folder, file, checksum, recipe).dimension
        most = int(np.clip(_TOKENS_PER_TEXT // recipe.max_tokens, 2, _MOST_PASSAGES))
        return cls(
            name, revision, checksum, file, dimension=dimension, passages=most, **recipe._asdict()
        )

    def encode(self, texts: Sequence[str], pool: Pool) -> np.ndarray:
        """Return a float32 row of length 1 for each text, or a row of zeros for an empty one."""
        network = self._network()
        vectors = np.zeros((len(texts), self.dimension), np.float32)
        rows_of = defaultdict(list)
        for row, text in enumerate(texts):
            if text and not text.isspace():
                rows_of[text].append(row)
        distinct = sorted(rows_of, key=len)
        with progress.stage("encoding texts", len(distinct)) as report:

            def encoded_batch(batch: list[tuple[str, np.ndarray]]) -> np.ndarray:
                report(len(batch) * len(some) / len(passages))
                return network.vectors(np.stack([tokens for _, tokens in batch]))

            for start in range(0, len(distinct), _TEXTS_TOKENISED_AT_ONCE):
                some = distinct[start : start + _TEXTS_TOKENISED_AT_ONCE]
                passages = [(text, one) for text in some for one in self._passages(text, network)]
                parts = list(_batches(passages))
                for batch, found in zip(parts, pool.map(encoded_batch, parts), strict=True):
                    for (text, tokens), vector in zip(batch, found, strict=True):
                        vectors[rows_of[text]] += len(tokens) * vector
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)

    def _passages(self, text: str, network: Network) -> list[np.ndarray]:
        """Return a text's tokens or, if there are too many, those of passages from all over it."""
        tokens = network.tokens(self._cut(text))
        if len(tokens) < self.max_tokens or self.passages == 1:
            return [tokens]
        passages = list(passages_of(text, _USUAL_CHARACTERS_PER_TOKEN * self.max_tokens))
        places = np.linspace(0, len(passages) - 1, min(self.passages, len(passages)), dtype=int)
        return [network.tokens(self._cut(passages[place])) for place in places]

    def _cut(self, text: str) -> str:
        start = text.lstrip()[: self.max_tokens * _CHARACTERS_PER_TOKEN].rstrip()
        return start.encode(errors="replace").decode()  # Tokenizers refuse a lone surrogate.

    def _network(self) -> Network:
        """Load the files that have the recorded checksum from a local folder. Never download."""
        problem = "is not on this machine"
        recipe = folders.Recipe(*(getattr(self, name) for name in folders.Recipe._fields))
        for folder in self._folders():
            try:
                return load_network(folder, self.file, self.checksum, recipe)
            except OSError:
                continue
            except folders.ChangedError:
                problem = f"differs from the one in {folder}"
        remedy = f"Set {FOLDER_VARIABLE} to a copy of the folder that the model was trained with."
        if self.revision:
            command = hub.fetch_command(self.name, self.revision, self.file)
            remedy = f"Set {FOLDER_VARIABLE} to a folder with its files, or fetch them: {command}"
        raise InputError(f"The encoder that this model needs, {self.name}, {problem}. {remedy}")

    def _folders(self) -> Iterator[Path]:
        if copy := os.environ.get(FOLDER_VARIABLE):
            yield Path(copy).expanduser()
        if self.revision is None:
            yield Path(self.name)
        elif folder := hub.cached(self.name, self.revision):
            yield folder


def _quickest(folder: Path, file: str, recipe: folders.Recipe) -> str:
    """Choose the quantised network if its vectors are nearly those of `file`."""
    if file == folders.QUANTISED or not (folder / folders.QUANTISED).is_file():
        return file

    def probed(file: str) -> np.ndarray:
        network = load_network(folder, file, folders.checksums(folder, file)[-1], recipe)
        return np.array([network.vectors(network.tokens(text)[None])[0] for text in _PROBES])

    cosine = np.sum(probed(file) * probed(folders.QUANTISED)) / len(_PROBES)
    return folders.QUANTISED if cosine >= _LEAST_COSINE else file


def _batches(tokenised: Iterable[tuple[str, np.ndarray]]) -> Iterator[list[tuple[str, np.ndarray]]]:
    """Group texts that have the same number of tokens, so that no work is spent on padding."""
    by_length = defaultdict(list)
    for text, tokens in tokenised:
        if len(tokens):
            by_length[len(tokens)].append((text, tokens))
    for length, group in by_length.items():
        count = max(1, _TOKENS_PER_BATCH // length)
        for start in range(0, len(group), count):
            yield group[start : start + count]


@contextmanager
def remembering() -> Iterator[None]:
    """Cache the vectors of texts within the block. The block must use only one encoder."""
    token = _memory.set({} if (outer := _memory.get()) is None else outer)
    try:
        yield
    finally:
        _memory.reset(token)


def encoded(encoder: SentenceEncoder, texts: Sequence[str], pool: Pool) -> np.ndarray:
    """Return the texts' vectors. Within `remembering`, only uncached texts are encoded."""
    if (memory := _memory.get()) is None or not texts:
        return encoder.encode(texts, pool)
    if new := [text for text in texts if text not in memory]:
        memory.update(zip(new, encoder.encode(new, pool), strict=True))
    return np.array([memory[text] for text in texts])
