"""Turning texts and matrices into the features that models learn from."""
