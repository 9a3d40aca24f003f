"""Where points go in a picture: a map of their neighbours, or a tree without crossings."""
