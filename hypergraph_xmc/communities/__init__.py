"""Finding communities: the search of the edges, the joint loop, the levels and their evidence."""
