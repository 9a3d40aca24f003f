"""The model file with its schema and migrations, and the base of all estimators."""
