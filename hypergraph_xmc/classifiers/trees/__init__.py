"""Label trees with a linear classifier at each node."""
