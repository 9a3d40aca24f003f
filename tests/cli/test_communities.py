import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import hypergraph_xmc as hx
from tests.cli.stopping import stopped
from tests.fixtures.models import FOLDER
from tests.samples import nested_cliques

COMMAND = [sys.executable, "-m", "hypergraph_xmc"]
TRIANGLES = "a,b\nb,c\nc,a\nx,y\ny,z\nz,x\nalone,alone\n"


def test_karate_needs_no_data_and_writes_every_file(hxmc):
    run = hxmc("communities", "karate", "--louvain")
    folder = Path("hxmc-out/karate-communities")
    assert run.status == 0
    assert "Louvain" in run.out
    assert (folder / "disk.png").read_bytes().startswith(b"\x89PNG")
    metrics = json.loads((folder / "metrics.json").read_text())
    assert (metrics["nodes"], metrics["edges"], metrics["communities"]) == (34, 78, 2)
    assert metrics["matched_precision"] > 0.94 > metrics["louvain_matched_precision"]
    assert list(metrics)[-2:] == ["seconds", "settings"]

    model, rows = hx.load(folder), run.table(folder / "communities.csv")
    assert [int(row["community"]) for row in rows] == model.labels_.tolist()
    memberships = run.table(folder / "memberships.csv")
    assert all(row in memberships for row in rows)
    assert len(memberships) > len(rows)
    assert {row["central_nodes"].split("; ")[0] for row in run.table(folder / "summary.csv")} == {
        "0",
        "33",
    }
    written = np.loadtxt(folder / "embedding.csv", delimiter=",", skiprows=1)[:, 1:]
    assert np.array_equal(written, model.embedding_)


def test_isolated_nodes_and_partial_truth_are_counted(hxmc, write):
    truth = write("a,1\nb,1\nx,2\nalone,2\nstranger,1\n", "truth.csv")
    run = hxmc(
        "communities", write(TRIANGLES), "--truth", truth, "--json", "--no-plot", "--out", "out"
    )
    assert (
        run.json["isolated_nodes"],
        run.json["scored_nodes"],
        run.json["matched_precision"],
    ) == (1, 3, 1)
    assert "stranger" in run.err
    assert run.table("out/communities.csv")[-1]["community"] == "-1"
    assert not Path("out/disk.png").exists()


@pytest.mark.parametrize(("flags", "first"), [([], "'=1+1"), (["--raw-names"], "=1+1")])
def test_names_stay_text(hxmc, write, flags, first):
    run = hxmc(
        "embed", write('=1+1,007\n007,NA\nNA,"São, Paulo"\n-5,=1+1\n'), "--out", "out", *flags
    )
    assert [row["node"] for row in run.table("out/embedding.csv")] == [
        first,
        "007",
        "NA",
        "São, Paulo",
        "-5",
    ]
    assert hx.load("out").embedding_.names[0] == "=1+1"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["karat"], "Did you mean 'karate'"),
        (["karate", "-k", "35"], "only 34 nodes"),
        (["karate", "-k", "0"], "-k"),
        (["karate", "--method", "best"], "kmeans"),
        (["karate", "--dim", "1000000"], "limit"),
        (["karate", "--truth", "missing.csv"], "no such file"),
        (["karate", "--out", "input.txt/inside"], "--out"),
        (["input.txt"], "input.txt, line 2"),
    ],
)
def test_a_mistake_gets_one_message_and_no_files(hxmc, write, arguments, message):
    write("a b 1\nb c inf\n")
    run = hxmc("communities", *arguments)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1), run.err
    assert message in run.err
    assert not Path("hxmc-out").exists()


def test_an_input_is_never_replaced(hxmc, write):
    path = write(TRIANGLES, "summary.csv")
    assert hxmc("communities", path, "--out", ".").status == 2
    assert path.read_text() == TRIANGLES


