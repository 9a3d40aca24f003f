"""Trains one PECOS XR-Linear tree on the matrices in a folder. It runs in PECOS's own Python."""

import sys
import time

import numpy as np
from pecos.xmc import Indexer, LabelEmbeddingFactory
from pecos.xmc.xlinear.model import XLinearModel
from scipy import sparse

folder, threads = sys.argv[1], int(sys.argv[2])
features, labels, queries = (
    sparse.csr_matrix(sparse.load_npz(f"{folder}/{name}.npz"))
    for name in ("features", "labels", "queries")
)
start = time.perf_counter()
centroids = LabelEmbeddingFactory.create(labels, features, method="pifa", threads=threads)
tree = Indexer.gen(centroids, indexer_type="hierarchicalkmeans", threads=threads)
model = XLinearModel.train(features, labels, C=tree, threads=threads)
fitting = time.perf_counter() - start
# This form of the model predicts fastest.
model.save(f"{folder}/pecos")
model, times = XLinearModel.load(f"{folder}/pecos", is_predict_only=True), []
for _ in range(3):
    start = time.perf_counter()
    scores = model.predict(queries, only_topk=5, beam_size=10, threads=threads)
    times.append(time.perf_counter() - start)
order = np.argsort(-scores.data.reshape(-1, 5), axis=1, kind="stable")
ranked = np.take_along_axis(scores.indices.reshape(-1, 5), order, axis=1)
np.savez(f"{folder}/result.npz", ranked=ranked, seconds=[fitting, min(times)])
