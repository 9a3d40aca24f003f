"""Errors, limits, seeds, compilation, threads and progress."""
