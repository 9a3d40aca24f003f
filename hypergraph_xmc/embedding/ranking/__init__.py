"""Embedding by the ranking loss."""
