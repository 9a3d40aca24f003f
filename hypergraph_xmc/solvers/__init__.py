"""Linear and low-rank solvers for sparse features."""
