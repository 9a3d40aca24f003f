"""Errors, limits, seeds, settings, progress and atomic files."""
