"""Classifiers that describe an example by bits."""
