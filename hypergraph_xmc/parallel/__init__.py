"""Running tasks on threads or on a cluster, and keeping a journal of their results."""
