"""Finding the edges that a graph lacks."""
