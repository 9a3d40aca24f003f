"""Nearest neighbours and largest inner products."""
