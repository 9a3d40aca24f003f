"""Communities through time: in the slices of a log, and from one state of a graph to the next."""
