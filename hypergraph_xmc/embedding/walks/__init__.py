"""Embedding by random walks."""
