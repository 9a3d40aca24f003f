"""The model behind overlapping communities, and the steps that fit it."""
