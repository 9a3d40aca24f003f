"""Classifiers that regress on a few combinations of the labels."""
