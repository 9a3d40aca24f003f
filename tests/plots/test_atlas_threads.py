import time
from concurrent.futures import ThreadPoolExecutor

import hypergraph_xmc as hx
from hypergraph_xmc.plots import atlas
from tests.fixtures.models import FOLDER


def test_threads_that_draw_one_scene_share_one_atlas(monkeypatch):
    scene, make = hx.plots.scene_of(hx.load(FOLDER / "v1/LabelEmbedding.hxmc")), atlas._new_atlas

    def slowly(scene):
        time.sleep(0.1)
        return make(scene)

    monkeypatch.setattr(atlas, "_new_atlas", slowly)
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(atlas.atlas_of, [scene, scene])
    assert first is second
