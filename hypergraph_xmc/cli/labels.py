"""`hxmc labels`."""

from typing import Literal

from hypergraph_xmc.cli.embed import beside_degree, write_points
from hypergraph_xmc.cli.job import show_notes, start_job
from hypergraph_xmc.cli.options import (
    CorpusReading,
    EmbeddingOutput,
    Natural,
    Positive,
    RankingTraining,
    Running,
)
from hypergraph_xmc.runtime.progress import stage


def labels(
    data: str,
    /,
    *,
    weighting: Literal["count", "cosine", "jaccard", "pmi"] | None = None,
    min_count: Positive = 1,
    max_neighbors: Positive | None = None,
    feature_neighbors: Natural = 0,
    taxonomy: Literal["blend", "counts", "deeper", "rarer"] = "blend",
    arity: Positive = 5,
    root: Literal["origin", "barycenter"] = "origin",
    hold_out: float | None = None,
    reading: CorpusReading = CorpusReading(),
    training: RankingTraining = RankingTraining(),
    running: Running = Running(),
    output: EmbeddingOutput = EmbeddingOutput(),
) -> None:
    """Embed a corpus's labels, score the embedding, and derive a taxonomy.

    Args:
        data: A file, or the name of a data set such as wordnet-animals.
        weighting: The edges' weights. By default count, or cosine with feature neighbours.
        min_count: Do not train on pairs of labels that share fewer examples.
        max_neighbors: Train on only so many of each label's heaviest edges.
        feature_neighbors: Also link each label to so many with the most similar features.
        taxonomy: Choose parents by counts and geometry, by counts alone, or as in the thesis.
        arity: Children per parent, in the thesis's taxonomies.
        root: Where the thesis's taxonomies start.
        hold_out: The share of edges to set aside for link prediction, such as 0.1.
    """
    from hypergraph_xmc.embedding.ranking.estimator import RankingEmbedding
    from hypergraph_xmc.labels.label_embedding import LabelEmbedding

    with start_job("labels", output, data, reading.labels, reading.label_names) as job:
        with stage("reading"):
            corpus = reading.corpus(data)
        show_notes(corpus.notes, output)
        model = LabelEmbedding(
            RankingEmbedding(**training.arguments()),
            weighting=weighting,
            min_count=min_count,
            max_neighbors=max_neighbors,
            feature_neighbors=feature_neighbors,
            taxonomy=taxonomy,
            arity=arity,
            root=root,
            hold_out=hold_out,
            random_state=training.seed,
            n_jobs=training.threads,
        )
        with job.fitting(running, model, corpus):
            model.fit(corpus)
        job.write_table("taxonomy.csv", ("label", "parent"), model.taxonomy_.pairs())
        write_points(job, model, output)
        job.draw(model, threads=training.threads)
        scores = model.scores_ | {"taxonomy_depth": int(model.taxonomy_.depths.max())}
        job.write_metrics(scores, model.settings_ | {"seed": training.seed})
    job.report(beside_degree(scores))
