"""Redraws the README's pictures."""

from pathlib import Path

import hypergraph_xmc as hx

FOLDER = Path(__file__).parent

if __name__ == "__main__":
    karate = hx.CommunityEmbedding(2, 2, random_state=0).fit("karate")
    hx.plot_disk(karate, FOLDER / "karate.png", overlay="mixture")
    for name, count in (("football", 12), ("dblp", 5)):
        hx.plot_disk(hx.CommunityEmbedding(count, random_state=0).fit(name), FOLDER / f"{name}.png")
    embedder = hx.RankingEmbedding(2, curvature=0.05, random_state=0)
    animals = hx.LabelEmbedding(embedder).fit("wordnet-animals")
    hx.plot_disk(animals, FOLDER / "taxonomy.png", names=40)
