"""Classifiers that embed examples, and let the nearest training examples vote."""
