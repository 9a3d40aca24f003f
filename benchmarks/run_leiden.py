"""A Leiden script with the defaults of igraph: `python run_leiden.py EDGES RESULT`."""

import random
import sys

import igraph

random.seed(0)
graph = igraph.Graph.Read_Edgelist(sys.argv[1], directed=False)
found = graph.community_leiden("modularity")
with open(sys.argv[2], "w") as result:
    result.write("node,community\n")
    result.writelines(f"{node},{group}\n" for node, group in enumerate(found.membership))
