"""Community quality with default settings and k given, and what O3 and the votes each add.

Cells are matched precision / NMI / conductance, as means of seeds 0 to 4 on the graphs that guided
the defaults, and for seed 0 on the others.
"""

import numpy as np
from common import percent, print_table

import hypergraph_xmc as hx
from hypergraph_xmc.communities.scoring import score_partition
from hypergraph_xmc.io.datasets.downloads import data_folder

DATA = data_folder() / "graphs"
SEEDS = range(5)
VARIANTS = {
    "Default": {},
    "Without O3": {"community_weight": 0},
    "Without votes": {"edge_aware": False},
}
GUIDES = "karate", "football", "polblogs", "email-eu-core", "cora", "dblp", "blogcatalog"


def graphs():
    for name in GUIDES:
        yield name, hx.load_graph(name), 10
    yield "dblp, 2-D", hx.load_graph("dblp"), 2
    # These three did not guide the defaults.
    yield "ppi", hx.load_graph("ppi"), 10
    prone, amazon = DATA / "dblp_prone/dblp", DATA / "snap_amazon_subset/amazon-1.90"
    yield "dblp_prone", hx.load_graph(f"{prone}.ungraph", truth=f"{prone}.cmty"), 10
    yield "amazon subset", hx.load_graph(f"{amazon}.ungraph.txt", truth=f"{amazon}.cmty.txt"), 10


def row(name: str, graph: hx.Graph, dimension: int) -> list[str]:
    cells, count = [], len(graph.truth.names)
    nmi = "overlapping_nmi" if graph.truth.overlapping else "nmi"
    for settings in VARIANTS.values():
        models = (
            hx.CommunityEmbedding(count, dimension, random_state=seed, **settings)
            for seed in (SEEDS if name.partition(",")[0] in GUIDES else [0])
        )
        runs = [score_partition(model.fit(graph).graph_, model.labels_) for model in models]
        keys = "matched_precision", nmi, "conductance"
        cells.append(" / ".join(percent([run[key] for run in runs]) for key in keys))
        if not settings:
            lowest = percent(np.min([run[nmi] for run in runs]))
    chosen = hx.CommunityEmbedding(None, dimension, random_state=0).fit(graph).n_communities_
    return [name, str(count), *cells, lowest, str(chosen)]


if __name__ == "__main__":
    header = ["Graph", "k", *VARIANTS, "Lowest NMI", "k chosen"]
    print_table(header, (row(*case) for case in graphs()))
