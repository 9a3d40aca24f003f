"""A script with NetworKit's ParallelLeiden: `python run_networkit.py EDGES RESULT`."""

import sys

import networkit

networkit.setNumberOfThreads(2)
graph = networkit.graphio.EdgeListReader(" ", 0).read(sys.argv[1])
found = networkit.community.ParallelLeiden(graph).run().getPartition()
with open(sys.argv[2], "w") as result:
    result.write("node,community\n")
    result.writelines(f"{node},{group}\n" for node, group in enumerate(found.getVector()))
