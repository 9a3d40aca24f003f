"""Dividing a network by moving its nodes, for communities and for coarse embeddings."""
