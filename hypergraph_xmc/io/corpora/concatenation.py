"""Concatenating several corpora, each of which has its own label columns."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.matrices import with_width
from hypergraph_xmc.data.names import first_spellings, positions_of, sorted_names
from hypergraph_xmc.io.corpora.sparse_text import spelled_like
from hypergraph_xmc.runtime.errors import InputError


def concatenated(parts: Sequence[Corpus]) -> Corpus:
    """Return the examples of all parts in order. Labels are matched by their ids."""
    first = parts[0]
    if len({(part.features is None, part.texts is None) for part in parts}) > 1:
        raise InputError("Files that are read together must all hold text, or all hold features.")
    if any(part.vocabulary or part.vectors is not None for part in parts):
        raise InputError("Give the vocabulary and the vectors for the whole, not for each part.")
    parts = [first, *(spelled_like(part, first.label_ids) for part in parts[1:])]
    pairs = (zip(part.label_ids, part.label_names, strict=True) for part in parts)
    name_of = dict(chain.from_iterable(pairs))
    respelled = first_spellings(name_of)
    are_alike = all(part.label_ids == first.label_ids for part in parts)
    ids = first.label_ids if are_alike else sorted_names(name_of.keys() - respelled.keys())
    column = positions_of(ids)

    def moved(part: Corpus) -> csr_array:
        places = np.array([column[respelled.get(label, label)] for label in part.label_ids], int)
        own = part.labels
        return csr_array((own.data, places[own.indices], own.indptr), (own.shape[0], len(ids)))

    width = max(part.n_features for part in parts)
    blocks = [with_width(part.features, width) for part in parts if part.features is not None]
    have_ids = all(part.example_ids is not None for part in parts)
    return Corpus(
        sparse.vstack(blocks) if blocks else None,
        sparse.vstack(list(map(moved, parts))),
        tuple(map(name_of.__getitem__, ids)),
        ids,
        None if first.texts is None else tuple(chain(*(part.texts or () for part in parts))),
        tuple(chain(*(part.example_ids or () for part in parts))) if have_ids else None,
        tuple(chain(*(part.notes for part in parts))),
        lists_labels=all(part.lists_labels or not part.n_labels for part in parts),
    )