def test_other_processes_write_the_same_bytes(write):
    graph = write(
        "".join(
            f"n{node},n{(node * node + step) % 2100}\n" for node in range(2100) for step in (1, 5)
        )
    )
    for threads in "13":
        arguments = ["communities", graph, "-k", "4", "--threads", threads, "--out", threads]
        subprocess.run(
            [*COMMAND, *arguments], check=True, env=os.environ | {"PYTHONHASHSEED": threads}
        )
    for path in Path("1").glob("[!.]*"):
        assert path.name == "metrics.json" or path.read_bytes() == Path("3", path.name).read_bytes()


def test_ctrl_c_ends_cleanly(write):
    status, messages = stopped(write(TRIANGLES), signal.SIGINT)
    assert (status, messages.splitlines()[-1]) == (130, "Interrupted.")
    assert not Path("hxmc-out").exists()


def edge_list(network):
    return "".join(f"n{source},n{target}\n" for source, target in network.edges)


def test_the_levels_are_written_and_can_be_cut_again(hxmc, write):
    graph = write(edge_list(nested_cliques()) + "alone,alone\n")
    run = hxmc("communities", graph, "--out", "fit")
    found = json.loads(Path("fit/metrics.json").read_text())
    rows, level = run.table("fit/hierarchy.csv"), found["level"]
    columns = [f"level{number + 1}" for number in range(len(found["levels"]))]
    assert list(rows[0]) == ["node", *columns]
    assert [len({row[column] for row in rows[:-1]}) for column in columns] == found["levels"]
    assert set(rows[-1].values()) == {"alone", "-1"}
    assert (found["significant"], found["levels"][0], found["levels"][level - 1]) == (True, 3, 12)
    assert found["rule"] in run.out
    assert Path("fit/levels.png").exists()
    parents = {row["community"]: row["parent"] for row in run.table("fit/summary.csv")}
    assert all(parents[row[f"level{level}"]] == row[f"level{level - 1}"] for row in rows[:-1])

    for flags, count in (
        (["-k", "5"], 5),
        (["--max-size", "1"], 72),
        (["--level", "1"], found["levels"][0]),
    ):
        cut = hxmc("cut", "fit", *flags, "--out", "cut", "--json", "--no-plot")
        assert cut.json["communities"] == len(run.table("cut/summary.csv")) == count
    written = [row["community"] for row in run.table("cut/communities.csv")]
    assert written == [row["level1"] for row in rows]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["v2/CommunityEmbedding.hxmc"], "exactly one of"),
        (["v2/CommunityEmbedding.hxmc", "-k", "2", "--level", "1"], "exactly one of"),
        (["v2/CommunityEmbedding.hxmc", "--level", "7"], "no level 7"),
        (["v2/WalkEmbedding.hxmc", "-k", "2"], "has no communities"),
    ],
)
def test_a_wrong_cut_gets_one_message(hxmc, arguments, message):
    run = hxmc("cut", FOLDER / arguments[0], *arguments[1:])
    assert (run.status, run.out, message in run.err) == (2, "", True)
    assert not Path("hxmc-out").exists()


@pytest.mark.parametrize(("flags", "count"), [([], 1), (["-k", "3"], 3)])
def test_noise_is_called_noise(hxmc, write, flags, count):
    graph = write(edge_list(nx.gnm_random_graph(100, 500, seed=0)))
    run = hxmc("communities", graph, *flags, "--no-plot", "--out", "out")
    found = json.loads(Path("out/metrics.json").read_text())
    assert (found["communities"], found["significant"]) == (count, False)
    assert "no significant communities" in run.out


def test_runs_add_a_stability_column(hxmc, write):
    for flags, more in ([], []), (["--runs", "3"], ["stability"]):
        run = hxmc("communities", write(TRIANGLES), *flags, "--no-plot", "--out", "out")
        first = run.table("out/communities.csv")[0]
        assert list(first) == ["node", "community", "probability", *more]
    assert float(first["stability"]) == 1


def test_the_baselines_end_where_networkx_does_not(hxmc, write):
    graph = write(edge_list(nx.graph_atlas(674)))
    found = hxmc("communities", graph, "--louvain", "--json", "--no-plot").json
    assert min(found["louvain_modularity"], found["leiden_modularity"]) > 0.1
