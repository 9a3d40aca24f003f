"""Sampling random walks, context pairs and negatives, and scheduling them in blocks."""
