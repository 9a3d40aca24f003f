"""The graphs and corpora that can be loaded by name."""
