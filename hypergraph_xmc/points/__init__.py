"""Clustering and classification of points, in the ball or in flat space."""
