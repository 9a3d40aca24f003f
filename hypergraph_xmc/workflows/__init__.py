"""Whole jobs that Python and the command line share."""
