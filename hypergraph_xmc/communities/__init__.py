"""The joint loop of embedding and EM, the assignment of nodes, and the choice of k."""
