"""Random walks, their context pairs, negatives, and the block schedule."""
