"""Label graphs, taxonomies and label trees."""
