"""Figures of embeddings in the disk."""
