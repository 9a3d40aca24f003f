"""Reading graphs, corpora and named data sets, and writing results."""
