"""Redraws the README's pictures."""

from pathlib import Path

import hypergraph_xmc as hx

FOLDER = Path(__file__).parent

if __name__ == "__main__":
    for name in ("karate", "football", "dblp"):
        hx.plot_disk(hx.CommunityEmbedding(random_state=0).fit(name), FOLDER / f"{name}.png")
    animals = hx.LabelEmbedding(random_state=0).fit("wordnet-animals")
    hx.plot_disk(animals, FOLDER / "taxonomy.png")
