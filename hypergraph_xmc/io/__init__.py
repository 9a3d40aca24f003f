"""One reader or writer per format, and the catalogue of named data sets."""
