"""Classifiers with one sparse weight vector per label."""
