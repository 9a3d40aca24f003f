"""Forests that split the examples, not the labels."""
