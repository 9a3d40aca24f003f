"""Vocabularies: one reader for each format, and joining the result to a corpus."""
