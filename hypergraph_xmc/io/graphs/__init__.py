"""One reader for each graph format."""
