"""A document as sentences and passages, and the boilerplate that many documents share."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.names import positions_of
from hypergraph_xmc.features.counting import count_known, rows_with

_SENTENCE_END = re.compile(r"(?<=[.!?؟।])\s+|(?<=[。！？])|\n")
_SAMPLE = 200
# A sentence is boilerplate only if it is in this share of the distinct texts, and in this many.
_LEAST_SHARE, _FEWEST_TEXTS = 0.25, 5
# Pearson's χ² from which a sentence tells of a label. Chance reaches it once in 100,000 pairs.
_TELLING = 20


def sentences_of(text: str) -> list[str]:
    """Return the sentences and lines of a text.

    Example:
        >>> sentences_of("It costs 1.5 euros. Really?  Yes")
        ['It costs 1.5 euros.', 'Really?', 'Yes']
    """
    return list(filter(None, map(str.strip, _SENTENCE_END.split(text))))


def passages_of(text: str, length: int, joined: int | None = None) -> Iterator[str]:
    """Yield passages of up to `length` characters. A longer sentence is divided.

    Sentences share a passage as long as it stays within `joined`, which by default is `length`.
    """
    run = ""
    for sentence in sentences_of(text):
        if run and len(run) + 1 + len(sentence) > (joined or length):
            yield run
            run = ""
        start = 0
        while (left := len(sentence) - start) > length:
            even = start + left // -(-left // length)
            stop = max(sentence.rfind(" ", (start + even) // 2, even + 1), 0) or even
            yield sentence[start:stop].strip()
            start = stop
        run = f"{run} {sentence[start:]}".strip()
    if run:
        yield run


def opening(text: str, length: int = 200) -> str:
    """Return the start of a text, on one line."""
    line = " ".join(text.split(maxsplit=length)[:length])
    return line if len(line) <= length else f"{line[: length - 1]}…"


def boilerplate_of(texts: Sequence[str], labels: csr_array) -> tuple[str, ...]:
    """Return the sentences that many texts share, and that say nothing of their labels."""
    sample = dict.fromkeys(texts[:: 1 + len(texts) // _SAMPLE])
    uses = Counter(sentence for text in sample for sentence in {*sentences_of(text)})
    fewest = max(_FEWEST_TEXTS, _LEAST_SHARE * len(sample))
    if not (shared := sorted(sentence for sentence in uses if uses[sentence] >= fewest)):
        return ()
    holders = count_known(map(sentences_of, texts), positions_of(shared)).sign()
    both = (holders.T @ labels).tocoo()
    own, theirs = rows_with(holders)[both.row] / len(texts), labels.mean(axis=0)[both.col]
    spreads = (own * (1 - own) * theirs * (1 - theirs)).clip(1e-9)
    scores = len(texts) * (both.data / len(texts) - own * theirs) ** 2 / spreads
    return tuple(np.delete(np.array(shared, object), both.row[scores > _TELLING]))


def without(texts: tuple[str, ...], boilerplate: Sequence[str]) -> tuple[str, ...]:
    """Remove the boilerplate from each text that has anything else."""
    if not (unwanted := {*boilerplate}):
        return texts
    kept = ([one for one in sentences_of(text) if one not in unwanted] for text in texts)
    return tuple("\n".join(own) or text for own, text in zip(kept, texts, strict=True))
