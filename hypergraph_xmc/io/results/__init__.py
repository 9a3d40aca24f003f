"""Writing tables, embeddings and trees."""
