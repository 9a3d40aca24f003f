"""One run of a command: its folder, its progress, its files and its closing report."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from hypergraph_xmc.cli import terminal
from hypergraph_xmc.cli.options import Output, Printing, Running
from hypergraph_xmc.io.results import reports
from hypergraph_xmc.parallel.cluster import use_cluster
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.files import MODEL_FILE, model_path
from hypergraph_xmc.runtime.publishing import Draft, drafting

if TYPE_CHECKING:
    import numpy as np

    from hypergraph_xmc.data.coordinates import Coordinates
    from hypergraph_xmc.data.corpus import Corpus
    from hypergraph_xmc.data.embedding import Embedding
    from hypergraph_xmc.data.graph import Graph
    from hypergraph_xmc.plots.scene import Scene
import re
from contextlib import ExitStack, suppress
from itertools import chain, count

from hypergraph_xmc.runtime import pipes
from hypergraph_xmc.runtime.files import locked, remove_unused, replacing
from hypergraph_xmc.runtime.publishing import read_ledger

Input = TypeVar("Input", "Graph", "Corpus")
Printer = Callable[[], None]

DISK_FILES = "disk.png", "disk.html"
METRICS, COORDINATES = "metrics.json", "coordinates.csv"
_HOME = Path("hxmc-out")
# In a default folder, this file says which input the folder belongs to.
_OWNER = ".input"


def show_notes(notes: Iterable[str], printing: Printing) -> None:
    """Tell the user how their input was read."""
    for note in () if printing.quiet else notes:
        terminal.print_message(f"Note: {note}")


@dataclass
class Job:
    """Writes a command's files, which it must `claim` first. Get one from `start_job`."""

    draft: Draft
    output: Output
    seconds: dict[str, float]
    title: str | None = None
    metrics: dict[str, Any] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        """The folder in which the files appear once the job has succeeded."""
        return self.draft.folder

    def claim(self, *names: str, figures: Sequence[str] = (), model: Any = None) -> None:
        """Announce the files to come, so that a clash is refused before the work starts.

        `figures` are left out with --no-plot. `model` is of the class that will be saved.
        """
        from hypergraph_xmc.persistence.values import kind_of

        claims: dict[str, str | None] = dict.fromkeys(names)
        if not self.output.no_plot:
            claims |= dict.fromkeys(
                [*figures, *["positions.csv", COORDINATES] * ("disk.html" in figures)]
            )
        self.draft.claim(claims if model is None else claims | {MODEL_FILE: kind_of(model)})

    def path(self, name: str) -> Path:
        """Return the path to write a claimed file to."""
        return self.draft.path(name)

    def protect_model(self, path: str | Path) -> None:
        """Count a model as an input, so that the one made from it cannot replace it."""
        self.draft.inputs.append(model_path(path))

    def check_shown(self, *graphs: "Graph | None") -> None:
        """Refuse a column in --show that none of these graphs has."""
        from hypergraph_xmc.data.graph import check_columns

        check_columns(self.output.shown, *graphs)

    def read(self, reader: Callable[..., Input], source: Any, **options: Any) -> Input:
        """Read a graph or a corpus, and show its notes."""
        with progress.stage("reading"):
            data = reader(source, **options)
        show_notes(data.notes, self.output)
        return data

    def read_model(self, path: str) -> Any:
        """Read a model to derive a new one from, and protect it."""
        from hypergraph_xmc.persistence.model_file import load

        with progress.stage("reading"):
            model = load(path)
        self.protect_model(path)
        return model

    @contextmanager
    def fitting(self, running: Running, *job: Any) -> Iterator[None]:
        """Run the block with checkpoints, and on the cluster if one was requested.

        `job` is everything that the result depends on, as in `checkpoints`.
        """
        from hypergraph_xmc.persistence.checkpointing import checkpoints

        cluster = use_cluster(running.scheduler) if running.scheduler else nullcontext()
        folder = self.folder / "checkpoints"
        seconds = running.checkpoint_seconds
        with cluster, checkpoints(folder, *job, resume=running.resume or None, seconds=seconds):
            yield

    def write_table(self, name: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """Write a CSV file."""
        with progress.stage("writing"):
            reports.write_csv(self.path(name), header, rows, raw_names=self.output.raw_names)

    def write_named_columns(self, name: str, columns: Mapping[str, Sequence[Any]]) -> None:
        """Write a CSV file from the cells under each heading."""
        self.write_table(name, list(columns), zip(*columns.values(), strict=True))

    def write_columns(
        self, name: str, header: Sequence[str], names: Sequence[str], *numbers: "np.ndarray"
    ) -> None:
        """Write a CSV file that has a name and then some numbers on each row."""
        from hypergraph_xmc.io.results.columns import write_columns

        with progress.stage("writing"):
            write_columns(self.path(name), header, names, *numbers, raw_names=self.output.raw_names)

    def write_embedding(self, embedding: "Embedding") -> None:
        """Write `embedding.csv`."""
        header = ["node", *(f"x{axis + 1}" for axis in range(embedding.shape[1]))]
        self.write_columns("embedding.csv", header, embedding.names, embedding.points)

    def write_coordinates(self, points: "Coordinates") -> None:
        """Write `coordinates.csv`."""
        header = "node", "radius", "angle"
        self.write_columns(COORDINATES, header, points.names, points.radius, points.angle)

    def write_predictions(
        self,
        examples: Iterable[Any],
        ranked: Iterable[list[tuple[str, float]]],
        ids: Mapping[str, str] | None = None,
    ) -> None:
        """Write `predictions.csv` from each example's (label, score) pairs, and the labels' ids."""
        rows = (
            (example, rank, label, reports.rounded(score), *([ids[label]] if ids else []))
            for example, pairs in zip(examples, ranked, strict=True)
            for rank, (label, score) in enumerate(pairs, 1)
        )
        header = "example", "rank", "label", "score", *(["id"] if ids else [])
        self.write_table("predictions.csv", header, rows)

    def write_model(self, model: Any, *meanwhile: Callable[[], None]) -> None:
        """Write `model.hxmc`, side by side with any calls that write other files."""
        from hypergraph_xmc.parallel.pool import open_pool
        from hypergraph_xmc.persistence.model_file import write_model

        with progress.stage("writing"), open_pool(model.n_jobs) as pool:
            pool.together(*meanwhile, partial(write_model, model, self.path(MODEL_FILE)))

    def draw(
        self,
        model: Any,
        files: Sequence[str] = DISK_FILES,
        threads: int | None = None,
        figure: str | None = None,
        **options: Any,
    ) -> None:
        """Draw the figure that each file is named after, unless --no-plot was given."""
        if not self.output.no_plot:
            from hypergraph_xmc.parallel.pool import open_pool
            from hypergraph_xmc.plots.figures import save_figure
            from hypergraph_xmc.plots.overlays import layout_for
            from hypergraph_xmc.plots.scene import scene_of

            with progress.stage("drawing"):
                needed = layout_for("logistic" if figure == "regions" else figure)
                layout = getattr(self.output, "layout", None) or needed
                scene = scene_of(model, center=options.get("center"), layout=layout, n_jobs=threads)

                def save(name: str) -> None:
                    path, shown = self.path(name), self.output.shown
                    own: dict[str, Any] = {"n_jobs": threads}
                    own |= {"show": shown} if shown and _is_page(name) else {}
                    save_figure(figure or path.stem, scene, path, self.title, **options, **own)

                # Two threads must not import Matplotlib at once, nor both use its global settings.
                import_module("matplotlib.figure")
                with open_pool(threads) as pool:
                    pool.map(save, files, touches=lambda name: [_is_page(name)])
                if "disk.html" in files:
                    self._write_positions(scene, options.get("center"))
                    if scene.coordinates is not None:
                        self.write_coordinates(scene.coordinates)
            if scene.neighbors_kept is not None:
                self.metrics["projection_neighbors_kept"] = scene.neighbors_kept

    def _write_positions(self, scene: "Scene", center: object) -> None:
        from hypergraph_xmc.plots.canvas import view_of

        scene = scene.centred(center)
        plane, centre = scene.embedding, None if center is None else scene.place_of(center)
        order = scene.rows.argsort()
        drawn = view_of(plane.points, plane.space, centre)(plane.points[order])
        names = list(map(plane.names.__getitem__, order.tolist()))
        self.write_columns("positions.csv", ("node", "x", "y"), names, drawn)

    def keep_metrics(self, scores: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
        """Set the metrics that `--json` prints. Call it last, so that every stage is timed."""
        seconds = {stage: round(time, 3) for stage, time in self.seconds.items()}
        self.metrics = {**scores, **self.metrics, "seconds": seconds, "settings": dict(settings)}

    def write_metrics(self, scores: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
        """Keep the metrics, and write them to `metrics.json`.

        In the folder of the model that the run used, the model's own metrics stay under "training".
        """
        self.keep_metrics(scores, settings)
        metrics, earlier = self.metrics, self.draft.ours(METRICS).get(METRICS)
        if self.draft.uses_model and earlier and earlier.with_model:
            before = json.loads((self.folder / METRICS).read_bytes())
            metrics = metrics | {"training": before.get("training", before)}
        reports.write_json(self.path(METRICS), metrics)

    def report(self, columns: Mapping[str, Mapping[str, Any]], more: Printer | None = None) -> None:
        """Print the result, once the progress bars are gone. `more` prints beneath the table."""
        self.report_table(*terminal.score_table(columns), more)

    def report_table(
        self, header: Sequence[str], rows: Iterable[Sequence[Any]], more: Printer | None = None
    ) -> None:
        """Print a result that is not a table of scores."""
        if self.output.json:
            print(reports.as_json(self.metrics))
        else:
            terminal.print_table(header, rows)
            if more:
                more()
        if not self.output.quiet:
            terminal.print_message(f"Wrote {self.folder}{os.sep}")


@contextmanager
def start_job(
    command: str, output: Output, source: str, *others: str | None, model: str | None = None
) -> Iterator[Job]:
    """Make the folder before any work is done, show progress, and publish the files at the end.

    `source` and `others` are the inputs. `model` is a saved model that the run works on, whose
    results it may renew if they are in the folder.
    """
    if output.is_stream:
        raise InputError(
            f"{command} writes files, so --out needs a folder. Only predict takes --out -. "
            "For results on standard output, add --json."
        )
    named = [name for name in (source, *others) if name]
    place = _created(output.out) if output.out else _default_folder(command, source)
    with place as folder, drafting(folder, overwrite=output.overwrite) as draft:
        draft.command = command
        if model:
            used = os.path.realpath(model_path(model))
            draft.uses_model = used == os.path.realpath(folder / MODEL_FILE)
        draft.inputs += [Path(name) for name in named if os.path.isfile(name)]
        with progress.show_progress(quiet=output.quiet) as seconds:
            yield Job(draft, output, seconds, _title_of(source))


@contextmanager
def start_addition(command: str, output: Output, name: str | None, *models: str) -> Iterator[Job]:
    """Start a job that removes no earlier file. `name` is set if --out names a single file.

    Its files count as the model's results only in the model's own folder, under the usual names.
    """
    if name and output.out:
        output = replace(output, out=output.out.parent)
    with start_job(command, output, *models, model=models[0]) as job:
        job.draft.adds = True
        if name or not job.draft.uses_model:
            job.draft.command = None
        yield job


@contextmanager
def _created(folder: Path) -> Iterator[Path]:
    """Yield a folder that exists and can be written to."""
    upward = [folder.absolute(), *folder.absolute().parents]
    existing = next(path for path in upward if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        shown = folder if existing == upward[0] else existing
        raise InputError(f"{shown} is not a folder that can be written to. Choose another --out.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield folder
    except BaseException:
        with suppress(OSError):
            for path in upward[: upward.index(existing)]:
                remove_unused(path)
        raise


@contextmanager
def _default_folder(command: str, source: str) -> Iterator[Path]:
    """Yield the default output folder, named after the input and the command.

    If a folder of that name belongs to another input, or was filled with --out, a longer or
    numbered name is used.
    """
    named = _named(source)
    owner = os.fsencode(_owner_key(named))
    with ExitStack() as stack:
        stack.enter_context(_created(_HOME))
        with locked(_HOME):
            choices = (_HOME / f"{stem}-{command}" for stem in _stems(named))
            folder = next(one for one in choices if _is_free(one, owner))
            stack.enter_context(_created(folder))
            stack.callback(_release_if_empty, folder)
            with replacing(folder / _OWNER) as temporary:
                temporary.write_bytes(owner)
        yield folder


def _title_of(source: str) -> str | None:
    """Return the input's name as a title for HTML pages, or None for a pipe."""
    return None if pipes.is_pipe(named := _named(source)) else named.absolute().name


def _named(source: str) -> Path:
    """Return the path to name a run after. Model files all share a name, so use their folder."""
    return Path(source).absolute().parent if Path(source).name == MODEL_FILE else Path(source)


def _owner_key(source: Path) -> str:
    if pipes.is_pipe(source):
        return "a pipe"
    if not source.exists():
        return source.name.lower()
    # A relative path survives a move of the whole project. Windows has none between drives.
    here = Path.cwd().resolve()
    return (
        os.path.relpath(source.resolve(), here)
        if source.resolve().drive == here.drive
        else str(source)
    )


def _stems(source: Path) -> Iterator[str]:
    def plain(text: str) -> str:
        return re.sub(r"[^\w-]+", "-", text).strip("-")[:50] or "input"

    short = plain("" if pipes.is_standard_input(source) else source.name.partition(".")[0])
    fuller = plain(source.stem), plain(f"{source.parent.name}-{source.stem}")
    return chain([short], fuller, (f"{short}-{number}" for number in count(2)))


def _is_free(folder: Path, owner: bytes) -> bool:
    file = folder / _OWNER
    return file.read_bytes() == owner if file.is_file() else not read_ledger(folder)


def _release_if_empty(folder: Path) -> None:
    with suppress(OSError):
        if os.listdir(folder) == [_OWNER]:
            (folder / _OWNER).unlink()


def _is_page(name: str) -> bool:
    return name.lower().endswith(".html")
