"""The list of commands. Only the one that is run gets imported."""

PURPOSE = "Communities, label taxonomies and label trees in the Poincaré ball."
HELP = "--help", "-h"
# Each command's module, and the first line of its help.
COMMANDS = {
    "communities": ("communities", "Find the communities of a graph, at several levels."),
    "cut": (
        "communities",
        "Cut a saved hierarchy into communities by count, level or size, without retraining.",
    ),
    "update": (
        "update",
        "Update communities or a map for a changed graph, or a classifier with new examples.",
    ),
    "map": ("map", "Map a graph onto the hyperbolic plane, and score the map."),
    "classify": (
        "classify",
        "Classify a graph's nodes: cross-validate on known classes, and predict the rest.",
    ),
    "links": ("links", "List the likeliest missing edges, or score given pairs."),
    "embed": ("embed", "Embed a graph's nodes as points."),
    "labels": ("embed", "Embed a corpus's labels, score the embedding, and derive a taxonomy."),
    "train": ("train", "Train a multi-label classifier on features or on raw text."),
    "predict": ("predict", "Rank the labels of new examples."),
    "evaluate": (
        "evaluate",
        "Score a classifier, and list the labels and examples that it gets wrong.",
    ),
    "audit": (
        "audit",
        "Find the examples that are probably mislabelled, and the labels that are probably one.",
    ),
    "serve": (
        "serve",
        "Suggest labels over HTTP, with Annif's REST API and a page to label texts.",
    ),
    "compare": ("train", "Train several classifiers, and compare their precision, time and size."),
    "tree": ("plot", "Print a model's label tree, to read or to export."),
    "plot": ("plot", "Draw a saved model."),
    "export": (
        "plot",
        "Write a model's graph for Gephi, with its communities, positions and colours.",
    ),
    "score": ("embed", "Score an embedding from any tool by mean rank, MAP and greedy routing."),
    "place": ("update", "Add new nodes to a fitted model, leaving its own nodes as they are."),
    "nearest": ("embed", "List the points nearest to a node or a label."),
    "info": ("info", "Describe a graph or a corpus, and its problems."),
    "datasets": ("info", "List the graphs and corpora that can be loaded by name."),
}


def overview() -> str:
    """Return what `hxmc --help` prints."""
    lines = [f"  {name:<13}{summary}" for name, (_, summary) in COMMANDS.items()]
    ending = "Run hxmc COMMAND --help for a command's options, or hxmc --version for the version."
    return "\n".join(["Usage: hxmc COMMAND", "", PURPOSE, "", "Commands:", *lines, "", ending])
