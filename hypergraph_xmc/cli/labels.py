"""`hxmc labels`."""

from typing import TYPE_CHECKING

from hypergraph_xmc.cli.embed import beside_degree, point_files, write_points
from hypergraph_xmc.cli.job import DISK_FILES, METRICS, Job, start_job
from hypergraph_xmc.cli.options import CorpusReading, EmbeddingOutput, Running
from hypergraph_xmc.cli.setting_flags import SettingFlags, flags_of
from hypergraph_xmc.embedding.settings import RankingSettings
from hypergraph_xmc.labels.settings import LabelSettings

if TYPE_CHECKING:
    from hypergraph_xmc.data.taxonomy import Taxonomy


@flags_of(LabelSettings, RankingSettings)
class _Flags(SettingFlags):
    """The settings of the label graph, its embedding and its taxonomy."""


def labels(
    data: str,
    /,
    *,
    reading: CorpusReading = CorpusReading(),
    training: _Flags = _Flags(),
    running: Running = Running(),
    output: EmbeddingOutput = EmbeddingOutput(),
) -> None:
    """Embed a corpus's labels, score the embedding, and derive a taxonomy.

    Args:
        data: A file, or the name of a data set such as wordnet-animals.
    """
    from hypergraph_xmc.embedding.ranking_embedding import RankingEmbedding
    from hypergraph_xmc.labels.label_embedding import LabelEmbedding

    model = LabelEmbedding(RankingEmbedding())
    training.apply(model, model.embedder)
    with start_job("labels", output, data, *reading.files) as job:
        tables = ["taxonomy.csv", *["parents.csv"] * (model.taxonomy in ("blend", "counts"))]
        job.claim(*tables, *point_files(output), METRICS, figures=DISK_FILES, model=model)
        corpus = job.read(reading.corpus, data)
        with job.fitting(running, model, corpus):
            model.fit(corpus)
        job.write_table("taxonomy.csv", ("label", "parent"), model.taxonomy_.pairs())
        _write_parents(job, model.taxonomy_)
        write_points(job, model, output.word2vec)
        job.draw(model, threads=model.n_jobs)
        scores = model.scores_ | {"taxonomy_depth": int(model.taxonomy_.depths.max())}
        job.write_metrics(scores, model.settings_ | {"seed": model.random_state})
    job.report(beside_degree(scores))


def _write_parents(job: Job, taxonomy: "Taxonomy") -> None:
    """Write `parents.csv`: the parent links with their confidences, highest first."""
    if taxonomy.confidences is not None:
        links = zip(taxonomy.pairs(), taxonomy.confidences.round(4).tolist(), strict=True)
        rows = [(label, parent, chance) for (label, parent), chance in links if parent is not None]
        rows.sort(key=lambda row: -row[2])
        job.write_table("parents.csv", ("label", "parent", "confidence"), rows)
