"""A server of classifiers, which speaks Annif's REST API."""
