"""Text files as lines, and delimited text as rows of cells."""
