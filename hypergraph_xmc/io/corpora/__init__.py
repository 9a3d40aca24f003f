"""One reader for each format of corpora."""

from hypergraph_xmc.released_paths import forward

__getattr__ = forward("load_corpus", ".io.corpus_loading")
